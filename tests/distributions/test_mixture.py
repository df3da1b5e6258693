from dataclasses import replace

import hypothesis
import numpy as np
import pytest
import scoringrules
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from trueplume.engine.distributions import Gamma0Mixture, GammaMixture, NormalMixture
from trueplume.engine.distributions.special import digamma, gamma_cdf

UNITS = {"temperature": "degC", "precipitation": "mm", "relative_humidity": "%", "gust": "m/s"}


def along(values, name=None):
    values = np.asarray(values, float)
    dims = ("case", "component")[-values.ndim :]
    return xr.DataArray(values, dims=dims, name=name, attrs={"units": UNITS.get(name, "1")})


def mixture(kind, name, weight, location, scale, *dry):
    return kind(along(weight), along(location, name), along(scale), *map(along, dry))


EXAMPLES = {
    "normal": mixture(NormalMixture, "temperature", [2, 5, 3], [-3, 1, 9], [1, 2.5, 0.2]),
    "censored": mixture(NormalMixture, "precipitation", [1, 1, 2], [-1, 0.5, 6], [1, 2, 0.1]),
    "two bounds": mixture(NormalMixture, "relative_humidity", [1, 3], [10, 95], [15, 8]),
    "gamma": mixture(GammaMixture, "gust", [1, 2, 1], [2, 7, 20], [1.5, 2, 0.1]),
    "skewed gamma": mixture(GammaMixture, "gust", [1, 1], [1, 3], [2.5, 4]),
    "capped gamma": mixture(GammaMixture, "relative_humidity", [1, 1], [70, 95], [20, 9]),
    "rain": mixture(Gamma0Mixture, "precipitation", [3, 1], [0.8, 2.2], [0.6, 0.5], [0.5, 0.05]),
}
each_example = pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)


def bounds(example):
    name = example.location.name
    return (-60 if name == "temperature" else 0), (100 if name == "relative_humidity" else 5000)


def scipy_cdf(example, x):
    weight, mean, sd = (part.values for part in (example.weight, example.location, example.scale))
    if not example.gamma:
        return np.average(stats.norm.cdf(x, mean, sd), weights=weight)
    dry = np.asarray(getattr(example, "dry", 0))
    wet = special.gammainc((mean / sd) ** 2, x ** (1 / example.power) * mean / sd**2)
    return np.average(dry + (1 - dry) * wet, weights=weight)


def integral(function, start, end):
    points = [x for x in (-3, 0.01, 1, 5.5, 6.5, 9, 19.5, 20.5, 100, 500) if start < x < end]
    return integrate.quad(function, start, end, points=points or None, limit=200)[0]


@each_example
def test_cdf_agrees_with_scipy(example):
    values = [0, 0.3, 2, 6.1, 20, 99]
    found = example.cdf(xr.DataArray(values, dims="threshold"))
    assert found.values == pytest.approx([scipy_cdf(example, x) for x in values], abs=2e-6)


@each_example
def test_moments_agree_with_integrals(example):
    lower, upper = bounds(example)
    mean = integral(lambda x: 1 - scipy_cdf(example, x), lower, upper)
    square = integral(lambda x: 2 * (x - lower) * (1 - scipy_cdf(example, x)), lower, upper)
    assert example.mean().item() == pytest.approx(lower + mean, rel=1e-5)
    assert example.std().item() == pytest.approx(np.sqrt(square - mean**2), rel=1e-4)


@each_example
@pytest.mark.parametrize("y", [0, 1.7, 40])
def test_crps_agrees_with_its_definition(example, y):
    lower, upper = bounds(example)
    expected = integral(lambda x: scipy_cdf(example, x) ** 2, lower, y)
    expected += integral(lambda x: (1 - scipy_cdf(example, x)) ** 2, y, upper)
    assert example.crps(xr.DataArray(y)).item() == pytest.approx(expected, rel=1e-4)


@each_example
def test_density_is_the_slope_of_the_cdf_and_the_sum_of_its_components(example):
    values = np.array([0.4, 2, 6.05, 30])
    slopes = [(scipy_cdf(example, x + 1e-5) - scipy_cdf(example, x - 1e-5)) / 2e-5 for x in values]
    assert example.density(values).values == pytest.approx(slopes, rel=1e-4, abs=1e-9)
    assert example.components(values).sum("component").values == pytest.approx(
        slopes, rel=1e-4, abs=1e-9
    )


@each_example
@given(level=st.floats(0.001, 0.999))
@hypothesis.example(level=0.75)  # between two modes
def test_quantiles_invert_the_cdf(example, level):
    found = example.quantile([level]).squeeze()
    assert example.cdf(found, strictly=True) - 1e-5 <= level <= example.cdf(found) + 1e-5


