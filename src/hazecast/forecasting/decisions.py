"""Tables to act on: daily means, index values, and the chance of each category and of passing thresholds."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hazecast.aqi.averaging import HOURS
from hazecast.aqi.index import Category, Index
from hazecast.aqi.indices import index_named
from hazecast.aqi.limits import LIMITS, Threshold, thresholds_of
from hazecast.forecasting.daily import DAY_HOURS, WORST, Day, NoWholeDay, check_has_days, forecast_days
from hazecast.forecasting.forecast import Forecast, quantile_name
from hazecast.forecasting.paths import PATHS, Paths, quantiles_of, sample_paths
from hazecast.panel import HOUR, Panel
from hazecast.runtime.arrays import Floats
from hazecast.runtime.errors import HazecastError

Columns = dict[str, Floats]


def check_request(
    target: str, index: str | None, thresholds: Sequence[float | str]
) -> tuple[Index | None, tuple[Threshold, ...]]:
    """The index and thresholds that these names stand for. Refuses any that the target lacks."""
    scale = None if index is None else index_named(index)
    if scale:
        scale.table_for(target)
    return scale, thresholds_of(thresholds, target)


def can_rate_days(index: Index, panel: Panel) -> bool:
    return index.day == "mean" or bool(panel.step == HOUR)


def check_days(panel: Panel, index: Index | None) -> None:
    """Refuse data whose days are unknown, or cannot be rated by `index`."""
    check_has_days(panel)
    if index and not can_rate_days(index, panel):
        raise HazecastError(f"The {index.title} rates single hours, which this data lacks. Use --index eu-old.")


def category_column(category: Category) -> str:
    return "p_" + category.name.lower().replace(" ", "_")


def daily_table(
    forecast: Forecast,
    index: str | None = None,
    thresholds: Sequence[float | str] = (),
    quantiles: Floats | None = None,
) -> pl.DataFrame:
    """`model, target, station, issued, date, day, mean, q05, ... q95, p_worst`, then the chances asked for.

    Values are daily means; `day` is 0 for today. With several stations, each day ends with a row for the highest
    of them, and `p_worst` is each one's chance of being that station. `quantiles` are by default the forecast's.
    """
    panel, target = forecast.panel, forecast.task.target
    scale, levels = check_request(target, index, thresholds)
    check_days(panel, scale)
    days = list(forecast_days(forecast, levels, scale.day_hours if scale else DAY_HOURS))
    if not days:
        raise NoWholeDay(
            f"No whole day can be forecast with a horizon of {forecast.task.horizon} steps from these readings. "
            f"Give --horizon {3 * panel.steps_per_day} for today, tomorrow and the day after."
        )
    quantiles = forecast.levels if quantiles is None else quantiles
    parts = [_day_columns(day, forecast, quantiles, scale, levels) for day in days]
    columns, sizes = _joined(parts), [len(part["station"]) for part in parts]
    keys = pl.DataFrame(
        {
            "station": pl.Series([*panel.stations, WORST]).gather(columns.pop("station").astype(int)),
            "issued": panel.stamps(np.repeat([day.origin for day in days], sizes)),
            "date": np.repeat(np.array([day.date for day in days]), sizes),
            "day": np.repeat([day.ahead for day in days], sizes),
        }
    ).select(pl.lit(forecast.model).alias("model"), pl.lit(target).alias("target"), pl.all())
    return keys.hstack(_frame(columns, scale))


def hourly_table(forecast: Forecast, index: str | None = None, thresholds: Sequence[float | str] = ()) -> pl.DataFrame:
    """The forecast table, with each period's index by that index's own averaging, and the chances asked for."""
    panel, target = forecast.panel, forecast.task.target
    scale, levels = check_request(target, index, thresholds)
    if not (scale or levels):
        return forecast.table
    if scale and panel.step != HOUR and not (panel.daily and can_rate_days(scale, panel)):
        raise HazecastError(f"The {scale.title} cannot be given for data of this step. Give hourly data.")
    if not panel.daily and (named := [level.name for level in levels if level.name in LIMITS]):
        raise HazecastError(f"{named[0]} is a limit for daily means. Add --daily, or give a number for single hours.")
    parts = []
    for paths in (part for issue in sample_paths(forecast) for part in issue.in_parts()):
        rated = paths.values if panel.daily or not scale else _averaged(paths, forecast, scale)
        chances = {level.column: level.passed_by(paths.values).mean(axis=-1).ravel() for level in levels}
        parts.append(_ratings(rated.reshape(-1, PATHS), target, scale) | chances)
    return forecast.table.hstack(_frame(_joined(parts), scale))


def _day_columns(
    day: Day, forecast: Forecast, levels: Floats, index: Index | None, thresholds: Sequence[Threshold]
) -> Columns:
    station, mean, passed = day.station, day.mean, [level.passed_by(day.lowest[level.days]) for level in thresholds]
    rated = day.highest if index and index.day == "highest hour" else mean
    chance = np.full(len(station), np.nan)
    chance[day.fresh] = np.bincount(rated[day.fresh].argmax(axis=0), minlength=day.fresh.sum()) / PATHS
    if len(forecast.panel.stations) > 1:
        station, chance = np.append(station, len(forecast.panel.stations)), np.append(chance, np.nan)
        mean, rated, *passed = (np.vstack([rows, rows[day.fresh].max(axis=0)]) for rows in (mean, rated, *passed))
    quantiles = dict(zip(map(quantile_name, levels), quantiles_of(mean, levels).T, strict=True))
    summary = {"station": station.astype(float), "mean": mean.mean(axis=1), **quantiles, "p_worst": chance}
    chances = {level.column: paths.mean(axis=1) for level, paths in zip(thresholds, passed, strict=True)}
    return summary | _ratings(rated, forecast.task.target, index) | chances


def _averaged(paths: Paths, forecast: Forecast, index: Index) -> Floats:
    """[stations, leads, paths] concentrations as the index averages them, the last observed hours included."""
    cases = forecast.cases.subset(paths.rows)
    past = np.repeat(cases.window(cases.target, HOURS - 1)[:, None], PATHS, axis=1)
    hours = np.concatenate([past, paths.values.transpose(0, 2, 1)], axis=-1)
    windows = (hours[..., lead : lead + HOURS] for lead in range(cases.horizon))
    return np.stack([index.hourly(window, forecast.task.target) for window in windows], axis=1)


def _ratings(samples: Floats, target: str, index: Index | None) -> Columns:
    """From samples [rows, paths]: the median index value, and the share of the paths in each category."""
    if index is None:
        return {}
    values = index.value(samples, target)
    position = index.category(values)
    return {"index": np.median(values, axis=1)} | {
        category_column(category): np.where(position[:, 0] < 0, np.nan, (position == number).mean(axis=1))
        for number, category in enumerate(index.categories)
    }


def _joined(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _frame(columns: Columns, index: Index | None) -> pl.DataFrame:
    frame = pl.DataFrame({name: values.astype(float).round(3) for name, values in columns.items()}, nan_to_null=True)
    if index is None:
        return frame
    names = pl.Series("category", [*(category.name for category in index.categories), None])
    frame.insert_column(frame.columns.index("index") + 1, names.gather(index.category(columns["index"])))
    return frame.cast({"index": pl.Int64})
