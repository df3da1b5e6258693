"""A plain map for SVG, on which areas are marked. It needs no plotting library."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from trueplume.engine.spatial import geography

WIDTH = 500
MARGIN = 0.1  # of the points' span, on each side
BLEED = 0.4
LEAST_DEGREES = 1.0


@dataclass(frozen=True)
class Locator:
    box: geography.Box

    @classmethod
    def around(cls, lat: np.ndarray, lon: np.ndarray, aspect: float) -> "Locator":
        """`aspect` is its width over its height."""
        lon = _near(lon, np.degrees(np.angle(np.exp(1j * np.radians(lon)).mean())))
        x, y = (lon.min() + lon.max()) / 2, (lat.min() + lat.max()) / 2
        squeeze = np.cos(np.radians(min(abs(y), 75)))
        high = max(np.ptp(lat), np.ptp(lon) * squeeze / aspect, LEAST_DEGREES) * (0.5 + MARGIN)
        wide = high * aspect / squeeze
        return cls((x - wide, y - high, x + wide, y + high))

    @cached_property
    def height(self) -> int:
        west, south, east, north = self.box
        squeeze = np.cos(np.radians(min(abs(south + north) / 2, 75)))
        return round(WIDTH * (north - south) / (east - west) / squeeze)

    def place(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """On (point, 2), in the SVG's units."""
        return self._scaled(np.column_stack([_near(lon, (self.box[0] + self.box[2]) / 2), lat]))

    @cached_property
    def layers(self) -> dict[str, str]:
        """The paths of land, lakes and borders. They run on, to fill a frame of another shape."""
        west, south, east, north = self.box
        wide, high = (east - west) * BLEED, (north - south) * BLEED
        box = (west - wide, max(south - high, -90), east + wide, min(north + high, 90))
        lines = geography.outlines(*box)
        found = {"land": geography.land(*box), "lakes": geography.lakes(*box)}
        found |= {name: lines[name] for name in ("state", "country")}
        return {name: _path(self._scaled(points)) for name, points in found.items()}

    def outline(self, shapes: Sequence[shapely.Geometry]) -> str:
        plain = shapely.simplify(np.array(shapes, object), (self.box[2] - self.box[0]) / WIDTH)
        rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(plain)))
        return "".join(_path(self.place(ring[:, 1], ring[:, 0])) for ring in rings)

    def _scaled(self, points: np.ndarray) -> np.ndarray:
        west, south, east, north = self.box
        scale = (WIDTH / (east - west), self.height / (south - north))
        return ((points - (west, north)) * scale).round(1)


def _near(lon: np.ndarray, middle: float) -> np.ndarray:
    return (lon - middle + 180) % 360 - 180 + middle


def _path(points: np.ndarray) -> str:
    """Rows of NaN part its lines. Of points within one unit's square, the first is enough."""
    moved = np.any(np.diff(np.floor(points), axis=0, prepend=np.nan) != 0, axis=1)
    steps = ("M" if np.isnan(x) else f"{x:g} {y:g} " for x, y in points[moved].tolist())
    return "M" * bool(len(points)) + "".join(steps)
