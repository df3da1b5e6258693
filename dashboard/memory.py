"""What has been worked out for one visitor, kept for all of them."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import TypeVar
from weakref import WeakValueDictionary

import cachetools

Value = TypeVar("Value")

_kept: cachetools.LRUCache = cachetools.LRUCache(
    500 * 2**20, getsizeof=lambda value: getattr(value, "nbytes", 0) + 2**20
)
_lock = threading.Lock()
_making: WeakValueDictionary = WeakValueDictionary()


def shared(key: Hashable, make: Callable[[], Value]) -> Value:
    """The key names all that the value depends on. Nobody may change the value."""
    with _lock:
        turn = _making.setdefault(key, threading.Lock())
    with turn:  # a second visitor waits for the first one's result
        with _lock, suppress(KeyError):
            return _kept[key]
        value = make()
        with _lock, suppress(ValueError):  # too large to keep
            _kept[key] = value
        return value
