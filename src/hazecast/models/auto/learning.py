"""Training one of `auto`'s networks, by AdamW on noisy inputs."""

from dataclasses import dataclass

import numpy as np

from hazecast.features.design import Lesson
from hazecast.models.auto.adamw import AdamW
from hazecast.models.auto.loss import Loss
from hazecast.models.auto.network import HIDDEN, Pass, initial_weights
from hazecast.runtime.arrays import Floats

_BATCH = 128
_RATE = 2.2e-3
_KEPT_SHARE = 0.7
_JITTER = 0.7
_BANK = 1 << 17


@dataclass(frozen=True, eq=False)
class Regimen:
    """`widths` are those of the layers at each lead. The noises are deviations, one for each input."""

    widths: tuple[int, ...]
    steps: int
    decay: float
    path_weight: float
    now_noise: Floats
    ahead_noise: Floats
    seed: int


def train_network(lesson: Lesson, regimen: Regimen) -> dict[str, Floats]:
    table, loss = lesson.table, Loss.of(lesson, regimen.path_weight)
    examples, horizon, inputs = table.ahead.shape
    random = np.random.default_rng(regimen.seed)
    start = initial_weights(table.now.shape[1], inputs, horizon, regimen.widths, random)
    descent = AdamW(start, regimen.decay)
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
        scales = drawn(keep, HIDDEN, _BATCH), drawn(jitter, sum(regimen.widths), _BATCH)
        run = Pass(descent.weights, now, ahead, *scales)
        progress = (step + 0.5) / regimen.steps
        descent.step(run.gradient(loss.slope(run.quantiles, rows)), _RATE * min(30 * progress, 1) * (1 - progress))
    return descent.weights
