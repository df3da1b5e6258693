"""What stays put: land, high ground, cities, and the model's regional errors."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter

from trueplume.engine.demo.domain import LAT, LON, SHAPE, Sites, grid_position
from trueplume.engine.spatial import geography

# Latitude, longitude, half-widths in each, and height in km. A sketch, and no survey.
_HIGH_GROUND = (
    (41, -110, 9, 8, 1.7),  # the western plateau
    (39, -106.5, 3, 1.5, 0.9),  # Colorado Rockies
    (51, -117, 4, 4, 0.9),  # Canadian Rockies
    (38, -118.5, 2.5, 1.2, 1.2),  # Sierra Nevada
    (45, -121.5, 4, 0.8, 0.8),  # Cascades
    (25, -104, 5, 3, 1.7),  # Sierra Madre
    (37, -81, 2.2, 2.2, 0.6),  # Appalachians
)


@dataclass(frozen=True)
class Landscape:
    """Maps on the grid, or their values at sites."""

    land: np.ndarray  # 0 to 1
    inland: np.ndarray  # 0 to 1: how far the sea's influence has faded
    height: np.ndarray  # km
    mean_temperature: np.ndarray  # °C over the year
    urban: np.ndarray  # about 1 in the middle of a city of two million
    emissions: np.ndarray  # µg/m³ of haze an hour
    forest: np.ndarray  # 0 to 1: the source of summer's organic aerosol
    pm25_bias: np.ndarray  # the model's, as a factor
    o3_bias: np.ndarray  # the model's, in ppb

    def at(self, sites: Sites) -> "Landscape":
        return Landscape(**{name: sites.from_grid(field) for name, field in vars(self).items()})


def make_landscape(rng: np.random.Generator) -> Landscape:
    box = (LON.min() - 1, LAT.min() - 1, LON.max() + 1, LAT.max() + 1)
    dry = _inside(geography.land(*box)) & ~_inside(geography.lakes(*box))
    land = gaussian_filter(dry.astype(float), 0.6)
    inland = land * gaussian_filter(land, 6) ** 2
    height = sum(peak * _patch(*where) for *where, peak in _HIGH_GROUND)
    height = height * np.sqrt(inland) * np.exp(0.2 * _texture(rng))
    east = 1 / (1 + np.exp(-(LON + 99) / 2.5))
    pacific = 1 / (1 + np.exp((LON + 113) / 4))
    warmth = 22.5 - (0.85 - 0.3 * pacific) * (LAT - 28) - 3.5 * height + 3 * (1 - east) * inland
    warmth += 5 * inland * _patch(34, -114.5, 3, 4.5)  # the low deserts

    millions = _population() / 1e6
    urban = (gaussian_filter(millions, 0.75) / 0.55) ** 0.55
    settled = np.sqrt(gaussian_filter(millions, 5) / 0.02)
    farms = 0.5 * _patch(41, -89, 4, 8) + 2 * _patch(36.3, -119.7, 1.3, 0.9)
    rural = land * (0.12 + 0.55 * settled + farms) * np.exp(0.35 * _texture(rng) - 0.3 * height)
    forest = land * (0.3 + 0.25 * east + 0.45 * _patch(33, -87, 4.5, 9))
    maps = {
        "land": land,
        "inland": inland,
        "height": height,
        "mean_temperature": warmth,
        "urban": urban,
        "emissions": 0.13 * rural + 1.25 * urban**1.3,
        "forest": forest * np.exp(0.15 * _texture(rng)),
        "pm25_bias": np.exp(land * (0.3 * east - 0.15 + 0.1 * _texture(rng))),
        "o3_bias": land * (3.5 * east - 1.5 * height - 0.5 + 1.2 * _texture(rng)),
    }
    return Landscape(**{name: field.astype(np.float32) for name, field in maps.items()})


def _inside(rings: np.ndarray) -> np.ndarray:
    gap = np.isnan(rings[:, 0])
    closed = shapely.linearrings(rings[~gap], indices=np.cumsum(gap)[~gap])
    return shapely.contains_xy(shapely.multipolygons(shapely.polygons(closed)), LON, LAT)


def _population() -> np.ndarray:
    towns = geography.gazetteer().query("15 < lat < 60 and -140 < lon < -55")
    position = grid_position(towns["lat"].to_numpy(), towns["lon"].to_numpy())
    edges = [np.arange(size + 1) - 0.5 for size in SHAPE]
    return np.histogram2d(*position, bins=edges, weights=towns["population"].to_numpy(float))[0]


def _patch(lat: float, lon: float, half_height: float, half_width: float) -> np.ndarray:
    return np.exp(-(((LAT - lat) / half_height) ** 2) - ((LON - lon) / half_width) ** 2)


def _texture(rng: np.random.Generator) -> np.ndarray:
    """Noise of unit variance with detail at every scale, as terrain and land use have."""
    rough = sum(size * gaussian_filter(rng.normal(size=SHAPE), size) for size in (1, 2, 4, 8))
    return rough / np.std(rough)
