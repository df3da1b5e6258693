"""One BMA fit for each training window."""

from math import inf, isnan

import numpy as np

from trueplume.engine.kernels import kernel
from trueplume.engine.methods.bma.likelihood import GAMMA, GAMMA0, NORMAL, Sample, maximise
from trueplume.engine.methods.bma.regression import RAIN, WIND, dry_odds, line, log_chance, stacked


@kernel
def solve(
    family: int,
    bias: int,
    groups: np.ndarray,
    own_sigma: bool,
    calm: float,
    forecasts: np.ndarray,
    observed: np.ndarray,
    windows: np.ndarray,
    fits: np.ndarray,
) -> None:
    """For each member its weight, mean, odds of dryness and spread; then the log-likelihood."""
    members = len(groups)
    for window in range(len(windows)):
        start, stop = windows[window, 0], windows[window, 1]
        f, y, fit = forecasts[start:stop], observed[start:stop], fits[window]
        means, offsets, target = _regress(family, bias, groups, f, y, fit[members:])
        least = inf if family == GAMMA and not calm else calm
        for case in range(len(y) if least == inf else 0):
            least = min(least, y[case]) if y[case] > 0 else least
        sample = Sample(family, groups, own_sigma, least, f, means, offsets, target)
        weights, spread, fit[-1] = maximise(sample)
        total = 0.0
        for k in range(members):
            fit[k] = 0.0 if isnan(fit[members + k]) else weights[groups[k]]
            total += fit[k]
        for k in range(members):
            fit[k] /= total
            if family == NORMAL:
                fit[3 * members + k] = spread[groups[k] * own_sigma]
        if family != NORMAL:
            fit[-3], fit[-2] = spread[0], spread[1]


@kernel
def _regress(
    family: int, bias: int, groups: np.ndarray, f: np.ndarray, y: np.ndarray, fit: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fill in the members' coefficients, and give a `Sample`'s means, offsets and observations."""
    cases, members = f.shape
    roots, target, wet = f.copy(), y.copy(), y.copy()
    for case in range(cases if family == GAMMA0 else 0):
        target[case] = np.cbrt(max(y[case], 0.0))
        wet[case] = target[case] if y[case] > 0 else np.nan
        for k in range(members):
            roots[case, k] = np.cbrt(f[case, k])

    means, offsets, done = np.empty(f.shape), np.zeros(f.shape), np.zeros(members, np.bool_)
    lines = np.zeros(members, np.int64) if family == GAMMA else groups  # wind has one for all
    for first in range(members):
        if done[first]:
            continue
        pairs = stacked(roots, wet, lines, lines[first])
        intercept, slope = line(pairs[0], pairs[1], (bias, WIND, RAIN)[family])
        a0 = a1 = a2 = 0.0
        if family == GAMMA0:
            pairs = stacked(roots, y, lines, lines[first])
            a0, a1, a2 = dry_odds(pairs[0], pairs[1])
        for k in range(first, members):
            if lines[k] != lines[first]:
                continue
            done[k], fit[k], fit[members + k] = True, intercept, slope
            if family == GAMMA0:
                fit[2 * members + k], fit[3 * members + k], fit[4 * members + k] = a0, a1, a2
            for case in range(cases):
                t = roots[case, k]
                means[case, k] = intercept + slope * t
                if family == GAMMA0:
                    odds = a0 + a1 * t + a2 * (t == 0)
                    offsets[case, k] = log_chance(-odds if y[case] > 0 else odds)
    return means, offsets, target
