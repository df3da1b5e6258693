"""The sums behind every score, kept per group and block of days."""

import numpy as np

from trueplume.engine.kernels import kernel

MOMENTS = ("n", "f", "y", "ff", "yy", "fy", "absolute", "square", "potential")
OUTCOMES = ("hits", "false_alarms", "misses", "correct_negatives")


@kernel
def moments(
    forecast: np.ndarray, observed: np.ndarray, cells: tuple, centres: np.ndarray, circular: bool
) -> np.ndarray:
    """As (group, block, moment). `centres` are the groups' mean observations.

    Forecasts and observations are (station, case), and `cells` is what `Cells` describes.
    """
    by_station, zone, by_case, group_of, block, blocks = cells
    sums = np.zeros((len(centres), blocks, len(MOMENTS)))
    for station in range(len(observed)):
        codes = by_case[zone[station]]
        for case in range(observed.shape[1]):
            f, y = np.float64(forecast[station, case]), np.float64(observed[station, case])
            if np.isnan(y):
                continue
            if circular:
                f = y + (f - y + 180) % 360 - 180
            g = np.uint64(group_of[np.uint64(by_station[station] + codes[case])])
            b = np.uint64(block[case])
            error, potential = f - y, abs(f - centres[g]) + abs(y - centres[g])
            sums[g, b, 0] += 1
            sums[g, b, 1] += f
            sums[g, b, 2] += y
            sums[g, b, 3] += f * f
            sums[g, b, 4] += y * y
            sums[g, b, 5] += f * y
            sums[g, b, 6] += abs(error)
            sums[g, b, 7] += error * error
            sums[g, b, 8] += potential * potential
    return sums


@kernel
def outcomes(
    forecast: np.ndarray, observed: np.ndarray, cells: tuple, groups: int, threshold: float
) -> np.ndarray:
    """As (group, block, outcome). An event is a value above the threshold."""
    by_station, zone, by_case, group_of, block, blocks = cells
    counts, limit = np.zeros((groups, blocks, len(OUTCOMES))), np.float32(threshold)
    for station in range(len(observed)):
        codes = by_case[zone[station]]
        for case in range(observed.shape[1]):
            f, y = forecast[station, case], observed[station, case]
            if not np.isnan(y):
                group = group_of[by_station[station] + codes[case]]
                counts[group, block[case], 2 * (f <= limit) + (y <= limit)] += 1
    return counts


@kernel
def census(
    observed: np.ndarray, by_station: np.ndarray, zone: np.ndarray, by_case: np.ndarray, size: int
) -> np.ndarray:
    """The number and the sum of the observations under each code."""
    totals = np.zeros((2, size))
    for station in range(len(observed)):
        codes = by_case[zone[station]]
        for case in range(observed.shape[1]):
            if not np.isnan(observed[station, case]):
                totals[0, by_station[station] + codes[case]] += 1
                totals[1, by_station[station] + codes[case]] += observed[station, case]
    return totals
