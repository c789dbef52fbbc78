"""Whether the data at hand can feed a trained model, and what a reader should know of its weak spots."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.task import Task
from hazecast.panel import Panel
from hazecast.runtime.arrays import Ints
from hazecast.runtime.errors import HazecastError

OFFLINE_DAYS = 90
"""A station that has been silent for longer gets no forecast."""
_ENOUGH_DAYS = 7
_LATE_HOURS = 6


@dataclass(frozen=True)
class Layout:
    """The shape of the data that a model was trained on."""

    stations: tuple[str, ...]
    variables: tuple[str, ...]
    step_seconds: int
    utc: bool
    zone: str | None

    @classmethod
    def of(cls, panel: Panel) -> "Layout":
        return cls(panel.stations, panel.variables, int(panel.step.astype(int)), panel.utc, panel.zone)

    def align(self, panel: Panel, task: Task) -> tuple[Panel, tuple[str, ...]]:
        """`panel` with exactly these stations and variables, and notes on the differences."""
        self._check_clock(panel)
        panel[task.target]  # refuses data that lacks it
        notes = []
        if len(self.stations) == len(panel.stations) == 1 and self.stations != panel.stations:
            # A lone station is often named after its file, which changes from one download to the next.
            notes.append(f"The model was trained on {self.stations[0]} and is applied to {panel.stations[0]}.")
        elif not set(self.stations) & set(panel.stations):
            raise HazecastError(
                f"The model knows the stations {listed(self.stations)}, but the data has {listed(panel.stations)}. "
                "Train a model on these stations."
            )
        else:
            if new := sorted(set(panel.stations) - set(self.stations)):
                notes.append(f"No forecast for {listed(new)}: training had no {task.target} reading from there.")
            panel = panel.with_stations(self.stations)
        if lacking := [name for name in self.variables if name not in panel.variables]:
            notes.append(f"The data lacks {listed(lacking)}, which the model was trained with; expect larger errors.")
        # Calendar inputs must stay on the clock that the model learnt.
        return replace(panel.with_variables(self.variables), zone=self.zone), tuple(notes)

    def _check_clock(self, panel: Panel) -> None:
        if panel.step != np.timedelta64(self.step_seconds, "s"):
            raise HazecastError(
                f"The model was trained on steps of {self.step_seconds / 3600:g} h, but the data's are "
                f"{panel.step.astype(int) / 3600:g} h. Use --resample, or train a model on this data."
            )
        if panel.utc != self.utc:
            trained, given = ("with", "without") if self.utc else ("without", "with")
            raise HazecastError(
                f"The model was trained on times {trained} a zone, but the data's are {given} one. "
                "Give the same --tz when you train and when you forecast."
            )


def reporting_cases(panel: Panel, task: Task, origins: Ints, hindsight: bool = False) -> Cases:
    """Every station at every origin, less those that are offline then."""
    stations = len(panel.stations)
    cases = Cases(panel, task, np.tile(np.arange(stations), len(origins)), np.repeat(origins, stations), hindsight)
    return cases.subset(cases.at(cases.target.age()) <= OFFLINE_DAYS * panel.steps_per_day)


def input_notes(panel: Panel, task: Task, origin: int) -> tuple[str, ...]:
    """Notes on stale stations and inputs, and on missing weather forecasts. Refuses what cannot be forecast."""
    panel = panel.between(0, origin + task.horizon + 1)
    cases = reporting_cases(panel, task, np.array([origin]))
    if not len(cases):
        raise HazecastError(
            f"No station has a {task.target} reading in the {OFFLINE_DAYS} days up to {panel.label(origin)}. "
            "Give newer data or another --at."
        )
    notes = []
    if offline := sorted(set(panel.stations) - {panel.stations[row] for row in cases.station}):
        notes.append(f"No forecast for {listed(offline)}: no {task.target} reading in the last {OFFLINE_DAYS} days.")
    ages = cases.at(cases.target.age()).astype(int)
    stale = [
        f"{panel.stations[row]} (last reading {panel.label(origin - age)})"
        for row, age in zip(cases.station[ages > 0], ages[ages > 0], strict=True)
    ]
    if stale:
        notes.append(f"Stale readings make the forecast wider at {listed(stale, 12)}.")
    if stopped := _stopped(panel.between(0, origin + 1), task.target):
        notes.append(f"Inputs have stopped: {listed(stopped, 12)}. Expect larger errors.")
    days = (origin + 1 - int(np.isfinite(panel[task.target]).any(axis=0).argmax())) / panel.steps_per_day
    if days < _ENOUGH_DAYS:
        notes.append(f"The data goes back only {days:.1f} days. Forecasts are better with a month or more.")
    for name in task.known:
        missing = np.isnan(cases.known(name))
        if missing.all() and name not in panel.outlooks:
            raise HazecastError(
                f"{name} is declared known, but it has no value from {panel.label(origin + 1)} on. "
                "Add rows with its forecast for the coming periods, or leave it out of --known."
            )
        if missing.any():
            row, lead = np.argwhere(missing)[0]
            notes.append(
                f"The forecast of {name} lacks {missing.mean():.0%} of its values, first for "
                f"{panel.stations[cases.station[row]]} at {panel.label(origin + lead + 1)}; expect larger errors."
            )
    return tuple(notes)


def _stopped(past: Panel, target: str) -> list[str]:
    """The variables that no station has reported for a while, though the target has gone on."""
    newest = {name: past.last_seen(name) for name in past.variables}
    late = newest[target] - max(_LATE_HOURS * past.steps_per_day // 24, 1)
    return [f"{name} (last reading {past.label(last)})" for name, last in newest.items() if 0 <= last < late]


def listed(names: Sequence[str], most: int = 6) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
