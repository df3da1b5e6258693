"""What each member says by itself: its corrected mean, and its chance of a dry period.

Exchangeable members are fitted on their stacked pairs. Tables are (case, member), NaN if missing.
"""

from math import exp, inf, isnan, log, log1p, sqrt

import numpy as np

from trueplume.engine.kernels import kernel
from trueplume.engine.methods.optimise import minimise

LINEAR, ADDITIVE, NONE, WIND, RAIN = range(5)
FEWEST_PAIRS = 5  # a member with fewer is left out
RIDGE = 1e-3  # keeps the log-odds finite where a forecast has separated wet from dry


@kernel
def stacked(
    forecasts: np.ndarray, observed: np.ndarray, groups: np.ndarray, group: int
) -> tuple[np.ndarray, np.ndarray]:
    """A group's complete pairs."""
    f, y, count = np.empty(forecasts.size), np.empty(forecasts.size), 0
    for member in range(len(groups)):
        for case in range(len(observed) if groups[member] == group else 0):
            if not isnan(forecasts[case, member] + observed[case]):
                f[count], y[count], count = forecasts[case, member], observed[case], count + 1
    return f[:count], y[:count]


@kernel
def line(f: np.ndarray, y: np.ndarray, kind: int) -> tuple[float, float]:
    """The intercept and slope by least squares. For WIND and RAIN it is positive for all f ≥ 0."""
    if len(f) < FEWEST_PAIRS:
        return np.nan, np.nan
    mean_f = mean_y = square = product = 0.0
    least = inf
    for i in range(len(f)):
        mean_f, mean_y = mean_f + f[i], mean_y + y[i]
        least = min(least, y[i]) if y[i] > 0 else least
    mean_f, mean_y = mean_f / len(f), mean_y / len(f)
    for i in range(len(f)):
        square += (f[i] - mean_f) ** 2
        product += (f[i] - mean_f) * (y[i] - mean_y)
    varies = square > 1e-20 * len(f) * mean_f**2
    slope = product / square if varies and kind not in (ADDITIVE, NONE) else 1.0
    slope = max(slope, 0.0) if kind >= WIND else slope
    intercept = 0.0 if kind == NONE else mean_y - slope * mean_f
    if kind >= WIND and intercept <= 0:
        least *= 1.0 if kind == RAIN else 0.01  # the least speed may lie far from zero
        product += len(f) * mean_f * (mean_y - least)
        return (least if least < inf else np.nan), max(product / (square + len(f) * mean_f**2), 0)
    return intercept, slope


@kernel
def dry_odds(roots: np.ndarray, observed: np.ndarray) -> tuple[float, float, float]:
    """a0, a1 ≤ 0 and a2 ≥ 0 of logit P(y = 0) = a0 + a1·t + a2·[t = 0]."""
    x, lower = np.zeros(3), np.zeros(3)
    lower[0] = -inf
    minimise(_deviance, (roots, observed), x, lower, len(roots) + 3)
    return x[0], -x[1], x[2]


@kernel
def log_chance(odds: float) -> float:
    """The log of the probability with these log-odds."""
    return min(odds, 0.0) - log1p(exp(-abs(odds)))


@kernel
def _deviance(x: np.ndarray, data: tuple, gradient: np.ndarray, rows: np.ndarray) -> float:
    roots, observed = data
    total = 0.0
    for j in range(3):
        total += RIDGE * x[j] ** 2 / 2
        gradient[j], rows[len(roots) + j, j] = RIDGE * x[j], sqrt(RIDGE)
    for i in range(len(roots)):
        terms, dry = (1.0, -roots[i], 1.0 * (roots[i] == 0)), observed[i] <= 0
        odds = x[0] + x[1] * terms[1] + x[2] * terms[2]
        chance = 1 / (1 + exp(-odds))
        total -= log(chance if dry else 1 - chance)
        for j in range(3):
            gradient[j] += (chance - dry) * terms[j]
            rows[i, j] = sqrt(chance * (1 - chance)) * terms[j]
    return total
