"""Tabular inputs from the weather, as it was and as it is known to come. Unnamed columns are treated alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hazecast.features.blows import PAST_HOURS, blow_inputs
from hazecast.features.cases import Cases
from hazecast.features.coming import AS_READ, coming_inputs, trailing_mean
from hazecast.features.region import Region
from hazecast.features.scaling import Values
from hazecast.features.signal import Signal
from hazecast.features.table import Columns
from hazecast.features.wind import wind_vector
from hazecast.runtime.arrays import Floats

_SKEWED = ("ws", "rain", "blh")
_WIND = ("ws", "u", "v")
_SEASONAL = ("temp", "dewp", "pres")
_CALM = 0.7  # m/s
_CASES_AT_ONCE = 2_048


def weather_inputs(cases: Cases, names: Sequence[str], region: Region, seasons: bool) -> Columns:
    known = {name: cases.known(name) for name in names if name in cases.task.known}
    series = _derived({name: cases[name].filled(0 if name == "wd" else 3) for name in names})
    ahead = _derived(known)
    around = _around(cases, region, list(known)) if known and not region.alone else {}
    paths = {}
    for name in list(series):
        # Dropping each series once it is used frees its running sums, which are large in a large network.
        own, group = series.pop(name), "wind" if name in _WIND else name
        # One mast's wind is gusty and sheltered. The region's says what air is on its way.
        signal = own if region.alone or name not in _WIND else region.wide_mean(own)
        yield from _past_inputs(cases, group, signal)
        if signal is not own:
            yield from ((group, cases.mean(own, length)) for length in (1, 8))
        if name in around:
            wide, departure, *slopes = around[name]
            yield from _contrast_inputs(group, departure, slopes)
            if name in _WIND:
                ahead[name] = wide
        if name in ahead:
            yield from coming_inputs(cases, group, signal, ahead[name])
        if name in ("u", "v"):
            paths[name] = np.hstack([cases.window(signal, PAST_HOURS), *([ahead[name]] if name in ahead else [])])
        if name in ahead and name in _SEASONAL and seasons:
            # Heating and chemistry follow the level itself, once a record has seen its whole range.
            yield f"coming {group}", ahead[name]
            if name != "pres":
                yield f"coming {group}", cases.mean(own, cases.steps_per_day)
    if paths and cases.steps_per_day > 1:
        yield from blow_inputs(paths["u"], paths["v"])
    if "wd" in known:
        # Streets and nearby sources matter by direction alone, however weak the wind.
        for harmonic in (1, 2):
            for part in wind_vector(harmonic * known["wd"]):
                yield "coming wind", _gaps_to(part, 0 * known.get("ws", np.nan))
    if "ws" in known:
        yield "coming wind", 1 / (np.maximum(known["ws"], 0) + _CALM)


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


def _around(cases: Cases, region: Region, names: Sequence[str]) -> dict[str, Floats]:
    """The coming weather among each station's peers, as `Region.contrasts` sums it up."""
    parts = []
    for block in cases.blocks(_CASES_AT_ONCE):
        peers = region.peers[block.station]
        beside = replace(block, station=peers.ravel(), origin=block.origin.repeat(peers.shape[1]))
        coming = _derived({name: beside.known(name) for name in names})
        parts.append(
            {name: region.contrasts(peers, values.reshape(*peers.shape, -1)) for name, values in coming.items()}
        )
    return {name: np.concatenate([part[name] for part in parts], axis=1) for name in parts[0]}


def _contrast_inputs(group: str, departure: Floats, slopes: Sequence[Floats]) -> Columns:
    yield f"coming {group}", departure
    if group == "rain":
        return
    for slope in slopes:
        # Height and siting give a slope a fixed part, which a forecast's source need not share.
        yield f"coming {group}", slope if group in AS_READ else slope - trailing_mean(slope, slope.shape[1], 1)


def _past_inputs(cases: Cases, group: str, signal: Signal) -> Columns:
    day, now = cases.steps_per_day, cases.at(signal)
    reference = 0 if group in AS_READ else cases.mean(signal, 30 * day)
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


def _gaps_to(values: Any, fallback: Any) -> Any:
    return values.otherwise(fallback) if isinstance(values, Signal) else np.where(np.isnan(values), fallback, values)
