"""Which networks `auto` trains, for how long, and under how much noise."""

from itertools import cycle

import numpy as np

from hazecast.features.design import Lesson
from hazecast.features.training import Training
from hazecast.models.auto.learning import Regimen
from hazecast.models.auto.noise import input_noise

# Each network's share of the usual noise, and weight decay. Unlike networks err differently, which averaging rewards.
_WITH_KNOWN = ((1.0, 1.0), (1.3, 0.4), (0.9, 1.0), (1.25, 1.0), (1.5, 0.4), (1.1, 0.6))
_WITHOUT_KNOWN = ((0.95, 1.0), (1.25, 1.0))
_FARTHEST_DAYS = 3
_FULL_DAYS = 1_160  # a longer record needs no more steps


def regimens(
    training: Training, lesson: Lesson, count: int | None, steps: int | None, noise: float | None
) -> list[Regimen]:
    """Any of the last three that is None is set to suit the record."""
    known = bool(lesson.table.known_groups)
    kinds = _WITH_KNOWN if known else _WITHOUT_KNOWN
    widths, path_weight = ((56, 28, 28), 0.75) if known else ((32,), 0.25)
    # Several stations, or known weather, leave more to learn from each day.
    pace = 66 if len(training.panel.stations) > 1 else 44 if known else 33
    # A day teaches less, and is sooner memorised, when it holds fewer than 24 readings.
    coarseness = max(1, 24 / training.panel.steps_per_day)
    steps = steps or int(max(60, pace * min(lesson.days, _FULL_DAYS) ** 0.5) / coarseness**0.3)
    if training.trial:
        count, steps = 1, max(steps // 4, min(steps, 200))
    # The farther the horizon, the more of an outcome is chance. Known weather stops that growing after a day.
    reach = min(training.task.horizon / training.panel.steps_per_day, 1 if known else _FARTHEST_DAYS)
    now, ahead = input_noise(lesson, noise, reach**0.3 * (1 if known else coarseness**0.1))
    seeds = np.random.default_rng(training.seed).integers(2**31, size=count or len(kinds))
    return [
        Regimen(widths, steps, decay, path_weight, share * now, share * ahead, seed)
        for (share, decay), seed in zip(cycle(kinds), seeds)
    ]
