"""The AdamW optimiser, for weights held in NumPy."""

import numpy as np

from hazecast.models.auto.network import Weights


class AdamW:
    """`weights` are views of one vector, so a step is a few long operations. Biases do not decay."""

    def __init__(self, weights: Weights, decay: float) -> None:
        self._vector = np.concatenate([values.ravel() for values in weights.values()])
        parts = np.split(self._vector, np.cumsum([values.size for values in weights.values()])[:-1])
        self.weights = {name: part.reshape(weights[name].shape) for name, part in zip(weights, parts, strict=True)}
        decays = [np.full(weights[name].size, decay * (not name.endswith("bias"))) for name in weights]
        self._decay = np.concatenate(decays, dtype=np.float32)
        self._mean, self._square = np.zeros((2, len(self._vector)), np.float32)
        self._steps = 0

    def step(self, gradient: Weights, rate: float) -> None:
        flat = np.concatenate([gradient[name].ravel() for name in self.weights])
        self._steps += 1
        self._mean *= 0.9
        self._mean += flat
        self._square *= 0.99
        self._square += np.square(flat, out=flat)
        # Both moments are running sums, so one factor makes them unbiased means.
        unbiased = 0.1 / (1 - 0.9**self._steps) * ((1 - 0.99**self._steps) / 0.01) ** 0.5
        move = self._mean / (np.sqrt(self._square, out=flat) + 1e-3)
        self._vector *= 1 - rate * self._decay
        self._vector -= rate * unbiased * move
