"""From a wind's components to its speed and direction."""

import numpy as np


def speed(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return np.sqrt(u * u + v * v)


def direction(u: np.ndarray, v: np.ndarray, bearing: np.ndarray | float = 0) -> np.ndarray:
    """Where it blows from, clockwise from true north, if `v` runs along `bearing`."""
    return (np.degrees(np.arctan2(u, v)) + 180 + bearing) % 360
