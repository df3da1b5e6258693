"""The forecast model: the true atmosphere, seen with errors of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from trueplume.engine.demo.chemistry import MODEL
from trueplume.engine.demo.domain import SHAPE, Sites
from trueplume.engine.demo.landscape import Landscape
from trueplume.engine.demo.transport import carry_smoke, is_smoky
from trueplume.engine.demo.weather import AEROSOL, surface_weather

LEADS = np.arange(48)
_WEATHER = ("temperature", "wind_speed", "wind_direction", "pbl_height", "shortwave")
VARIABLES = ("pm25", "o3", *_WEATHER)
_ERROR_GROWTH = np.linspace(0.18, 0.55, LEADS.size, dtype=np.float32)[:, None, None, None]


@dataclass(frozen=True)
class Run:
    """One cycle, which can be read at any sites."""

    hours: np.ndarray
    pattern: np.ndarray
    smoke: np.ndarray

    def at(self, sites: Sites, ground: Landscape, haze: np.ndarray) -> dict[str, np.ndarray]:
        weather = surface_weather(self.pattern, self.hours, sites, ground)
        weather = replace(weather, pbl_height=1.15 * weather.pbl_height - 45)  # too low at night
        air = (weather, sites, ground, haze, sites.from_grid(self.smoke))
        return {
            "pm25": MODEL.pm25(*air) * ground.pm25_bias,
            "o3": np.maximum(MODEL.o3(*air) + ground.o3_bias, 0),
            **{name: getattr(weather, name) for name in _WEATHER},
        }


def daily_runs(rng: np.random.Generator, pattern: np.ndarray, hours: np.ndarray) -> Iterator[Run]:
    """A run from the first hour, and from every 24th after it."""
    clean = np.zeros((LEADS.size, *SHAPE), np.float32)
    smoke = clean
    starts = hours.size - LEADS.size + 1
    for start in range(0, starts, 24):
        # Errors have the shapes and the motion of weather, so borrow them from two other days.
        first, second = pattern[rng.integers(starts, size=(2, 1)) + LEADS]
        error = (first - second) * 0.5**0.5
        seen = pattern[start + LEADS]
        seen[:, AEROSOL:] *= 0.4  # most of what else moves the pollutants escapes the model
        error[:, AEROSOL:] *= 2
        seen += _ERROR_GROWTH * error

        valid = hours[start + LEADS]
        # As in operations, a run takes over its smoke from the run before.
        smoke = carry_smoke(smoke[23], seen, valid) if is_smoky(valid) else clean
        yield Run(valid, seen, smoke)
