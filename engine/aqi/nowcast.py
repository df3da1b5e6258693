"""Current conditions: the NowCast of particles, and the latest hour of a gas."""

import numpy as np

HOURS = 12
LEAST_WEIGHT = 0.5
PARTICLES = ("pm25", "pm10")


def nowcast(hourly: np.ndarray) -> np.ndarray:
    """Of hours along the last axis, the newest last. NaN without 2 of the last 3.

    Over the last 12 hours, w = max(0.5, min/max) and the NowCast is Σ wⁱcᵢ / Σ wⁱ, with i = 0 the
    newest. A missing hour keeps its place and is left out of both sums.
    """
    values = np.asarray(hourly, float)[..., ::-1][..., :HOURS]
    there = ~np.isnan(values)
    lowest, highest = np.fmin.reduce(values, axis=-1), np.fmax.reduce(values, axis=-1)
    ratio = np.divide(lowest, highest, out=np.ones(np.shape(lowest)), where=highest > 0)
    weights = np.fmax(ratio, LEAST_WEIGHT)[..., None] ** np.arange(values.shape[-1]) * there
    total = np.where(there[..., :3].sum(-1) >= 2, weights.sum(-1), np.nan)
    return (weights * np.nan_to_num(values)).sum(-1) / total
