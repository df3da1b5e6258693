"""Means over the stations around each station."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from trueplume.engine.spatial import sphere

MOST = 40
NEAR_KM, WIDE_KM, UPWIND_KM = 25, 200, 100


class Neighbours:
    """A station without a position has none."""

    def __init__(self, position: np.ndarray) -> None:
        count, located = position.shape[1], np.flatnonzero(~np.isnan(position).any(axis=0))
        own = other = np.zeros(0, int)
        if len(located) > 1:
            points = sphere.unit_vectors(*position[:, located]).T
            nearest = KDTree(points).query(points, min(MOST + 1, len(located)))[1]
            own, other = np.repeat(located, nearest.shape[1]), located[nearest.ravel()]
            own, other = own[own != other], other[own != other]
        km = sphere.distance(position[:, own], position[:, other])
        bearing = np.radians(sphere.bearing(position[:, own], position[:, other]))
        reach = np.exp(-km / UPWIND_KM)
        weights = {
            "near": (1 + (km / NEAR_KM) ** 2) ** -1.5,
            "wide": np.exp(-km / WIDE_KM),
            "all": reach,
            "north": reach * np.cos(bearing),
            "east": reach * np.sin(bearing),
        }
        self._weights = {
            name: csr_array((each.astype(np.float32), (own, other)), (count, count))
            for name, each in weights.items()
        }

    def mean(
        self,
        reach: str,
        values: np.ndarray,
        trust: np.ndarray,
        otherwise: np.ndarray | float,
        doubt: float = 0.02,
    ) -> np.ndarray:
        """`near` or `wide`. Where the neighbours' weights fall below `doubt`, it is `otherwise`."""
        weights = self._weights[reach]
        return (weights @ (values * trust) + doubt * otherwise) / (weights @ trust + doubt)

    def upwind(
        self, values: np.ndarray, trust: np.ndarray, north: np.ndarray, east: np.ndarray
    ) -> np.ndarray:
        """Weighted by 1 + the cosine between a neighbour's bearing and where the wind is from."""

        def total(of: np.ndarray) -> np.ndarray:
            around, above, beside = (self._weights[name] @ of for name in ("all", "north", "east"))
            return around + north * above + east * beside

        return total(values * trust) / (total(trust) + 0.05)