def test_crps_agrees_with_scoringrules_over_many_blocks():
    rng = np.random.default_rng(0)
    location, scale = rng.normal(5, 3, (9000, 4)), rng.uniform(0.1, 3, (9000, 4))
    weight, y = np.array([0.1, 0.2, 0.3, 0.4]), rng.normal(5, 4, 9000)
    observed = xr.DataArray(y, dims="case")
    found = mixture(NormalMixture, "temperature", weight, location, scale).crps(observed)
    expected = scoringrules.crps_mixnorm(
        y, location, scale, np.tile(weight, (9000, 1)), backend="numpy"
    )
    np.testing.assert_allclose(found, expected, rtol=1e-5)

    mean, sd = np.abs(location[:, :1]) + 0.5, scale[:, :1]
    found = mixture(GammaMixture, "gust", [1], mean, sd).crps(abs(observed))
    shape, rate = (mean / sd)[:, 0] ** 2, (mean / sd**2)[:, 0]
    expected = scoringrules.crps_gamma(np.abs(y), shape, rate, backend="numpy")
    np.testing.assert_allclose(found, expected, rtol=2e-4)


def test_what_falls_beyond_a_bound_is_a_mass_at_it():
    rain = mixture(NormalMixture, "precipitation", [1], [0], [2])
    assert [rain.cdf(0).item(), rain.cdf(0, strictly=True).item()] == [0.5, 0]
    assert rain.quantile([0, 0.3]).values.tolist() == [0, 0]
    assert rain.density([-1]).item() == 0
    humid = mixture(NormalMixture, "relative_humidity", [1], [100], [2])
    assert [humid.cdf(100).item(), humid.cdf(100, strictly=True).item()] == [1, 0.5]
    assert humid.quantile([0.8]).item() == 100


@pytest.mark.parametrize("kind", [NormalMixture, GammaMixture])
@pytest.mark.parametrize("low", [0, 1])
def test_components_without_spread_are_point_masses(kind, low):
    points = mixture(kind, "gust", [1, 1], [low, low + 2], [0, 0])
    assert (points.mean().item(), points.std().item()) == (low + 1, 1)
    assert points.quantile([0.2, 0.8]).values == pytest.approx([low, low + 2])
    assert [points.cdf(low).item(), points.cdf(low, strictly=True).item()] == [0.5, 0]
    assert points.crps(xr.DataArray(low + 1)).item() == pytest.approx(0.5, abs=1e-4)
    assert points.density([low, 2]).values.tolist() == [0, 0]


@pytest.mark.parametrize(("kind", "dry"), [(NormalMixture, ()), (Gamma0Mixture, ([0.2, 0.6],))])
def test_a_missing_component_leaves_its_weight_to_the_others(kind, dry):
    gappy = mixture(kind, "precipitation", [1, 9], [[2, np.nan], [np.nan, np.nan]], [1, 1], *dry)
    alone = mixture(kind, "precipitation", [1], [2], [1], *[[0.2]] * len(dry))
    for operation in (
        lambda each: each.mean(),
        lambda each: each.std(),
        lambda each: each.cdf(1),
        lambda each: each.quantile([0.7]),
        lambda each: each.density([1]),
        lambda each: each.crps(xr.DataArray(3)),
    ):
        found = operation(gappy)
        assert found[0].item() == pytest.approx(operation(alone).item())
        assert found[1].isnull()


def test_members_are_quantiles_in_the_order_of_the_raw_ones():
    raw = xr.DataArray([[5, 1, 3], [2, np.nan, 7]], {"case": [0, 1], "member": ["a", "b", "c"]})
    normal = mixture(NormalMixture, "temperature", [1], [[0], [0]], [1])
    found = replace(normal, raw=raw).members()
    expected = stats.norm.ppf([[5 / 6, 1 / 6, 3 / 6], [1 / 4, np.nan, 3 / 4]])
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert found["member"].values.tolist() == ["a", "b", "c"]
    assert normal.members().std("member").values == pytest.approx(1, abs=0.05)


def test_a_grid_keeps_its_coordinates_name_and_units_and_can_be_narrowed():
    location = xr.DataArray(
        np.arange(24.0).reshape(2, 3, 4),
        {"lead": [6, 12], "latitude": (("y", "x"), np.ones((3, 4)))},
        ("lead", "y", "x"),
        name="temperature",
        attrs={"units": "degC"},
    )
    field = NormalMixture(1.0, location, xr.DataArray([1.0, 2.0], {"lead": [6, 12]}))
    median = field.quantile([0.5])
    assert median.dims == ("lead", "y", "x", "quantile")
    xr.testing.assert_allclose(median.squeeze("quantile", drop=True), location, atol=1e-6)
    assert (median.name, median.attrs) == ("temperature", {"units": "degC"})
    cell = field.sel(lead=12).isel(y=0, x=1)
    assert (cell.mean().item(), cell.std().item()) == (13, 2)
    assert cell.components([13]).values.tolist() == [cell.density([13]).values.tolist()]
    assert field.isel(lead=[]).mean().shape == (0, 3, 4)


@given(shape=st.floats(0.01, 1e6), z=st.floats(-6, 12))
def test_special_functions_agree_with_scipy(shape, z):
    x = max(shape + z * np.sqrt(shape), 1e-3)
    assert gamma_cdf(shape, x) == pytest.approx(special.gammainc(shape, x), abs=1e-6)
    assert digamma(shape) == pytest.approx(special.digamma(shape), abs=1e-8)
