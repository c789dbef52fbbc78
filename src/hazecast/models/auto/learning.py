"""Training one of `auto`'s networks, by AdamW under pinball loss."""

from dataclasses import dataclass

import numpy as np

from hazecast.features.design import Lesson
from hazecast.models.auto.adamw import AdamW
from hazecast.models.auto.network import HIDDEN, Pass, initial_weights
from hazecast.models.base import LEVELS
from hazecast.runtime.arrays import Floats

_BATCH = 128
_RATE = 2.2e-3
_WEIGHT_DECAY = 1.0
_KEPT_SHARE = 0.7
_JITTER = 0.7
_LEVEL_WEIGHT = 0.15
_LEVELS = LEVELS.astype(np.float32)[:, None]
_BANK = 1 << 17


@dataclass(frozen=True, eq=False)
class Regimen:
    """`units` is the width at each lead. The noises are deviations, one for each input."""

    units: int
    steps: int
    now_noise: Floats
    ahead_noise: Floats
    seed: int


def example_weights(lesson: Lesson) -> Floats:
    """Errors count in concentration units, so dirty air weighs a little more."""
    table = lesson.table
    weight = np.exp(_LEVEL_WEIGHT * (table.anchor + table.usual) / 2)[:, None] * np.isfinite(lesson.change)
    return np.asarray(weight / weight.mean(), np.float32)


def train_network(lesson: Lesson, weight: Floats, regimen: Regimen) -> dict[str, Floats]:
    """`weight` is [examples, horizon], from `example_weights`."""
    table, change = lesson.table, np.nan_to_num(lesson.change).astype(np.float32)
    examples, horizon, inputs = table.ahead.shape
    random = np.random.default_rng(regimen.seed)
    start = initial_weights(table.now.shape[1], inputs, horizon, regimen.units, bool(table.known_groups), random)
    descent = AdamW(start, _WEIGHT_DECAY)
    normal = random.standard_normal(_BANK, np.float32)
    keep, jitter = (random.random(_BANK) < _KEPT_SHARE) / np.float32(_KEPT_SHARE), np.abs(1 + _JITTER * normal)

    def drawn(bank: Floats, *shape: int) -> Floats:
        """A random stretch of numbers drawn once, as drawing anew would cost as much as the rest of a step."""
        size = shape[0] * shape[1]
        first = int(random.random() * (_BANK - size))
        return bank[first : first + size].reshape(shape)

    order = np.concatenate([random.permutation(examples) for _ in range(1 + regimen.steps * _BATCH // examples)])
    for step in range(regimen.steps):
        rows = order[step * _BATCH : (step + 1) * _BATCH]
        now, ahead = table.now[rows], table.ahead[rows]
        now += regimen.now_noise * drawn(normal, *now.shape)
        ahead += (regimen.ahead_noise * drawn(normal, _BATCH, inputs))[:, None]
        ahead += regimen.ahead_noise * drawn(normal, horizon, inputs)
        run = Pass(descent.weights, now, ahead, drawn(keep, HIDDEN, _BATCH), drawn(jitter, regimen.units, _BATCH))
        slope = (run.quantiles > change[rows].T.copy()[:, None]) - _LEVELS
        slope *= weight[rows].T.copy()[:, None]
        progress = (step + 0.5) / regimen.steps
        descent.step(run.gradient(slope), _RATE * min(30 * progress, 1) * (1 - progress))
    return descent.weights
