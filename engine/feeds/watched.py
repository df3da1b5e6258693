"""A local folder as a feed."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from trueplume.engine.schema.errors import TrueplumeError

_SHAPEFILE_PARTS = (".dbf", ".shx", ".prj", ".cpg")


@dataclass(frozen=True)
class Arrival:
    path: Path
    name: str  # within the folder
    version: str
    modified: float
    touched: float  # also by a copy that sets the time of modification back


def arrivals(folder: Path) -> list[Arrival]:
    """Its files, the oldest first. A shapefile's parts are one, as are a Zarr store's."""
    if not folder.is_dir():
        raise TrueplumeError(f"The watched folder {folder} is not there.")
    found = []
    for path, parts in _entries(folder):
        try:
            states = [part.stat() for part in parts]
        except FileNotFoundError:  # moved on meanwhile
            continue
        if size := sum(state.st_size for state in states):
            modified = max(state.st_mtime for state in states)
            touched = max(state.st_ctime for state in states)
            name = path.relative_to(folder).as_posix()
            version = f"{size} {modified} {states[0].st_mode}"
            found.append(Arrival(path, name, version, modified, touched))
    return sorted(found, key=lambda arrival: (arrival.modified, arrival.name))


def _entries(folder: Path) -> Iterator[tuple[Path, list[Path]]]:
    for entry in os.scandir(folder):
        path, name = Path(entry.path), entry.name.lower()
        if name.startswith("."):
            continue
        if entry.is_dir(follow_symlinks=False):
            if any((path / mark).exists() for mark in ("zarr.json", ".zgroup")):
                yield path, [part for part in path.rglob("*") if part.is_file()]
            else:
                yield from _entries(path)
        elif name.endswith(".shp"):
            yield path, [path, *filter(Path.exists, map(path.with_suffix, _SHAPEFILE_PARTS))]
        elif entry.is_file() and not name.endswith(_SHAPEFILE_PARTS):
            yield path, [path]
