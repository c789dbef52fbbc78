"""Festival dates, and the smoke that `auto` expects on them."""

from dataclasses import replace
from datetime import date, datetime, timedelta

import numpy as np
import pytest

import hazecast
from hazecast.features.cases import Cases
from hazecast.features.festivals import EVENINGS, new_moon_after
from hazecast.features.scaling import LogScale
from hazecast.features.task import Task
from hazecast.features.training import Training
from hazecast.models.auto.fireworks import Fireworks
from hazecast.sources.simulated import simulated_city

CITY = simulated_city(stations=2, days=800, seed=1).with_variables(["pm25"])
TASK = Task("pm25", 24)
SMOKE = np.array([100, 200, 300, 300, 200, 100])  # from 21:00


def with_smoke(*evenings):
    values = CITY["pm25"].copy()
    for evening in evenings:
        first = CITY.index_of(f"{evening}T21:00")
        values[:, first : first + len(SMOKE)] += SMOKE
    return replace(CITY, data={"pm25": values})


def learnt(panel):
    return Fireworks.fit(Training(panel, TASK), LogScale.fit(panel["pm25"]))


def test_new_moons_fall_at_their_known_times():
    for start, moon in (("1977-02-01", "1977-02-18T03:37"), ("2024-04-01", "2024-04-08T18:21")):
        found = new_moon_after(datetime.fromisoformat(start))
        assert abs(found - datetime.fromisoformat(moon)) < timedelta(minutes=6)


@pytest.mark.parametrize(
    ("festival", "evenings"),
    [
        ("Lunar New Year's Eve", "2007-02-17 2015-02-18 2020-01-24 2023-01-21 2025-01-28 2026-02-16 2027-02-05"),
        ("the Lantern Festival", "2021-02-26 2024-02-24"),
        ("Diwali", "2013-11-03 2017-10-19 2019-10-27 2020-11-14 2022-10-24 2025-10-20 2026-11-08"),
    ],
)
def test_moving_festivals_fall_on_their_published_dates(festival, evenings):
    for evening in map(date.fromisoformat, evenings.split()):
        assert EVENINGS[festival](evening.year) == evening


def test_only_a_festival_that_the_record_shows_is_learnt():
    assert not learnt(CITY).smoke
    smoke = learnt(with_smoke("2024-10-31", "2024-11-01", "2025-10-20")).smoke
    assert list(smoke) == ["Diwali"]
    np.testing.assert_allclose(smoke["Diwali"][3:9], 0.75 * SMOKE, rtol=0.25)


def test_smoke_is_added_only_while_it_is_still_to_come():
    fireworks = learnt(with_smoke("2024-07-04", "2025-07-04"))
    origins = np.array([CITY.index_of(f"2025-07-{day}") for day in ("02T12:00", "04T12:00", "05T01:00")])
    early, on_the_day, past_the_peak = fireworks.coming(Cases(CITY, TASK, np.zeros(3, int), origins))[..., 5]
    assert not early.any() and not past_the_peak.any()
    assert on_the_day[10:12].min() > 180 and not on_the_day[:5].any()


def test_a_quiet_evening_lowers_what_is_expected_at_midnight():
    evenings = ("2024-07-04", "2025-07-04")
    origin = np.array([CITY.index_of("2025-07-04T22:00")])
    usual, banned = (
        learnt(with_smoke(*evenings)).coming(Cases(panel, TASK, np.array([0]), origin))[0, 1, 5]
        for panel in (with_smoke(*evenings), CITY)
    )
    assert banned < 0.3 * usual


def test_auto_warns_of_a_festival_night_and_says_why():
    panel = with_smoke("2024-02-09", "2025-01-28")
    model = hazecast.train(panel, "auto:networks=1,steps=60,trees=false", until="2025-06-01")
    festive, ordinary = (model.forecast(panel, at=f"2026-02-{day}T12:00") for day in (16, 14))
    assert festive.table["q50"].max() > ordinary.table["q50"].max() + 150
    assert "festival fireworks" in festive.html() and "festival fireworks" not in ordinary.html()
