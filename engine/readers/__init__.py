"""Files in, arrays out. A file is known by its content, not its name."""

import re
from importlib import import_module
from pathlib import Path

from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.schema.errors import TrueplumeError

__all__ = ["Hints", "read"]

# The module whose `read` takes a file, and how the file begins. The first match counts.
_READERS = {
    "netcdf": rb"CDF[\x01\x02\x05]|\x89HDF",
    "grib": rb"(?s).{0,200}?GRIB...[\x01\x02]",  # a WMO bulletin's heading may come first
    "table": rb"",
}
_ZARR_MARKS = ("zarr.json", ".zgroup", ".zmetadata")


def read(path: Path, hints: Hints = Hints()) -> Delivery:  # noqa: B008, as Hints is frozen
    """What a file holds, with an account of what was set aside. Errors name the file."""
    try:
        return import_module(f"{__name__}.{_reader_for(path)}").read(path, hints)
    except TrueplumeError as error:
        raise TrueplumeError(f"{path.name}: {error}") from error
    except OSError as error:
        raise TrueplumeError(f"Cannot read {path}: {error.strerror or error}.") from error


def _reader_for(path: Path) -> str:
    if any((path / mark).is_file() for mark in _ZARR_MARKS):
        return "netcdf"
    if path.exists() and not path.is_file():
        raise TrueplumeError("This is a folder or a pipe. Name the files to read.")
    with path.open("rb") as file:
        start = file.read(4096)
    return next(reader for reader, pattern in _READERS.items() if re.match(pattern, start))
