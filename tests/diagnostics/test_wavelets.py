import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rhythms import sine

from trueplume.engine.diagnostics.wavelets import spectrum

HOURS = np.arange(120 * 24)


def row(waves, period):
    return np.abs(waves.periods - period).argmin()


@pytest.mark.parametrize(
    ("period", "step"), [(6, 1), (12, 1), (24, 1), (96, 1), (384, 1), (24, 3), (192, 24)]
)
def test_a_sine_peaks_at_its_period_with_its_variance(period, step):
    waves = spectrum(50 + sine(HOURS[::step], period, 4), step)
    assert waves.periods[np.nanargmax(waves.mean)] == pytest.approx(period)
    assert np.nanmax(waves.mean) == pytest.approx(4**2 / 2, rel=0.03)


def test_power_is_that_of_a_direct_convolution_with_a_morlet_wavelet():
    values = np.random.default_rng(0).normal(size=len(HOURS))
    waves = spectrum(values)
    for period in (24, 96, 384):
        lags = np.arange(-3.5 * period, 3.5 * period + 1) / period
        bell = np.exp(-(lags**2) / 2)
        wavelet = bell * np.exp(2j * np.pi * lags) / bell.sum()
        direct = 2 * np.abs(np.convolve(values - values.mean(), wavelet, "same")) ** 2
        assert np.abs(waves.power[row(waves, period)] - direct).max() < 0.05 * direct.max()


def test_a_change_of_rhythm_is_placed_in_time():
    half = len(HOURS) // 2
    waves = spectrum(np.where(half > HOURS, sine(HOURS, 24), sine(HOURS, 96)))
    strongest = waves.periods[waves.power.argmax(axis=0)]
    assert np.allclose(strongest[100 : half - 100], 24)
    assert np.allclose(strongest[half + 100 : -100], 96)


def test_fine_and_coarse_power_share_out_the_variance():
    waves = spectrum(sine(HOURS, 24, 6) + sine(HOURS, 10, 2) + sine(HOURS, 130, 3))
    assert waves.bands(waves.mean) == pytest.approx({"fine": 18 + 2, "coarse": 4.5}, rel=0.05)


def test_the_cone_reaches_root_two_periods_from_each_end():
    waves = spectrum(sine(HOURS, 24))
    for period, reach in ((24, 34), (96, 136)):
        trusted = np.flatnonzero(waves.trusted[row(waves, period)])
        assert np.array_equal(trusted, HOURS[reach:-reach])


def test_a_gap_is_blank_with_a_cone_of_its_own_and_is_no_fall_to_zero():
    values = 500 + sine(HOURS, 24, 4)
    values[1000:1120] = np.nan
    waves = spectrum(values)
    assert np.array_equal(np.isnan(waves.power).all(axis=0), np.isnan(values))
    doubtful = np.flatnonzero(~waves.trusted[row(waves, 24)])
    assert np.array_equal(doubtful[34:-34], HOURS[1000 - 34 : 1120 + 34])
    assert waves.mean[row(waves, 24)] == pytest.approx(8, rel=0.03)
    assert np.nanmax(waves.power) < 10  # zeros would give tens of thousands


def test_a_short_gap_casts_doubt_only_on_short_periods():
    values = sine(HOURS, 24)
    values[1000:1003] = np.nan
    waves = spectrum(values)
    assert waves.trusted[row(waves, 24), 999]
    assert not waves.trusted[row(waves, 6), 999]
    assert not waves.trusted[:, 1000:1003].any()


def test_gaps_that_are_harmless_alone_add_up():
    values = sine(HOURS, 24)
    values[500:507] = values[1000:1007] = values[1012:1019] = np.nan
    waves = spectrum(values)
    assert waves.trusted[row(waves, 24), [510, 1010]].tolist() == [True, False]


def test_a_wind_that_swings_through_north_makes_no_jump():
    north, south = (
        spectrum((centre + sine(HOURS, 24, 20)) % 360, circular=True) for centre in (0, 180)
    )
    assert np.allclose(north.power, south.power, atol=1e-5)
    assert np.nanmax(north.mean) == pytest.approx(np.radians(20) ** 2 / 2, rel=0.05)


@pytest.mark.parametrize("values", [[], [1, 2, 3], [np.nan] * 100])
def test_too_few_values_have_no_periods(values):
    assert spectrum(np.array(values)).power.shape == (0, len(values))


@given(st.integers(0, 999), st.floats(0.1, 50), st.floats(-1000, 1000), st.floats(0, 0.5))
def test_power_ignores_an_offset_and_goes_with_the_square_of_a_factor(seed, factor, offset, lost):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(200) < lost, np.nan, rng.normal(size=200))
    plain, changed = spectrum(values), spectrum(factor * values + offset)
    assert np.allclose(changed.power / factor**2, plain.power, atol=1e-4, equal_nan=True)
    assert not plain.trusted[:, np.isnan(values)].any()
