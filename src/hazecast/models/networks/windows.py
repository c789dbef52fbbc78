"""What a network reads: the last few steps of each variable, its wavelet bands, the calendar and the place."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hazecast.features.calendar import Cycle, cyclic_terms
from hazecast.features.cases import Cases
from hazecast.features.scaling import Affine, LogScale
from hazecast.features.signal import Signal
from hazecast.features.wavelets import DEPTH, Wavelet, with_details
from hazecast.features.wind import wind_vector
from hazecast.models.networks.recipes import Recipe
from hazecast.panel import DAY, HOUR, POLLUTANTS, WEATHER
from hazecast.runtime.arrays import Floats, Ints, Times
from hazecast.runtime.errors import HazecastError

MOST_VARIABLES = 16
MOST_VALUES = 500_000_000
_PAPER_VARIABLES = ("temp", "rh", "pres", "co", "no2", "o3")
_KNOWN_SPANS = 8
_SCALING_CASES = 8_000

Part = Literal["value", "network mean", "eastward", "northward"]


@dataclass(frozen=True, eq=False)
class Channel:
    """One series that a network reads. `centre` stands in where it has no recent reading."""

    variable: str
    part: Part = "value"
    log: LogScale | None = None
    centre: float = 0.0
    wavelet: Wavelet | None = None

    def __str__(self) -> str:
        name = "wind" if self.variable == "wd" else self.variable
        return name if self.part == "value" else f"{name}, {self.part}"

    @property
    def width(self) -> int:
        return 1 + 2 * DEPTH if self.wavelet else 1

    def fit(self, cases: Cases, logged: bool, wavelet: type[Wavelet] | None) -> "Channel":
        channel = replace(self, log=LogScale.fit(cases.at(cases[self.variable])) if logged else None)
        signal = channel._signal(cases)
        centre = float(Affine.standard(cases.at(signal)[:, None]).centre[0])
        return replace(channel, centre=centre, wavelet=wavelet.fit(cases, signal) if wavelet else None)

    def read(self, cases: Cases, lags: Ints, out: Floats) -> None:
        signal = self._signal(cases).otherwise(self.centre)
        if self.wavelet:
            smoothed = self.wavelet.smoothed(cases, signal, lags)
            out[..., 0], out[..., 1:] = smoothed[..., 0], with_details(smoothed)
        else:
            out[..., 0] = np.nan_to_num(cases.lags(signal, lags), nan=self.centre)

    def _signal(self, cases: Cases) -> Signal:
        signal = cases[self.variable]
        if self.variable == "wd":
            signal = wind_vector(signal, cases["ws"] if "ws" in cases.variables else 1.0)[self.part == "northward"]
        if self.log:
            signal = self.log.apply(signal)
        if self.part == "network mean":
            signal = signal.network_mean()
        return signal.filled(None if self.variable == cases.task.target else max(3, cases.steps_per_day))


@dataclass(frozen=True, eq=False)
class Windows:
    """Turns cases into scaled inputs [cases, lags, width]. `places` is [stations, 2 or 0]."""

    channels: tuple[Channel, ...]
    lags: Ints
    cycles: tuple[Cycle, ...]
    paper_calendar: bool
    places: Floats
    scaling: Affine

    @classmethod
    def fit(
        cls, cases: Cases, recipe: Recipe, coordinates: Floats | None, wavelet: type[Wavelet] = Wavelet
    ) -> tuple["Windows", Floats]:
        """Learn from the training `cases`, and give their inputs too."""
        everyday = recipe.output == "ratio"
        logged = (cases.task.target, *POLLUTANTS, "rain", "blh") if everyday else ()
        channels = tuple(
            channel.fit(cases, channel.variable in logged, wavelet if recipe.wavelets else None)
            for channel in _channels(cases, recipe)
        )
        placed = coordinates is not None and recipe.inputs != "target"
        places = np.asarray(coordinates if placed else np.empty((len(cases.stations), 0)), np.float32)
        lags = np.arange(recipe.lookback)[::-1] * recipe.spacing
        cycles = _cycles(cases) if recipe.inputs == "all" else ()
        windows = cls(channels, lags, cycles, recipe.inputs == "paper", places, Affine(np.zeros(1), np.ones(1)))
        values = windows._unscaled(cases)
        sample = values[:: max(1, len(values) // _SCALING_CASES)]
        scaling = Affine.standard(sample) if everyday else Affine.unit(values)
        return replace(windows, scaling=scaling), _scale(values, scaling)

    @property
    def values_per_case(self) -> int:
        return len(self.lags) * len(self.scaling.centre)

    def read(self, cases: Cases) -> Floats:
        return _scale(self._unscaled(cases), self.scaling)

    def _unscaled(self, cases: Cases) -> Floats:
        context = [self.places[cases.station][:, None], *(span[:, None] for span in _known_spans(cases))]
        if self.cycles:
            context.append(cyclic_terms(cases.clock(-self.lags), self.cycles))
        if self.paper_calendar:
            context.append(_hour_day_month(cases.clock(-self.lags)))
        edges = np.cumsum([0, *(channel.width for channel in self.channels), *(part.shape[-1] for part in context)])
        if (size := len(cases) * len(self.lags) * int(edges[-1])) > MOST_VALUES:
            raise HazecastError(
                f"The network's inputs would hold {size:,} values; the limit is {MOST_VALUES:,}. "
                "Give fewer rows, a shorter lookback or wavelets=false."
            )
        values = np.empty((len(cases), len(self.lags), edges[-1]), np.float32)
        columns = np.split(values, edges[1:-1], axis=-1)
        for channel, out in zip(self.channels, columns, strict=False):
            channel.read(cases, self.lags, out)
        for part, out in zip(context, columns[len(self.channels) :], strict=True):
            out[:] = part
        return values


def _scale(values: Floats, scaling: Affine) -> Floats:
    """In place, a block at a time, as the inputs are the largest thing that a network holds."""
    for block in np.array_split(values, 1 + values.size // 200_000):
        scaling.dense(block, out=block)
    return values


def _channels(cases: Cases, recipe: Recipe) -> list[Channel]:
    target, humidity = cases.task.target, "rh" if "rh" in cases.variables else "dewp"
    wanted = {
        "target": (),
        "paper": tuple(humidity if name == "rh" else name for name in _PAPER_VARIABLES),
        "all": (*POLLUTANTS, *WEATHER, *cases.variables),
    }[recipe.inputs]
    names = [name for name in dict.fromkeys((target, *wanted)) if name in cases.variables][:MOST_VARIABLES]
    channels = [Channel(name) for name in names if name != "wd"]
    if "wd" in names:
        channels += [Channel("wd", "eastward"), Channel("wd", "northward")]
    if recipe.inputs == "all" and len(cases.stations) > 1:
        channels.append(Channel(target, "network mean"))
    return channels


def _cycles(cases: Cases) -> tuple[Cycle, ...]:
    """With under two years of data, the time of year only helps a network to learn its examples by heart."""
    daily: tuple[Cycle, ...] = ("day",) if cases.steps_per_day > 1 else ()
    return (*daily, "week", "year") if np.ptp(cases.origin) >= 730 * cases.steps_per_day else (*daily, "week")


def _hour_day_month(clock: Times) -> Floats:
    """The wavelet paper's six terms: the sine and cosine of the hour, the day of the month and the month."""
    day, month = clock.astype("datetime64[D]"), clock.astype("datetime64[M]")
    first, following = month.astype(day.dtype), (month + np.timedelta64(1, "M")).astype(day.dtype)
    turns = (clock - day) / HOUR / 24, (day - first + DAY) / (following - first), (month.astype(int) % 12 + 1) / 12
    return np.stack([wave(2 * np.pi * turn) for turn in turns for wave in (np.sin, np.cos)], axis=-1)


def _known_spans(cases: Cases) -> list[Floats]:
    """Each known variable's means over a few spans of the horizon, [cases, spans], with wind as a vector."""
    coming = {name: cases.known(name) for name in cases.task.known}
    series = [values for name, values in coming.items() if name != "wd"]
    if "wd" in coming:
        series += wind_vector(coming["wd"], coming.get("ws", 1.0))
    starts = np.unique(np.arange(_KNOWN_SPANS) * cases.horizon // _KNOWN_SPANS)
    with np.errstate(invalid="ignore"):
        return [
            np.add.reduceat(np.nan_to_num(values), starts, axis=1)
            / np.add.reduceat(np.isfinite(values), starts, axis=1)
            for values in series
        ]
