"""PM2.5 and ozone at the ground: one set of formulas, with the true numbers or the model's."""

from dataclasses import dataclass

import numpy as np

from trueplume.engine.demo.domain import Sites
from trueplume.engine.demo.landscape import Landscape
from trueplume.engine.demo.weather import Weather, season

_TRAFFIC = (0.7, 0.5, 0.55, 1.1, 1.5, 1.1, 1, 1, 1.2, 1.45, 1.3, 1)
_PHOTOCHEMISTRY = (0.2, 0.12, 0.07, 0.05, 0.22, 0.6, 0.9, 1, 0.97, 0.75, 0.45, 0.3)


@dataclass(frozen=True)
class Chemistry:
    trapping: float  # how strongly a shallow mixed layer concentrates what is in it
    primary: float  # µg/m³ from a city's own traffic and chimneys
    winter_excess: float  # of emissions in January over the year's mean
    organic: float  # µg/m³ from forests at 25 °C
    smoke: float  # the part of the smoke that is there
    titration: float  # of ozone by fresh exhaust
    heat_response: float  # of ozone production, per °C
    cloud_response: float  # of ozone production: 1 is in proportion to the sunshine

    def pm25(
        self, weather: Weather, sites: Sites, ground: Landscape, haze: np.ndarray, smoke: np.ndarray
    ) -> np.ndarray:
        trapped = (500 / weather.pbl_height) ** self.trapping
        emitted = 1 - self.winter_excess * season(weather.hours)
        local = self.primary * _exhaust(weather, sites, ground)
        organic = self.organic * ground.forest * np.exp(0.075 * (weather.temperature - 25))
        usual = 1.2 + organic + emitted * (haze * (0.55 + 0.35 * trapped) + local * trapped)
        patchiness = np.exp(0.3 * weather.aerosol)
        # Smoke aloft reaches the ground in some places and passes over others.
        return patchiness * (usual + self.smoke * smoke * patchiness * (0.4 + 0.35 * trapped))

    def o3(
        self, weather: Weather, sites: Sites, ground: Landscape, haze: np.ndarray, smoke: np.ndarray
    ) -> np.ndarray:
        spring, summer = season(weather.hours, 105), season(weather.hours, 175)
        background = 31 + 3 * ground.land + 6.5 * ground.height + 4 * spring
        precursors = haze + np.sqrt(1 + self.smoke * smoke) / 2 - 0.5
        heat = 1 + np.tanh(self.heat_response * (weather.temperature - 26))
        sunshine = sites.by_hour(_PHOTOCHEMISTRY, weather.hours) * (0.75 + 0.25 * summer)
        sunshine *= weather.clearness**self.cloud_response
        produced = 68 * precursors / (precursors + 9) * heat * sunshine
        # In a shallow layer the ground and fresh exhaust use up the ozone, and none comes down.
        losses = 75 * ground.land / (1 + ground.height**2) + self.titration * _exhaust(
            weather, sites, ground
        )
        remaining = np.exp(-losses / weather.pbl_height)
        return (background + produced) * remaining * np.exp(0.11 * weather.oxidant)


TRUTH = Chemistry(
    trapping=0.4,
    primary=1.5,
    winter_excess=0.1,
    organic=4.3,
    smoke=1.0,
    titration=140,
    heat_response=0.06,
    cloud_response=1.0,
)
# The faults that Huang et al. (2017) describe for PM2.5, and the usual ones for ozone.
MODEL = Chemistry(
    trapping=0.6,
    primary=2.3,
    winter_excess=0.52,
    organic=2.0,
    smoke=0.25,
    titration=95,
    heat_response=0.045,
    cloud_response=0.55,
)


def _exhaust(weather: Weather, sites: Sites, ground: Landscape) -> np.ndarray:
    weekday = (weather.hours - 6) // 24 + 3  # from Monday, in the middle of the country
    activity = np.where(weekday % 7 < 5, 1, 0.75).astype(np.float32)[:, None]
    traffic = sites.by_hour(_TRAFFIC, weather.hours) * activity
    return traffic * ground.urban * 4 / (1.5 + weather.wind_speed)
