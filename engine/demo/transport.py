"""What the wind carries across the grid: haze from cities and farms, and smoke from wildfires."""

from collections.abc import Iterator
from dataclasses import dataclass

import numba
import numpy as np
from scipy.ndimage import gaussian_filter

from trueplume.engine.demo.domain import CELL, SHAPE, grid_position, lattice_to_grid
from trueplume.engine.demo.landscape import Landscape
from trueplume.engine.demo.weather import AEROSOL, MOISTURE, U, V
from trueplume.engine.schema.layout import to_hours

_WIND_HOURS = 3  # the wind is held this long, since putting it on the grid is the costly part
_CELLS_AN_HOUR = 3600 / CELL  # at 1 m/s
_HAZE_HOURS, _SMOKE_HOURS = 45, 90  # lifetimes in dry weather over land
_CLEARING_HOURS = 120  # after a fire is out, until its smoke is gone
_TRACE = np.float32(1e-9)


@dataclass(frozen=True)
class Fire:
    lat: float
    lon: float
    start: str
    days: float
    strength: float  # µg/m³ an hour in its own cell

    def age(self, hours: np.ndarray) -> np.ndarray:
        return hours - to_hours(np.datetime64(self.start))


FIRES = (
    Fire(47.6, -120.9, "2025-09-06T21", 9, 80),
    Fire(46.2, -117.6, "2025-09-08T22", 7, 50),
    Fire(47.8, -120.8, "2026-08-04T20", 20, 330),
    Fire(46.5, -121.2, "2026-08-05T22", 18, 200),
    Fire(46.4, -115.6, "2026-08-07T21", 16, 240),
)


def haze_by_day(pattern: np.ndarray, ground: Landscape) -> Iterator[np.ndarray]:
    """Haze in µg/m³, as (hour, y, x), a day at a time."""
    kept = 1 - (2 - ground.land) / _HAZE_HOURS
    haze = 10 * ground.emissions
    emissions = np.repeat(ground.emissions[None], 24, axis=0)
    for start in range(0, len(pattern), 24):
        day = _carry(haze, pattern[start : start + 24], emissions, kept, aloft=0)
        haze = day[-1]
        yield day


def is_smoky(hours: np.ndarray) -> bool:
    return any(
        ((fire.age(hours) >= 0) & (fire.age(hours) < 24 * fire.days + _CLEARING_HOURS)).any()
        for fire in FIRES
    )


def carry_smoke(smoke: np.ndarray, pattern: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """Smoke in µg/m³, as (hour, y, x), going on from the smoke of the hour before."""
    emissions = np.zeros((hours.size, *SHAPE), np.float32)
    rows, columns = np.indices(SHAPE, sparse=True)
    for fire in FIRES:
        row, column = grid_position(np.array(fire.lat), np.array(fire.lon))
        footprint = np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / 1.5)
        near = footprint > 0.01
        emissions[:, near] += burning(fire, hours)[:, None] * footprint[near]
    kept = np.full(SHAPE, 1 - 1 / _SMOKE_HOURS, np.float32)
    spells = []
    for start in range(0, hours.size, 2 * _WIND_HOURS):
        spell = slice(start, start + 2 * _WIND_HOURS)
        # Winds that differ with height fan some of the smoke out into a wide, thin veil.
        smoke = 0.86 * smoke + 0.14 * gaussian_filter(smoke, 6, truncate=3)
        spells.append(_carry(smoke, pattern[spell], emissions[spell], kept, aloft=1))
        smoke = spells[-1][-1]
    return np.concatenate(spells)


def burning(fire: Fire, hours: np.ndarray) -> np.ndarray:
    """A fire grows for two days, flares each afternoon, and dies down over its last three."""
    days = fire.age(hours) / 24
    size = np.clip(days / 2, 0, 1) * np.clip((fire.days - days) / 3, 0, 1)
    afternoon = np.exp(0.7 * np.cos(2 * np.pi * (hours % 24 - 1) / 24))
    return fire.strength * size * afternoon


def _carry(
    start: np.ndarray, pattern: np.ndarray, emissions: np.ndarray, kept: np.ndarray, *, aloft: int
) -> np.ndarray:
    held = pattern[::_WIND_HOURS]
    u, v = held[:, U], held[:, V]
    if aloft:
        # Smoke rises into steadier westerlies, where small eddies draw it into filaments.
        north, east = np.gradient(held[:, AEROSOL], axis=(1, 2))
        u, v = 0.65 * u + 4.5 - 4 * north, 0.8 * v - 1 + 4 * east
    rain = 0.12 * np.clip(held[:, MOISTURE] - 0.8, 0, 1.5) / (1 + 3 * aloft)
    flow = lattice_to_grid(np.stack([_CELLS_AN_HOUR * u, _CELLS_AN_HOUR * v, rain], axis=1))
    fields = np.empty((len(pattern) + 1, *SHAPE), np.float32)
    fields[0] = start
    _advect(fields, flow, emissions, kept)
    return fields[1:]


@numba.njit(cache=True, nogil=True)
def _advect(fields: np.ndarray, flow: np.ndarray, emissions: np.ndarray, kept: np.ndarray) -> None:
    """Semi-Lagrangian steps: each cell takes the air that lay upwind an hour before."""
    hours, rows, columns = fields.shape
    for hour in range(hours - 1):
        before, held = fields[hour], hour // _WIND_HOURS
        for row in range(rows):
            for column in range(columns):
                x = np.float32(column) - flow[held, 0, row, column]
                y = np.float32(row) - flow[held, 1, row, column]
                value = np.float32(0)  # clean air comes in over the edge
                if 0 <= x < columns - 1 and 0 <= y < rows - 1:
                    i, j = np.uint32(x), np.uint32(y)
                    x, y = x - np.float32(i), y - np.float32(j)
                    low = before[j, i] + x * (before[j, i + 1] - before[j, i])
                    high = before[j + 1, i] + x * (before[j + 1, i + 1] - before[j + 1, i])
                    value = low + y * (high - low)
                value *= kept[row, column] - flow[held, 2, row, column]
                # The trace keeps empty air from fading into subnormal numbers, which are slow.
                fields[hour + 1, row, column] = value + emissions[hour, row, column] + _TRACE
