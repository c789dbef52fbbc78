"""Recent out-of-sample errors, and the corrected quantiles that they imply."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from hazecast.models.base import normal_scores
from hazecast.panel import Panel
from hazecast.runtime.arrays import Floats, Ints

_EDGES = np.sinh(np.linspace(-3.3, 3.3, 166))  # score bins: fine near 0, out to ±13
_HOURLY_STRIDES = (5, 11, 23)  # each visits every hour of the day and of the week
_KEPT_CASES = 12_000
_FEWEST_KEPT_ISSUES = 120
_MEMORY_DAYS = 365
_RECENT_DAYS = 21
_FEWEST_RECENT_ISSUES = 40
_SPANS_IN_A_SEASON = 4
_STEADINESS = 2  # no drift is assumed, with the weight of this many recent spans
_WATCHED = np.array([0.1, 0.5, 0.9])  # the median, and the interval whose recent coverage sets the width


@dataclass(frozen=True, eq=False)
class Calibration:
    """Scores of past outcomes on their forecast curves: `errors` is [issues, stations, horizon].

    Issues follow a fixed schedule, every `stride` steps since 1970, so what is learnt does not depend on when
    forecasts are asked for. `issued` counts steps likewise. Each forecast uses the last `memory` issues whose
    whole horizon had passed. The model's own curve weighs as much as `trust` issues. The last season's
    errors then shift each lead, and the last `recent` issues widen or narrow all leads together. Those two follow
    a change of emissions, season or instrument within weeks.
    """

    stride: int
    memory: int
    trust: float
    recent: int
    issued: Ints
    errors: Floats

    @classmethod
    def empty(cls, panel: Panel, horizon: int, own_quantiles: bool) -> "Calibration":
        stations, year = len(panel.stations), _MEMORY_DAYS * panel.steps_per_day
        affordable = max(_FEWEST_KEPT_ISSUES, _KEPT_CASES // stations)
        fitting = (stride for stride in _HOURLY_STRIDES if year // stride <= affordable)
        stride = 1 if panel.daily else next(fitting, _HOURLY_STRIDES[-1])
        # Issues a few hours apart share most of their error, so each counts for less.
        trust = (250.0 if own_quantiles else 4.0) * max(1.0, panel.steps_per_day / 2 / stride)
        errors = np.empty((0, stations, horizon), np.float32)
        recent = max(_RECENT_DAYS * panel.steps_per_day // stride, _FEWEST_RECENT_ISSUES)
        return cls(stride, min(year // stride, affordable), trust, recent, np.empty(0, np.int64), errors)

    @property
    def horizon(self) -> int:
        return int(self.errors.shape[2])

    def due(self, first: int, last: int) -> Ints:
        """Scheduled issues from step `first` to `last` that have not been learnt from."""
        first = max(first, int(self.issued[-1]) + 1) if len(self.issued) else first
        return np.arange(-(-first // self.stride) * self.stride, last + 1, self.stride)

    def plus(self, issued: Ints, errors: Floats) -> "Calibration":
        useful = np.isfinite(errors).any(axis=(1, 2))
        return replace(
            self,
            issued=np.concatenate([self.issued, issued[useful]]),
            errors=np.concatenate([self.errors, errors[useful]]),
        )

    def as_of(self, step: int) -> "Calibration":
        """Only the errors that a forecast issued at `step` uses."""
        first, stop = self._window(np.array(step))
        return replace(self, issued=self.issued[first:stop], errors=self.errors[first:stop])

    def scores(self, steps: Ints, levels: Floats) -> Floats:
        """[steps, horizon, levels]: the score below which each level's share of outcomes is expected."""
        first, stop = self._window(steps)
        counts = self._running_counts()
        levels = np.concatenate([_WATCHED, levels])
        nominal = normal_scores(levels)
        issues = (np.diff(counts[..., -1], axis=0, prepend=0) > 0).cumsum(axis=0)
        lately, season = (np.maximum(stop - spans * self.recent, first) for spans in (1, _SPANS_IN_A_SEASON))
        result = np.empty((len(steps), self.horizon, len(levels)), np.float32)
        inside, total = np.zeros((2, len(steps)))
        for lead in range(self.horizon):
            evidence = (issues[stop, lead] - issues[first, lead])[:, None]
            seen = _quantiles_of_bins(counts[stop, lead] - counts[first, lead], levels)
            result[:, lead] = nominal + (seen - nominal) * evidence / (evidence + self.trust)
            below = counts[stop, lead] - counts[lately, lead]
            # The season counts once, and its last weeks twice.
            drift = _drift(below + counts[stop, lead] - counts[season, lead], result[:, lead])
            weight = 2 * issues[stop, lead] - issues[lately, lead] - issues[season, lead]
            result[:, lead] += (drift * weight / (weight + _STEADINESS * self.recent))[:, None]
            inside += _count_below(below, result[:, lead, 2]) - _count_below(below, result[:, lead, 0])
            total += below[:, -1]
        median = result[..., 1:2]
        widening = self._widening(inside / np.maximum(total, 1), stop - lately)
        return median + (result[..., len(_WATCHED) :] - median) * widening[:, None, None]

    def _widening(self, coverage: Floats, issues: Ints) -> Floats:
        """The factor that would have brought a normal interval with this coverage to its stated one."""
        stated = _WATCHED[2] - _WATCHED[0]
        coverage = stated + (coverage - stated) * issues / (issues + self.recent / 4)
        return normal_scores(_WATCHED[2:]) / normal_scores((1 + coverage) / 2)

    def _window(self, steps: Ints) -> tuple[Ints, Ints]:
        stop = np.searchsorted(self.issued + self.horizon, steps, side="right")
        return np.maximum(stop - self.memory, 0), stop

    def _running_counts(self) -> Ints:
        """[issues + 1, horizon, edges]: how many errors of the issues before lie below each bin edge."""
        issue, _, lead = np.nonzero(np.isfinite(self.errors))
        edge = np.searchsorted(_EDGES[1:-1], self.errors[np.isfinite(self.errors)]) + 1
        shape = (len(self.issued) + 1, self.horizon, len(_EDGES))
        counts = np.zeros(shape, np.int32)
        np.add.at(counts.ravel(), np.ravel_multi_index((issue + 1, lead, edge), shape), np.int32(1))
        for before, after in pairwise(counts):  # `cumsum` is slow along a first axis
            after += before
        return counts.cumsum(axis=2, out=counts)


