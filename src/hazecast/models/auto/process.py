"""A Gaussian process on each station's own readings, for when the networks have seen too little like the present."""

from dataclasses import dataclass, replace

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.signal import Signal
from hazecast.features.tabular import Tabular
from hazecast.features.training import Training
from hazecast.models.auto.covariance import TYPICAL, fitted_sizes, local_share, shapes
from hazecast.runtime.arrays import Floats, Ints

_SEEN_STEPS = 360
_STUDIED_STEPS = 1_440
_FITTED_EVERY = 168
_MOST_STATIONS = 16
_LEARNT_DAYS = 260  # by about now, the networks have caught up
_LEAST_TRUST = 0.15
_DAILY_SHARE = 0.3
_MOST_SHARE = 0.85
_FAMILIAR_SHARE = 0.99
_STRANGE_RATIOS = (1.5, 2.5)  # to the familiar level, where the handover starts and ends
_STRANGE_WIDENING = 0.4


@dataclass(frozen=True, eq=False)
class Opinion:
    """The process's `levels` [cases, horizon] on the logarithmic scale.

    Their `share` in the median, the `widening` of the quantiles around it, and the `strangeness` of the air, from
    0 to 1, are [cases, 1].
    """

    levels: Floats
    share: Floats
    widening: Floats
    strangeness: Floats


@dataclass(frozen=True, eq=False)
class Process:
    """`sizes` are the covariance's as training left them. They are fitted again as readings come in.

    Its share grows with `trust`, and as the air stays above `familiar`, where networks expect too quick a return.
    """

    sizes: Floats
    trust: float
    familiar: float

    @classmethod
    def fit(cls, training: Training, inputs: Tabular) -> "Process":
        panel, day = training.panel, training.panel.steps_per_day
        values = inputs.scale.apply(panel[training.task.target][_spread_over(len(panel.stations))])
        # Networks that have other variables to read know more that the process cannot.
        youth = (0.4 if len(panel.variables) > 1 else 1.0) / (1 + (training.days / _LEARNT_DAYS) ** 3)
        # Given a weather forecast, they know so much more that it would only dilute them.
        trust = 0.0 if training.task.known else youth + _LEAST_TRUST
        cases = training.examples(20_000).cases
        familiar = np.nanquantile(cases.mean(inputs.scale.apply(cases.target), max(day, 7)), _FAMILIAR_SHARE)
        return cls(fitted_sizes(values[:, -_STUDIED_STEPS:], day, TYPICAL), trust, float(familiar))

    def opinion(self, cases: Cases, inputs: Tabular) -> Opinion:
        day, read = cases.steps_per_day, inputs.scale.apply(cases.target)
        level, strangeness = inputs.without_gaps(read, day), self._strangeness(cases, read)
        # Fits follow the calendar, so a forecast does not depend on which others are asked for.
        fitted_at = cases.origin - cases.clock().astype(np.int64) * day // 86_400 % _FITTED_EVERY
        levels, share = np.zeros((len(cases), cases.horizon), np.float32), np.zeros((len(cases), 1), np.float32)
        for time in np.unique(fitted_at if self.trust else fitted_at[strangeness[:, 0] > 0]):
            sizes, rows = self._sizes_at(cases, read, time), fitted_at == time
            past = cases.subset(rows).lags(level, np.arange(_SEEN_STEPS))
            levels[rows] = expected(past, sizes @ shapes(_SEEN_STEPS + cases.horizon, day))
            if self.trust:
                share[rows] = min(self.trust * local_share(sizes, day), _MOST_SHARE) if day > 1 else _DAILY_SHARE
        handed_over = strangeness * (_MOST_SHARE - share)
        return Opinion(levels, share + handed_over, 1 + _STRANGE_WIDENING * handed_over, strangeness)

    def _sizes_at(self, cases: Cases, read: Signal, time: int) -> Floats:
        stations = _spread_over(len(cases.stations))
        studied = replace(cases, station=stations, origin=np.full(len(stations), time))
        return fitted_sizes(studied.window(read, _STUDIED_STEPS), cases.steps_per_day, self.sizes)

    def _strangeness(self, cases: Cases, read: Signal) -> Floats:
        """[cases, 1] from 0 to 1. Neither a spike nor an episode that is over counts."""
        lasting = np.minimum(cases.mean(read, max(cases.steps_per_day // 2, 1)), cases.mean(read, 3))
        strangeness = np.interp(lasting - self.familiar, np.log(_STRANGE_RATIOS), (0, 1))
        return np.nan_to_num(strangeness).astype(np.float32)[:, None]


def expected(past: Floats, covariance: Floats) -> Floats:
    """[cases, leads] from `past` [cases, lags], newest first. `covariance` covers the lags, and then the leads."""
    lag, lead = np.arange(past.shape[1]), np.arange(1, len(covariance) - past.shape[1] + 1)
    loose = covariance + covariance[0]  # the mean is not known either
    weights = np.linalg.solve(loose[abs(lag - lag[:, None])], loose[lag[:, None] + lead])
    mean = np.nanmean(past, axis=1, keepdims=True)
    return np.asarray(mean + np.nan_to_num(past - mean) @ weights)


def _spread_over(stations: int) -> Ints:
    return np.arange(0, stations, -(-stations // _MOST_STATIONS))
