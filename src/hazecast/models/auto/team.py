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


def regimens(
    training: Training, lesson: Lesson, count: int | None, steps: int | None, noise: float | None
) -> list[Regimen]:
    """Any of the last three that is None is set to suit the record."""
    known = bool(lesson.table.known_groups)
    kinds = _WITH_KNOWN if known else _WITHOUT_KNOWN
    widths, path_weight = ((56, 28, 28), 0.75) if known else ((32,), 0.25)
    usual_steps = int(np.clip(44 * lesson.days**0.5, 60, 1_500))
    if training.trial:
        count, steps = 1, steps or usual_steps
        steps = max(steps // 3, min(steps, 200))
    steps = steps or int(usual_steps * (1.5 if len(training.panel.stations) > 1 else 1))
    now, ahead = input_noise(lesson, noise)
    seeds = np.random.default_rng(training.seed).integers(2**31, size=count or len(kinds))
    return [
        Regimen(widths, steps, decay, path_weight, share * now, share * ahead, seed)
        for (share, decay), seed in zip(cycle(kinds), seeds)
    ]
