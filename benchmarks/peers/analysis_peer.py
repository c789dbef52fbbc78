"""What `hazecast analyze` computes, from NeuroKit2, dcor, pyinform and scikit-learn, less the tests of significance."""

import sys
from itertools import combinations, permutations

import dcor
import neurokit2
import numpy as np
import pandas as pd
import pyinform
from sklearn.decomposition import PCA

_HOURS, _LAGS, _CLASSES = 2 * 8_760, 24, 4


def main() -> None:
    table = pd.read_parquet(sys.argv[1]).set_index(["time", "station"]).select_dtypes("number")
    stations = table["pm25"].unstack().ffill().bfill()
    variables = table.xs(stations.columns[0], level="station").ffill().bfill()
    series = stations.iloc[:, 0].to_numpy() + np.random.default_rng(0).uniform(-0.5, 0.5, len(stations))
    neurokit2.complexity_delay(series, 100, algorithm="first local minimum (corrected)", silent=True)
    neurokit2.complexity_dimension(series, 24, 10, method="fnn")
    neurokit2.complexity_lyapunov(series, 24, 5, method="makowski")
    for _ in range(39):
        neurokit2.signal_surrogate(series[-10_000:], max_iter=8)
    for frame in (stations.tail(_HOURS), variables.tail(_HOURS)):
        for first, second in combinations(frame.to_numpy(float).T, 2):
            dcor.distance_correlation(first.copy(), second.copy(), method="mergesort")
        classes = (frame.diff().fillna(0).rank(pct=True) * _CLASSES).clip(upper=_CLASSES - 1).to_numpy(np.int32).T
        pairs = permutations(classes, 2) if frame.columns.name else ((source, classes[0]) for source in classes[1:])
        for source, target in pairs:
            for lag in range(_LAGS):
                pyinform.transfer_entropy(source[: len(source) - lag], target[lag:], 1)
    PCA().fit((variables - variables.mean()) / variables.std())


if __name__ == "__main__":
    main()
