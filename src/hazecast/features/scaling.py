"""Scalings that are learnt from training data and saved with a model."""

from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from hazecast.features.signal import Signal
from hazecast.runtime.arrays import Floats

Values = TypeVar("Values", Floats, Signal)

_SAMPLE = 500_000
_NOISE_OFFSET = 2.5


@dataclass(frozen=True)
class LogScale:
    """log(concentration + offset), on which errors are about as large in clean air as in episodes."""

    offset: float

    @classmethod
    def fit(cls, values: Floats, share: float = 0.15) -> "LogScale":
        positive = values[values > 0]
        return cls(share * float(np.median(positive)) if positive.size else 1.0)

    @classmethod
    def above_noise(cls, values: Floats) -> "LogScale":
        """For [stations, times]. In clean air, the logarithm would blow a monitor's noise up into large changes."""
        sample = values[:: 1 + values.size // _SAMPLE]
        change, level = np.abs(np.diff(sample)), sample[:, 1:] + sample[:, :-1]
        seen = np.isfinite(change)
        noise = np.median(change[level <= np.median(level[seen])]) if seen.any() else 0
        return cls(max(cls.fit(values).offset, _NOISE_OFFSET * float(noise)))

    def apply(self, values: Values) -> Values:
        return cast(Values, np.log(np.maximum(cast(Any, values), 0) + self.offset))

    def undo(self, scaled: Floats) -> Floats:
        return np.exp(np.minimum(scaled, 20)) - self.offset


@dataclass(frozen=True, eq=False)
class Affine:
    """(value − centre) / width for each column, the columns being the last axis."""

    centre: Floats
    width: Floats

    @classmethod
    def standard(cls, values: Floats) -> "Affine":
        """To mean 0 and deviation 1. Gaps are ignored."""
        rows = values.reshape(-1, values.shape[-1])
        seen = np.isfinite(rows)
        count = np.maximum(seen.sum(axis=0), 1)
        mean = np.where(seen, rows, 0).sum(axis=0, dtype=np.float64) / count
        deviations = np.where(seen, rows - mean.astype(rows.dtype), 0)
        return cls._of(mean, np.sqrt(np.square(deviations).sum(axis=0, dtype=np.float64) / count))

    @classmethod
    def unit(cls, values: Floats, headroom: float = 0.0) -> "Affine":
        """To 0..1, where 1 is the largest value plus `headroom` times the range. Gaps are ignored."""
        rows = values.reshape(-1, values.shape[-1])
        low, high = np.fmin.reduce(rows, axis=0), np.fmax.reduce(rows, axis=0)
        return cls._of(np.nan_to_num(low), (high - low) * (1 + headroom))

    @classmethod
    def _of(cls, centre: Floats, width: Floats) -> "Affine":
        varies = width > 1e-6 * np.maximum(np.abs(centre), 1)
        return cls(centre.astype(np.float32), np.where(varies, width, 1).astype(np.float32))

    def apply(self, values: Floats) -> Floats:
        return (values - self.centre) / self.width

    def dense(self, values: Floats, limit: float = 6.0, out: Floats | None = None) -> Floats:
        """Scaled, with gaps at the centre and outliers held to ±`limit`, for models that take neither."""
        scaled = np.subtract(values, self.centre, out=out)
        scaled /= self.width
        np.clip(scaled, -limit, limit, out=scaled)
        scaled[np.isnan(scaled)] = 0
        return scaled

    def undo(self, scaled: Floats) -> Floats:
        return scaled * self.width + self.centre
