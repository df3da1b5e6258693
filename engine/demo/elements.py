"""Temperature, gusts and rain: one set of formulas, with the true numbers or the ensemble's."""

from dataclasses import dataclass

import numpy as np

from trueplume.engine.demo.domain import Samples
from trueplume.engine.demo.landscape import Landscape
from trueplume.engine.demo.weather import MOISTURE, OXIDANT, surface_weather

STEP = 3  # hours between instants
PERIOD = 6  # hours of an extreme or a total

_NIGHT = (0.8, 0.9, 1, 0.8, 0.1, -0.5, -0.9, -1, -0.9, -0.4, 0.2, 0.6)
_SHOWERS = (0.1, 0, 0, 0, 0, 0.1, 0.4, 0.85, 1, 0.8, 0.45, 0.2)


@dataclass(frozen=True)
class Physics:
    warm_bias: float  # °C over land
    night_bias: float  # °C too warm at dawn, and too cool in the afternoon
    height_bias: float  # °C for each km of high ground
    gustiness: float  # gust over mean wind
    rain_threshold: float  # the moisture at which it begins to rain
    rain_rate: float  # mm an hour, a unit of moisture later

    def instants(
        self, state: np.ndarray, hours: np.ndarray, sites: Samples, ground: Landscape
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Temperature, gust and rain rate as (hour, site), from the pattern at the sites."""
        weather = surface_weather(state, hours, sites, ground)
        bias = self.warm_bias + self.night_bias * sites.by_hour(_NIGHT, hours)
        temperature = weather.temperature + bias * ground.land + self.height_bias * ground.height

        # Summer is dry in the West, and showers grow over land in the afternoon.
        west = 1 / (1 + np.exp((sites.lon.astype(np.float32) + 108) / 5))
        lift = 0.5 * sites.by_hour(_SHOWERS, hours) * ground.land + 0.2 * ground.height - 1.1 * west
        excess = state[:, MOISTURE] + 0.35 * state[:, OXIDANT] + lift - self.rain_threshold
        excess = np.maximum(excess, 0)
        mixing = 0.75 + 0.25 * ground.land + weather.pbl_height / 6000 + 0.1 * ground.height
        gust = 1 + self.gustiness * weather.wind_speed * mixing + 1.5 * excess
        return temperature, gust, self.rain_rate * excess * np.sqrt(excess)


TRUTH = Physics(0, 0, 0, gustiness=1.5, rain_threshold=1.0, rain_rate=1.5)
# The usual faults: too small a daily range, smoothed mountains, and rain too often and too light.
ENSEMBLE = Physics(-1.1, 1.0, 0.6, gustiness=1.75, rain_threshold=0.6, rain_rate=0.8)


def reported(temperature: np.ndarray, gust: np.ndarray, rate: np.ndarray) -> dict[str, np.ndarray]:
    """From instants along the first axis: the temperature after each step, the rest each period."""

    def periods(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return values[:-2:2], values[1:-1:2], values[2::2]

    start, middle, end = periods(rate)
    return {
        "temperature": temperature[1:],
        "tmin": np.min(periods(temperature), axis=0),
        "tmax": np.max(periods(temperature), axis=0),
        "gust": np.max(periods(gust), axis=0),
        "precipitation": STEP * (middle + (start + end) / 2),
    }


def report_times(name: str, instants: np.ndarray) -> np.ndarray:
    """When `reported` gives that variable."""
    return instants[1:] if name == "temperature" else instants[2::2]
