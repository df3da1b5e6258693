"""Station corrections spread to a grid in passes of shrinking radius."""

from typing import NamedTuple

import numpy as np

from trueplume.engine.kernels import in_parallel, kernel
from trueplume.engine.kernels.lanes import WIDTH, anywhere, load, rows, splat, store, where
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.variables import Variable
from trueplume.engine.spatial.sphere import unit_vectors

EARTH_RADIUS_KM = 6371.0
TILE = 2 * WIDTH  # neighbouring nodes that share one list of stations
HOURS = 4  # hours summed at once, which fills the registers
NODES_AT_A_TIME = 8192


class Scheme(NamedTuple):
    radii: tuple[int, ...]  # km
    damped: bool


PAPER = Scheme((2000, 1000, 500, 250, 125, 62, 31, 15), damped=False)  # Djalalova (2015)
LOCAL = Scheme((500, 250, 125, 62, 31), damped=True)
SCHEMES = {"local": LOCAL, "paper": PAPER}


def spread(
    corrections: np.ndarray,
    sites: tuple[np.ndarray, np.ndarray],
    nodes: tuple[np.ndarray, np.ndarray],
    scheme: Scheme,
    progress: Progress = silent,
) -> np.ndarray:
    """Spread (station, hour) corrections to (hour, *nodes). Positions are (lat, lon).

    From b = 0, each radius R adds Σ w (c − b) / n over the n stations nearer than R, where
    w = (R² − d²)/(R² + d²). Damped, it divides by 1 + Σ w. A station counts only in the hours for
    which it has a correction.
    """
    hours, shape = corrections.shape[1], nodes[0].shape
    usable = ~np.isnan(sites[0] + sites[1]) & ~np.isnan(corrections).all(axis=1)
    values = np.pad(corrections[usable].astype(np.float32), ((0, 0), (0, -hours % HOURS)))
    site_vectors = unit_vectors(sites[0][usable], sites[1][usable])
    node_vectors = unit_vectors(nodes[0].ravel(), nodes[1].ravel())
    field = np.zeros((hours, node_vectors.shape[1]), np.float32)
    passes = (np.array(scheme.radii), scheme.damped)
    in_parallel(
        lambda start: _spread(values, site_vectors, node_vectors, *passes, start, field),
        range(0, field.shape[1], NODES_AT_A_TIME),
        progress,
    )
    return field.reshape(hours, *shape)


def apply(variable: Variable, raw: np.ndarray, correction: np.ndarray) -> np.ndarray:
    """Raw plus correction. As at NOAA, a concentration that would vanish is a quarter of raw."""
    corrected = raw + correction
    if variable.is_concentration:
        corrected = np.where(corrected <= 0, raw / 4, corrected)
    return variable.confine(corrected)


@kernel
def _spread(
    values: np.ndarray,
    sites: np.ndarray,
    nodes: np.ndarray,
    radii: np.ndarray,
    damped: bool,
    first: int,
    field: np.ndarray,
) -> None:
    stations, hours = values.shape
    gaps, known = np.isnan(values), np.where(np.isnan(values), np.float32(0), values)
    gappy = gaps.sum(axis=1) > 0
    tile, near = rows(6, np.float32), np.empty(stations, np.int64)
    squares, weights = rows(2 * stations, np.float32), rows(2 * stations, np.float32)
    bias, sums = rows(2 * hours, np.float32), rows(2 * hours, np.float32)
    lost_weight, lost_count = rows(2 * hours, np.float32), rows(2 * hours, np.float32)
    zero, one = splat(0), splat(1)

    for start in range(first, min(first + NODES_AT_A_TIME, nodes.shape[1]), TILE):
        size = min(TILE, nodes.shape[1] - start)
        for axis in range(3):
            for node in range(TILE):
                tile.flat[axis * TILE + node] = nodes[axis, start + min(node, size - 1)]
        for station in range(stations):
            near[station] = station
            for half in (0, WIDTH):
                store(squares, station * TILE + half, _square_km(tile, half, sites, station))
        bias[:] = 0
        count = stations
        for radius in radii:
            reach = splat(radius * radius)
            count = _narrow(near, count, squares, np.float32(radius * radius))
            lost_weight[:] = lost_count[:] = 0
            for half in (0, WIDTH):
                for i in range(count):
                    square = load(squares, near[i] * TILE + half)
                    store(weights, i * TILE + half, max(zero, (reach - square) / (reach + square)))
            _weighted_sums(weights, near[:count], known, sums)
            for half in (0, WIDTH):
                total = number = zero
                for i in range(count):
                    weight = load(weights, i * TILE + half)
                    counts = where(weight > zero, one, zero)
                    total, number = total + weight, number + counts
                    for hour in range(hours if gappy[near[i]] else 0):
                        if gaps[near[i], hour]:
                            at = hour * TILE + half
                            store(lost_weight, at, load(lost_weight, at) + weight)
                            store(lost_count, at, load(lost_count, at) + counts)
                for at in range(half, hours * TILE, TILE):
                    b, n = load(bias, at), number - load(lost_count, at)
                    weight = total - load(lost_weight, at)
                    step = (load(sums, at) - weight * b) / (one + weight if damped else n)
                    store(bias, at, where(n > zero, b + step, b))
        for hour in range(len(field)):
            for node in range(size):
                field[hour, start + node] = bias.flat[hour * TILE + node]


@kernel
def _square_km(tile: np.ndarray, half: int, sites: np.ndarray, station: int) -> object:
    """The squared great-circle distance, by a series in the chord that holds past 2,000 km."""
    chord = splat(0)
    for axis in range(3):
        gap = load(tile, axis * TILE + half) - splat(sites[axis, station])
        chord += gap * gap
    series = splat(1 / 12) + chord * (splat(1 / 90) + chord * splat(1 / 560))
    return chord * (splat(1) + chord * series) * splat(EARTH_RADIUS_KM**2)


@kernel
def _narrow(near: np.ndarray, count: int, squares: np.ndarray, reach: float) -> int:
    """Keep at the front of `near` the stations within reach of any node, and count them."""
    kept = 0
    for i in range(count):
        near[kept], at = near[i], near[i] * TILE
        kept += anywhere(min(load(squares, at), load(squares, at + WIDTH)) < splat(reach))
    return kept


@kernel
def _weighted_sums(
    weights: np.ndarray, near: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    """The matrix product of a tile's weights and the values, as (hour, node)."""
    for hour in range(0, values.shape[1], HOURS):
        a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = splat(0)
        for i in range(len(near)):
            left, right = load(weights, i * TILE), load(weights, i * TILE + WIDTH)
            row, at = np.uint64(near[i]), np.uint64(hour)
            a, b = splat(values[row, at]), splat(values[row, at + np.uint64(1)])
            c, d = splat(values[row, at + np.uint64(2)]), splat(values[row, at + np.uint64(3)])
            a0, a1, b0, b1 = a0 + a * left, a1 + a * right, b0 + b * left, b1 + b * right
            c0, c1, d0, d1 = c0 + c * left, c1 + c * right, d0 + d * left, d1 + d * right
        for half, lanes in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
            store(sums, hour * TILE + half * WIDTH, lanes)
