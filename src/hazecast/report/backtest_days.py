"""The sections of a backtest's report on daily means, warnings, index categories and the worst station."""

import polars as pl

from hazecast.aqi.index import Index
from hazecast.aqi.limits import Threshold
from hazecast.exhibit import Exhibit
from hazecast.report.page import Block
from hazecast.report.summary import challenger
from hazecast.verify.days import STATIONS, WORST_STATION
from hazecast.verify.events import BINS, WARN_FROM, Events, event_scores
from hazecast.verify.fairmode import PASSING_SHARE, UNCERTAINTY
from hazecast.verify.scorecard import Scorecard

_FEWEST_IN_A_BIN = 10
_FEWEST_BINS = 3
_CUTOFFS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8)


def day_sections(events: Events, card: Scorecard) -> dict[str, list[Block]]:
    model = challenger(card)
    sections = {"Days above a threshold": [_days_explained(card), *_means_and_warnings(events, STATIONS, model)]}
    if events.index:
        sections[f"Categories of the {events.index.title}"] = _categories(events, events.index, model)
    if WORST_STATION in events.scores["scope"]:
        sections["The worst station"] = _worst(events, model)
    return sections


def _days_explained(card: Scorecard) -> str:
    two_days = 2 * card.backtest.panel.steps_per_day
    text = "Day 0 is the day of issue and includes the hours already observed; day 1 is tomorrow."
    hint = f" This horizon mostly reaches only the end of day 0. --horizon {two_days} also checks tomorrow."
    return text + hint * (card.backtest.task.horizon < two_days)


def _means_and_warnings(events: Events, scope: str, model: str) -> list[Block]:
    target, errors = events.days.target, _within(events.days.errors, scope)
    caption = "rmse_ratio is the error over that of repeating the last whole day."
    if target in UNCERTAINTY and scope == STATIONS:
        caption += (
            f" mqi is the FAIRMODE forecast indicator ({UNCERTAINTY[target]}) that {PASSING_SHARE:.0%} of "
            "stations reach, which should be at most 1; mqi_passed is the share of stations at or below 1."
        )
    else:
        errors = errors.drop("mqi", "mqi_passed", strict=False)
    shown: list[Block] = [Exhibit("Daily means", caption, table=errors)]
    caption = (
        f"A chance of {WARN_FROM:.0%} or more counts as a warning. A lower Brier score is better. Climatology "
        "is how often it happened in that season before; yesterday repeats the last whole day."
    )
    for threshold in events.thresholds:
        table = _within(events.scores, scope).filter(threshold=threshold.name).drop("threshold")
        shown.append(Exhibit(f"Daily mean above {threshold}", caption, table=table))
        shown += [*_cutoffs(events, threshold, scope, model), *_diagram(events, threshold, scope)]
    return shown


def _cutoffs(events: Events, threshold: Threshold, scope: str, model: str) -> list[Exhibit]:
    day, when = _main_day(events)
    chances = events.chances.filter(scope=scope, threshold=threshold.name, day=day, model=model)
    if not chances["happened"].any():
        return []
    table = pl.concat(
        event_scores(chances, ["model"], cutoff).select(
            pl.lit(f"{cutoff:.0%}").alias("warn from"), "hit_rate", "false_alarm_ratio", "csi"
        )
        for cutoff in _CUTOFFS
    )
    caption = (
        f"Warning from a lower chance misses fewer days and raises more false alarms. These are {model}'s, {when}."
    )
    return [Exhibit(f"At what chance to warn of {threshold}", caption, table=table)]


def _diagram(events: Events, threshold: Threshold, scope: str) -> list[Exhibit]:
    day, when = _main_day(events)
    bins = _within(events.reliability, scope).filter(
        pl.col("n") >= _FEWEST_IN_A_BIN, pl.col("model") != "climatology", threshold=threshold.name, day=day
    )
    if bins["bin"].n_unique() < _FEWEST_BINS:
        return []
    given = ((pl.col("bin") + 0.5) / BINS).alias("chance given")
    table = bins.pivot("model", index="bin", values="frequency")
    table = pl.DataFrame({"bin": range(BINS)}).join(table, on="bin", how="left", maintain_order="left")
    caption = (
        f"How often the daily mean passed it {when}, for each tenth of the chances given. "
        f"Tenths with under {_FEWEST_IN_A_BIN} forecasts are left out."
    )
    models = [model for model in events.days.table["model"].unique(maintain_order=True) if model in table.columns]
    table = table.select(given, *models, given.alias("perfect"))
    return [Exhibit(f"Reliability of the chance of passing {threshold}", caption, table=table, chart="lines")]


def _categories(events: Events, index: Index, model: str) -> list[Block]:
    (day, when), names = _main_day(events), [category.name for category in index.categories]
    rated = _within(events.ratings, STATIONS).filter(day=day, model=model)
    counts = pl.DataFrame(
        {"forecast": names}
        | {
            name: [len(rated.filter(named=named, observed=observed)) for named in range(len(names))]
            for observed, name in enumerate(names)
        }
    )
    reached = _within(events.scores, STATIONS).filter(
        pl.col("threshold").is_in([threshold.name for threshold in events.thresholds]).not_(),
        pl.col("events") > 0,
        day=day,
    )
    return [
        _rightness(events, STATIONS),
        Exhibit(f"What followed {model}'s forecasts", f"Station-days in each observed category {when}.", table=counts),
        Exhibit(
            "Warnings of each category",
            f"As for a threshold, {when}. Categories that no day reached are left out.",
            table=reached.drop("day").rename({"threshold": "category"}),
        ),
    ]


def _rightness(events: Events, scope: str) -> Exhibit:
    caption = (
        "The shares of days on which the category named was right, too low and too high. rps, the ranked probability "
        "score, judges the chances of all categories: lower is better."
    )
    return Exhibit("The category named", caption, table=_within(events.categories, scope))


def _worst(events: Events, model: str) -> list[Block]:
    caption = (
        "How often the station named as most likely worst was the highest that day, beside the chance that it was "
        "given. Yesterday names the worst station of the last whole day."
    )
    return [
        "Day cards and alerts speak of each day's highest station, whichever that is.",
        *_means_and_warnings(events, WORST_STATION, model),
        *([_rightness(events, WORST_STATION)] if events.index else []),
        Exhibit("Where it was worst", caption, table=events.days.places),
    ]


def _main_day(events: Events) -> tuple[int, str]:
    """Tomorrow, if the forecasts reach it."""
    return (1, "on the next day") if 1 in events.scores["day"] else (0, "on the day of issue")


def _within(table: pl.DataFrame, scope: str) -> pl.DataFrame:
    return table.filter(scope=scope).drop("scope")
