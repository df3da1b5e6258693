"""Minimise a smooth function of a few parameters with lower bounds, within a kernel.

A year of fits is tens of thousands of small problems, on which SciPy's overhead would dominate.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from trueplume.engine.kernels import kernel

MOST_STEPS, MOST_HALVINGS = 200, 30
TOLERANCE = 1e-6  # on the gain that a further step promises


# Inlined, because numba cannot cache a kernel that passes a function on.
@numba.njit(inline="always")
def minimise(objective: Callable, data: Any, x: np.ndarray, lower: np.ndarray, count: int) -> float:
    """Move `x` to the minimum by BFGS, and return the value there.

    `objective(x, data, gradient, rows)` returns a sum over cases, fills `gradient`, and fills
    `count` rows whose outer products add up to roughly its Hessian. Those start the search.
    """
    gradient, previous, rows = np.empty(len(x)), np.empty(len(x)), np.zeros((count, len(x)))
    value = objective(x, data, previous, rows)
    hessian, trial = gram(rows), np.empty(len(x))
    for _ in range(MOST_STEPS):
        step, gain = _proposal(hessian, previous, x, lower)
        if not gain > TOLERANCE:
            break
        reached, length = np.inf, 2.0
        for _ in range(MOST_HALVINGS):
            length /= 2
            for i in range(len(x)):
                trial[i] = max(x[i] + length * step[i], lower[i])
            reached = objective(trial, data, gradient, rows)
            if reached < value - 0.1 * length * gain:
                break
        if not reached < value:
            break
        value = reached
        _advance(hessian, x, trial, previous, gradient)
    return value


@kernel
def gram(rows: np.ndarray) -> np.ndarray:
    """The sum of the rows' outer products."""
    size = rows.shape[1]
    total = np.zeros((size, size))
    for case in range(len(rows)):
        for i in range(size):
            for j in range(size):
                total[i, j] += rows[case, i] * rows[case, j]
    return total


@kernel
def newton_step(hessian: np.ndarray, gradient: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Solve hessian · step = −gradient by elimination. What is not free, or redundant, is 0."""
    size = len(gradient)
    matrix, step, used = hessian.copy(), np.empty(size), free.copy()
    for i in range(size):
        step[i] = -gradient[i]
    for i in range(size):
        used[i] = free[i] and matrix[i, i] > 1e-11 * hessian[i, i]
        for j in range(i + 1, size if used[i] else 0):
            factor = matrix[j, i] / matrix[i, i]
            step[j] -= factor * step[i]
            for k in range(i + 1, size):
                matrix[j, k] -= factor * matrix[i, k]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            step[i] -= matrix[i, j] * step[j]
        step[i] = step[i] / matrix[i, i] if used[i] else 0.0
    return step


@kernel
def _proposal(
    hessian: np.ndarray, gradient: np.ndarray, x: np.ndarray, lower: np.ndarray
) -> tuple[np.ndarray, float]:
    """The best step within the bounds on the quadratic model, by active sets, and its gain."""
    size = len(x)
    step, slope, free = np.zeros(size), gradient.copy(), np.empty(size, np.bool_)
    for i in range(size):
        free[i] = x[i] > lower[i]
    for _ in range(4 * size):
        move, share, blocked = newton_step(hessian, slope, free), 1.0, -1
        for i in range(size):
            if move[i] < 0 and x[i] + step[i] + share * move[i] < lower[i]:
                share, blocked = max((lower[i] - x[i] - step[i]) / move[i], 0.0), i
        for i in range(size):
            step[i] += share * move[i]
            for j in range(size):
                slope[j] += share * move[i] * hessian[i, j]
        if blocked >= 0:
            free[blocked] = False
            continue
        steepest, released = 0.0, -1
        for i in range(size):
            if not free[i] and slope[i] < steepest:
                steepest, released = slope[i], i
        if released < 0:
            break
        free[released] = True
    gain = 0.0
    for i in range(size):
        gain -= gradient[i] * step[i]
    return step, gain


@kernel
def _advance(
    hessian: np.ndarray, x: np.ndarray, to: np.ndarray, gradient: np.ndarray, there: np.ndarray
) -> None:
    """Take a step, with Powell's damped BFGS update, which keeps the Hessian positive."""
    size = len(x)
    expected, change, modelled, seen = np.zeros(size), np.empty(size), 0.0, 0.0
    for i in range(size):
        for j in range(size):
            expected[i] += hessian[i, j] * (to[j] - x[j])
        modelled += expected[i] * (to[i] - x[i])
        seen += (there[i] - gradient[i]) * (to[i] - x[i])
    trust = 1.0 if seen >= 0.2 * modelled else 0.8 * modelled / (modelled - seen)
    seen = trust * seen + (1 - trust) * modelled
    for i in range(size):
        change[i] = trust * (there[i] - gradient[i]) + (1 - trust) * expected[i]
        x[i], gradient[i] = to[i], there[i]
    for i in range(size):
        for j in range(size):
            hessian[i, j] += change[i] * change[j] / seen - expected[i] * expected[j] / modelled
