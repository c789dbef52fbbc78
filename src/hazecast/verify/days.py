"""A backtest's daily table, as `forecast --daily` would have given it, beside what was observed on those days."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from hazecast.aqi.index import Index
from hazecast.forecasting.daily import DAY_HOURS, WORST, NoWholeDay, observed_days, observed_peaks
from hazecast.forecasting.decisions import check_request, daily_table
from hazecast.runtime.arrays import Floats, Ints, Times
from hazecast.verify.backtest import Backtest
from hazecast.verify.fairmode import PASSING_SHARE, UNCERTAINTY, forecast_indicator

STATIONS, WORST_STATION = "stations", "worst station"
"""The two scopes of a score: every station's own row, and the row for the highest of them."""

_INTERVAL = np.array([0.1, 0.9])
_LEAST_OBSERVED = 0.75  # of the stations that competed; with fewer, the highest of them may well have been missed


@dataclass(frozen=True, eq=False)
class Record:
    """Observed days, as [stations, dates] with NaN for an incomplete one. The last row is the worst station's.

    `rated` is what an index rates, and what makes a station the worst: the mean, or the highest hour.
    """

    stations: tuple[str, ...]
    dates: Times
    means: Floats
    rated: Floats

    @classmethod
    def of(cls, backtest: Backtest, index: Index | None) -> "Record":
        forecast = set(backtest.forecasts["station"].unique())
        panel = backtest.panel.with_stations([name for name in backtest.panel.stations if name in forecast])
        dates, means = observed_days(panel, backtest.task.target, index.day_hours if index else DAY_HOURS)
        rated = means
        if index and index.day == "highest hour":
            rated = np.where(np.isnan(means), np.nan, observed_peaks(panel, backtest.task.target))
        means, rated = (np.vstack([values, np.fmax.reduce(values)]) for values in (means, rated))
        return cls((*panel.stations, WORST), dates, means, rated)

    def places(self, days: pl.DataFrame) -> tuple[Ints, Ints, Ints]:
        """For each row of a daily table: its station, its date, and the last whole day before its issue."""
        station = days["station"].cast(pl.Enum(self.stations)).to_physical().to_numpy().astype(np.intp)
        date = np.searchsorted(self.dates, days["date"].to_numpy())
        return station, date, date - days["day"].to_numpy() - 1


@dataclass(frozen=True, eq=False)
class Days:
    """`table` is every model's daily table plus `observed`, which is null for an incomplete day."""

    target: str
    record: Record
    table: pl.DataFrame

    @cached_property
    def scored(self) -> pl.DataFrame:
        """The rows whose day was observed, as was `yesterday`, the last whole day before their issue."""
        station, _, before = self.record.places(self.table)
        return self.table.with_columns(
            yesterday=_at(self.record.means, station, before),
            scope=pl.when(station=WORST).then(pl.lit(WORST_STATION)).otherwise(pl.lit(STATIONS)),
        ).drop_nulls(["observed", "yesterday"])

    @cached_property
    def errors(self) -> pl.DataFrame:
        """The daily means' errors, the coverage of their 80 % intervals, and the FAIRMODE indicator.

        The median is scored: the cards show it, and the long tails of persistence's paths inflate their mean.
        """
        observed, keys, rows = pl.col("observed"), ["scope", "day", "model"], []
        for part in self.scored.sort("scope", "day", maintain_order=True).partition_by(keys):
            row = part.select(
                pl.col(keys).first(),
                n=pl.len(),
                mae=(pl.col("q50") - observed).abs().mean(),
                cover80=observed.is_between(pl.col("q10"), pl.col("q90")).mean(),
                rmse_ratio=(((pl.col("q50") - observed) ** 2).sum() / ((pl.col("yesterday") - observed) ** 2).sum())
                ** 0.5,
            ).row(0, named=True)
            rows.append(row | (self._fairmode(part) if self.target in UNCERTAINTY else {}))
        # A ratio to a reference that made no error says nothing.
        numbers = pl.selectors.float()
        return pl.DataFrame(rows).with_columns(pl.when(numbers.is_finite()).then(numbers))

    @cached_property
    def places(self) -> pl.DataFrame:
        """How often the station named as most likely worst was so, and the mean chance that it was given.

        The rival `yesterday` names the worst station of the last whole day.
        """
        issue, rated = ["model", "issued", "day"], self.record.rated
        named = (
            self.table.drop_nulls("p_worst")
            .join(self.scored.filter(scope=WORST_STATION), on=issue, how="semi", maintain_order="left")
            .group_by(issue, maintain_order=True)
            .agg(pl.col("station", "date", "p_worst").get(pl.col("p_worst").arg_max()))
        )
        station, date, before = self.record.places(named)
        repeated = (rated[:-1, before] == rated[-1, before]).argmax(axis=0)
        ours, rival = (named.with_columns(right=rated[rows, date] == rated[-1, date]) for rows in (station, repeated))
        rival = rival.filter(pl.col("model") == pl.col("model").first())
        return (
            pl.concat([ours, rival.with_columns(model=pl.lit("yesterday"), p_worst=None)])
            .sort("day", maintain_order=True)
            .group_by("day", "model", maintain_order=True)
            .agg(n=pl.len(), chance=pl.col("p_worst").mean(), right=pl.col("right").mean())
        )

    def _fairmode(self, part: pl.DataFrame) -> dict[str, float]:
        stations = (rows.select("observed", "q50", "yesterday").to_numpy().T for rows in part.partition_by("station"))
        each = np.array([forecast_indicator(seen, median, last, self.target) for seen, median, last in stations])
        return {"mqi": float(np.quantile(each, PASSING_SHARE)), "mqi_passed": float(np.mean(each <= 1))}


def observed_beside(
    backtest: Backtest, record: Record, index: str | None, thresholds: Sequence[float | str]
) -> Days | None:
    """None if no forecast reaches the end of a day."""
    target, parts = backtest.task.target, []
    for forecast in (forecast for run in backtest.runs.values() for forecast in run):
        try:
            parts.append(daily_table(forecast, index, thresholds, np.union1d(forecast.levels, _INTERVAL)))
        except NoWholeDay:
            continue
    if not parts:
        return None
    table = pl.concat(parts)
    station, date, _ = record.places(table)
    seen = pl.col("observed").is_not_null()
    enough = seen.filter(pl.col("p_worst").is_not_null()).mean().over("model", "issued", "day") >= _LEAST_OBSERVED
    table = table.with_columns(observed=_at(record.means, station, date).round(3))
    table = table.with_columns(observed=pl.when((pl.col("station") != WORST) | enough).then("observed"))
    if scale := check_request(target, index, ())[0]:
        found = scale.category(scale.value(_at(record.rated, station, date).to_numpy(), target))
        names = pl.Series([*(category.name for category in scale.categories), None]).gather(found)
        table = table.with_columns(observed_category=pl.when(seen).then(names))
    return Days(target, record, table)


def _at(values: Floats, station: Ints, date: Ints) -> pl.Series:
    inside = (date >= 0) & (date < values.shape[1])
    return pl.Series(np.where(inside, values[station, np.where(inside, date, 0)], np.nan), nan_to_null=True)
