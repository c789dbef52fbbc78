"""How much of a station's passing departure from its peers `auto` carries too far ahead.

Training noise is sized for weather systems, which are few. It also hides how soon a local plume or a monitor's slip
is gone, though differences between stations give ample evidence of that.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.excerpts import newest_part
from hazecast.features.tabular import Tabular
from hazecast.features.training import Training, outcomes
from hazecast.runtime.arrays import Floats, Ints

_CASES = 4_000
_TRIAL_CASES = 1_500
_STUDIED_DAYS = 240
_FAMILIAR_SHARE = 0.99


@dataclass(frozen=True, eq=False)
class Overreach:
    """`shares` of a departure are wrongly left in the median at each lead. Nothing is known past `largest`."""

    shares: Floats
    largest: float

    @classmethod
    def none(cls, horizon: int) -> "Overreach":
        return cls(np.zeros(horizon, np.float32), 0.0)

    @classmethod
    def fit(
        cls, training: Training, inputs: Tabular, forecast: Callable[[Cases], tuple[Floats, Floats]]
    ) -> "Overreach":
        """`forecast` gives the departures [cases], and the medians [cases, horizon] on the logarithmic scale."""
        task, peers = training.task, inputs.region.peers
        panel = newest_part(training.panel, task.target, _STUDIED_DAYS * training.panel.steps_per_day)
        seeds = replace(training, panel=panel).examples((_TRIAL_CASES if training.trial else _CASES) // len(peers.T))
        group = np.arange(len(seeds)).repeat(len(peers.T))
        cases = replace(seeds.cases, station=peers[seeds.cases.station].ravel(), origin=seeds.cases.origin[group])
        reporting = cases.at(cases.target.age()) == 0
        if not reporting.any():
            return cls.none(task.horizon)
        cases, group = cases.subset(reporting), group[reporting]
        departure, median = forecast(cases)
        errors = median - inputs.scale.apply(outcomes(panel, task, cases.station, cases.origin))
        # Measured against its peers' at the same issue time, an error is free of the weather that they share.
        slopes = [
            _median_slope(_within(departure[seen], group[seen]), _within(error[seen], group[seen]))
            for error, seen in zip(errors.T, np.isfinite(errors.T), strict=True)
        ]
        return cls(np.clip(slopes, 0, 1).astype(np.float32), float(np.quantile(np.abs(departure), _FAMILIAR_SHARE)))

    def of(self, departure: Floats) -> Floats:
        """[cases, horizon] on the logarithmic scale."""
        return np.outer(np.clip(departure, -self.largest, self.largest), self.shares)


def _within(values: Floats, group: Ints) -> Floats:
    return np.asarray(values - np.bincount(group, values)[group] / np.bincount(group)[group])


def _median_slope(x: Floats, y: Floats) -> float:
    """The slope through the origin with the least absolute error, which is a weighted median of the ratios."""
    x, y = x[x != 0], y[x != 0]
    return float(np.quantile(y / x, 0.5, weights=np.abs(x), method="inverted_cdf")) if len(x) else 0.0
