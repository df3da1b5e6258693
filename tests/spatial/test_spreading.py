import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from trueplume.engine.schema.variables import CATALOGUE
from trueplume.engine.spatial.spreading import LOCAL, PAPER, apply, spread


def eight_passes(corrections, sites, node):
    """One hour at one node, as the formula reads."""
    here = np.ones(len(corrections))
    square = Geod(a=6371, b=6371).inv(sites[1], sites[0], node[1] * here, node[0] * here)[2] ** 2
    b = 0.0
    for radius in (2000, 1000, 500, 250, 125, 62, 31, 15):
        near = (square < radius**2) & ~np.isnan(corrections)
        if near.any():
            b += ((radius**2 - square) / (radius**2 + square) * (corrections - b))[near].mean()
    return b


def five_damped_passes(corrections, sites, node):
    here, b = np.ones(len(corrections)), 0.0
    square = Geod(a=6371, b=6371).inv(sites[1], sites[0], node[1] * here, node[0] * here)[2] ** 2
    for radius in (500, 250, 125, 62, 31):
        near = (square < radius**2) & ~np.isnan(corrections)
        weights = ((radius**2 - square) / (radius**2 + square))[near]
        b += weights @ (corrections[near] - b) / (1 + weights.sum())
    return b


@given(st.integers(1, 30), st.integers(1, 6), st.integers(1, 70), st.sampled_from([1, 5, 30]))
def test_it_follows_the_formula_with_gaps_and_across_the_date_line(stations, hours, count, degrees):
    rng = np.random.default_rng(stations)

    def scatter(size):
        return rng.uniform(40, 40 + degrees, size), rng.uniform(0, degrees, size) % 360 + 179.5

    sites, nodes = scatter(stations), scatter(count)
    sites = sites[0], (sites[1] + 180) % 360 - 180
    corrections = rng.normal(0, 10, (stations, hours))
    corrections[rng.random(corrections.shape) < 0.2] = np.nan
    places = list(zip(*nodes, strict=True))
    for scheme, formula in {PAPER: eight_passes, LOCAL: five_damped_passes}.items():
        expected = [[formula(hour, sites, node) for node in places] for hour in corrections.T]
        np.testing.assert_allclose(spread(corrections, sites, nodes, scheme), expected, atol=2e-3)


def test_in_the_paper_a_lone_station_is_met_on_the_spot_and_reaches_2000_km():
    sites = np.array([40.0, np.nan]), np.array([-100.0, np.nan])
    nodes = np.array([[40.0, 57.9, 58.1, np.nan]]), np.full((1, 4), -100.0)
    here, within, beyond, nowhere = spread(np.array([[5.0], [99.0]]), sites, nodes, PAPER)[0, 0]
    assert (here, beyond, nowhere) == (5, 0, 0)
    assert 0 < within < 0.1


def test_by_default_a_lone_station_is_nearly_met_and_reaches_500_km():
    nodes = np.array([40.0, 44.4, 44.6]), np.full(3, -100.0)
    here, within, beyond = spread(np.array([[32.0]]), (nodes[0][:1], nodes[1][:1]), nodes, LOCAL)[0]
    assert (here, beyond) == (31, 0)
    assert 0 < within < 1


def test_without_stations_nothing_changes():
    nobody, nodes = (np.zeros(0), np.zeros(0)), (np.ones((2, 3)), np.ones((2, 3)))
    np.testing.assert_array_equal(
        spread(np.zeros((0, 5)), nobody, nodes, LOCAL), np.zeros((5, 2, 3))
    )


def test_a_concentration_that_would_vanish_is_a_quarter_of_raw():
    raw, correction = np.full(3, 8.0), np.array([-3, -8, -20])
    assert apply(CATALOGUE["pm25"], raw, correction).tolist() == [5, 2, 2]
    assert apply(CATALOGUE["precipitation"], raw, correction).tolist() == [5, 0, 0]
    assert apply(CATALOGUE["temperature"], raw, correction).tolist() == [5, 0, -12]
