"""The Gaussian process in `auto`."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from hazecast.features.cases import Cases
from hazecast.features.task import Task
from hazecast.features.training import Training, outcomes
from hazecast.models.auto.covariance import TYPICAL, fitted_sizes, local_share, shapes
from hazecast.models.auto.process import expected
from hazecast.models.spec import build_model
from hazecast.panel import HOUR, Panel
from hazecast.sources.simulated import simulated_city

MEDIAN = 5


def autoregression(random, shape, life, deviation):
    kept, values = np.exp(-1 / life), random.normal(0, deviation, shape)
    for step in range(1, shape[1]):
        values[:, step] = kept * values[:, step - 1] + np.sqrt(1 - kept**2) * values[:, step]
    return values


def lone(values):
    return Panel({"pm25": values}, ("only",), np.datetime64("2021-03-01"), HOUR)


@pytest.mark.parametrize("steps_per_day", [1, 8, 24])
def test_every_shape_is_a_covariance(steps_per_day):
    lag = np.arange(200)
    matrices = shapes(200, steps_per_day)[:, abs(lag - lag[:, None])]
    assert len(matrices) == len(TYPICAL)
    assert np.linalg.eigvalsh(matrices).min() > -1e-9


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_the_fit_recovers_how_far_a_known_process_moves(gaps):
    random = np.random.default_rng(0)
    values = autoregression(random, (6, 12_000), life=10, deviation=0.5) + random.normal(0, 0.3, (6, 12_000))
    values[random.random(values.shape) < gaps] = np.nan
    covariance, lags = fitted_sizes(values, 24, TYPICAL) @ shapes(13, 24), np.array([1, 3, 12])
    np.testing.assert_allclose(covariance[0] - covariance[lags], 0.09 + 0.25 * (1 - np.exp(-lags / 10)), rtol=0.1)


@pytest.mark.parametrize("values", [np.full((1, 50), np.nan), np.ones((2, 50)), np.array([[1.0, np.nan] * 25])])
def test_readings_that_show_no_change_leave_the_sizes_alone(values):
    np.testing.assert_array_equal(fitted_sizes(values, 24, TYPICAL), TYPICAL)


def test_a_daily_cycle_is_local_and_slow_weather_is_not():
    weather = autoregression(np.random.default_rng(1), (1, 1_440), life=40, deviation=0.5)
    cycle = np.sin(np.arange(1_440) * np.pi / 12)
    plain, cyclic = (local_share(fitted_sizes(values, 24, TYPICAL), 24) for values in (weather, weather + cycle))
    assert plain < 0.35 and cyclic > 0.7


def test_the_expected_readings_agree_with_scikit_learn():
    past = np.random.default_rng(2).normal(3, 1, (1, 40))
    kernel = Matern(6, nu=1.5) + WhiteKernel(0.2)
    covariance = kernel(np.arange(45.0)[:, None])[0]
    reference = GaussianProcessRegressor(kernel + ConstantKernel(1.2), optimizer=None)
    reference.fit(-np.arange(40.0)[:, None], past[0] - past.mean())
    wanted = past.mean() + reference.predict(np.arange(1.0, 6)[:, None])
    np.testing.assert_allclose(expected(past, covariance)[0], wanted, atol=1e-6)


def test_it_learns_a_strong_daily_cycle_from_a_fortnight():
    random, hour = np.random.default_rng(3), np.arange(40 * 24)
    panel = lone(50 * np.exp(autoregression(random, (1, len(hour)), 30, 0.3) + 0.6 * np.sin(hour * np.pi / 12)))
    task, origin = Task("pm25", 24), np.arange(14 * 24, len(panel) - 24, 5)
    fitted = build_model("auto").fit(Training(panel.between(0, 14 * 24), task))
    alone = replace(fitted, process=replace(fitted.process, trust=0))
    cases, observed = Cases(panel, task, 0 * origin, origin), outcomes(panel, task, 0 * origin, origin)
    helped, unhelped = (np.abs(model.predict(cases)[..., MEDIAN] - observed).mean() for model in (fitted, alone))
    assert helped < 0.9 * unhelped
    only_process = replace(fitted, confidence=0)
    effects = dict(only_process.explain(cases)[0].table.iter_rows())
    assert effects.pop("recent readings") > 1 and not any(effects.values())


@pytest.mark.parametrize("known", [(), ("ws",)])
def test_it_takes_over_in_lasting_smoke_but_not_for_a_spike(known):
    city, task = simulated_city(stations=1, days=330, gaps=0), Task("pm25", 24, known)
    fitted = build_model("auto:networks=1,trees=false,steps=300").fit(Training(city.between(0, 320 * 24), task))
    unaware, now = replace(fitted, process=replace(fitted.process, familiar=np.inf)), 325 * 24

    def tomorrow(hours_of_smoke):
        pm25 = city["pm25"].copy()
        pm25[:, now + 1 - hours_of_smoke : now + 1] += 20 * np.median(pm25)
        cases = Cases(replace(city, data=dict(city.data) | {"pm25": pm25}), task, np.array([0]), np.array([now]))
        return [model.predict(cases)[0, -1, MEDIAN] for model in (fitted, unaware)]

    aware, misled = tomorrow(96)
    assert aware > 1.2 * misled
    assert tomorrow(1)[0] == tomorrow(1)[1]
