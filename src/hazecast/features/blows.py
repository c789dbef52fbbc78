"""Tabular inputs that say how hard the wind has blown from each side.

A mean wind hides the few strong hours that clear the air, so each is the cube root of a mean cube.
"""

import numpy as np

from hazecast.features.coming import trailing_mean
from hazecast.features.table import Columns
from hazecast.features.wind import wind_vector
from hazecast.runtime.arrays import Floats

PAST_HOURS = 30
_HOURS = (3, 10, PAST_HOURS)
_BEARINGS = np.arange(0, 360, 60, dtype=np.float32)


def blow_inputs(east: Floats, north: Floats) -> Columns:
    """From the wind's parts [cases, `PAST_HOURS` + leads]. Without leads, the inputs are of the issue time."""
    leads = east.shape[1] - PAST_HOURS
    for u, v in zip(*wind_vector(_BEARINGS), strict=True):
        along = np.maximum(u * east + v * north, 0)
        cubes = along * along * along
        if leads:
            gaps = 0 * along[:, PAST_HOURS:]
            yield from (("coming wind", np.cbrt(trailing_mean(cubes, hours, leads)) + gaps) for hours in _HOURS)
        else:
            yield from (("wind", np.cbrt(trailing_mean(cubes, hours, 1)[:, 0])) for hours in _HOURS[:2])
