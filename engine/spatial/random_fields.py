"""Gaussian random fields on a grid, by circulant embedding (Dietrich and Newsam 1997)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import fft

from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.spatial import sphere

Correlation = Callable[[np.ndarray], np.ndarray]  # of distances in km

_DISTORTION = 0.06  # of distances, up to which a grid counts as evenly spaced
_WIDEST_KM = 6700  # from the middle; there, a flat map stretches distances by a fifth
_MOST_NODES = 1200  # across a lattice that is laid under a grid
_NEGLIGIBLE = 0.002  # of the variance
_PADDINGS = (0.25, 0.5, 1, 2, 4, 8)  # in widths of the lattice
_LARGEST_TORUS = 8_000_000


@dataclass(frozen=True)
class Lattice:
    """Evenly spaced nodes on a plane, and the one that stands for each cell of a grid."""

    shape: tuple[int, int]
    spacing: tuple[float, float]  # km
    nodes: tuple[np.ndarray, np.ndarray] | tuple[slice, slice]

    @classmethod
    def under(cls, lat: np.ndarray, lon: np.ndarray) -> "Lattice":
        """The grid itself if it is even and square on the ground, and else a finer flat map."""
        cells = np.array([lat, lon], float)
        down = sphere.distance(cells[:, :-1], cells[:, 1:])
        across = sphere.distance(cells[..., :-1], cells[..., 1:])
        diagonal = sphere.distance(cells[:, :-1, :-1], cells[:, 1:, 1:])
        dy, dx = (float(np.nanmedian(step)) if step.size else np.inf for step in (down, across))
        steps = ((down, dy), (across, dx), (diagonal, np.hypot(dy, dx)))
        if diagonal.size and all((abs(s - even) < _DISTORTION * even).all() for s, even in steps):
            return cls((len(lat), lat.shape[1]), (dy, dx), (slice(len(lat)), slice(lat.shape[1])))

        plane = _flat_map(cells)
        plane -= plane.min(axis=(1, 2), keepdims=True)
        spacing = float(np.clip(min(dy, dx) / 2, plane.max() / _MOST_NODES + 1e-6, _WIDEST_KM))
        rows, columns = np.rint(plane / spacing).astype(int)
        return cls((rows.max() + 1, columns.max() + 1), (spacing, spacing), (rows, columns))

    def fields(self, correlation: Correlation, count: int, rng: np.random.Generator) -> np.ndarray:
        """(field, y, x) with mean 0 and variance 1. More of them leave the first ones the same."""
        amplitude = self._amplitude(correlation)
        fields = []
        for _ in range(0, count, 2):
            noise = rng.standard_normal((*amplitude.shape, 2), np.float32).view(np.complex64)
            rows = fft.fft(noise[..., 0] * amplitude, overwrite_x=True)[:, : self.shape[1]]
            both = fft.fft(rows, axis=0)[self.nodes]
            fields += [both.real.copy(), both.imag.copy()]  # independent of each other
        return np.stack(fields[:count])

    def _amplitude(self, correlation: Correlation) -> np.ndarray:
        """The root of the spectrum, on the least torus that carries the correlation truly."""
        width = max(size * step for size, step in zip(self.shape, self.spacing, strict=True))
        for padding in _PADDINGS:
            # Across a short seam, the far edges of the lattice would be neighbours.
            if padding < 1 and correlation(np.array([padding * width]))[0] > _NEGLIGIBLE:
                continue
            halves = [
                fft.next_fast_len(int(size + padding * width / step) // 2 + 1)
                for size, step in zip(self.shape, self.spacing, strict=True)
            ]
            y, x = (np.arange(n + 1) * step for n, step in zip(halves, self.spacing, strict=True))
            quarter = fft.dctn(correlation(np.hypot(y[:, None], x)), type=1)
            spectrum = np.pad(quarter, [(0, half - 1) for half in halves], "reflect")
            lost = -spectrum[spectrum < 0].sum() / spectrum.sum()
            if lost < _NEGLIGIBLE or 2 * spectrum.size > _LARGEST_TORUS:
                break
        spectrum = np.maximum(spectrum, 0)
        return np.sqrt(spectrum / spectrum.sum()).astype(np.float32)


def _flat_map(cells: np.ndarray) -> np.ndarray:
    """Northings and eastings in km, true in distance and direction from the grid's middle."""
    known = np.isfinite(cells).all(axis=0)
    if not known.any():
        raise TrueplumeError("The grid's cells have no positions.")
    places = np.argwhere(known)
    row, column = places[((places - places.mean(axis=0)) ** 2).sum(axis=1).argmin()]
    middle = cells[:, row, column]
    reach, angle = sphere.distance(middle, cells), np.radians(sphere.bearing(middle, cells))
    if np.nanmax(reach) > _WIDEST_KM:
        raise TrueplumeError(
            f"Random fields need a grid that lies within {_WIDEST_KM:,} km of its middle. "
            "Cut out a region."
        )
    return np.nan_to_num([reach * np.cos(angle), reach * np.sin(angle)])
