"""`linear`, `boosted` and `auto`, beyond the shared suite."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge as ReferenceRidge

from hazecast.features.design import Design
from hazecast.features.region import Region
from hazecast.features.task import Task
from hazecast.features.training import Training
from hazecast.models.linear import Ridge
from hazecast.models.spec import build_model
from hazecast.models.tree_text import predict_from_text
from hazecast.sources.simulated import simulated_city
from hazecast.verify.holdout import Split

CITY = simulated_city(stations=3, days=160, seed=3)
KNOWN = ("ws", "wd", "rain")


def error(split, fitted):
    return np.nanmean(np.abs(split.points(fitted, median=True) - split.observed))


def split_with(known):
    return replace(Split.at(CITY, "pm25", 12, 120 * 24, every=5), task=Task("pm25", 12, known))


@pytest.fixture(scope="module")
def auto():
    return build_model("auto:networks=2").fit(split_with(KNOWN).training())


def test_ridge_agrees_with_scikit_learn(city):
    _, lesson = Design.fit(Training(city, Task("pm25", 2)))
    seen = np.isfinite(lesson.change[:, 1])
    inputs = np.hstack([lesson.table.now, lesson.table.ahead[:, 1]]).astype(float)
    reference = ReferenceRidge(alpha=50 * seen.sum() / lesson.days).fit(inputs[seen], lesson.change[seen, 1])
    ours = Ridge.fit(lesson, penalty=50, steps_per_day=1).change(lesson.table)[:, 1]
    np.testing.assert_allclose(ours, reference.predict(inputs), atol=1e-3)


@pytest.mark.parametrize("spec", ["linear", "linear:wavelets=true,neighbours=true", "boosted:trees=60,rate=0.15"])
def test_known_weather_lowers_the_error(spec):
    plain, helped = split_with(()), split_with(KNOWN)
    errors = [error(split, build_model(spec).fit(split.training())) for split in (plain, helped)]
    assert errors[1] < 0.9 * errors[0] < 0.9 * error(plain, build_model("persistence").fit(plain.training()))


@pytest.mark.xdist_group("whole auto")
class TestAuto:
    def test_it_is_far_better_than_persistence(self, auto):
        split = split_with(KNOWN)
        assert error(split, auto) < 0.6 * error(split, build_model("persistence").fit(split.training()))

    def test_its_quantiles_do_not_cross(self, auto):
        assert (np.diff(auto.predict(split_with(KNOWN).cases), axis=-1) >= 0).all()

    def test_it_is_less_sure_when_the_weather_forecast_is_missing(self, auto):
        split = split_with(KNOWN)
        blind = []
        for origin in np.unique(split.origin):
            unknown = {name: np.where(np.arange(len(CITY)) > origin, np.nan, CITY[name]) for name in KNOWN}
            panel = replace(CITY, data=dict(CITY.data) | unknown)
            blind.append(auto.predict(replace(split.cases.subset(split.origin == origin), _panel=panel)))
        low, high = np.concatenate(blind)[..., [1, 9]].transpose(2, 0, 1)
        informed = auto.predict(split.cases)
        assert np.log(high / low).mean() > np.log(informed[..., 9] / informed[..., 1]).mean()
        inside = (low < split.observed) & (split.observed < high)
        assert inside[np.isfinite(split.observed)].mean() == pytest.approx(0.8, abs=0.04)

    def test_it_names_the_wind_as_the_main_weather_driver(self, auto):
        ranked = auto.explain(split_with(KNOWN).cases)[0].table["inputs"].to_list()
        assert ranked.index("coming wind") < min(ranked.index(name) for name in ("temperature", "humidity", "NO2"))


def test_peers_are_the_stations_that_move_together():
    random = np.random.default_rng(0)
    towns = np.repeat(random.normal(size=(2, 500)), 15, axis=0)
    peers = Region.fit((towns + random.normal(0, 0.3, towns.shape)).astype(np.float32)).peers
    assert (peers[:, 0] == np.arange(30)).all()
    assert (peers // 15 == peers[:, :1] // 15).all()


def test_a_silent_station_is_forecast_from_its_peers_and_not_from_its_old_reading():
    split = split_with(())
    fitted = build_model("linear").fit(split.training())
    silent = CITY["pm25"].copy()
    silent[1, split.origin[0] :] = np.nan
    cases = replace(split.cases, _panel=replace(CITY, data=dict(CITY.data) | {"pm25": silent})).subset(
        split.station == 1
    )
    observed = split.observed[split.station == 1, 0]
    ours, old = (np.nanmean(np.abs(values - observed)) for values in (fitted.predict(cases)[:, 0], cases.latest()))
    assert ours < 0.5 * old


@pytest.mark.parametrize(("name", "group"), [("wd", "coming wind"), ("rh", "coming rh"), ("no2", "coming no2")])
def test_a_known_variable_is_used_even_if_its_companions_are_past_only(city, name, group):
    panel = replace(city, data=dict(city.data) | {"dewp": city["temp"] - 5})
    _, lesson = Design.fit(Training(panel, Task("pm25", 2, (name,))), limit=50)
    assert set(lesson.table.known_groups) == {group}


@pytest.mark.parametrize("varied", [True, False])
def test_trees_read_from_text_agree_with_lightgbm(varied):
    import lightgbm

    inputs = np.random.default_rng(0).normal(size=(600, 5)).round(1).astype(np.float32)
    outcome = np.sin(inputs[:, 0]) * inputs[:, 1] * varied + 2
    booster = lightgbm.train({"objective": "huber", "verbose": -1}, lightgbm.Dataset(inputs, outcome), 30)
    np.testing.assert_allclose(
        predict_from_text(booster.model_to_string(), inputs), booster.predict(inputs), atol=1e-12
    )
