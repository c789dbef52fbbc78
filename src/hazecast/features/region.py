"""Which stations move together, learnt from their readings so that no coordinates are needed."""

from dataclasses import dataclass

import numpy as np

from hazecast.features.signal import Signal
from hazecast.runtime.arrays import Floats, Ints

_WIDE = 12
_NEAR = 3
_PATTERNS = 4
_TIMES = 4_000


@dataclass(frozen=True, eq=False)
class Region:
    """`peers` is [stations, up to 12]: each station, then those most like it.

    `patterns` is [patterns, stations]: the main ways in which stations depart from the network's mean,
    such as north against south.
    """

    peers: Ints
    patterns: Floats

    @classmethod
    def fit(cls, scaled: Floats) -> "Region":
        sample = scaled[:, :: max(1, scaled.shape[1] // _TIMES)]
        departure = _centred(_centred(sample, axis=1), axis=0)
        seen = np.isfinite(departure).astype(np.float32)
        departure = np.nan_to_num(departure)
        shared = np.maximum(seen @ seen.T, 1)
        covariance, squares = departure @ departure.T / shared, np.square(departure) @ seen.T / shared
        distance = np.where(shared > 1, squares + squares.T - 2 * covariance, np.inf)
        np.fill_diagonal(distance, -1)
        directions = np.linalg.eigh(departure @ departure.T)[1][:, ::-1].T[: min(_PATTERNS, len(scaled) - 1)]
        return cls(np.argsort(distance, axis=1, kind="stable")[:, :_WIDE], directions.astype(np.float32))

    @property
    def alone(self) -> bool:
        return len(self.peers) == 1

    def wide_mean(self, signal: Signal) -> Signal:
        """The mean over each station's peers. In a small network that is all of them."""
        return signal.network_mean() if len(self.peers) <= _WIDE else signal.mean_of(self.peers)

    def near_mean(self, signal: Signal) -> Signal:
        return signal.mean_of(self.peers[:, 1 : _NEAR + 1])

    def contrasts(self, peers: Ints, values: Floats) -> Floats:
        """[2 + patterns, cases, leads] from `values` [cases, peers, leads] at `peers`, the station itself first.

        They are the peers' mean, the station's departure from it, and the slope along the two main patterns,
        which shows a front on its way across.
        """
        # Counted from one of them, equal values have no contrast at all, where rounding would leave a little.
        common = np.fmax.reduce(values, axis=1)
        departure = values - common[:, None]
        seen = np.isfinite(departure)
        own = departure[:, 0].copy()
        departure[~seen] = 0
        weights = np.stack([np.ones(peers.shape, np.float32), *self.patterns[:2, peers]], axis=1)
        totals, shares = (np.swapaxes(weights @ part, 0, 1) for part in (departure, seen))
        with np.errstate(invalid="ignore"):
            mean = totals[0] / shares[0]
        return np.stack([common + mean, own - mean, *(totals[1:] - mean * shares[1:])])


def _centred(values: Floats, axis: int) -> Floats:
    count = np.maximum(np.isfinite(values).sum(axis=axis, keepdims=True), 1).astype(np.float32)
    return np.asarray(values - np.nansum(values, axis=axis, keepdims=True) / count)
