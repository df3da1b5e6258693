"""The monitors: where they stand, what is local to them, and how they fail."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from trueplume.engine.demo.weather import Weather
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import from_hours, to_hours
from trueplume.engine.spatial.geography import gazetteer
from trueplume.engine.spatial.regions import states_at
from trueplume.engine.spatial.zones import standard_offsets

# Smoke country has far more monitors than its population would earn it.
_SMOKE_TOWNS = (
    "Wenatchee, WA", "Yakima, WA", "Spokane, WA", "Missoula, MT", "Lewiston, ID", "Kennewick, WA",
    "Walla Walla, WA", "Coeur d'Alene, ID", "Pendleton, OR", "Kalispell, MT", "Helena, MT",
    "Butte, MT", "Salmon, ID", "La Grande, OR", "Bend, OR", "Wallace, ID", "Bozeman, MT",
    "Great Falls, MT",
)  # fmt: skip


def choose_stations(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """Real towns, the larger ones more likely, indexed by id."""
    towns = gazetteer().query("24 < lat < 49.5 and -125 < lon < -66")
    state = states_at(towns["lat"].to_numpy(), towns["lon"].to_numpy())
    towns = towns.assign(name=towns["name"].str.split(",").str[0] + ", " + state, state=state)
    towns = towns[towns["state"] != ""].drop_duplicates("name")
    if not 1 <= count <= len(towns):
        raise TrueplumeError(f"The example takes 1 to {len(towns)} stations, not {count}.")

    wait = rng.exponential(size=len(towns)) / (towns["population"] + 20_000)
    wait[towns["name"].isin(_SMOKE_TOWNS[: 1 + count // 3])] = 0
    chosen = towns.loc[wait.nsmallest(count).index].sort_values(["state", "name"])
    ids = pd.Index([f"SIM{number:03}" for number in range(1, count + 1)], name="station")
    return chosen.set_index(ids)[["name", "lat", "lon", "population"]]


def fireworks(rng: np.random.Generator, stations: pd.DataFrame, weather: Weather) -> np.ndarray:
    """PM2.5 from dusk on each 4 July, which lingers where the night is calm."""
    offsets = standard_offsets(stations["lat"].to_numpy(), stations["lon"].to_numpy())
    size = 55 * (stations["population"].to_numpy() / 5e5) ** 0.2
    smoke = np.zeros_like(weather.wind_speed)
    for year in np.unique(from_hours(weather.hours).astype("datetime64[Y]")):
        dusk = to_hours(np.datetime64(f"{year}-07-04T19")) - offsets
        night = np.abs(weather.hours - dusk.mean()) < 36
        age = np.maximum(weather.hours[night, None] - dusk, 0) / 2.2
        smoke[night] += size * rng.lognormal(0, 0.45, size.size) * age * np.exp(1 - age)
    return smoke * 3 / (1.5 + weather.wind_speed)


def measure_pm25(rng: np.random.Generator, true: np.ndarray, passing: np.ndarray) -> np.ndarray:
    """Readings of the true PM2.5 plus a passing cloud. Like real ones, some fall below zero."""
    count = true.shape[1]
    surroundings = rng.normal(0, 0.2, count) + 0.14 * _wander(rng, true.shape, 2)
    surroundings += 0.07 * _wander(rng, true.shape, 30)
    value = true * np.exp(surroundings) + passing
    # Beta-attenuation monitors are noisier than optical ones, and report whole numbers.
    beta = rng.random(count) < 0.4
    value += np.where(beta, 1.6, 0.5) * rng.standard_normal(true.shape, np.float32)
    return _with_gaps(rng, np.where(beta, value.round(), value.round(1)))


def measure_o3(rng: np.random.Generator, true: np.ndarray, weather: Weather) -> np.ndarray:
    # Sites differ most at night: one is in a hollow by a road, and the next is on a hill.
    stillness = np.minimum(200 / weather.pbl_height, 1.2)
    count = true.shape[1]
    night = stillness * (rng.normal(-0.08, 0.2, count) + 0.2 * _wander(rng, true.shape, 2.5))
    value = true * np.exp(rng.normal(0, 0.05, count) + night) + 3.3 * _wander(rng, true.shape, 1.2)
    return _with_gaps(rng, np.maximum(value, 0).round())


def _wander(rng: np.random.Generator, shape: tuple[int, ...], hours: float) -> np.ndarray:
    """Noise of unit variance that changes over about so many hours."""
    noise = gaussian_filter1d(rng.standard_normal(shape, np.float32), hours, axis=0, truncate=3)
    return noise / noise.std()


def _with_gaps(rng: np.random.Generator, values: np.ndarray) -> np.ndarray:
    hours, count = values.shape
    values[rng.random(values.shape, np.float32) < 0.015] = np.nan
    for station in rng.integers(count, size=hours * count // 2500):
        start = rng.integers(hours)
        values[start : start + int(rng.lognormal(3.6, 1)), station] = np.nan
    late, down = rng.permutation(count)[: 2 * (count // 40)].reshape(2, -1)
    for station in late:
        values[: int(hours * rng.uniform(0.3, 0.9)), station] = np.nan
    for station in down:
        values[-rng.integers(6, 120) :, station] = np.nan
    return values.astype(np.float32)
