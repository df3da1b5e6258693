"""Gaps in an evenly spaced series, where a missing value is NaN."""

import numpy as np


def gaps(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of missing values starts, and where the values resume."""
    edges = np.flatnonzero(np.diff(np.isnan(values), prepend=False, append=False))
    return edges[::2], edges[1::2]


def cover(starts: np.ndarray, stops: np.ndarray, length: int, weights: np.ndarray) -> np.ndarray:
    """At each step, the total weight of the spans over it, which may pass the ends."""
    opened, closed = (
        np.bincount(np.clip(edges, 0, length), weights, length + 1) for edges in (starts, stops)
    )
    return np.cumsum(opened - closed)[:length]


def bridged(values: np.ndarray) -> np.ndarray:
    """With a straight line across each gap. It takes at least one value."""
    there = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), there, values[there])


def own_steps(values: np.ndarray) -> slice:
    """The steps that a series usually has, such as every third day."""
    there = np.flatnonzero(~np.isnan(values))
    if len(there) < 2:
        return slice(0, None, 1)
    stride = int(np.bincount(np.diff(there)).argmax())
    return slice(int(np.bincount(there % stride).argmax()), None, stride)
