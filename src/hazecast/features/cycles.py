"""Tabular inputs from what repeats: the clock, and the daily and weekly cycles of recent weeks."""

import numpy as np

from hazecast.features.calendar import cyclic_terms, phase, weekday
from hazecast.features.cases import Cases
from hazecast.features.signal import Signal
from hazecast.features.table import Columns
from hazecast.runtime.arrays import Floats

_WEEKS = 8


def calendar_inputs(cases: Cases, seasons: bool) -> Columns:
    lead = np.arange(1, cases.horizon + 1)
    issued, clock = cases.clock(), cases.clock(lead)
    yield "lead", np.broadcast_to(np.log(lead, dtype=np.float32), clock.shape)
    yield from (("calendar", column) for column in cyclic_terms(issued, ("day", "week")).T)
    day_of_week = weekday(clock)
    yield from (("calendar", (day_of_week == day).astype(np.float32)) for day in (5, 6))
    hour_waves = _waves(phase(clock, "day"), 3) if cases.steps_per_day > 1 else []
    yield from (("calendar", wave) for wave in hour_waves)
    if seasons:
        year_waves = _waves(phase(issued, "year"), 2)
        yield from (("calendar", wave) for wave in year_waves)
        # The daily cycle follows sunrise and sunset through the year.
        yield from (("calendar", hour * season[:, None]) for hour in hour_waves[:4] for season in year_waves[:2])


def cycle_inputs(cases: Cases, read: Signal, profile: Signal, anchor: Floats, usual: Floats) -> Columns:
    """`profile` is the mean of `read` at each hour over the last four weeks."""
    day, group = cases.steps_per_day, "daily cycle"
    if day == 1:
        return
    yield group, coming_in_cycle(cases, read, day) - anchor[:, None]
    for means in (read.mean_every(day, 7), profile):
        coming = coming_in_cycle(cases, means, day)
        yield group, coming - cases.at(means)[:, None]
    yield group, coming - anchor[:, None]
    cycle = profile - profile.mean(day)
    yield group, cases.at(cycle)
    steady = read - cycle
    yield from (("recent readings", cases.mean(steady, length) - usual) for length in (1, 3, 6, 12))
    for days in (3, 14):
        smooth = coming_in_cycle(cases, read.mean_every(day, days), day, smooth=True)
        yield group, smooth - cases.mean(read, days * day)[:, None]
        yield group, smooth - anchor[:, None]
    yield group, np.log(coming_in_cycle(cases, abs(read - read.lag(day)).mean_every(day, 28), day) + 0.02)
    yield group, _swing(cases, read, 7 * day, _WEEKS, smooth=True)


def pollutant_cycles(cases: Cases, name: str, signal: Signal) -> Columns:
    """Another pollutant often shows the cycle of mixing or traffic more clearly than the target does."""
    day = cases.steps_per_day
    if day > 1:
        yield name, _swing(cases, signal, day, 14)
        if name == "no2":
            yield name, _swing(cases, signal, 7 * day, _WEEKS)


def _waves(turn: Floats, harmonics: int) -> list[Floats]:
    return [wave(2 * np.pi * harmonic * turn) for harmonic in range(1, harmonics + 1) for wave in (np.sin, np.cos)]


def coming_in_cycle(cases: Cases, profile: Signal, period: int, smooth: bool = False) -> Floats:
    """[cases, horizon] the latest value at each lead's place in the cycle, perhaps averaged with those beside it."""
    if not smooth:
        return cases.lags(profile, -np.arange(1, cases.horizon + 1) % period)
    values = cases.lags(profile, -np.arange(cases.horizon + 2) % period)
    return np.asarray(0.5 * values[:, 1:-1] + 0.25 * (values[:, :-2] + values[:, 2:]))


def _swing(cases: Cases, signal: Signal, period: int, count: int, smooth: bool = False) -> Floats:
    """How far each lead's place in the last `count` cycles lay from their mean."""
    coming = coming_in_cycle(cases, signal.mean_every(period, count), period, smooth)
    return np.asarray(coming - cases.mean(signal, period * count)[:, None])
