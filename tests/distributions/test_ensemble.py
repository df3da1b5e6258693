import numpy as np
import pytest
import scores
import scoringrules
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from trueplume.engine.distributions import Ensemble, NormalMixture, with_fallback

NAN = np.nan


def array(values, name="temperature", units="degC"):
    values = np.asarray(values, np.float32)
    dims = ("case", "member")[: values.ndim]
    return xr.DataArray(values, dims=dims, name=name, attrs={"units": units})


def test_crps_counts_the_members_of_each_case():
    ensemble = Ensemble(array([[1, 3, NAN], [NAN, 5, NAN], [NAN, NAN, NAN], [1, 2, 3]]))
    observed = array([2, 2, 2, NAN])
    np.testing.assert_array_equal(ensemble.crps(observed), [0.5, 3, NAN, NAN])
    np.testing.assert_array_equal(ensemble.crps(observed, fair=True), [0, 3, NAN, NAN])


@pytest.mark.parametrize(("fair", "method"), [(False, "ecdf"), (True, "fair")])
def test_crps_agrees_with_scores(fair, method):
    rng = np.random.default_rng(1)
    members, observed = array(rng.normal(size=(5000, 9)).round(1)), array(rng.normal(size=5000))
    members[::3, 2] = NAN
    expected = scores.probability.crps_for_ensemble(
        members, observed, "member", method=method, preserve_dims="all"
    )
    found = Ensemble(members.transpose()).crps(observed, fair=fair)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert (found.name, found.attrs["units"]) == ("temperature", "degC")


@given(st.lists(st.integers(0, 359), min_size=2, max_size=9))
def test_directions_are_scored_the_short_way_round(angles):
    y, *members = angles

    def distance(a, b):
        return np.degrees(np.arccos(np.cos(np.radians(np.subtract.outer(a, b))))).mean()

    found = Ensemble(array([members], "wind_direction", "degree")).crps(array([y])).item()
    assert found == pytest.approx(distance(members, y) - distance(members, members) / 2, abs=1e-3)


def test_directions_spread_across_north():
    ensemble = Ensemble(array([[350, 10]], "wind_direction", "degree"))
    assert ensemble.std().item() == pytest.approx(10)
    assert ensemble.quantile([0.25, 0.75]).values[0] == pytest.approx([355, 5])
    west, east, south = ensemble.density([355, 5, 180]).values[0]
    assert west == pytest.approx(east) and south < 1e-9 < west


def test_the_strict_cdf_leaves_ties_out():
    ensemble = Ensemble(array([[0.1, 0.1, 2, NAN], [1, 2, 3, 4], [NAN] * 4]))
    values = xr.DataArray([0.1, NAN, 1], dims="case")
    np.testing.assert_allclose(ensemble.cdf(values), [2 / 3, NAN, NAN])
    np.testing.assert_allclose(ensemble.cdf(values, strictly=True), [0, NAN, NAN])
    np.testing.assert_allclose(ensemble.cdf(2), [1, 0.5, NAN])


def test_density_is_a_kernel_estimate_and_survives_zero_spread():
    members, points = np.array([1, 2, 4, 7]), [0, 3, 8]
    found = Ensemble(array([members, [3] * 4])).density(points)
    expected = stats.norm.pdf(np.c_[points], members, 1.06 * 4**-0.2 * members.std()).mean(1)
    np.testing.assert_allclose(found, [expected, [0, 0, 0]], rtol=1e-5)


def test_the_raw_ensemble_stands_in_where_a_fit_is_lacking():
    raw = array([[1, 3], [6, 4]]).assign_coords(member=["a", "b"])
    both = with_fallback(NormalMixture(1.0, array([10, NAN]), 2.0, raw=raw), raw)
    assert both.mean().values.tolist() == [10, 5]
    assert both.std().values.tolist() == [2, 1]
    assert both.cdf(10).values.tolist() == [0.5, 1]
    assert both.quantile([0.5]).values[:, 0] == pytest.approx([10, 5])
    assert both.members().values[1].tolist() == [6, 4]
    expected = [scoringrules.crps_normal(5.0, 10.0, 2.0, backend="numpy"), 0.5]
    assert both.crps(array([5, 5])).values == pytest.approx(expected)
    assert isinstance(both.isel(case=0), NormalMixture)
    assert isinstance(both.isel(case=1), Ensemble)


def test_a_single_raw_value_stands_in_for_every_member_within_bounds():
    raw = array([1, -2], "pm25", "ug/m3")
    members = with_fallback(NormalMixture(1.0, raw.where(raw > 0), 0.1), raw).members()
    assert members[0].std() > 0
    assert (members[1] == 0).all()
