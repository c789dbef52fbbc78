"""What every registered model must do. Registering a model enrols it here."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from hazecast.features.training import Training, outcomes
from hazecast.forecasting.fitting import fit, make_task
from hazecast.forecasting.storage import load, save
from hazecast.models.registry import MODELS, model_class
from hazecast.models.spec import build_model, spec_of
from hazecast.panel import DAY, Panel
from hazecast.sources.simulated import simulated_city

CITY = simulated_city(stations=3, days=50, gaps=0.06)
SPLIT = 40 * 24
HORIZON = 4
ORIGINS = np.arange(SPLIT, len(CITY) - HORIZON, 7)

pytestmark = pytest.mark.parametrize("name", [pytest.param(n, marks=pytest.mark.xdist_group(n)) for n in MODELS])


def quick(name):
    return build_model(name, **model_class(name).quick)


def train(name, panel, split=SPLIT, horizon=HORIZON, known=("ws",)):
    past = panel.between(0, split)
    return fit(quick(name), past, make_task(past, "pm25", horizon, known))


@cache
def trained(name):
    return train(name, CITY)


@cache
def issued(name):
    return trained(name).issue(CITY, ORIGINS)


def assert_sound(forecast):
    assert np.isfinite(forecast.quantiles).all() and np.isfinite(forecast.mean).all()
    assert forecast.quantiles.min() >= 0 and forecast.mean.min() >= 0
    assert (np.diff(forecast.quantiles, axis=-1) >= 0).all()


def test_beats_the_training_mean_and_covers_most_outcomes(name):
    forecast = issued(name)
    assert_sound(forecast)
    observed = outcomes(CITY, forecast.task, forecast.station, forecast.origin)
    seen = np.isfinite(observed)
    if name != "seasonal-naive":
        flat = np.abs(np.nanmean(CITY["pm25"][:, :SPLIT]) - observed)[seen].mean()
        assert np.abs(forecast.quantiles[..., 5] - observed)[seen].mean() < 0.9 * flat
    inside = (forecast.quantiles[..., 1] <= observed) & (observed <= forecast.quantiles[..., 9])
    assert 0.55 < inside[seen].mean() < 0.97


def test_scrambling_the_future_changes_no_forecast(name):
    cut = ORIGINS[len(ORIGINS) // 2]
    random = np.random.default_rng(1)
    data = {variable: values.copy() for variable, values in CITY.data.items()}
    for variable, values in data.items():
        future = values[:, cut + 1 + (HORIZON if variable == "ws" else 0) :]
        future[:] = np.where(random.random(future.shape) < 0.3, np.nan, random.uniform(0, 300, future.shape))
    honest, scrambled = issued(name), trained(name).issue(replace(CITY, data=data), ORIGINS)
    before = honest.origin <= cut
    np.testing.assert_array_equal(scrambled.quantiles[before], honest.quantiles[before])
    np.testing.assert_array_equal(scrambled.mean[before], honest.mean[before])
    assert not np.allclose(scrambled.mean[~before], honest.mean[~before])


def test_one_forecast_equals_its_row_in_a_batch(name):
    origin = ORIGINS[-3]
    single = trained(name).issue(CITY, np.array([origin]))
    batch = issued(name)
    np.testing.assert_allclose(single.quantiles, batch.quantiles[batch.origin == origin], rtol=2e-3, atol=0.02)


def test_a_saved_model_forecasts_the_same(name, tmp_path):
    save(trained(name), tmp_path / "model")
    reloaded = load(tmp_path / "model")
    assert reloaded.model == trained(name).model == build_model(spec_of(reloaded.model))
    assert reloaded.issue(CITY, ORIGINS).table.equals(issued(name).table)


def test_a_seed_repeats_its_fit(name):
    assert train(name, CITY).issue(CITY, ORIGINS).table.equals(issued(name).table)


def test_stale_stations_and_lost_inputs_give_wider_forecasts(name):
    origin = ORIGINS[-1]
    pm25 = CITY["pm25"].copy()
    pm25[0, origin - 30 :] = np.nan
    damaged = replace(CITY, data={"pm25": pm25, "ws": CITY["ws"]}).with_stations(CITY.stations[:2])
    forecast = trained(name).forecast(damaged, at=CITY.time_at(origin))
    assert_sound(forecast)
    assert list(forecast.station) == [0, 1]
    scaled = forecast.scale.apply(forecast.quantiles[:, 0])
    assert scaled[0, 9] - scaled[0, 1] > scaled[1, 9] - scaled[1, 1]
    assert any(CITY.stations[0] in note and "wider" in note for note in forecast.notes)


def test_one_daily_series_without_other_inputs(name, tmp_path):
    hourly = simulated_city(stations=1, days=150, gaps=0)["pm25"]
    means = hourly.reshape(1, -1, 24).mean(axis=2)
    means[0, 5::17] = np.nan
    panel = Panel({"pm25": means}, ("only",), CITY.start, DAY)
    save(train(name, panel, split=130, horizon=3, known=()), tmp_path / "model")
    forecast = load(tmp_path / "model").issue(panel, np.arange(130, 147))
    assert_sound(forecast)
    assert forecast.quantiles.shape == (17, 3, 11)
    assert 0.3 < forecast.mean.mean() / np.nanmean(means) < 3


def test_a_short_constant_record_is_forecast_as_that_constant(name):
    panel = Panel({"pm25": np.full((1, 96), 12.0)}, ("only",), CITY.start, CITY.step)
    task = make_task(panel, "pm25", HORIZON)
    training = Training(panel, task)
    prediction = quick(name).fit(training).predict(training.examples().cases)
    np.testing.assert_allclose(prediction if prediction.ndim == 2 else prediction[..., 5], 12, rtol=0.1)


def test_explanations_have_something_to_show(name):
    forecast = issued(name)
    for exhibit in forecast.fitted.explain(forecast.cases):
        assert exhibit.title and (exhibit.text or len(exhibit.table))
