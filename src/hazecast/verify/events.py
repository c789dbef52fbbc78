"""How well a backtest's chances came true: that a day passes a threshold, or reaches a category of an index."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from hazecast.aqi.index import Index
from hazecast.aqi.limits import Threshold, limits_for, thresholds_of
from hazecast.forecasting.daily import has_days
from hazecast.forecasting.decisions import category_column, check_request
from hazecast.runtime.arrays import Bools, Floats, Ints
from hazecast.verify.backtest import Backtest
from hazecast.verify.days import Days, Record, observed_beside

WARN_FROM = 0.5
"""A chance of at least this counts as a warning."""

BINS = 10
_SEASON_DAYS = 45
_USUAL_EVENT_SHARE = 0.2
_SCORED_BY = ["threshold", "day", "model", "scope"]


class _Event(NamedTuple):
    """`chance` reads it from a daily table, and `passed` [stations, dates] is where the record has it."""

    name: str
    chance: pl.Expr
    passed: Bools


@dataclass(frozen=True, eq=False)
class Events:
    """`chances` has a row for each scored row of `days` and each event: a threshold, or a category "or worse".

    It also has two rivals: `climatology`, how often the station had the event in the same season before the issue,
    and `yesterday`, a plain yes or no from the last whole day.
    """

    days: Days
    thresholds: tuple[Threshold, ...]
    index: Index | None
    chances: pl.DataFrame

    @cached_property
    def scores(self) -> pl.DataFrame:
        return event_scores(self.chances, _SCORED_BY)

    @cached_property
    def reliability(self) -> pl.DataFrame:
        """For each tenth of the chances given: their mean, and how often the event followed."""
        keys = [*_SCORED_BY, "bin"]
        return (
            self.chances.filter(pl.col("model") != "yesterday")
            .with_columns(bin=(pl.col("chance") * BINS).floor().clip(upper_bound=BINS - 1).cast(pl.Int64))
            .group_by(keys)
            .agg(pl.len().alias("n"), pl.col("chance").mean(), frequency=pl.col("happened").mean())
            .sort(keys)
        )

    @cached_property
    def ratings(self) -> pl.DataFrame:
        """For each forecast day, the category `named` and the one `observed`, as positions among the index's.

        The named one is the median's. `rps`, the ranked probability score, sums the categories' Brier scores.
        """
        chance, happened = pl.col("chance"), pl.col("happened")
        return (
            self.chances.filter(~pl.col("threshold").is_in([threshold.name for threshold in self.thresholds]))
            .group_by("day", "model", "scope", "station", "issued", maintain_order=True)
            .agg(named=(chance >= WARN_FROM).sum(), observed=happened.sum(), rps=((chance - happened) ** 2).sum())
        )

    @cached_property
    def categories(self) -> pl.DataFrame:
        """The shares of days on which the named category was right, too low and too high."""
        named, observed = pl.col("named"), pl.col("observed")
        return self.ratings.group_by("day", "model", "scope", maintain_order=True).agg(
            n=pl.len(),
            right=(named == observed).mean(),
            too_low=(named < observed).mean(),
            too_high=(named > observed).mean(),
            rps=pl.col("rps").mean(),
        )


def event_scores(chances: pl.DataFrame, by: Sequence[str], warn_from: float = WARN_FROM) -> pl.DataFrame:
    """From the columns `chance` and `happened`: hit rate, false-alarm ratio, critical success index, Brier score."""
    warned, happened = pl.col("chance") >= warn_from, pl.col("happened")
    hits = (warned & happened).sum()
    return (
        chances.group_by(by, maintain_order=True)
        .agg(
            n=pl.len(),
            events=happened.sum(),
            hit_rate=hits / happened.sum(),
            false_alarm_ratio=1 - hits / warned.sum(),
            csi=hits / (warned | happened).sum(),
            brier=((pl.col("chance") - happened.cast(pl.Float64)) ** 2).mean(),
        )
        .fill_nan(None)
    )


def verify_events(
    backtest: Backtest, thresholds: Sequence[float | str] = (), index: str | None = None
) -> Events | None:
    """Scores on the days that were observed, as was the day before their issue. None if there is no such day.

    Without `thresholds`, it takes the WHO level that the training period passed on nearest to one day in five.
    """
    panel, target = backtest.panel, backtest.task.target
    scale, _ = check_request(target, index, thresholds)
    if not has_days(panel):
        return None
    record = Record.of(backtest, scale)
    test_start = panel.local_time_at(backtest.origins[:1]).astype("datetime64[D]")
    wanted = thresholds or [_usual_threshold(record.means[:-1, record.dates < test_start], target).name]
    levels, days = thresholds_of(wanted, target), observed_beside(backtest, record, index, wanted)
    if days is None or days.scored.is_empty():
        return None
    events = [_passing(level, record) for level in levels] + (_reaching(scale, record, target) if scale else [])
    return Events(days, levels, scale, pl.concat([_chances(days, event) for event in events]))


def _passing(threshold: Threshold, record: Record) -> _Event:
    earlier = np.pad(record.means[:-1], ((0, 0), (threshold.days - 1, 0)), constant_values=np.nan)
    passed = threshold.passed_by(sliding_window_view(earlier, threshold.days, axis=1).min(axis=-1))
    # A run of days counts only if one and the same station had it.
    return _Event(threshold.name, pl.col(threshold.column), np.vstack([passed, passed.any(axis=0)]))


def _reaching(index: Index, record: Record, target: str) -> list[_Event]:
    observed, columns = index.category(index.value(record.rated, target)), list(map(category_column, index.categories))
    return [
        _Event(f"{category.name} or worse", pl.sum_horizontal(columns[position:]).clip(0, 1), observed >= position)
        for position, category in enumerate(index.categories)
        if position
    ]


def _chances(days: Days, event: _Event) -> pl.DataFrame:
    station, date, before = days.record.places(days.scored)
    table = days.scored.with_columns(
        threshold=pl.lit(event.name), chance=event.chance, happened=event.passed[station, date]
    ).select(*_SCORED_BY, "station", "issued", "chance", "happened")
    one = (table["model"] == table["model"][0]).to_numpy()
    station, date, before = station[one], date[one], before[one]
    rivals = {
        "yesterday": event.passed[station, before].astype(float),
        "climatology": _climatology(event.passed, np.isfinite(days.record.means), station, date, before),
    }
    parts = (table.filter(one).with_columns(model=pl.lit(name), chance=chance) for name, chance in rivals.items())
    return pl.concat([table, *parts]).sort("scope", "day", maintain_order=True)


def _climatology(passed: Bools, seen: Bools, station: Ints, date: Ints, last: Ints) -> Floats:
    """The share of days with the event, up to the day `last`. Days out of `date`'s season count for little."""
    (dates, lasts), which = np.unique([date, last], axis=1, return_inverse=True)
    every = np.arange(seen.shape[1])
    in_season = np.abs((dates[:, None] - every + 182.6) % 365.25 - 182.6) <= _SEASON_DAYS
    weights = np.where(every <= lasts[:, None], np.where(in_season, 1, 0.01), 0)
    return np.asarray((weights @ passed.T)[which, station] / (weights @ seen.T)[which, station])


def _usual_threshold(means: Floats, target: str) -> Threshold:
    seen = means[np.isfinite(means)]
    ladder = thresholds_of([name for name in limits_for(target) if name.startswith("who")], target)
    if not len(seen):
        return (ladder or thresholds_of([0], target))[0]
    ladder = ladder or thresholds_of([f"{max(np.quantile(seen, 1 - _USUAL_EVENT_SHARE), 0):.2g}"], target)
    return min(ladder, key=lambda level: abs(level.passed_by(seen).mean() - _USUAL_EVENT_SHARE))
