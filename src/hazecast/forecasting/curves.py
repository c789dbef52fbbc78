"""A prediction as a curve from normal scores to log concentrations, the form in which calibration works.

A curve holds the scaled values at `LEVELS`, is straight between them and runs straight on past both ends.
An outcome's place on it is its score: standard normal if the prediction was calibrated already.
"""

from dataclasses import dataclass

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.scaling import LogScale
from hazecast.models.base import LEVEL_SCORES
from hazecast.runtime.arrays import Floats

_LAGS = np.unique(np.geomspace(1, 2400, 48).round().astype(int))
_LEAST_DRIFT = 1e-3
_LEAST_SLOPE = 1e-4

MEAN_LEVELS = (np.arange(16) + 0.5) / 16
"""A distribution's mean is taken as that of its quantiles at these levels."""
KNOTS = LEVEL_SCORES
_MIDDLE = len(KNOTS) // 2


@dataclass(frozen=True, eq=False)
class Spread:
    """How far the target drifts in `lags` steps, as a root-mean-square change on `scale`."""

    scale: LogScale
    lags: Floats
    drift: Floats

    @classmethod
    def fit(cls, values: Floats) -> "Spread":
        scale = LogScale.fit(values)
        scaled = scale.apply(values[:: max(1, values.size // 500_000)])
        lags, drift = [], []
        for lag in _LAGS[: np.searchsorted(_LAGS, scaled.shape[1] // 2) + 1]:
            change = scaled[:, lag:] - scaled[:, :-lag]
            change = change[np.isfinite(change)]
            if change.size:
                lags.append(lag)
                drift.append(np.sqrt(np.mean(change**2)))
        # Knowing less must never narrow a forecast, though the daily cycle makes some long lags look easier.
        rising = np.maximum.accumulate(np.maximum(drift or [1.0], _LEAST_DRIFT))
        return cls(scale, np.array(lags or [1], float), rising)

    def curves(self, prediction: Floats, cases: Cases) -> Floats:
        """[cases, horizon, LEVELS]. A stale last reading widens a curve as a longer lead would."""
        lead = np.arange(1, cases.horizon + 1)
        drift = np.interp(lead + cases.at(cases.target.age())[:, None], self.lags, self.drift)[..., None]
        scaled = self.scale.apply(prediction.astype(np.float32))
        if scaled.ndim == 2:
            return scaled[..., None] + drift.astype(np.float32) * KNOTS
        scaled.sort(axis=-1)
        middle = scaled[..., _MIDDLE, None]
        widening = (drift / np.interp(lead, self.lags, self.drift)[:, None]).astype(np.float32)
        return np.asarray(middle + (scaled - middle) * widening + _LEAST_SLOPE * KNOTS)


def values_at(curves: Floats, scores: Floats) -> Floats:
    """The curves' values at `scores`, which has the same leading axes and any last one."""
    segment = np.searchsorted(KNOTS[1:-1], scores)
    slopes = np.diff(curves, axis=-1) / np.diff(KNOTS)
    start = np.take_along_axis(curves, segment, axis=-1)
    return np.asarray(start + np.take_along_axis(slopes, segment, axis=-1) * (scores - KNOTS[segment]))


def scores_of(curves: Floats, values: Floats) -> Floats:
    """The inverse of `values_at`, for one value on each curve."""
    segment = (curves[..., 1:-1] < values[..., None]).sum(axis=-1)
    low, high = (np.take_along_axis(curves, segment[..., None] + end, axis=-1)[..., 0] for end in (0, 1))
    return np.asarray(KNOTS[segment] + (values - low) / (high - low) * np.diff(KNOTS)[segment], np.float32)
