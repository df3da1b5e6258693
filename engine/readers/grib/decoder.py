"""Unpacks values in a process of its own, as damaged data makes ecCodes abort or overrun memory.

That process runs this file as a script, so it imports nothing of Trueplume's.
"""

import atexit
import faulthandler
import pickle
import subprocess
import sys
from contextlib import suppress

import eccodes
import numpy as np

_MISSING = 2.0**100  # ecCodes' own 9999 could be a height or a concentration
_PATIENCE = 120  # seconds for one field; the largest take one

_idle: list[subprocess.Popen] = []


def unpack(message: bytes, key: str) -> np.ndarray:
    """A message's `values`, `latitudes` or `longitudes`. Raises ValueError if it is damaged."""
    worker = _worker()
    assert worker.stdin and worker.stdout
    try:
        pickle.dump((message, key), worker.stdin)
        worker.stdin.flush()
        values = pickle.load(worker.stdout)
    except BaseException as error:
        _stop(worker)
        if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
            raise ValueError("ecCodes cannot unpack it") from error
        raise
    _idle.append(worker)
    return values


def _worker() -> subprocess.Popen:
    """One that no other thread is using."""
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _stop(worker)
        return worker
    pipe, command = subprocess.PIPE, [sys.executable, "-P", __file__]
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


def _stop(worker: subprocess.Popen) -> None:
    with suppress(OSError), worker:
        worker.kill()


@atexit.register
def _stop_all() -> None:
    while _idle:
        _stop(_idle.pop())


def _unpacked(message: bytes, key: str) -> np.ndarray:
    handle = eccodes.codes_new_from_message(message)
    if eccodes.codes_get_size(handle, "values") != eccodes.codes_get(handle, "numberOfDataPoints"):
        raise ValueError("the sizes disagree")
    eccodes.codes_set(handle, "missingValue", _MISSING)
    values = eccodes.codes_get_double_array(handle, key)
    eccodes.codes_release(handle)
    if key == "values":
        values = values.astype(np.float32)
        if not np.isfinite(values).all():
            raise ValueError("the scale is absurd")
        values[values == _MISSING] = np.nan
    return values


if __name__ == "__main__":
    while True:  # any error ends it, as does the end of its input
        request = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(_PATIENCE, exit=True)
        answer = _unpacked(*request)
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, sys.stdout.buffer, protocol=5)
        sys.stdout.buffer.flush()
