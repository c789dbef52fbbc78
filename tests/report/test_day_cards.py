import re
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from hazecast.forecasting.daily import WORST
from hazecast.forecasting.decisions import daily_table
from hazecast.forecasting.fitting import fit, make_task
from hazecast.models.persistence import Persistence
from hazecast.report.day_cards import day_cards, forecast_cards, ink_on, percent


def forecast_of(panel, target="pm25", horizon=72):
    panel = panel.between(0, 40 * 24 + 15)
    return fit(Persistence(), panel, make_task(panel, target, horizon)).forecast(panel)


def test_the_sentence_says_what_how_sure_and_where(city):
    table = daily_table(forecast_of(city), "us", ["who"])
    tomorrow = table.filter(day=1)
    row = tomorrow.filter(station=WORST).row(0, named=True)
    cards = day_cards(table, "us", ["who"])
    assert cards.sentence.startswith(f"Tomorrow, PM2.5 at the worst station is expected to be {row['category']} (")
    assert f"about {row['q50']:.0f} µg/m³ (80% range {row['q10']:.0f} to {row['q90']:.0f})" in cards.sentence
    assert f"highest at {tomorrow['station'][tomorrow['p_worst'].arg_max()]}." in cards.sentence
    assert f"(WHO guideline) is {percent(row['p_over_who'])}" in cards.sentence
    assert cards.html.count('<article class="day">') == 3
    assert "Today, 10 February" in cards.html


def test_the_sentence_gives_the_chance_of_a_worse_category(city):
    table = daily_table(forecast_of(city), "us")
    chances = dict.fromkeys(table.select(pl.col("^p_.*$").exclude("p_worst")).columns, 0.0)

    def sentence(**given):
        return day_cards(table.with_columns(**chances | given, category=pl.lit("Moderate")), "us").sentence

    assert "(40% chance; 35% that it is worse)" in sentence(p_good=0.25, p_moderate=0.4, p_unhealthy=0.35)
    assert "Moderate (60% chance)" in sentence(p_good=0.39, p_moderate=0.6, p_unhealthy=0.01)


def test_an_old_forecast_calls_no_day_today(city):
    cards = day_cards(daily_table(forecast_of(city), "uk"), "uk", today=date(2024, 3, 1))
    assert cards.sentence.startswith("On Sunday 11 February 2024, ")
    assert "Today" not in cards.html


def test_a_report_names_days_from_the_real_present(city):
    def cards(days_behind):
        start = np.datetime64(date.today() - timedelta(days=40 + days_behind))
        return forecast_cards(forecast_of(replace(city, start=start, simulated=False)))

    assert re.findall(r"<h3>(Today|Tomorrow)", cards(0).html) == ["Today", "Tomorrow"]
    assert cards(2).sentence.startswith("Today, ")
    assert f"Today, {date.today().day} " in cards(2).html
    assert not re.search("Today|Tomorrow", cards(3).sentence + cards(3).html)


def test_station_names_stay_text(city):
    hostile = replace(city, stations=tuple(f"<script>{number}</script>" for number in range(3)))
    assert "&lt;script&gt;" in (html := forecast_cards(forecast_of(hostile)).html)
    assert "<script>" not in html


def test_a_lone_station_is_named(city):
    assert "PM2.5 at Harbour is" in forecast_cards(forecast_of(city.with_stations(["Harbour"]))).sentence


@pytest.mark.parametrize(("target", "horizon", "utc"), [("no2", 72, False), ("pm25", 3, False), ("pm25", 72, True)])
def test_there_are_no_cards_without_a_day_to_rate(city, target, horizon, utc):
    assert forecast_cards(forecast_of(replace(city, utc=utc), target, horizon)) is None


def test_text_is_readable_on_light_and_dark_colours():
    assert (ink_on("#FFFF00"), ink_on("#7E0023")) == ("#000", "#fff")
