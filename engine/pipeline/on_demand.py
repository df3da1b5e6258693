"""What is computed on demand stays in memory, since only `correct` writes to a workspace."""

import threading
from collections.abc import Hashable
from contextlib import suppress
from weakref import WeakValueDictionary

import cachetools

_computed: cachetools.LRUCache = cachetools.LRUCache(
    400 * 2**20, getsizeof=lambda parts: sum(part.nbytes for part in parts)
)
_lock = threading.Lock()
_turns: WeakValueDictionary = WeakValueDictionary()


def turn(key: Hashable) -> threading.Lock:
    """Held while computing, so that a second visitor waits for the first one's result."""
    with _lock:
        return _turns.setdefault(key, threading.Lock())


def recall(key: Hashable) -> list:
    with _lock:
        return _computed.get(key, [])


def keep(key: Hashable, parts: list) -> None:
    with _lock, suppress(ValueError):  # too large to keep
        _computed[key] = parts
