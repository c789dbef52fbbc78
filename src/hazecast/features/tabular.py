"""The inputs of the general-purpose models: `linear`, `boosted` and `auto`."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.coming import coming_inputs
from hazecast.features.cycles import calendar_inputs, coming_in_cycle, cycle_inputs, pollutant_cycles
from hazecast.features.neighbours import Neighbours
from hazecast.features.region import Region
from hazecast.features.scaling import LogScale
from hazecast.features.signal import Signal
from hazecast.features.table import Columns, Table
from hazecast.features.training import Training
from hazecast.features.wavelets import Wavelet
from hazecast.features.weather import weather_inputs
from hazecast.panel import POLLUTANTS, WEATHER
from hazecast.runtime.arrays import Floats

OTHER_STATIONS = "other stations"
_MOST_EXTRA_VARIABLES = 12
SEASONS_AFTER_DAYS = 300
"""With fewer, the next months hold seasons and levels that the record has not seen."""
_THUMB_DAYS = 200


@dataclass(frozen=True, eq=False)
class Tabular:
    """Nearly every input is a change or a departure from a recent mean, so it holds when levels drift."""

    scale: LogScale
    region: Region
    pollutants: dict[str, LogScale]
    others: tuple[str, ...]
    days: float
    wavelet: Wavelet | None
    neighbours: Neighbours | None

    @classmethod
    def fit(cls, training: Training, wavelets: bool, neighbours: bool) -> "Tabular":
        panel, task = training.panel, training.task
        scale = (LogScale.fit if panel.daily else LogScale.above_noise)(panel[task.target])
        sample = training.examples(1_000).cases if wavelets else None
        inputs = [name for name in panel.variables if name != task.target]
        extra = [name for name in inputs if name not in POLLUTANTS + WEATHER][:_MOST_EXTRA_VARIABLES]
        return cls(
            scale,
            Region.fit(scale.apply(panel[task.target])),
            {name: LogScale.fit(panel[name]) for name in inputs if name in POLLUTANTS},
            tuple(name for name in inputs if name in WEATHER or name in extra),
            training.days,
            None if sample is None else Wavelet.fit(sample, scale.apply(sample.target)),
            Neighbours.fit(panel, task.target, seed=training.seed) if neighbours else None,
        )

    def table(self, cases: Cases) -> Table:
        read = self.scale.apply(cases.target)
        level = self.without_gaps(read, cases.steps_per_day)
        anchor = cases.at(level)
        usual = cases.mean(level, 30 * cases.steps_per_day)
        # With scattered gaps, each hour of a daily profile would be the mean of different days.
        bridged = read.filled(3)
        profile = bridged.mean_every(cases.steps_per_day, 28)
        thumb = _rule_of_thumb(cases, profile, usual - anchor)
        baseline = anchor[:, None] + thumb / (1 + (self.days / _THUMB_DAYS) ** 2)
        seasons = self.days > SEASONS_AFTER_DAYS
        wide = self.region.wide_mean(read)
        apart = read - wide
        departure = np.nan_to_num(anchor - cases.at(wide) - cases.mean(apart, 14 * cases.steps_per_day))
        columns = chain(
            self._own(cases, read, level, usual),
            self._network(cases, read, anchor, wide, apart),
            self._pollutants(cases, level),
            self._optional(cases, read),
            calendar_inputs(cases, seasons),
            cycle_inputs(cases, bridged, profile, anchor, usual),
            weather_inputs(cases, self.others, self.region, seasons),
        )
        return Table.of(anchor, usual, baseline, departure, columns)

    def without_gaps(self, read: Signal, day: int) -> Signal:
        """A silent station moves with its peers. If they are silent too, it drifts back to its monthly level."""
        if not self.region.alone:
            wide = self.region.wide_mean(read)
            read = read.otherwise(wide + _fading(read - wide, day))
        return read.otherwise(_fading(read, day))

    def _own(self, cases: Cases, read: Signal, level: Signal, usual: Floats) -> Columns:
        day, anchor, group = cases.steps_per_day, cases.at(level), "recent readings"
        yield group, anchor
        yield group, anchor - usual
        for lag in sorted({1, 2, 3, 4, 6} | {max(1, hours * day // 24) for hours in (9, 12, 18, 24)}):
            yield group, cases.at(level, lag) - anchor
        for length in sorted({3, 6, 12, day, 2 * day, 3 * day, 7 * day, 14 * day} - {1}):
            yield group, cases.mean(read, length) - anchor
        for lag in range(4):
            yield group, cases.mean(read, day, lag * day) - usual
        window = cases.window(level, max(day, 7))
        yield group, np.fmax.reduce(window, axis=1) - anchor
        yield group, np.fmin.reduce(window, axis=1) - anchor
        restlessness: Any = abs(read - read.lag(1))
        for length in (6, max(day, 14), 14 * day + 16):
            yield group, np.log(cases.mean(restlessness, length) + 0.02)
        yield group, np.log(cases.mean(abs(read - read.lag(day)), 30 * day) + 0.02)

    def _network(self, cases: Cases, read: Signal, anchor: Floats, wide: Signal, departure: Signal) -> Columns:
        if self.region.alone:
            return
        day, group = cases.steps_per_day, OTHER_STATIONS
        for length in (1, 3, max(day, 7), 14 * day):
            yield group, cases.mean(departure, length)
        yield group, cases.at(wide) - anchor
        for lag in (1, 2, 3, 6, 12):
            yield group, cases.at(wide) - cases.at(wide, lag)
        near = self.region.near_mean(read)
        yield group, cases.at(near) - anchor
        yield group, cases.at(near) - cases.at(near, 1)
        spread = self.region.wide_mean(abs(departure))
        yield group, cases.at(spread)
        yield group, cases.mean(spread, 6)
        for pattern in self.region.patterns:
            strength = departure.projected(pattern)
            yield group, pattern[cases.station]
            yield group, cases.at(strength) - cases.mean(strength, 14 * day)
            yield group, cases.at(strength) - cases.at(strength, 2)
            yield group, cases.mean(strength, 12) - cases.mean(strength, 14 * day)

    def _pollutants(self, cases: Cases, level: Signal) -> Columns:
        day = cases.steps_per_day
        for name, scale in self.pollutants.items():
            own = scale.apply(cases[name]).filled(3)
            wide = own if self.region.alone else self.region.wide_mean(own)
            now, usual = cases.at(wide), cases.mean(wide, 30 * day)
            yield name, now - usual
            yield name, cases.mean(wide, max(day, 2)) - usual
            for lag in sorted({1, 3, 6, day}):
                yield name, now - cases.at(wide, lag)
            ratio = own - level
            yield name, cases.at(ratio) - cases.mean(ratio, 30 * day)
            yield name, cases.at(ratio) - cases.mean(ratio, max(day, 7))
            if not self.region.alone:
                yield name, cases.at(own) - cases.at(own, 1)
            yield from pollutant_cycles(cases, name, wide)
            if name in cases.task.known:
                yield from coming_inputs(cases, name, scale.apply(cases[name]), scale.apply(cases.known(name)))

    def _optional(self, cases: Cases, read: Signal) -> Columns:
        if self.wavelet:
            yield from (("recent readings", column) for column in self.wavelet.bands(cases, read)[:, 0].T)
        if self.neighbours:
            yield from (("leading stations", column) for column in self.neighbours.departures(cases, read).T)


def _fading(signal: Signal, day: int) -> Signal:
    """The last value, giving way over a day or two to the mean of the month before it."""
    monthly = (signal.mean(30 * day) + 0 * signal).filled()
    age: Any = signal.age()
    return monthly + (signal.filled() - monthly) * np.exp(age / (-1.5 * day))


def _rule_of_thumb(cases: Cases, profile: Signal, to_usual: Floats) -> Floats:
    """Most of a departure from the month's level fades in a day or so, and part of the daily cycle repeats."""
    day, lead = cases.steps_per_day, np.arange(1, cases.horizon + 1)
    faded = (1 - np.exp(-lead / day)).astype(np.float32)
    cycle = np.nan_to_num(coming_in_cycle(cases, profile, day) - cases.at(profile)[:, None])
    return np.asarray(0.8 * faded * to_usual[:, None] + 0.5 * cycle)
