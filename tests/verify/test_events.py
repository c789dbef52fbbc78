from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from hazecast.forecasting.daily import WORST
from hazecast.forecasting.decisions import category_column
from hazecast.verify.backtest import run_backtest
from hazecast.verify.days import STATIONS, WORST_STATION
from hazecast.verify.events import event_scores, verify_events
from hazecast.verify.fairmode import UNCERTAINTY, forecast_indicator


@pytest.fixture(scope="module")
def backtest(city):
    return run_backtest(city, ["seasonal-naive"], horizon=48, test_from="2024-01-31", every=11)


@pytest.fixture(scope="module")
def events(backtest):
    return verify_events(backtest, [25])


@pytest.fixture(scope="module")
def means(city):
    days = city.to_frame().group_by("station", date=pl.col("time").dt.date())
    pm25 = pl.col("pm25")
    return days.agg(pm25.mean(), peak=pm25.max(), hours=pm25.count()).filter(pl.col("hours") >= 18)


def test_measurement_uncertainty():
    assert UNCERTAINTY["pm25"].at(np.array([25, 0])) == pytest.approx([9, 4.5])
    assert UNCERTAINTY["pm10"].at(100) == pytest.approx(27.336, abs=1e-3)


def test_the_worked_fairmode_indicator():
    observed, forecast, persisted = np.array([[20, 30, 50, 40], [np.nan, 25, 40, 45], [np.nan, 20, 30, 50]])
    assert forecast_indicator(observed, forecast, persisted, "pm25") == pytest.approx(7.071 / 25.322, abs=1e-4)


def test_the_worked_event_scores():
    happened = [True] * 6 + [False] * 2 + [True] * 4 + [False] * 8
    chances = pl.DataFrame({"model": "m", "chance": [0.5] * 8 + [0.1] * 12, "happened": happened})
    row = event_scores(chances, ["model"]).row(0, named=True)
    assert (row["hit_rate"], row["false_alarm_ratio"], row["csi"]) == (0.6, 0.25, 0.5)
    assert row["brier"] == pytest.approx((8 * 0.25 + 4 * 0.81 + 8 * 0.01) / 20)
    assert event_scores(chances, ["model"], 0.1).select("hit_rate", "false_alarm_ratio").row(0) == (1, 0.5)


def test_truth_and_yesterday_are_observed_daily_means(events, means):
    highest = means.group_by("date").agg(pl.col("pm25").max(), station=pl.lit(WORST))
    means = pl.concat([means, highest], how="diagonal")
    before = (pl.col("issued") + timedelta(hours=1)).dt.date() - timedelta(days=1)
    days = events.days.scored.with_columns(before=before)
    assert WORST in days["station"]
    for column, key in (("observed", "date"), ("yesterday", "before")):
        joined = days.join(means, left_on=["station", key], right_on=["station", "date"], how="left")
        np.testing.assert_allclose(joined[column], joined["pm25"], atol=1e-3)


def test_the_worst_station_is_not_scored_on_a_day_when_it_may_have_been_missed(city):
    values = city["pm25"].copy()
    values[0, 45 * 24 : 45 * 24 + 12] = np.nan
    panel = replace(city, data={"pm25": values})
    table = verify_events(run_backtest(panel, [], horizon=48, test_from="2024-01-31", every=24)).days.table
    observed = table.filter(day=1).group_by("date").agg(pl.col("observed").is_not_null().sum())
    assert dict(observed.rows())[date(2024, 2, 15)] == 2
    assert set(observed["observed"]) == {2, 4}


def test_all_rivals_are_scored_on_the_same_days(events):
    assert set(events.scores["model"]) == {"seasonal-naive", "persistence", "yesterday", "climatology"}
    assert events.scores.group_by("day", "scope").agg(pl.col("n").n_unique())["n"].to_list() == [1] * 4
    binned, averaged = (table.filter(model="persistence") for table in (events.reliability, events.days.errors))
    assert binned["n"].sum() == averaged["n"].sum()


