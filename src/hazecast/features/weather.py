"""Tabular inputs from the weather, as it was and as it is known to come. Unnamed columns are treated alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hazecast.features.cases import Cases
from hazecast.features.region import Region
from hazecast.features.scaling import Values
from hazecast.features.signal import Signal
from hazecast.features.table import Columns
from hazecast.features.wind import wind_vector
from hazecast.runtime.arrays import Floats

_SKEWED = ("ws", "rain", "blh")
_AS_READ = ("wind", "rain", "rh")  # the others count from the last month's mean
_WIND = ("ws", "u", "v")
_SEASONAL = ("temp", "dewp", "pres")
_CALM = 0.7  # m/s


def weather_inputs(cases: Cases, names: Sequence[str], region: Region, seasons: bool) -> Columns:
    known = {name: cases.known(name) for name in names if name in cases.task.known}
    series = _derived({name: cases[name].filled(0 if name == "wd" else 3) for name in names})
    ahead = _derived(known)
    # One mast's wind is gusty and sheltered. The region's says what air is on its way.
    wide = {} if region.alone else _regional(cases, region, [name for name in ("ws", "wd") if name in known])
    for name in list(series):
        # Dropping each series once it is used frees its running sums, which are large in a large network.
        own, group = series.pop(name), "wind" if name in _WIND else name
        signal = own if region.alone or name not in _WIND else region.wide_mean(own)
        yield from _past_inputs(cases, group, signal)
        if signal is not own:
            yield from ((group, cases.mean(own, length)) for length in (1, 8))
        if name in wide:
            yield "coming wind", ahead[name]
        if name in ahead:
            yield from coming_inputs(cases, group, signal if name in wide else own, wide.get(name, ahead[name]))
        if name in ahead and name in _SEASONAL and seasons:
            # Heating and chemistry follow the level itself, once a record has seen its whole range.
            yield f"coming {group}", ahead[name]
            if name != "pres":
                yield f"coming {group}", cases.mean(own, cases.steps_per_day)
    if "wd" in known:
        # Streets and nearby sources matter by direction alone, however weak the wind.
        for harmonic in (1, 2):
            for part in wind_vector(harmonic * known["wd"]):
                yield "coming wind", _gaps_to(part, 0 * known.get("ws", np.nan))
    if "ws" in known:
        yield "coming wind", 1 / (np.maximum(known["ws"], 0) + _CALM)


def coming_inputs(cases: Cases, group: str, signal: Signal, coming: Floats) -> Columns:
    day, now, name = cases.steps_per_day, cases.at(signal)[:, None], f"coming {group}"
    reference = 0 if group in _AS_READ else cases.mean(signal, 30 * day)[:, None]
    yield name, coming - reference
    path = np.concatenate([now, now, now, coming, coming[:, -1:], coming[:, -1:]], axis=1)
    yield name, coming - path[:, 2:-3]
    yield name, path[:, 5:] - coming
    yield name, _running_mean(coming) - reference
    for third in np.array_split(coming, min(3, cases.horizon), axis=1):
        yield name, (_running_mean(third)[:, -1:] - (0 if group in _AS_READ else now))[:, 0]
    if group == "rain":
        return
    yield name, coming - now
    yield name, (coming + path[:, 2:-3] + path[:, 1:-4] + path[:, :-5]) / 4 - reference
    if group == "wind" or day == 1:
        return
    since_yesterday = np.concatenate([cases.window(signal, day), coming], axis=1)
    yield name, coming - since_yesterday[:, :-day]
    if group == "temp":
        # Air is stable once it has cooled from the day's warmest, and mixes as it warms from the night's coldest.
        for extreme in (np.fmax, np.fmin):
            reached = coming.copy()
            for first in range(1, day):
                extreme(reached, since_yesterday[:, first : first + cases.horizon], out=reached)
            yield name, reached - coming


def _derived(raw: Mapping[str, Values]) -> dict[str, Values]:
    """Skewed series as logarithms, the wind as a vector, and humidity if only the dew point is given."""
    series: dict[str, Any] = dict(raw)
    series |= {name: np.log1p(np.maximum(series[name], 0)) for name in _SKEWED if name in series}
    if "wd" in series:
        speed = series.get("ws", 1.0)
        # A calm has no direction, and its vector is zero.
        series["u"], series["v"] = (_gaps_to(part, 0 * speed) for part in wind_vector(series.pop("wd"), speed))
    if "temp" in series and "dewp" in series and "rh" not in series:
        series["rh"] = np.exp(0.066 * np.minimum(series["dewp"] - series["temp"], 0))
    return series


def _regional(cases: Cases, region: Region, names: Sequence[str]) -> dict[str, Floats]:
    """The coming values of `names`, averaged over each station's peers."""
    totals: dict[str, Any] = {}
    for peers in region.peers.T:
        beside = replace(cases, station=peers[cases.station])
        for name, values in _derived({name: beside.known(name) for name in names}).items():
            totals[name] = totals.get(name, 0) + np.array([np.nan_to_num(values), np.isfinite(values)])
    with np.errstate(invalid="ignore"):
        return {name: total / count for name, (total, count) in totals.items()}


def _past_inputs(cases: Cases, group: str, signal: Signal) -> Columns:
    day, now = cases.steps_per_day, cases.at(signal)
    reference = 0 if group in _AS_READ else cases.mean(signal, 30 * day)
    yield group, now - reference
    for length in sorted({3, 8, max(day, 2), 3 * day}):
        yield group, cases.mean(signal, length) - reference
    if group != "rain":
        for lag in sorted({1, 3, 6, max(1, day // 2), day}):
            yield group, now - cases.at(signal, lag)
        # Against the same hours yesterday, the daily cycle drops out and the trend is left.
        yield group, now - cases.at(signal, day) - cases.at(signal, 4) + cases.at(signal, day + 4)
    if group == "temp" and day > 1:
        # A wide daily range means clear skies and stable nights.
        window = cases.window(signal, day)
        yield group, np.fmax.reduce(window, axis=1) - np.fmin.reduce(window, axis=1)
    if group == "pres" and day > 1:
        # The twice-daily tide is as large as the change that a front brings.
        tideless = signal - signal.mean_every(day, 21)
        for lag in (2, 4, 8, 12):
            yield group, cases.at(tideless) - cases.at(tideless, lag)
        yield group, now - cases.mean(signal, 5 * day)
        yield group, now - cases.at(signal, 2 * day)


def _running_mean(values: Floats) -> Floats:
    """The mean of each row's values so far, skipping gaps."""
    seen = np.isfinite(values)
    so_far = np.triu(np.ones((values.shape[1],) * 2, np.float32))
    with np.errstate(invalid="ignore"):
        return np.asarray((np.where(seen, values, 0) @ so_far) / (seen @ so_far))


def _gaps_to(values: Any, fallback: Any) -> Any:
    return values.otherwise(fallback) if isinstance(values, Signal) else np.where(np.isnan(values), fallback, values)
