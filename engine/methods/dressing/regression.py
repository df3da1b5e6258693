"""Least squares in each training window, and the size of the errors that it leaves.

The columns are the ensemble mean less the run, the ensemble's spread, and the predictors. The run
comes first of those, unless MOS values are supplied: then they do, and nothing is regressed.
Each fit starts with the slopes, the intercept and the expected root-mean-square error.
"""

from math import nan, pi, sqrt

import numpy as np

from trueplume.engine.distributions.special import mean_distance, normal_cdf
from trueplume.engine.kernels import kernel
from trueplume.engine.methods.optimise import gram, newton_step

DEPARTURE, SPREAD, PREDICTORS = range(3)
BINS = 10
LEAST_KERNEL_SHARE = 0.1  # of the error variance, where the members alone are wide enough


@kernel
def solve_mos(
    supplied: bool, columns: np.ndarray, observed: np.ndarray, windows: np.ndarray, fits: np.ndarray
) -> None:
    for window in range(len(windows)):
        start, stop = windows[window, 0], windows[window, 1]
        _errors(supplied, columns[start:stop], observed[start:stop], fits[window])


@kernel
def solve_ease(
    supplied: bool, columns: np.ndarray, observed: np.ndarray, windows: np.ndarray, fits: np.ndarray
) -> None:
    """Ends with the kernel width that makes up the variance which the members lack."""
    for window in range(len(windows)):
        start, stop = windows[window, 0], windows[window, 1]
        x, fit = columns[start:stop], fits[window]
        errors, square, variance = _errors(supplied, x, observed[start:stop], fit), 0.0, 0.0
        for case in range(len(x)):
            square += (errors[case] - fit[0] * x[case, DEPARTURE]) ** 2 / len(x)
            variance += x[case, SPREAD] ** 2 / len(x)
        fit[-1] = sqrt(max(square - variance, LEAST_KERNEL_SHARE * square))


@kernel
def solve_pakem(
    percentile: float,
    supplied: bool,
    columns: np.ndarray,
    observed: np.ndarray,
    windows: np.ndarray,
    fits: np.ndarray,
) -> None:
    """Ends with the absolute error's mean, line and knee, then binned spread and error."""
    for window in range(len(windows)):
        start, stop = windows[window, 0], windows[window, 1]
        x, cases, fit = columns[start:stop], stop - start, fits[window, -2 * BINS - 4 :]
        errors = _errors(supplied, x, observed[start:stop], fits[window])
        order = np.argsort(x[:, SPREAD], kind="mergesort")
        knee = x[order[round(percentile / 100 * (cases - 1))], SPREAD]
        spread = error = square = product = 0.0
        for case in range(cases):
            capped, size = min(x[case, SPREAD], knee), abs(errors[case])
            spread, error = spread + capped / cases, error + size / cases
            square, product = square + capped**2 / cases, product + capped * size / cases
        variance, slope = square - spread**2, 0.0
        if variance > 1e-12 * square:  # neither slope nor intercept may be negative
            slope = min(max((product - spread * error) / variance, 0.0), error / spread)
        fit[0], fit[1], fit[2], fit[3] = error, max(error - slope * spread, 0.0), slope, knee
        for group in range(BINS):
            chosen = order[group * cases // BINS : (group + 1) * cases // BINS]
            spread = error = 0.0 if len(chosen) else nan
            for case in chosen:
                spread += x[case, SPREAD] / len(chosen)
                error += abs(errors[case]) / len(chosen)
            fit[4 + group], fit[4 + BINS + group] = spread, error


@kernel
def stretch_and_width(deviations: np.ndarray, error: np.ndarray, width: np.ndarray) -> np.ndarray:
    """For (case, member) deviations, the s and h for which mean E|s·d + h·Z| is the `error`.

    h is `width`, unless kernels alone would then be too wide, or the members do not differ.
    """
    found = np.full((len(deviations), 2), nan)
    for case in range(len(deviations)):
        count, distance = 0, 0.0
        for d in deviations[case]:
            if not np.isnan(d):
                count, distance = count + 1, distance + abs(d)
        target, h = count * error[case, 0], width[case, 0]
        if not count or np.isnan(target + h):
            continue
        s, alone = 0.0, error[case, 0] * sqrt(pi / 2)
        if h >= alone or not distance:
            h = alone
        else:
            s = target / distance  # too large, and Newton descends a convex function safely
            for _ in range(40 if h else 0):
                excess, slope = -target, 0.0
                for d in deviations[case]:
                    if not np.isnan(d):
                        excess += mean_distance(s * d, h)
                        slope += d * (2 * normal_cdf(s * d / h) - 1)
                s -= excess / slope
                if excess < 1e-4 * target:
                    break
        found[case, 0], found[case, 1] = s, h
    return found


@kernel
def _errors(supplied: bool, x: np.ndarray, y: np.ndarray, fit: np.ndarray) -> np.ndarray:
    """Fill in the regression, and give its residuals, enlarged to the size of errors to come.

    It is that of y less the run, so a run that never varied keeps a slope of 1.
    """
    cases, count = len(y), x.shape[1] - PREDICTORS
    rows, means = np.empty((cases, count + 1)), np.zeros(count + 1)
    for case in range(cases):
        for i in range(count + 1):
            rows[case, i] = x[case, PREDICTORS + i] if i < count else x[case, PREDICTORS] - y[case]
            means[i] += 0.0 if supplied else rows[case, i]
    for case in range(cases):
        for i in range(count + 1):
            rows[case, i] -= means[i] / cases
    products, free, used = gram(rows), np.empty(count, np.bool_), 0 if supplied else 1
    for i in range(count):
        varies = products[i, i] > 1e-14 * means[i] ** 2 / cases
        free[i] = varies and not supplied and used < cases // 2
        used += free[i]
    slopes = newton_step(products[:count, :count].copy(), products[count, :count], free)

    fit[count] = -means[count] / cases
    for i in range(count):
        fit[i] = slopes[i] + (i == 0)
        fit[count] -= slopes[i] * means[i] / cases
    errors, square = np.empty(cases), 0.0
    for case in range(cases):
        error = -rows[case, count]
        for i in range(count):
            error -= slopes[i] * rows[case, i]
        errors[case] = error * sqrt((cases + used) / (cases - used))  # Akaike's prediction error
        square += errors[case] ** 2 / cases
    fit[count + 1] = sqrt(square)
    return errors
