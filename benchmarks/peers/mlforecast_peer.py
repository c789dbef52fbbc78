"""MLForecast with one LightGBM for each lead, fitted once."""

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean, RollingStd

from benchmarks.peers.protocol import arguments, issue_positions, write_forecasts

_CONTEXT = 400  # enough for the longest lag and window


def main() -> None:
    options = arguments()
    wide = pd.read_parquet(options.data).pivot(index="time", columns="station", values=options.target).ffill()
    origins = issue_positions(wide.index, options)
    if options.leaves:
        ahead = wide.to_numpy()[origins[:, None] + np.arange(1, options.horizon + 1)].swapaxes(1, 2)
        for leaves in options.leaves:
            print(leaves, np.nanmean(np.abs(medians(wide, origins, options.horizon, leaves) - ahead)))
        return
    columns = {"q50": medians(wide, origins, options.horizon)}
    write_forecasts("mlforecast", options.out, wide.index[origins], wide.columns, columns)


def medians(wide: pd.DataFrame, origins: np.ndarray, horizon: int, leaves: int = 31) -> np.ndarray:
    """[origins, stations, horizon], having learnt from the time before the first origin."""
    forecaster = MLForecast(
        LGBMRegressor(objective="l1", n_estimators=300, learning_rate=0.05, num_leaves=leaves, verbose=-1),
        freq="h",
        lags=[1, 2, 3, 4, 6, 12, 18, 24, 48, 168],
        lag_transforms={1: [RollingMean(6), RollingMean(24), RollingMean(168), RollingStd(24)]},
        date_features=["hour", "dayofweek", "month"],
    )
    past = wide.iloc[: origins[0]].melt(ignore_index=False, value_name="y").dropna().reset_index()
    forecaster.fit(past.rename(columns={"station": "unique_id", "time": "ds"}), max_horizon=horizon)
    # Every issue time and station as its own series, so that one call predicts them all: its fastest way.
    windows = origins[:, None, None] + np.arange(1 - _CONTEXT, 1) + np.zeros((wide.shape[1], 1), int)
    history = pd.DataFrame(
        {
            "unique_id": np.repeat(np.arange(windows.size // _CONTEXT), _CONTEXT),
            "ds": wide.index[windows.ravel()],
            "y": wide.to_numpy()[windows, np.arange(wide.shape[1])[:, None]].ravel(),
        }
    )
    found = forecaster.predict(horizon, new_df=history)["LGBMRegressor"].to_numpy()
    return found.reshape(len(origins), wide.shape[1], horizon)


if __name__ == "__main__":
    main()
