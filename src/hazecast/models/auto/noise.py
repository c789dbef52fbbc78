"""How much noise each input gets in training.

Weather systems last days, so a record holds few independent ones. Heavy noise stops them being memorised.
"""

import numpy as np

from hazecast.features.design import Lesson
from hazecast.runtime.arrays import Floats

_SAMPLE = 3_000
_PLACES = np.array([0.1, 0.25, 0.5, 0.75, 0.99])  # the leads to look at, as shares of the horizon
_TRUSTED_DAYS = 700  # in a shorter record, much of what a fit finds is chance
_AHEAD_SHARE = 0.4
_MOST_ON_KNOWN = 0.7  # even a few weeks show what wind and rain do
_USUAL_UNEXPLAINED = 0.42


def input_noise(lesson: Lesson, level: float | None, chance: float) -> tuple[Floats, Floats]:
    """The deviations for the inputs of the issue time and of a lead, around `level` or one that suits the record.

    That one grows with `chance`, which is 1 for hourly forecasts of the next day.
    """
    use, unexplained = _quick_fit(lesson)
    trust, inputs = min(1, (lesson.days / _TRUSTED_DAYS) ** 2), len(lesson.table.now_groups)
    if level is None:
        # Fewer days and more inputs both make it easier to memorise.
        level = 0.8 * chance * (730 / min(lesson.days, 1_100)) ** 0.45 * (inputs / 140) ** 0.3
        if lesson.table.known_groups:
            # Where the weather explains most, it pays to follow it closely.
            level *= np.clip(unexplained / _USUAL_UNEXPLAINED, 0.8, 1.5) ** trust
    now, ahead = (1.5 / (part / (np.median(part) + 1e-9) + 0.5) for part in np.split(use, [inputs]))
    ahead_level = min(_AHEAD_SHARE * level, _MOST_ON_KNOWN if lesson.table.known_groups else np.inf)
    now, ahead = level * now ** (0.8 * trust), ahead_level * ahead ** (0.6 * trust)
    return now.astype(np.float32), ahead.astype(np.float32)


def _quick_fit(lesson: Lesson) -> tuple[Floats, float]:
    """How much a stiff ridge regression uses each input, and the share of the squared change that it leaves."""
    sample = slice(None, None, 1 + len(lesson.change) // _SAMPLE)
    table, change = lesson.table.subset(sample), np.nan_to_num(lesson.change[sample])
    slopes, left = [], []
    for lead in np.unique((_PLACES * change.shape[1]).astype(int)):
        inputs, outcome = np.hstack([table.now, table.ahead[:, lead]]), change[:, lead]
        inputs -= inputs.mean(axis=0)
        slopes.append(np.linalg.solve(inputs.T @ inputs + len(inputs) * np.eye(inputs.shape[1]), outcome @ inputs))
        left.append(np.var(outcome - inputs @ slopes[-1]) / (np.var(outcome) + 1e-9))
    return np.sqrt(np.mean(np.square(slopes), axis=0)), float(np.mean(left))
