"""Run a kernel over any number of cases, a block at a time and on every core."""

from collections.abc import Callable
from math import prod

import numpy as np

from trueplume.engine.kernels import in_parallel

CASES_AT_A_TIME = 4096


def by_blocks(work: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """Broadcast all axes but the last into cases, and give `work` blocks of (case, last axis).

    It returns one row for each case. Only a block at a time is ever spelled out in memory.
    """
    shape = np.broadcast_shapes(*(array.shape[:-1] for array in arrays))
    cases, wide = prod(shape), shape or (1,)
    whole = [np.broadcast_to(array, (*wide, array.shape[-1])) for array in arrays]
    starts = range(0, max(cases, 1), CASES_AT_A_TIME)
    found: dict[int, np.ndarray] = {}

    def rows(array: np.ndarray, start: int) -> np.ndarray:
        stop = min(start + CASES_AT_A_TIME, cases)
        if array.flags.c_contiguous:
            return array.reshape(cases, array.shape[-1])[start:stop]
        return array[np.unravel_index(np.arange(start, stop), wide)]

    def run(start: int) -> None:
        found[start] = work(*(rows(array, start) for array in whole)).astype(np.float32)

    in_parallel(run, starts)
    joined = np.concatenate([found[start] for start in starts])
    return joined.reshape(shape + joined.shape[1:])
