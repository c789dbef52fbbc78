"""Model files as each format wrote them, with the forecasts that they gave.

`python -m tests.forecasting.saved_models` writes those that the current format lacks, and touches no other.
"""

from pathlib import Path

import numpy as np
import polars as pl

import hazecast
from hazecast.forecasting.storage import FORMAT
from hazecast.models.registry import MODELS, model_class
from hazecast.models.spec import build_model

FOLDER = Path(__file__).with_name("saved")
READINGS = FOLDER / "simulated.parquet"
EXTRA_SETTINGS = {"auto": {"trees": True}, "linear": {"wavelets": True, "neighbours": True}}
# Without known weather, `auto` also leans on its Gaussian process.
FILES = {name: (name, ["ws"]) for name in MODELS} | {"auto-from-the-past": ("auto", [])}


def forecast_with(path):
    table = hazecast.load(path).forecast(READINGS, at="2024-01-19T12").table
    return table.select(pl.col("^q.*$"), "mean").to_numpy()


def main():
    (folder := FOLDER / f"format-{FORMAT}").mkdir(parents=True, exist_ok=True)
    if not READINGS.exists():
        hazecast.simulated_city(2, 20).with_variables(["pm25", "no2", "ws"]).to_frame().write_parquet(READINGS)
    for stem, (name, known) in FILES.items():
        if not (path := folder / f"{stem}.model").exists():
            model = build_model(name, **{**model_class(name).quick, **EXTRA_SETTINGS.get(name, {})})
            hazecast.train(READINGS, model, horizon=2, known=known, until="2024-01-16").save(path)
            np.savetxt(path.with_suffix(".txt"), forecast_with(path), "%.3f")


if __name__ == "__main__":
    main()
