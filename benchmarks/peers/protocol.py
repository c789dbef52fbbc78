"""What the peer scripts share: their arguments, and the table that they write."""

import argparse

import numpy as np
import pandas as pd


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", help="a tidy Parquet file: time, station, pm25, ...")
    parser.add_argument("--out", required=True)
    parser.add_argument("--test-from", type=pd.Timestamp, help="without it, one forecast from the last period")
    parser.add_argument("--every", type=int, default=23)
    parser.add_argument("--horizon", type=int, default=24)
    parser.add_argument("--target", default="pm25")
    parser.add_argument("--weather", action="store_true", help="give the observed weather of the coming periods")
    parser.add_argument("--leaves", type=int, nargs="+", help="only score each of these tree sizes")
    return parser.parse_args()


def issue_positions(times: pd.DatetimeIndex, options: argparse.Namespace) -> np.ndarray:
    if options.test_from is None:
        return np.array([len(times) - 1])
    return np.arange(times.searchsorted(options.test_from), len(times) - options.horizon, options.every)


def write_forecasts(
    name: str, path: str, issued: pd.DatetimeIndex, stations: pd.Index, columns: dict[str, np.ndarray]
) -> None:
    """Each of `columns` is [issues, stations, horizon]."""
    leads = np.arange(1, columns["q50"].shape[2] + 1)
    rows = pd.MultiIndex.from_product([issued, stations, leads], names=["issued", "station", "lead"])
    table = pd.DataFrame({key: values.ravel() for key, values in columns.items()}, rows)
    table.assign(model=name).reset_index().to_csv(path, index=False, date_format="%Y-%m-%dT%H:%M:%S")
