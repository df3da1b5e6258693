"""From a wind's components to its speed and direction."""

import numpy as np

from trueplume.engine.schema.errors import TrueplumeError


def speed(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return np.sqrt(u * u + v * v)


def direction(u: np.ndarray, v: np.ndarray, bearing: np.ndarray | float = 0) -> np.ndarray:
    """Where it blows from, clockwise from true north, if `v` runs along `bearing`."""
    return (np.degrees(np.arctan2(u, v)) + 180 + bearing) % 360


def bearing(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """Degrees clockwise from true north to the direction in which a grid's rows follow."""
    if len(latitude) < 2:
        raise TrueplumeError("Winds along a grid of one row cannot be turned to true north.")
    north = np.gradient(latitude, axis=0)
    east = np.gradient(np.unwrap(longitude, period=360, axis=0), axis=0)
    return np.degrees(np.arctan2(east * np.cos(np.radians(latitude)), north)).astype(np.float32)