def test_daily_errors_are_those_of_the_figure_on_the_cards(events):
    row = {"model": "persistence", "day": 1, "scope": WORST_STATION}
    observed, median, yesterday = events.days.scored.filter(**row).select("observed", "q50", "yesterday").to_numpy().T
    ratio, mqi = events.days.errors.filter(**row).select("rmse_ratio", "mqi").row(0)
    assert ratio == pytest.approx(np.linalg.norm(median - observed) / np.linalg.norm(yesterday - observed))
    assert mqi == pytest.approx(forecast_indicator(observed, median, yesterday, "pm25"))


def test_climatology_uses_only_days_before_the_issue(events, means):
    row = events.chances.filter(model="climatology", day=1).row(0, named=True)
    earlier = means.filter(pl.col("date") < row["issued"].date(), station=row["station"])
    assert row["chance"] == pytest.approx((earlier["pm25"] > 25).mean())


@pytest.mark.parametrize("scope", [STATIONS, WORST_STATION])
def test_daily_intervals_cover_about_four_days_in_five(events, scope):
    cover = events.days.errors.filter(model="persistence", scope=scope)["cover80"]
    assert len(cover) == 2 and cover.is_between(0.68, 0.92).all()


def test_the_station_named_as_worst_is_checked_against_the_days_highest(events, means):
    highest = dict(means.group_by("date").agg(pl.col("station").get(pl.col("pm25").arg_max())).rows())
    days = events.days.scored.filter(model="persistence", day=1, station=WORST)
    right, repeated = [], []
    for issued, day in days.select("issued", "date").rows():
        rows = events.days.table.filter(model="persistence", day=1, issued=issued)
        right.append(rows["station"][rows["p_worst"].arg_max()] == highest[day])
        repeated.append(highest[day - timedelta(days=2)] == highest[day])
    found = dict(events.days.places.filter(day=1).select("model", "right").rows())
    assert 0 < np.mean(right) < 1
    assert (found["persistence"], found["yesterday"]) == pytest.approx((np.mean(right), np.mean(repeated)))


@pytest.mark.parametrize(
    ("index", "rated", "tops"),
    [
        ("us", (pl.col("pm25") * 10).floor() / 10, [9, 35.4, 55.4, 125.4, 225.4]),
        ("eu", (pl.col("peak") + 0.5).floor(), [5, 15, 50, 90, 140]),
    ],
)
def test_categories_are_scored_against_the_published_bands(backtest, means, index, rated, tops):
    events = verify_events(backtest, index=index)
    days = events.days.scored.filter(model="persistence", day=1, scope=STATIONS).join(means, on=["station", "date"])
    names = [category.name for category in events.index.categories]
    named = np.array([names.index(name) for name in days["category"]])
    observed = np.searchsorted(tops, days.select(rated).to_series().round(1).cast(pl.Float64).round(1))
    assert days["observed_category"].to_list() == [names[position] for position in observed]
    at_most = days.select(map(category_column, events.index.categories)).to_numpy().cumsum(axis=1)
    rps = ((at_most - (observed[:, None] <= np.arange(len(names)))) ** 2).sum(axis=1).mean()
    row = events.categories.filter(model="persistence", day=1, scope=STATIONS).row(0, named=True)
    shares = [np.mean(compare(named, observed)) for compare in (np.equal, np.less, np.greater)]
    assert all(shares) and [row["right"], row["too_low"], row["too_high"]] == pytest.approx(shares)
    assert row["rps"] == pytest.approx(rps, abs=2e-3)


def test_a_lone_station_has_no_worst_one(city):
    lone = run_backtest(city.with_stations(["Harbour"]), [], horizon=48, test_from="2024-01-31")
    assert set(verify_events(lone, index="uk").scores["scope"]) == {STATIONS}


def test_the_default_threshold_is_a_who_level(backtest):
    assert [level.name[:3] for level in verify_events(backtest).thresholds] == ["who"]


def test_without_a_site_zone_there_are_no_days_to_verify(backtest):
    assert verify_events(replace(backtest, panel=replace(backtest.panel, utc=True))) is None
