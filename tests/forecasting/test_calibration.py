from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

from hazecast.features.task import Task
from hazecast.forecasting.calibration import Calibration
from hazecast.forecasting.curves import KNOTS, scores_of, values_at
from hazecast.forecasting.fitting import fit, make_task
from hazecast.models.base import LEVELS
from hazecast.models.spec import build_model
from hazecast.panel import HOUR, Panel
from hazecast.runtime.errors import HazecastError
from hazecast.verify.backtest import run_backtest

START = np.datetime64("2024-01-01T00")


def random_walk(sizes, stations=4, seed=0):
    """log(PM) takes normal steps of these sizes, pulled gently back to its level."""
    steps = np.random.default_rng(seed).normal(size=(len(sizes), stations)) * np.asarray(sizes)[:, None]
    for hour in range(1, len(steps)):
        steps[hour] += 0.98 * steps[hour - 1]
    return Panel({"pm25": 40 * np.exp(steps.T)}, tuple("abcdefgh"[:stations]), START, HOUR)


def coverage(rows):
    return rows.select(pl.col("observed").is_between("q10", "q90").mean()).item()


def test_scores_and_values_are_inverses_inside_and_past_the_ends():
    random = np.random.default_rng(0)
    curves, values = random.uniform(0.1, 1, (500, len(KNOTS))).cumsum(axis=1), random.uniform(-5, 15, 500)
    np.testing.assert_allclose(values_at(curves, scores_of(curves, values)[:, None])[:, 0], values, atol=1e-4)


def test_learnt_scores_are_the_quantiles_of_the_errors(city):
    errors = np.random.default_rng(0).normal(0.5, [1, 2], (1_500, 30, 2)).astype(np.float32)
    empty = Calibration.empty(city, 2, own_quantiles=False)
    learnt = replace(empty, issued=np.arange(1_500) * empty.stride, errors=errors).scores(np.array([10**6]), LEVELS)[0]
    np.testing.assert_allclose(learnt, norm.ppf(LEVELS, 0.5, [[1], [2]]), atol=0.1)
    np.testing.assert_allclose(empty.scores(np.array([0]), LEVELS)[0, 0], norm.ppf(LEVELS), atol=1e-6)


def test_intervals_hold_at_every_lead():
    backtest = run_backtest(random_walk([0.1] * 6_000), ["persistence"], horizon=6, test_from="2024-05-01", every=7)
    for _, rows in backtest.forecasts.group_by("lead"):
        assert coverage(rows) == pytest.approx(0.8, abs=0.03)


def test_intervals_widen_after_the_air_turns_wilder():
    panel = random_walk([0.05] * 3_000 + [0.15] * 3_000)
    rows = run_backtest(panel, ["persistence"], horizon=3, test_from=panel.time_at(3_000), every=5).forecasts
    assert coverage(rows.head(100)) < 0.6
    assert coverage(rows.tail(len(rows) // 2)) > 0.76


def test_the_median_follows_errors_that_drift_to_one_side(city):
    empty = Calibration.empty(city, 1, own_quantiles=True)
    count, drifted = 400 * 24 // empty.stride, 60 * 24 // empty.stride
    errors = np.random.default_rng(0).normal(size=(count, 3, 1)).astype(np.float32)
    errors[-drifted:] -= 0.8
    steps = np.array([count - drifted - 1, count + 1]) * empty.stride
    steady, moved = empty.plus(np.arange(count) * empty.stride, errors).scores(steps, np.array([0.5])).ravel()
    assert abs(steady) < 0.05 and -0.8 < moved < -0.35


def test_a_forecast_does_not_depend_on_how_often_others_are_issued(city):
    often, seldom = (run_backtest(city, ["linear"], horizon=6, every=every).forecasts for every in (4, 20))
    shared = often.join(seldom.select("model", "station", "issued", "lead"), on=["model", "station", "issued", "lead"])
    np.testing.assert_allclose(shared.select("^q.*$", "mean"), seldom.select("^q.*$", "mean"), atol=0.005)


def test_persistence_has_its_last_reading_as_median_and_mean(city):
    past = city.between(0, 900)
    forecast = fit(build_model("persistence"), past, make_task(past, "pm25")).forecast(city)
    latest = np.broadcast_to(forecast.cases.latest()[:, None], forecast.mean.shape)
    np.testing.assert_array_equal(forecast.mean, latest)
    np.testing.assert_array_equal(forecast.quantiles[..., 5], latest)


def test_a_stale_forecast_is_as_wide_as_the_longer_lead_that_it_is():
    panel = random_walk([0.1] * 12_000, stations=8)
    forecaster = fit(build_model("persistence"), panel, Task("pm25", 24))
    fresh, stale = (forecaster.forecast(panel, at=panel.time_at(11_999 + age)).quantiles[0] for age in (0, 12))
    assert stale[0, 9] - stale[0, 1] == pytest.approx(fresh[12, 9] - fresh[12, 1], rel=0.25)


def test_a_model_refuses_to_forecast_its_own_training_period(city):
    forecaster = fit(build_model("persistence"), city, Task("pm25", 3))
    with pytest.raises(HazecastError, match="its own future"):
        forecaster.forecast(city, at=city.time_at(500))


def test_a_lone_station_may_change_its_name(city):
    lone = city.with_stations(city.stations[:1])
    forecast = fit(build_model("persistence"), lone, Task("pm25", 3)).forecast(replace(lone, stations=("latest",)))
    assert set(forecast.table["station"]) == {"latest"} and "applied to latest" in forecast.notes[0]
