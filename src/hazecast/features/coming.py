"""Tabular inputs from the path that a known variable is to take."""

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.signal import Signal
from hazecast.features.table import Columns
from hazecast.runtime.arrays import Floats

AS_READ = ("wind", "rain", "rh")  # the others count from the last month's mean


def coming_inputs(cases: Cases, group: str, signal: Signal, coming: Floats) -> Columns:
    day, now, name = cases.steps_per_day, cases.at(signal)[:, None], f"coming {group}"
    reference = 0 if group in AS_READ else cases.mean(signal, 30 * day)[:, None]
    yield name, coming - reference
    path = np.concatenate([now, now, now, coming, coming[:, -1:], coming[:, -1:]], axis=1)
    yield name, coming - path[:, 2:-3]
    yield name, path[:, 5:] - coming
    yield name, trailing_mean(coming, cases.horizon) - reference
    for third in np.array_split(coming, min(3, cases.horizon), axis=1):
        yield name, (trailing_mean(third, cases.horizon, 1) - (0 if group in AS_READ else now))[:, 0]
    if group == "rain":
        return
    yield name, coming - now
    yield name, (coming + path[:, 2:-3] + path[:, 1:-4] + path[:, :-5]) / 4 - reference
    if group == "wind" or day == 1:
        return
    since_yesterday = np.concatenate([cases.window(signal, day), coming], axis=1)
    yield name, coming - since_yesterday[:, :-day]
    if group == "temp":
        # Air is stable once it has cooled from the day's warmest, and mixes as it warms from the night's coldest.
        for extreme in (np.fmax, np.fmin):
            reached = coming.copy()
            for first in range(1, day):
                extreme(reached, since_yesterday[:, first : first + cases.horizon], out=reached)
            yield name, reached - coming


def trailing_mean(values: Floats, length: int, last: int = 0) -> Floats:
    """Along each row, the mean of the `length` values up to each one, skipping gaps. Perhaps only the `last` few."""
    seen, place = np.isfinite(values), np.arange(values.shape[1])
    age = place[-last:] - place[:, None]
    counted = ((age >= 0) & (age < length)).astype(np.float32)
    with np.errstate(invalid="ignore"):
        return np.asarray((np.where(seen, values, 0) @ counted) / (seen @ counted))
