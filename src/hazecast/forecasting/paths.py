"""Joint sample paths: the calibrated quantiles of each lead and station, reordered like past errors.

This is the Schaake shuffle. Each path borrows its ranks from the errors of one earlier
forecast, so paths stay high or low together across leads and stations as real errors did.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hazecast.forecasting.calibration import steps_since_1970
from hazecast.forecasting.curves import values_at
from hazecast.forecasting.forecast import Forecast
from hazecast.models.base import LEVELS, normal_scores
from hazecast.panel import HOUR
from hazecast.runtime.arrays import Floats, Ints

PATHS = 199
"""Sorted, the paths are the quantiles 0.005, 0.01, ... 0.995 of each lead and station."""

_PATH_LEVELS = np.arange(1, PATHS + 1) / (PATHS + 1)
_ANCHORS = np.concatenate([[0.005, 0.01, 0.025], LEVELS, [0.975, 0.99, 0.995]])
_BETWEEN_ANCHORS = np.array(
    [np.interp(normal_scores(_PATH_LEVELS), normal_scores(_ANCHORS), unit) for unit in np.eye(len(_ANCHORS))],
    np.float32,
)
# What is assumed of errors until enough are seen, and how many issues that assumption is worth.
_ASSUMED_MEMORY = 30 * HOUR
_ASSUMED_SHARED = 0.6
_ASSUMED_ISSUES = 10


@dataclass(frozen=True, eq=False)
class Paths:
    """One issue: `values` is [stations, leads, PATHS], for the forecast's `rows`."""

    origin: int
    rows: slice
    values: Floats

    def in_parts(self, stations: int = 32) -> Iterator["Paths"]:
        """A few stations at a time, which bounds the memory of work on every path and lead."""
        for first in range(0, len(self.values), stations):
            values, start = self.values[first : first + stations], self.rows.start + first
            yield Paths(self.origin, slice(start, start + len(values)), values)


def sample_paths(forecast: Forecast, leads: Ints | None = None) -> Iterator[Paths]:
    """The paths of each issue in turn, up to the horizon or to that issue's entry in `leads`.

    They are the same in every run, and depend on nothing later than their issue.
    """
    origins, starts = np.unique(forecast.origin, return_index=True)
    if not len(origins):
        return
    steps = steps_since_1970(forecast.panel, origins)
    scores = forecast.calibration.scores(steps, _ANCHORS)
    calibration = replace(forecast.calibration, errors=_bridged(forecast.calibration.errors))
    pattern = _Pattern.assumed(len(forecast.panel.stations), forecast.task.horizon, forecast.panel.step)
    median = forecast.quantiles[..., np.searchsorted(forecast.levels, 0.5), None]
    for issue, (first, stop) in enumerate(zip(starts, [*starts[1:], len(forecast.origin)], strict=True)):
        rows, reach = slice(first, stop), forecast.task.horizon if leads is None else leads[issue]
        anchors = forecast.scale.undo(values_at(forecast.curves[rows, :reach], scores[None, issue, :reach]))
        # A model that estimates the median keeps it, as in the forecast table.
        middle = median[rows, :reach]
        anchors = anchors.clip(np.where(_ANCHORS >= 0.5, middle, 0), np.where(_ANCHORS <= 0.5, middle, np.inf))
        errors = calibration.as_of(int(steps[issue])).errors[..., :reach]
        order = pattern.filled(errors)[forecast.station[rows]].argsort(axis=-1)
        order += np.arange(0, order.size, PATHS).reshape(*order.shape[:2], 1)
        values = np.empty(order.size, np.float32)
        values[order.ravel()] = (anchors.reshape(-1, len(_ANCHORS)) @ _BETWEEN_ANCHORS).ravel()
        yield Paths(int(origins[issue]), rows, values.reshape(order.shape))


def quantiles_of(samples: Floats, levels: Floats) -> Floats:
    """Quantiles along the last axis, which holds one value for each path."""
    place = np.interp(levels, _PATH_LEVELS, np.arange(PATHS)).round(6)
    low, ordered = np.minimum(place.astype(int), PATHS - 2), np.sort(samples, axis=-1)
    return np.asarray(ordered[..., low] + (place - low) * (ordered[..., low + 1] - ordered[..., low]))


@dataclass(frozen=True, eq=False)
class _Pattern:
    """Fixed random numbers that stand in where past errors are missing or too few.

    `own` [stations, horizon, PATHS] and `shared` [horizon, PATHS] are assumed errors; `mixing` is [PATHS, PATHS].
    """

    own: Floats
    shared: Floats
    mixing: Floats

    @classmethod
    def assumed(cls, stations: int, horizon: int, step: np.timedelta64) -> "_Pattern":
        random = np.random.default_rng(0)
        mixing = random.standard_normal((PATHS, PATHS), np.float32)
        walks = random.standard_normal((stations + 1, horizon, PATHS), np.float32)
        for lead in range(1, horizon):
            walks[:, lead] += np.exp(-step / _ASSUMED_MEMORY) * walks[:, lead - 1]
        walks /= walks.std(axis=-1, keepdims=True)
        return cls((1 - _ASSUMED_SHARED) ** 0.5 * walks[1:], _ASSUMED_SHARED**0.5 * walks[0], mixing)

    def filled(self, errors: Floats) -> Floats:
        """[stations, leads, PATHS] from errors [issues, stations, leads], with no gaps."""
        count, reach = min(len(errors), PATHS), errors.shape[2]
        own, shared = self.own[:, :reach], self.shared[:reach]
        if not count:
            return own + shared
        real = np.ascontiguousarray(errors[np.arange(count) * len(errors) // count].transpose(1, 2, 0))
        absent = np.isnan(real[:, :1])
        if absent.any():
            # A station that was silent in that issue follows the others, plus an error of its own.
            network = np.where(absent, 0, real).sum(axis=0) / (~absent).sum(axis=0, dtype=np.float32)
            real = np.where(absent, network + own[..., :count], real)
        if count == PATHS:
            return real
        # Further paths are random blends of the real errors and of the assumed ones.
        middle = real.mean(axis=-1, keepdims=True)
        assumed = (own + shared)[..., count:] * _ASSUMED_ISSUES**0.5
        blends = ((real - middle) @ self.mixing[:count, count:] + assumed) / (count + _ASSUMED_ISSUES) ** 0.5
        return np.concatenate([real, middle + blends], axis=-1)


def _bridged(errors: Floats) -> Floats:
    """A lead with no reading takes the error of the lead before, or else of the lead after."""
    flat = errors.reshape(-1, errors.shape[2]).copy()
    broken = np.isnan(flat).any(axis=1)
    part = flat[broken]
    for _ in range(2):
        last = np.maximum.accumulate(np.where(np.isnan(part), 0, np.arange(part.shape[1])), axis=1)
        part = np.take_along_axis(part, last, axis=1)[:, ::-1]
    flat[broken] = part
    return flat.reshape(errors.shape)
