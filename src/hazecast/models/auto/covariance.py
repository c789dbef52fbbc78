"""A series' covariance as a sum of a few plain shapes, and the fit of their sizes to a stretch of readings."""

from functools import cache

import numpy as np

from hazecast.runtime.arrays import Floats

TYPICAL = np.array([8.0, 15, 30, 25, 150, 40, 160, 30, 90, 12, 2.5, 1.2, 1.5, 3, 2.5, 1.5]) / 1000
"""Each shape's usual size in the logarithm of a city's PM."""
_WEATHER_SYSTEMS = slice(3, 9)
_PRIOR_CHANGES = 250  # earlier sizes weigh as much as this many readings
_ROUNDS = 30
_LEAST_SIZE = 1e-5


@cache
def shapes(lags: int, steps_per_day: int) -> Floats:
    """[shapes, lags] covariances, from lag 0: noise, weather systems of many lifetimes, and daily and weekly cycles."""
    hours = np.arange(lags) * 24 / steps_per_day

    def fading(life: float) -> Floats:
        return np.exp(-hours / life)

    def smooth(life: float) -> Floats:
        return (1 + hours / life) * fading(life)

    def waves(period: int, sizes: Floats) -> Floats:
        return sizes @ np.cos(2 * np.pi / period * np.outer(np.arange(1, len(sizes) + 1), hours))

    once, twice = waves(24, np.array([1])), waves(12, np.array([1]))
    day, week = waves(24, np.arange(1, 7) ** -2.0), waves(168, 1 / (8 + np.arange(1, 22) ** 2 / 6))
    systems = [fading(2), smooth(1.2), smooth(3), smooth(8), fading(20), smooth(20), fading(120), fading(1500)]
    wandering = [once * fading(30), once * fading(150), twice * fading(60), day * fading(400)]
    return np.array([hours == 0, *systems, *wandering, once, day - once, week * fading(5000)])


def fitted_sizes(values: Floats, steps_per_day: int, earlier: Floats) -> Floats:
    """The shapes' sizes in `values` [series, steps], drawn towards the proportions of `earlier`.

    It maximises Whittle's likelihood of the changes from step to step. Gaps count as no change, and the expected
    spectrum is blurred by the same gaps, so they bias nothing.
    """
    changes = np.diff(values.astype(float))
    seen, steps = np.isfinite(changes), changes.shape[1]
    count = np.count_nonzero(seen.any(axis=0))
    power = _power(np.where(seen, changes, 0), steps)[1:]
    if count < 3 or not power.any():
        return earlier
    pairs = np.fft.irfft(_power(seen, 2 * steps))[:steps]
    level = shapes(steps + 1, steps_per_day)
    of_changes = -np.diff(np.hstack([level[:, 1:2], level]), 2) * pairs
    spectra = np.maximum(2 * np.fft.rfft(of_changes).real - of_changes[:, :1], 1e-9)[:, 1:]
    expected, doubt = earlier @ spectra, _PRIOR_CHANGES / (_PRIOR_CHANGES + count)
    restlessness = power.sum() / expected.sum()
    power += doubt * (restlessness * expected - power)
    sizes = restlessness * (earlier + _LEAST_SIZE)
    for _ in range(_ROUNDS):
        # Multiplying keeps every size positive.
        expected = sizes @ spectra
        sizes *= (spectra @ (power / expected**2)) / (spectra @ (1 / expected))
    return sizes


def local_share(sizes: Floats, steps_per_day: int) -> float:
    """How much of the change within a day is noise, brief plumes and cycles, and not the passing of weather."""
    day = shapes(steps_per_day + 1, steps_per_day)
    change = sizes * (day[:, 0] - day[:, 1:].mean(axis=1))
    return float(1 - change[_WEATHER_SYSTEMS].sum() / change.sum())


def _power(series: Floats, length: int) -> Floats:
    return np.square(np.abs(np.fft.rfft(series, length))).sum(axis=0)
