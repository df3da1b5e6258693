"""The areas that are forecast for: which monitors each has, and the usual ones of a network."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import pandas as pd
import shapely

from trueplume.engine.spatial.geography import gazetteer
from trueplume.engine.spatial.sphere import distance
from trueplume.engine.spatial.zones import zone_names

FEW_STATIONS = 12  # so few are each an area
MANY_STATES = 10  # a network over so many goes by state
TOWNS_ACROSS = 7  # towns that head an area lie at least this part of the network's span apart
NEAR_KM = 150  # or at least this far
FAR_KM = 300  # a monitor farther from its town is in an outlying area
UNLOCATED = "Without a position"


@dataclass(frozen=True)
class Area:
    """A list of stations, or a `shape` in degrees: an outline, or the point of a place."""

    name: str
    stations: tuple[str, ...] = ()
    shape: shapely.Geometry | None = None

    @property
    def kind(self) -> str:
        if self.shape is None:
            return "stations"
        return "outline" if self.shape.area else "place"

    @property
    def point(self) -> tuple[float, float] | None:
        """The (lat, lon) at which the grid stands in for monitors."""
        inside = None if self.shape is None else self.shape.representative_point()
        return None if inside is None else (inside.y, inside.x)

    def among(self, stations: pd.DataFrame) -> np.ndarray:
        """The ids of its monitors. One on a border belongs to both sides."""
        if self.shape is None:
            return np.intersect1d(np.array(self.stations, str), stations.index.to_numpy(str))
        lat, lon = stations["lat"].to_numpy(float), stations["lon"].to_numpy(float)
        shapely.prepare(self.shape)
        turns = np.add.outer([-360, 0, 360], lon)  # an outline may run on past the date line
        inside = shapely.intersects_xy(self.shape, turns, lat).any(axis=0)
        return stations.index.to_numpy(str)[inside & (self.kind == "outline")]


def usual(stations: pd.DataFrame) -> list[Area]:
    """By the list's `area` if that names places, else by US state or around the main towns."""
    located = stations.dropna(subset="lat")
    names = pd.Series(None, stations.index, object)
    if "area" in stations and are_places(located):
        names = stations["area"].astype(object)
    elif len(stations) <= FEW_STATIONS:
        names = stations["name"].astype(object)
    elif "state" in stations:
        states = stations["state"].astype(object).map(_state_names())
        names = states.astype(object) if states.nunique() >= MANY_STATES else names
    rest = located[names[located.index].isna()]
    if len(rest):
        names[rest.index] = _around_towns(rest, _span(located) / TOWNS_ACROSS)
    groups = stations.groupby(names.fillna(UNLOCATED).astype(str))
    return [Area(str(name), tuple(group.index)) for name, group in groups]


def are_places(stations: pd.DataFrame) -> bool:
    """Whether its `area` says where a station is, and not what kind of site, such as rural.

    Places lie apart: stations of one are far nearer each other than any two stations are.
    """
    named = stations.dropna(subset="area")
    named = named.iloc[:: len(named) // 1000 + 1]
    names, apart = pd.factorize(named["area"])[0], _between(named, named)
    pairs = ~np.eye(len(named), dtype=bool)
    alike = (names[:, None] == names) & pairs
    if not alike.any() or alike[pairs].all():
        return bool(len(named))
    return bool(apart[alike].mean() < 0.7 * apart[pairs & ~alike].mean())


def _around_towns(stations: pd.DataFrame, spacing: float) -> np.ndarray:
    """The most important towns claim their surroundings, and each monitor joins the nearest."""
    towns = gazetteer()
    zones = [zone_names(*table[["lat", "lon"]].to_numpy(float).T) for table in (towns, stations)]
    at_home = np.isin(zones[0], zones[1])  # or French monitors would be those of Geneva
    towns = towns[at_home] if at_home.any() else towns
    away = _between(stations, towns)
    near = away.min(axis=0) <= min(spacing, NEAR_KM) / 2
    near[away.argmin(axis=1)] = True
    towns, away = towns[near], away[:, near]
    names, apart = towns["name"].to_numpy(object), _between(towns, towns)
    free, chosen = np.ones(len(towns), bool), []
    for town in np.argsort(-towns["population"].to_numpy(), kind="stable"):
        if free[town]:
            chosen.append(town)
            free &= (apart[town] > min(spacing, NEAR_KM)) & (names != names[town])
    names = names[chosen][away[:, chosen].argmin(axis=1)]
    return np.where(away[:, chosen].min(axis=1) > FAR_KM, names + ", outlying", names)


def _span(stations: pd.DataFrame) -> float:
    some = stations.iloc[:: len(stations) // 500 + 1]
    return float(np.percentile(_between(some, some), 99))


def _between(first: pd.DataFrame, second: pd.DataFrame) -> np.ndarray:
    start, end = (table[["lat", "lon"]].to_numpy(float).T for table in (first, second))
    return distance(start[:, :, None], end[:, None])


def _state_names() -> dict[str, str]:
    return tomllib.loads((files("trueplume.assets") / "us_state_names.toml").read_text("utf-8"))
