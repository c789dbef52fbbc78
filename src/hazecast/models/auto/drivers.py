"""Which inputs drove a forecast."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from hazecast.exhibit import Exhibit
from hazecast.features.cases import Cases
from hazecast.features.design import without
from hazecast.features.table import Table
from hazecast.models.auto.fireworks import Fireworks
from hazecast.models.auto.process import Opinion
from hazecast.models.base import LEVELS
from hazecast.runtime.arrays import Floats

_WORDS = {"temp": "temperature", "dewp": "dew point", "rh": "humidity", "pres": "pressure", "blh": "mixing height"}
_WORDS |= {"pm25": "PM2.5", "pm10": "PM10", "no2": "NO2", "o3": "ozone", "so2": "SO2", "co": "CO"}


def drivers(
    cases: Cases, table: Table, opinion: Opinion, forecast: Callable[[Table, Opinion], Floats], fireworks: Fireworks
) -> Exhibit:
    """How far the median moves when each group of inputs in `table`, a sample of `cases`, takes its usual values."""
    one_issue = cases.origin[0] == cases.origin[-1]
    middle = len(LEVELS) // 2
    actual = forecast(table, opinion)[..., middle]
    effects = {}
    for group in dict.fromkeys(table.now_groups + table.ahead_groups):
        if group != "lead":
            # The process reads nothing else.
            left = replace(opinion, levels=table.baseline) if group == "recent readings" else opinion
            shift = (actual - forecast(without(table, [group]), left)[..., middle]).mean(axis=1)
            name = " ".join(_WORDS.get(word, word) for word in group.split(" "))
            effects[name] = round(float((shift if one_issue else np.abs(shift)).mean()), 1)
    if smoke := round(float(fireworks.median(cases).mean()), 1):
        effects["festival fireworks"] = smoke
    ranked = sorted(effects, key=lambda name: -abs(effects[name]))
    meaning = "raised (+) or lowered (−) the forecast" if one_issue else "typically moved a forecast, up or down"
    return Exhibit(
        "What drove the forecast" if one_issue else "What drove the forecasts",
        f"How much each group of inputs {meaning}, averaged over stations and leads, against the same forecast "
        "with that group at its usual values. It shows what the model leaned on, not what caused the pollution.",
        table=pl.DataFrame({"inputs": ranked, "effect on the median": [effects[name] for name in ranked]}),
        chart="bars",
    )