def _drift(below: Ints, scores: Floats) -> Floats:
    """How far to move each row of `scores`, which start with the watched ones, to centre them on these errors."""
    low, middle, high = scores[:, : len(_WATCHED)].T
    shares = sum(_count_below(below, edge) for edge in (low, middle, high)) / np.maximum(below[:, -1], 1)
    # One Newton step, for normal errors.
    normal = normal_scores(_WATCHED)
    density = np.exp(-(normal**2) / 2).sum() / np.sqrt(2 * np.pi) * np.ptp(normal)
    return np.asarray((_WATCHED.sum() - shares) * (high - low) / density)


def _quantiles_of_bins(below: Ints, levels: Floats) -> Floats:
    """Quantiles from each row's counts below `_EDGES`, read straight across a bin."""
    wanted = below[:, -1:] * levels
    edge = np.maximum((below[:, None, :] < wanted[..., None]).sum(axis=-1), 1)
    low, high = np.take_along_axis(below, edge - 1, axis=1), np.take_along_axis(below, edge, axis=1)
    return np.asarray(_EDGES[edge - 1] + (wanted - low) / np.maximum(high - low, 1) * np.diff(_EDGES)[edge - 1])


def _count_below(below: Ints, scores: Floats) -> Floats:
    """The inverse of `_quantiles_of_bins`, for one score in each row."""
    place = np.interp(scores, _EDGES, np.arange(len(_EDGES)))
    row, edge = np.arange(len(below)), np.minimum(place.astype(int), len(_EDGES) - 2)
    return np.asarray(below[row, edge] + (place - edge) * (below[row, edge + 1] - below[row, edge]))


def steps_since_1970(panel: Panel, index: Ints | int) -> Ints:
    """Grid positions on a count that every panel of this step shares."""
    return np.asarray((panel.start - np.datetime64(0, "s")) // panel.step + index)
