"""The hand-written layers, gradients and optimiser behind `auto`."""

import numpy as np
import optax
import pytest
from scipy.special import expit, huber

from hazecast.models.auto.adamw import AdamW
from hazecast.models.auto.layers import Boxes
from hazecast.models.auto.loss import PATH_LEADS, SMALL_SLIP, Loss
from hazecast.models.auto.network import HIDDEN, Pass, initial_weights
from hazecast.models.base import LEVELS


@pytest.mark.parametrize("widths", [(3,), (3, 2, 4)])
def test_the_gradient_agrees_with_finite_differences(widths):
    random = np.random.default_rng(0)
    weights = {
        name: values + random.normal(0, 0.1, values.shape)
        for name, values in initial_weights(7, 4, 5, widths, random).items()
    }
    now, ahead = random.normal(size=(6, 7)), random.normal(size=(6, 5, 4))
    keep, jitter = random.integers(2, size=(HIDDEN, 6)) * 2.0, random.uniform(0.2, 2, (sum(widths), 6))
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


def test_boxes_follow_their_formula():
    random = np.random.default_rng(0)
    drive, content = random.normal(size=(5, 6, 3)), random.normal(size=(2, 3))
    out = np.empty((5, 2, 3))
    Boxes(drive.copy(), content, 1.0, out)
    for lead, (flush, inflow, gate) in enumerate(drive.reshape(5, 3, 2, 3)):
        content = content + expit(2 * flush) * (inflow - content)
        np.testing.assert_allclose(out[lead], content * expit(2 * gate))


@pytest.mark.parametrize("horizon", [2, 8])
def test_the_slope_is_that_of_pinball_and_huber_losses(horizon):
    random = np.random.default_rng(0)
    change, weight = random.normal(size=(7, horizon)), random.choice([0, 0.5, 2], (7, horizon))
    size, rows = np.linspace(0.5, 1.5, horizon)[:, None], np.array([5, 0, 3, 2])
    outcome, counts = change[rows].T, weight[rows].T

    def total(quantiles):
        miss = outcome[:, None] - quantiles
        pinball = np.maximum(LEVELS[:, None] * miss, (LEVELS[:, None] - 1) * miss).sum(axis=1)
        error, path = miss.mean(axis=1) * size, 0
        for early, late in enumerate(range(PATH_LEADS, horizon)):
            small = SMALL_SLIP * size[PATH_LEADS - 1]
            path += np.minimum(counts[early], counts[late]) @ huber(small, error[late] - error[early]) / small
        return (counts * pinball).sum() + 0.7 * len(LEVELS) * np.sum(path)

    quantiles, nudge = random.normal(size=(2, horizon, len(LEVELS), len(rows)))
    slope = Loss(change, weight, size, 0.7).slope(quantiles, rows)
    measured = (total(quantiles + 1e-7 * nudge) - total(quantiles - 1e-7 * nudge)) / 2e-7
    assert (slope * nudge).sum() == pytest.approx(measured, rel=1e-4)
