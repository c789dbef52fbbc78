"""The hand-written gradient and optimiser behind `auto`."""

import numpy as np
import optax
import pytest

from hazecast.models.auto.adamw import AdamW
from hazecast.models.auto.network import HIDDEN, Pass, initial_weights


@pytest.mark.parametrize("boxes", [False, True])
def test_the_gradient_agrees_with_finite_differences(boxes):
    random = np.random.default_rng(0)
    weights = {
        name: values + random.normal(0, 0.1, values.shape)
        for name, values in initial_weights(7, 4, 5, 3, boxes, random).items()
    }
    now, ahead = random.normal(size=(6, 7)), random.normal(size=(6, 5, 4))
    keep, jitter = random.integers(2, size=(HIDDEN, 6)) * 2.0, random.uniform(0.2, 2, (3, 6))
    slope = random.normal(size=(5, 11, 6))
    gradient = Pass(weights, now, ahead, keep, jitter).gradient(slope)
    assert gradient.keys() == weights.keys()
    for name, values in weights.items():
        nudge = random.normal(0, 1e-8, values.shape)
        up, down = (Pass(weights | {name: values + n}, now, ahead, keep, jitter).quantiles for n in (nudge, -nudge))
        assert (gradient[name] * nudge).sum() == pytest.approx(((up - down) * slope).sum() / 2, rel=1e-4, abs=0), name


def test_adamw_agrees_with_optax():
    random = np.random.default_rng(0)
    expected = {"matrix": random.standard_normal((3, 4), np.float32), "bias": np.ones((3, 1), np.float32)}
    ours = AdamW(expected, decay=0.5)
    reference = optax.adamw(0.01, b2=0.99, weight_decay=0.5, mask={"matrix": True, "bias": False})
    state = reference.init(expected)
    for _ in range(20):
        gradient = {name: 100 * random.standard_normal(values.shape, np.float32) for name, values in expected.items()}
        moves, state = reference.update(gradient, state, expected)
        expected = optax.apply_updates(expected, moves)
        ours.step(gradient, 0.01)
    for name, values in expected.items():
        np.testing.assert_allclose(ours.weights[name], values, atol=1e-4)
