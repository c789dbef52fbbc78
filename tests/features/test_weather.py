"""Inputs from the wind's history, and from the weather across a region."""

import numpy as np
import pytest

from hazecast.features.blows import PAST_HOURS, blow_inputs
from hazecast.features.coming import trailing_mean
from hazecast.features.region import Region

nan = np.nan


def test_a_trailing_mean_skips_gaps_and_looks_only_back():
    values = np.array([[1, 3, nan, nan, 8, 2]], np.float32)
    np.testing.assert_array_equal(trailing_mean(values, 2), [[1, 2, 3, nan, 8, 5]])
    np.testing.assert_array_equal(trailing_mean(values, 6, last=2), [[4, 3.5]])


def test_one_strong_hour_counts_on_its_own_side_for_as_long_as_each_window():
    east, north = np.zeros((2, 1, PAST_HOURS + 5), np.float32)
    north[0, PAST_HOURS] = -2  # from the north, at the first lead
    north[0, -1] = nan
    blows = np.array([column[0] for _, column in blow_inputs(east, north)]).reshape(6, 3, 5)
    np.testing.assert_allclose(blows[0, 0], [*[(8 / 3) ** (1 / 3)] * 3, 0, nan], rtol=1e-5)
    np.testing.assert_allclose(blows[:, 1, 3], np.array([2, 1, 0, 0, 0, 1]) / 10 ** (1 / 3), atol=1e-5)


def test_contrasts_are_the_mean_the_departure_and_the_slope_among_reporting_peers():
    region = Region(np.array([[0, 1, 2], [1, 0, 2], [2, 1, 0]]), np.array([[-1, 0, 1]], np.float32))
    values = np.array([[[10, 10, nan], [12, 13, nan], [17, nan, nan]]], np.float32)
    expected = [[13, 11.5, nan], [-3, -1.5, nan], [7, 1.5, nan]]
    np.testing.assert_allclose(region.contrasts(region.peers[:1], values)[:, 0], expected, atol=1e-5)


@pytest.mark.parametrize("pressure", [1013.3, 998.7])
def test_weather_that_all_peers_share_has_no_contrast_at_all(pressure):
    region = Region.fit(np.random.default_rng(0).standard_normal((7, 50), np.float32))
    assert not region.contrasts(region.peers, np.full((7, 7, 2), pressure, np.float32))[1:].any()
