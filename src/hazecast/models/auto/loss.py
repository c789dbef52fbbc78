"""What `auto`'s networks are trained to lower: pinball loss, and errors in the shape of the forecast's path."""

from dataclasses import dataclass

import numpy as np

from hazecast.features.design import Lesson
from hazecast.models.base import LEVELS
from hazecast.runtime.arrays import Floats, Ints

_LEVELS = LEVELS.astype(np.float32)[:, None]
_LEVEL_WEIGHT = 0.15
PATH_LEADS = 3
SMALL_SLIP = 0.4


@dataclass(frozen=True, eq=False)
class Loss:
    """`change` and `weight` are [examples, horizon], and zero where nothing was read. `size` is each lead's unit.

    An error lasts for many leads, but how it slips over `PATH_LEADS` is fresh evidence of what the hour and the
    weather do. Slips cost `path_weight` times a Huber loss, which is square up to `SMALL_SLIP` of a usual change.
    """

    change: Floats
    weight: Floats
    size: Floats
    path_weight: float

    @classmethod
    def of(cls, lesson: Lesson, path_weight: float) -> "Loss":
        table, size = lesson.table, lesson.usual_change / lesson.usual_change.mean()
        # Errors count in concentration units, so dirty air weighs a little more. So do near leads, being less noisy.
        weight = np.exp(_LEVEL_WEIGHT * (table.anchor + table.usual) / 2)[:, None] * np.isfinite(lesson.change) / size
        change = np.nan_to_num(lesson.change).astype(np.float32)
        return cls(change, np.asarray(weight / weight.mean(), np.float32), size[:, None], path_weight)

    def slope(self, quantiles: Floats, rows: Ints) -> Floats:
        """The gradient by `quantiles` [horizon, LEVELS, rows]."""
        change, weight = self.change[rows].T.copy(), self.weight[rows].T.copy()
        slope = (quantiles > change[:, None]) - _LEVELS
        slope *= weight[:, None]
        if len(change) > PATH_LEADS:
            error = (quantiles.mean(axis=1) - change) * self.size
            slip = (error[PATH_LEADS:] - error[:-PATH_LEADS]) / (SMALL_SLIP * self.size[PATH_LEADS - 1])
            pull = np.clip(slip, -1, 1) * np.minimum(weight[PATH_LEADS:], weight[:-PATH_LEADS])
            of_error = np.zeros_like(error)
            of_error[PATH_LEADS:] = pull
            of_error[:-PATH_LEADS] -= pull
            slope += (self.path_weight * self.size * of_error)[:, None]
        return np.asarray(slope)
