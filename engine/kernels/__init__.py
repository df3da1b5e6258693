"""How numba kernels are compiled, and run on every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba

from trueplume.engine.schema.progress import Progress, silent

Item = TypeVar("Item")

# Of fastmath, only what leaves NaN and the order of sums alone.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
kernel: Callable[[Callable], Any] = numba.njit(cache=True, **_OPTIONS)
# For a step of an innermost loop: a real call would pass its lanes through memory.
inlined: Callable[[Callable], Any] = numba.njit(forceinline=True, **_OPTIONS)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    work: Callable[[Item], object], items: Sequence[Item], progress: Progress = silent
) -> None:
    """Do `work` on each item. An error, also one that `progress` raises, drops the rest."""
    pool = ThreadPoolExecutor(cores())
    try:
        for done, _ in enumerate(pool.map(work, items), 1):
            progress(done / len(items))
    finally:
        pool.shutdown(cancel_futures=True)
