"""Where observations fall among the members: histograms, and the terms of Hersbach (2000)."""

import numpy as np

from trueplume.engine.kernels import kernel


@kernel
def histogram(
    low: np.ndarray, high: np.ndarray, group: np.ndarray, groups: int, bins: int
) -> np.ndarray:
    """As (group, bin) over 0 to 1. Each case is shared evenly from its `low` to its `high`."""
    counts = np.zeros((groups, bins))
    for case in range(len(low)):
        start, end = np.float64(low[case]) * bins, np.float64(high[case]) * bins
        if end - start > 1e-4:
            for step in range(int(start), min(int(end) + 1, bins)):
                counts[group[case], step] += (min(end, step + 1) - max(start, step)) / (end - start)
        elif end >= 0:  # not missing
            counts[group[case], min(int(start), bins - 1)] += 1
    return counts


@kernel
def gaps(
    ordered: np.ndarray, observed: np.ndarray, group: np.ndarray, groups: int, bins: int
) -> np.ndarray:
    """As (group, gap, 2): the length of each gap between members below and above the observation.

    The two outer gaps have only one such length, and count their outliers in place of the other.
    Where members are missing, a gap joins the one of the nearest probability.
    """
    sums, last = np.zeros((groups, bins, 2)), bins - 1
    for case in range(len(ordered)):
        x, y, g, count = ordered[case], np.float64(observed[case]), group[case], ordered.shape[1]
        while count > 1 and np.isnan(x[count - 1]):
            count -= 1
        sums[g, 0, 0] += y < x[0]
        sums[g, 0, 1] += max(x[0] - y, 0)
        sums[g, last, 0] += max(y - x[count - 1], 0)
        sums[g, last, 1] += y > x[count - 1]
        for i in range(1, count):
            within = min(max(y, x[i - 1]), x[i])
            gap = min(max(round(i * last / count), 1), last - 1)
            sums[g, gap, 0] += within - x[i - 1]
            sums[g, gap, 1] += x[i] - within
    return sums


def reliability(sums: np.ndarray, n: np.ndarray) -> np.ndarray:
    """Of each group, from its `gaps` and its number of cases."""
    below, above = np.moveaxis(sums / n[:, None, None], -1, 0)
    width, chance = below + above, np.linspace(0, 1, sums.shape[1])
    inner = (above - chance * width) ** 2 / np.where(width > 0, width, 1)
    return inner[:, 1:-1].sum(1) + (below * above)[:, [0, -1]].sum(1)


def uncertainty(observed: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """Half the mean distance between two observations of each group."""
    order = observed.argsort()
    return _half_distance(observed[order], group[order], groups)


@kernel
def _half_distance(ordered: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    count, total, apart = np.zeros(groups), np.zeros(groups), np.zeros(groups)
    for case in range(len(ordered)):
        y, g = np.float64(ordered[case]), group[case]
        apart[g] += count[g] * y - total[g]
        count[g] += 1
        total[g] += y
    return apart / count**2
