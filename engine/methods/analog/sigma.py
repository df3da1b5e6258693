"""Each predictor's standard deviation over the training window."""

from typing import Any

import numpy as np

from trueplume.engine.kernels import inlined, kernel
from trueplume.engine.kernels.lanes import PAD, WIDTH, load, present, splat, store, where, widen


@kernel
def inverse_sigma(
    values: np.ndarray, leads: int, circular: bool, first: int, last: int, window: int
) -> np.ndarray:
    """1/σ over the `window` days before each day from `first` to `last`, as (day, lead).

    `values` is a flat, padded (day, lead) table. The result is 0 where the predictor drops out,
    because it never varied or is absent on the day.
    """
    inverse = np.zeros((last - first, leads), np.float32)
    moments, oldest, zero = np.empty((3, WIDTH)), max(first - window, 0), widen(splat(0))
    for start in range(0, leads, WIDTH):
        # Two running totals, not one: their difference is exactly 0 over a window of zeros.
        head = tail = (zero, zero, zero)
        for day in range(oldest, first):  # a loop of its own keeps the totals in registers
            head = _add(head, load(values, PAD + day * leads + start), circular)
        for day in range(first, last):
            at, count = PAD + day * leads + start, head[0] - tail[0]
            store(moments, 0, count)
            store(moments, WIDTH, (head[1] - tail[1]) / count)
            store(moments, 2 * WIDTH, (head[2] - tail[2]) / count)
            for lane in range(min(WIDTH, leads - start)):
                n, one, two = moments[0, lane], moments[1, lane], moments[2, lane]
                sigma = _yamartino(one, two) if circular else _deviation(n, one, two)
                if sigma > 0 and not np.isnan(values[at + lane]):
                    inverse[day - first, start + lane] = 1 / sigma
            head = _add(head, load(values, at), circular)
            if day - window >= oldest:
                tail = _add(tail, load(values, at - window * leads), circular)
    return inverse


@inlined
def _add(totals: tuple, values: Any, circular: bool) -> tuple:
    """Add to the count and two sums: of values and squares, or of sines and cosines."""
    if circular:
        one, two = widen(_sine(values)), widen(_sine(values + splat(90)))
    else:
        one, two = widen(values), widen(values) * widen(values)
    there = present(values)
    return (
        where(there, totals[0] + widen(splat(1)), totals[0]),
        where(there, totals[1] + one, totals[1]),
        where(there, totals[2] + two, totals[2]),
    )


@inlined
def _sine(degrees: Any) -> Any:
    """By Taylor's series, since the library's sine takes one number at a time."""
    large = splat(1.5 * 2**23)  # adding it rounds a float32 to a whole number
    turns = (degrees - splat(90)) * splat(1 / 360)
    x = (splat(0.25) - abs(turns - (turns + large - large))) * splat(2 * np.pi)
    square = x * x
    series = splat(1 / 362880) - square * splat(1 / 39916800)
    series = splat(1 / 120) - square * (splat(1 / 5040) - square * series)
    return x * (splat(1) - square * (splat(1 / 6) - square * series))


@kernel
def _deviation(n: float, mean: float, mean_square: float) -> float:
    variance = mean_square - mean * mean
    # What rounding leaves of a constant is no variance.
    return np.sqrt(variance * n / (n - 1)) if variance > 1e-11 * mean_square and n > 1 else 0.0


@kernel
def _yamartino(sine: float, cosine: float) -> float:
    square = 1 - sine * sine - cosine * cosine
    if not square > 2e-6:
        return 0.0
    e = np.sqrt(square)
    return np.degrees(np.arcsin(e) * (1 + (2 / np.sqrt(3) - 1) * e**3))
