"""Calendar days on the site's clock, made of the hours observed so far and the sample paths after them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np

from hazecast.aqi.averaging import valid_mean
from hazecast.aqi.limits import Threshold
from hazecast.forecasting.forecast import Forecast
from hazecast.forecasting.paths import sample_paths
from hazecast.panel import DAY, Panel
from hazecast.runtime.arrays import Bools, Floats, Ints, Times
from hazecast.runtime.errors import HazecastError

DAY_HOURS = 18
"""The valid hours that a day needs, unless an index says otherwise."""

WORST = "(worst station)"


class NoWholeDay(HazecastError):
    """Daily values were asked for where there can be none."""


@dataclass(frozen=True, eq=False)
class Day:
    """One day of one issue. `ahead` is 0 for today, the day of the first forecast period.

    `mean` and `highest` are [stations, paths]. `lowest[n]` is the lowest mean of the n days that end with this one,
    NaN if one is incomplete. A `fresh` station has reported within a day of the issue; only those compete for
    the worst station, which a silent one's wide forecast would otherwise win.
    """

    origin: int
    ahead: int
    date: np.datetime64
    station: Ints
    fresh: Bools
    mean: Floats
    highest: Floats
    lowest: dict[int, Floats]


def has_days(panel: Panel) -> bool:
    """Whether it is known where this data's days begin."""
    return bool(panel.step <= DAY) and not (panel.utc and panel.zone is None)


def check_has_days(panel: Panel) -> None:
    if not has_days(panel):
        raise NoWholeDay(
            "Daily values need to know when the site's days begin, but the times are in UTC with no site zone. "
            "Give --tz, such as --tz Europe/London."
        )


def forecast_days(
    forecast: Forecast, thresholds: Sequence[Threshold] = (), day_hours: int = DAY_HOURS
) -> Iterator[Day]:
    """Each day whose end the horizon reaches, for the stations at which it can still have `day_hours` valid hours."""
    panel, horizon = forecast.panel, forecast.task.horizon
    per_day, values = panel.steps_per_day, panel[forecast.task.target]
    origins = np.unique(forecast.origin)
    if not len(origins):
        return
    runs, needed = {threshold.days for threshold in thresholds}, day_hours / 24 * per_day
    before = max(runs, default=1) - 1
    first = int(origins[0]) - (before + 2) * per_day
    dates, edges = _day_edges(panel, first, int(origins[-1]) + horizon + 2 * per_day + 1)
    today = np.searchsorted(edges, origins + 1, "right") - 1
    # A day of 25 hours may lack its last one, so that 72 hours always give three days.
    counts = np.maximum(np.searchsorted(edges, origins + horizon + 1, "right") - 1 - today, horizon // per_day)
    leads = np.clip(edges[today + counts] - origins - 1, 1, horizon)
    ages = forecast.cases.at(forecast.cases.target.age())
    for paths, day, count in zip(sample_paths(forecast, leads), today, counts, strict=True):
        station, now = forecast.station[paths.rows], paths.origin + 1
        spans = pairwise(edges[day - before : day + 1].clip(0))
        means = [valid_mean(values[station, start:stop], needed)[:, None] for start, stop in spans]
        for ahead in range(count):
            start, stop = edges[day + ahead], edges[day + ahead + 1]
            past = values[station, max(start, 0) : now]
            coming = paths.values[:, max(start - now, 0) : stop - now]
            periods = np.isfinite(past).sum(axis=1) + coming.shape[1]
            kept, total = periods >= needed, np.nansum(past, axis=1)[:, None] + coming.sum(axis=1)
            means.append(np.maximum(total / np.where(kept, periods, np.nan)[:, None], 0))
            if not kept.any():
                continue
            fresh = ages[paths.rows][kept] <= per_day
            yield Day(
                origin=paths.origin,
                ahead=ahead,
                date=dates[day + ahead],
                station=station[kept],
                fresh=fresh | ~fresh.any(),
                mean=means[-1][kept],
                highest=np.maximum(np.fmax.reduce(past, axis=1, initial=0)[:, None], coming.max(axis=1))[kept],
                lowest={days: reduce(np.minimum, means[-days:])[kept] for days in runs},
            )


def observed_days(panel: Panel, target: str, day_hours: int = DAY_HOURS) -> tuple[Times, Floats]:
    """Every date of the panel, and [stations, dates] daily means: NaN with fewer than `day_hours` valid hours."""
    dates, edges = _day_edges(panel, 0, len(panel))
    seen = np.isfinite(panel[target])
    count = np.add.reduceat(seen, edges, axis=1, dtype=np.int32)
    total = np.add.reduceat(np.where(seen, panel[target], 0), edges, axis=1, dtype=float)
    return dates, np.where(count >= day_hours / 24 * panel.steps_per_day, total / np.maximum(count, 1), np.nan)


def observed_peaks(panel: Panel, target: str) -> Floats:
    """[stations, dates] each day's highest reading."""
    return np.fmax.reduceat(panel[target], _day_edges(panel, 0, len(panel))[1], axis=1)


def _day_edges(panel: Panel, first: int, stop: int) -> tuple[Times, Ints]:
    """The dates from position `first` up to `stop`, and the first position of each."""
    check_has_days(panel)
    dates, starts = np.unique(panel.local_time_at(np.arange(first, stop)).astype("datetime64[D]"), return_index=True)
    return dates, starts + first
