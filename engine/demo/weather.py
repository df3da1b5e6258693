"""Highs and lows that drift east, and the surface weather that they bring."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from trueplume.engine.demo.domain import LATTICE_SHAPE, LATTICE_STEP, Sites
from trueplume.engine.demo.landscape import Landscape

# The fields of a pattern (hour, field, y, x). Winds are in m/s, and the rest have unit variance.
# The last two stand for all that moves PM2.5 and ozone and is not simulated.
U, V, WARMTH, MOISTURE, AEROSOL, OXIDANT = range(6)

_DRIFT = 25_000  # metres an hour
_YEAR = 8766  # hours
_HEATING = (-0.55, -0.8, -1, -0.85, -0.2, 0.4, 0.8, 1, 0.95, 0.55, 0, -0.3)
_CONVECTION = (0, 0, 0, 0.02, 0.2, 0.55, 0.85, 1, 0.95, 0.5, 0.1, 0.02)


@dataclass(frozen=True)
class Weather:
    """At sites, as (hour, site)."""

    hours: np.ndarray  # since 1970
    u: np.ndarray
    v: np.ndarray
    wind_speed: np.ndarray
    temperature: np.ndarray
    clearness: np.ndarray  # the part of the sunshine that the clouds let through
    sun_height: np.ndarray  # its sine, or 0 at night
    pbl_height: np.ndarray
    aerosol: np.ndarray
    oxidant: np.ndarray

    @property
    def shortwave(self) -> np.ndarray:
        return 1030 * self.sun_height**1.2 * self.clearness

    @property
    def wind_direction(self) -> np.ndarray:
        return np.degrees(np.arctan2(-self.u, -self.v)) % 360


def season(hours: np.ndarray, peak_day: int = 200) -> np.ndarray:
    """A column that is 1 on that day of the year, and −1 half a year later."""
    return np.cos(2 * np.pi * (hours - 24 * peak_day) / _YEAR).astype(np.float32)[:, None]


def make_pattern(rng: np.random.Generator, hours: np.ndarray) -> np.ndarray:
    """The state of the atmosphere on the lattice, for consecutive hours."""
    pattern = np.empty((hours.size, 6, *LATTICE_SHAPE), np.float32)
    pressure = _waves(rng, hours.size, wavelength=3300e3, slope=4, memory=110)
    north, east = (_standardise(np.gradient(pressure, axis=axis)) for axis in (1, 2))
    vigour = (1 - 0.2 * season(hours))[..., None]
    northness = np.linspace(0, 1, LATTICE_SHAPE[0], dtype=np.float32)[:, None]
    westerlies = 4.5 * np.sin(4.2 * (northness - 0.25))  # and trade winds in the far south
    # Along the isobars, and turned towards low pressure by friction.
    pattern[:, U] = vigour * (westerlies - 4.2 * north - 1.2 * east)
    pattern[:, V] = vigour * (4.2 * east - 1.2 * north)
    # South winds are warm, and the cloud lies in and ahead of the lows.
    air_mass = _waves(rng, hours.size, wavelength=5000e3, slope=3, memory=150)
    pattern[:, WARMTH] = 0.6 * east + 0.8 * air_mass
    showers = _waves(rng, hours.size, wavelength=1500e3, slope=2, memory=30)
    pattern[:, MOISTURE] = 0.35 * east - 0.6 * pressure + 0.7 * showers
    for field in (AEROSOL, OXIDANT):
        pattern[:, field] = _waves(rng, hours.size, wavelength=3000e3, slope=1.7, memory=60)
    return pattern


def drifted(state: np.ndarray, hours: int) -> np.ndarray:
    """One hour's pattern, carried east unchanged."""
    nodes, part = divmod(int(hours) * _DRIFT / LATTICE_STEP, 1)
    behind, ahead = (np.roll(state, int(nodes) + step, axis=-1) for step in (0, 1))
    return behind + part * (ahead - behind)


def surface_weather(
    pattern: np.ndarray, hours: np.ndarray, sites: Sites, ground: Landscape
) -> Weather:
    u, v, warmth, moisture, aerosol, oxidant = map(sites.from_lattice, pattern.swapaxes(0, 1))
    summer = season(hours)
    dryness = 0.5 + 0.4 * ground.height + 0.3 * summer
    clearness = 0.62 + 0.38 * np.tanh(dryness + 0.3 - 1.1 * moisture)
    convection = sites.by_hour(_CONVECTION, hours) * ground.land
    wind_speed = np.sqrt(u * u + v * v + 1) * (1.05 - 0.62 * ground.land + 0.25 * convection)

    annual_range = (7 + 0.5 * (sites.lat - 28).astype(np.float32)) * (0.5 + 0.55 * ground.inland)
    daily_range = (2.5 * ground.land + 3.2 * ground.inland + 1.5 * ground.height) * clearness
    temperature = (
        ground.mean_temperature
        + annual_range * summer
        + warmth * (3.7 - 1.1 * summer) * (0.4 + 0.6 * ground.inland)
        + daily_range * sites.by_hour(_HEATING, hours)
    )
    thermals = (1150 + 450 * summer + 450 * ground.height) * (0.3 + 0.7 * clearness)
    pbl_height = 60 + 55 * wind_speed + 200 * (1 - ground.land) + convection * thermals
    sun = _sun_height(hours, sites)
    return Weather(
        hours, u, v, wind_speed, temperature, clearness, sun, pbl_height, aerosol, oxidant
    )


def _sun_height(hours: np.ndarray, sites: Sites) -> np.ndarray:
    declination = 0.409 * season(hours, peak_day=171)
    lat, lon = np.radians([sites.lat, sites.lon], dtype=np.float32)
    hour_angle = (np.pi / 12 * (hours % 24 - 12)).astype(np.float32)[:, None] + lon
    swing = np.cos(declination) * np.cos(lat) * np.cos(hour_angle)
    return np.maximum(np.sin(declination) * np.sin(lat) + swing, 0)


def _waves(
    rng: np.random.Generator, hours: int, *, wavelength: float, slope: float, memory: float
) -> np.ndarray:
    """Hundreds of waves that drift, grow and fade at random, the short ones fastest."""
    ky = fft.fftfreq(LATTICE_SHAPE[0], LATTICE_STEP)[:, None]
    kx = fft.rfftfreq(LATTICE_SHAPE[1], LATTICE_STEP)
    shortness = np.hypot(kx, ky) * wavelength
    amplitude = (shortness > 0) * (1 + shortness**2) ** (-slope / 2)
    kept = np.exp(-(1 + shortness) / (2 * memory))
    turn = (kept * np.exp(-2j * np.pi * kx * _DRIFT)).astype(np.complex64)

    # Uniform kicks are quicker to draw than normal ones, and their sum is as normal.
    kicks = rng.random((hours, *turn.shape, 2), np.float32) - 0.5
    spectrum = kicks.view(np.complex64)[..., 0] * amplitude.astype(np.float32)
    spectrum[1:] *= np.sqrt(1 - kept**2).astype(np.float32)
    for hour in range(1, hours):
        spectrum[hour] += turn * spectrum[hour - 1]
    return _standardise(fft.irfft2(spectrum, LATTICE_SHAPE))


def _standardise(field: np.ndarray) -> np.ndarray:
    return field / field[::7].std()
