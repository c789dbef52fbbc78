from dataclasses import replace

import numpy as np
import pytest

from hazecast.features.cases import Cases
from hazecast.features.tabular import Tabular
from hazecast.features.task import Task
from hazecast.features.training import Training
from hazecast.models.auto.overreach import Overreach
from hazecast.models.spec import build_model
from hazecast.sources.simulated import simulated_city

TASK, KEPT = Task("pm25", 6), 0.6


def network(days):
    """Eight stations in the same weather. Each hour keeps `KEPT` of a station's own departure."""
    random, city = np.random.default_rng(0), simulated_city(stations=8, days=days, gaps=0)
    own = random.normal(0, 0.15, city["pm25"].shape)
    for hour in range(1, len(city)):
        own[:, hour] += KEPT * own[:, hour - 1]
    return replace(city, data={"pm25": (city["pm25"].mean(axis=0) * np.exp(own)).astype(np.float32)})


def test_persistence_overreaches_by_the_part_of_a_departure_that_fades():
    training = Training(network(120), TASK)
    inputs = Tabular.fit(training, wavelets=False, neighbours=False)

    def persistence(cases):
        table = inputs.table(cases)
        return table.departure, table.anchor[:, None].repeat(TASK.horizon, axis=1)

    shares = Overreach.fit(training, inputs, persistence).shares
    assert shares == pytest.approx(1 - KEPT ** np.arange(1, 7), abs=0.07)


@pytest.fixture(scope="module")
def young():
    panel = network(44)
    return panel, build_model("auto").fit(Training(panel.between(0, 14 * 24), TASK))


def medians(fitted, panel, station, origin):
    """With the correction, and without."""
    plain = replace(fitted, overreach=Overreach.none(TASK.horizon))
    return (model.predict(Cases(panel, TASK, station, origin))[..., 5] for model in (fitted, plain))


def test_a_young_network_tells_its_stations_apart_better(young):
    panel, fitted = young
    origin = np.arange(14 * 24, len(panel) - 7, 5)
    station, origin = np.tile(np.arange(8), len(origin)), origin.repeat(8)
    truth = panel["pm25"][station[:, None], origin[:, None] + np.arange(1, 7)]
    errors = (np.log(median / truth).reshape(-1, 8, 6) for median in medians(fitted, panel, station, origin))
    ours, plain = (error.std(axis=1).mean() for error in errors)
    assert ours < plain


def test_lasting_smoke_at_one_station_is_not_taken_for_a_passing_plume(young):
    panel, fitted = young
    values = panel["pm25"].copy()
    values[0, -48:] = 600
    ours, plain = medians(fitted, replace(panel, data={"pm25": values}), np.array([0]), np.array([len(panel) - 1]))
    assert fitted.overreach.shares.max() > 0.05
    assert ours == pytest.approx(plain, rel=1e-3)
