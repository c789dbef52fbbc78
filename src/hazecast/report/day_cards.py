"""The answer at a glance: a plain sentence, and a coloured card for each day."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl
from markupsafe import Markup

from hazecast.aqi.index import Category, Index
from hazecast.aqi.indices import DEFAULT_INDEX, index_named
from hazecast.aqi.limits import Threshold
from hazecast.forecasting.daily import WORST, NoWholeDay
from hazecast.forecasting.decisions import can_rate_days, category_column, check_request, daily_table
from hazecast.forecasting.forecast import Forecast
from hazecast.report import words
from hazecast.report.page import render

_WORTH_SAYING = 0.05
_NAMED_DAYS = {0: "Today", 1: "Tomorrow"}


@dataclass(frozen=True)
class DayCards:
    sentence: str
    html: Markup


@dataclass(frozen=True)
class _Card:
    """One day at the worst station, or at the only one. `row` is its line of the daily table.

    `category` is the median's, and `worse` the chance of any above it.
    """

    ahead: int
    row: dict[str, Any]
    category: Category
    worse: float
    worst: dict[str, Any] | None

    @property
    def name(self) -> str:
        return _NAMED_DAYS.get(self.ahead, f"{self.row['date']:%A}")

    @property
    def chance(self) -> str:
        """The category may be less likely than those above it together, which is what a warning must allow for."""
        own = f"{percent(self.row[category_column(self.category)])} chance"
        return f"{own}; {percent(self.worse)} that it is worse" if self.worse >= _WORTH_SAYING else own

    @property
    def interval(self) -> str:
        low, high = self.row.get("q10"), self.row.get("q90")
        return "" if low is None or high is None else f"{low:.0f} to {high:.0f}"


def forecast_cards(
    forecast: Forecast, index: str | None = None, thresholds: Sequence[float | str] = ()
) -> DayCards | None:
    """None if no whole day can be rated. Days are named from the real present, except in a simulated city."""
    scale = index_named(index or DEFAULT_INDEX)
    if forecast.task.target not in scale.breakpoints or not can_rate_days(scale, forecast.panel):
        return None
    try:
        daily = daily_table(forecast, index or DEFAULT_INDEX, thresholds)
    except NoWholeDay:
        return None
    today = None if forecast.panel.simulated else words.now_at(forecast.panel).date()
    return day_cards(daily, index or DEFAULT_INDEX, thresholds, today)


def day_cards(
    daily: pl.DataFrame, index: str, thresholds: Sequence[float | str] = (), today: date | None = None
) -> DayCards:
    """From one issue's `daily_table` with that index and those thresholds. `today` is by default the issue's day."""
    target, scale = daily["target"][0], index_named(index)
    _, levels = check_request(target, index, thresholds)
    cards = [_card(day, scale, today) for day in daily.partition_by("date")]
    html = render("day_cards.html", cards=cards, index=scale, thresholds=levels, tools=_TOOLS)
    return DayCards(_sentence(cards, words.pollutant(target), scale, levels), html)


def percent(chance: float) -> str:
    """Sample paths cannot show that anything is certain."""
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def ink_on(colour: str) -> str:
    """Black or white, whichever has the higher contrast on a #RRGGBB colour."""
    red, green, blue = ((int(colour[place : place + 2], 16) / 255) ** 2.2 for place in (1, 3, 5))
    return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#fff"


_TOOLS = {"percent": percent, "ink_on": ink_on, "column": category_column}


def _card(day: pl.DataFrame, index: Index, today: date | None) -> _Card:
    row = day.row(-1, named=True)
    ahead = row["day"] if today is None else (row["date"] - today).days
    category = next(category for category in index.categories if category.name == row["category"])
    worse = sum(row[category_column(other)] for other in index.categories if other.top > category.top)
    worst = day.sort("p_worst", descending=True, nulls_last=True, maintain_order=True).row(0, named=True)
    return _Card(ahead, row, category, worse, worst if row["station"] == WORST else None)


def _sentence(cards: Sequence[_Card], pollutant: str, index: Index, thresholds: Sequence[Threshold]) -> str:
    """Tomorrow leads, as it is what people can still plan for; a worse day is named too."""
    cards = [card for card in cards if card.ahead >= 0] or cards
    lead = min(cards, key=lambda card: (card.ahead != 1, card.row["day"] != 1))
    where = "at the worst station" if lead.worst else f"at {lead.row['station']}"
    spread = f" (80% range {lead.interval})" if lead.interval else ""
    text = (
        f"{_when(lead)}, {pollutant} {where} is expected to be {lead.category.name} ({lead.chance}), "
        f"with a daily mean of about {lead.row['q50']:.0f} µg/m³{spread}."
    )
    if lead.worst:
        text += f" It is most likely to be highest at {lead.worst['station']}."
    for threshold in thresholds[:1]:
        text += f" The chance of passing {threshold} is {percent(lead.row[threshold.column])}."
    worst = max([lead, *cards], key=lambda card: index.categories.index(card.category))
    if worst is not lead:
        text += f" {_when(worst)} it is expected to be worse: {worst.category.name}."
    return text


def _when(card: _Card) -> str:
    day = card.row["date"]
    return _NAMED_DAYS.get(card.ahead, f"On {card.name}" + f" {day.day} {day:%B %Y}" * (card.ahead < 0))
