"""Files in, arrays out. A file is known by its content, not its name."""

from importlib import import_module
from pathlib import Path

from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.schema.errors import TrueplumeError

__all__ = ["Hints", "read"]

# How a file begins, and the module whose `read` takes it. The first match counts.
_READERS = {
    (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"): "netcdf",
    (b"",): "table",
}
_REFUSED = {
    b"GRIB": "GRIB is not supported. Convert it to CF NetCDF.",
    b"PK\x03\x04": "This is a workbook or a zip archive. Save or unpack the table as CSV.",
    b"\xd0\xcf\x11\xe0": "This is a workbook. Save the table as CSV.",
    b"PAR1": "Parquet is not supported. Save the table as CSV.",
}


def read(path: Path, hints: Hints = Hints()) -> Delivery:  # noqa: B008, as Hints is frozen
    """What a file holds, with an account of what was set aside. Errors name the file."""
    try:
        return import_module(f"{__name__}.{_reader_for(path)}").read(path, hints)
    except TrueplumeError as error:
        raise TrueplumeError(f"{path.name}: {error}") from error
    except OSError as error:
        raise TrueplumeError(f"Cannot read {path}: {error.strerror or error}.") from error


def _reader_for(path: Path) -> str:
    if path.exists() and not path.is_file():
        raise TrueplumeError("This is a folder or a pipe. Name the files to read.")
    with path.open("rb") as file:
        start = file.read(4096)
    for signature, refusal in _REFUSED.items():
        if start.startswith(signature):
            raise TrueplumeError(refusal)
    return next(reader for signatures, reader in _READERS.items() if start.startswith(signatures))
