"""Whole files or none: staged writes, and reads that are remembered while a file stays the same."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TypeVar

import cachetools
from filelock import FileLock

from trueplume.engine.schema.errors import TrueplumeError

Content = TypeVar("Content")

REMEMBERED_BYTES = 450 * 2**20
_memory: cachetools.LRUCache = cachetools.LRUCache(
    REMEMBERED_BYTES, getsizeof=lambda content: getattr(content, "nbytes", 0) + 2**14
)
_memory_lock = threading.Lock()


class Batch:
    """Files that take their places only when all of them are written."""

    def __init__(self, staging: Path) -> None:
        self._staging = staging
        self._moves: list[tuple[Path, Path]] = []

    def __len__(self) -> int:
        return len(self._moves)

    def stage(self, path: Path) -> Path:
        """The temporary name under which to write `path`."""
        self._moves.append((self._staging / str(len(self)), path))
        return self._moves[-1][0]

    def latest(self, path: Path) -> Path:
        """Where to read `path` as this batch will leave it."""
        return next((staged for staged, place in reversed(self._moves) if place == path), path)

    def commit(self) -> None:
        for temporary, _ in self._moves:
            _sync(temporary)
        for temporary, path in self._moves:
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary.replace(path)
        if os.name == "posix":  # elsewhere a folder cannot be opened
            for folder in {path.parent for _, path in self._moves}:
                _sync(folder)


@contextmanager
def writing(folder: Path) -> Iterator[Batch]:
    """Be the folder's one writer. An error on the way leaves it as it was."""
    with FileLock(folder / ".lock"):
        staging = folder / ".staging"
        shutil.rmtree(staging, ignore_errors=True)  # what a killed writer left
        staging.mkdir()
        try:
            batch = Batch(staging)
            yield batch
            batch.commit()
        finally:
            shutil.rmtree(staging)


def remembered(read: Callable[[Path], Content]) -> Callable[[Path], Content]:
    """Keep what `read` returns until the file is replaced. Callers must not change it."""

    def identity(path: Path) -> tuple:
        status = path.stat()
        return read, path, status.st_ino, status.st_mtime_ns, status.st_size

    @cachetools.cached(_memory, identity, _memory_lock)
    @wraps(read)
    def checked(path: Path) -> Content:
        with naming_damage(path):
            return read(path)

    return checked


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise TrueplumeError(
            f"Cannot read {path} ({error}). Mend it, restore it from a backup, "
            "or delete it and ingest or correct again."
        ) from error


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
