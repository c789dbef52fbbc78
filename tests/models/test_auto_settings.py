"""How `auto` suits itself to the monitor, the step and the horizon."""

from dataclasses import replace

import numpy as np
import pytest

from hazecast.features.cases import Cases
from hazecast.features.design import Design
from hazecast.features.scaling import LogScale
from hazecast.features.tabular import Tabular
from hazecast.features.task import Task
from hazecast.features.training import Training
from hazecast.models.auto.team import regimens
from hazecast.models.spec import build_model
from hazecast.panel import DAY
from hazecast.sources.simulated import simulated_city

CITY = simulated_city(stations=1, days=100, gaps=0).with_variables(["pm25"])


def test_the_scale_stays_above_a_monitors_noise():
    noisy = 4 + np.random.default_rng(0).normal(0, 2, (1, 20_000))
    # Half of the changes between two normal draws are under 0.954 deviations.
    assert LogScale.above_noise(noisy).offset == pytest.approx(2.5 * 0.954 * 2, rel=0.03)
    smooth = 100 + 50 * np.sin(np.arange(2_000) / 50)[None]
    assert LogScale.above_noise(smooth) == LogScale.fit(smooth)
    assert LogScale.above_noise(np.array([[10, np.nan] * 9])).offset == 1.5


def test_scattered_gaps_do_not_roughen_the_daily_profile():
    """A series with no daily cycle, in steps that last for days."""
    random = np.random.default_rng(0)
    values = np.exp(random.normal(3, 1, 25)).repeat(96)[None]
    panel = replace(CITY, data={"pm25": np.where(random.random(values.shape) < 0.3, np.nan, values)})
    task = Task("pm25", 24)
    inputs = Tabular.fit(Training(panel.between(0, 14 * 24), task), wavelets=False, neighbours=False)
    origin = np.arange(30 * 24, len(panel), 7)
    baseline = inputs.table(Cases(panel, task, 0 * origin, origin)).baseline
    assert np.abs(np.diff(baseline, 2)).mean() < 0.03


def regimen(panel, horizon):
    training = Training(panel, Task("pm25", horizon))
    return regimens(training, Design.fit(training)[1], None, None, None)[0]


def test_far_horizons_and_daily_data_are_regularised_more():
    hour, day, days = (regimen(CITY, horizon) for horizon in (1, 24, 72))
    assert 2 * hour.now_noise.mean() < day.now_noise.mean() < days.now_noise.mean() / 1.3
    daily = regimen(replace(CITY, data={"pm25": CITY["pm25"].reshape(1, -1, 24).mean(axis=2)}, step=DAY), 3)
    assert daily.steps < days.steps / 2 and daily.now_noise.mean() > days.now_noise.mean()


def test_a_forecast_from_high_air_leaves_more_room_to_fall():
    training = Training(CITY, Task("pm25", 6))
    fitted, cases = build_model("auto").fit(training), training.examples().cases
    level = replace(fitted, heights=replace(fitted.heights, width=np.array([np.inf], np.float32)))
    ours, plain = (model.predict(cases) for model in (fitted, level))
    high = cases.latest() > np.quantile(cases.latest(), 0.9)
    assert (ours[high, :, 1] < plain[high, :, 1]).all()
    assert (np.diff(ours, axis=-1) >= 0).all()
