"""Files in, arrays out. A file is known by its content, not its name."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from trueplume.engine.readers import agency
from trueplume.engine.readers.agency.layouts import START, Form, form_of
from trueplume.engine.readers.gather import Gathering, Input, is_zarr
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.delivery import Delivery
from trueplume.engine.schema.errors import TrueplumeError

__all__ = ["Gathering", "Hints", "read", "read_all"]

# The module whose `read` takes a file, and how the file begins. Of the rest, an agency's files go
# to `agency` and all others to `table`.
_READERS = {
    "netcdf": rb"CDF[\x01\x02\x05]|\x89HDF",
    "grib": rb"(?s).{0,200}?GRIB...[\x01\x02]",  # a WMO bulletin's heading may come first
    "table": rb"PAR1",
}
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BATCH_BYTES = 64_000_000


def read(path: Path, hints: Hints = Hints()) -> Delivery:  # noqa: B008, as Hints is frozen
    """What a file holds, with an account of what was set aside. Errors name the file."""
    return next(read_all([Input(path, path.name)], hints))


def read_all(inputs: Iterable[Input], hints: Hints) -> Iterator[Delivery]:
    """In order. Successive observation files of one agency's layout make one delivery."""
    for reader, batch in _batches(inputs):
        if isinstance(reader, Form):
            with _reading(batch[0].path):
                yield agency.read(batch, reader, hints)
        else:
            ((path, name),) = batch
            with _reading(path, name):
                delivery = import_module(f"{__name__}.{reader}").read(path, hints)
            delivery.account.name = name
            yield delivery


def _batches(inputs: Iterable[Input]) -> Iterator[tuple[str | Form, list[Input]]]:
    batch: list[Input] = []
    earlier: str | Form = ""
    size = 0
    for file in inputs:
        with _reading(*file):
            reader, more = _reader_for(file.path), file.path.stat().st_size
        alike = reader == earlier and isinstance(reader, Form) and reader.layout.in_batches
        if batch and not (alike and size + more <= _BATCH_BYTES):
            yield earlier, batch
            batch, size = [], 0
        batch.append(file)
        earlier, size = reader, size + more
    if batch:
        yield earlier, batch


def _reader_for(path: Path) -> str | Form:
    if is_zarr(path):
        return "netcdf"
    if path.exists() and not path.is_file():
        raise TrueplumeError("This is a folder or a pipe, and no file.")
    with path.open("rb") as file:
        start = file.read(START)
    if start.startswith(_WORKBOOK):
        from trueplume.engine.readers.agency.loading import form_of_workbook

        return form_of_workbook(path) or "table"
    signed = (reader for reader, pattern in _READERS.items() if re.match(pattern, start))
    return next(signed, None) or form_of(start) or "table"


@contextmanager
def _reading(path: Path, name: str = "") -> Iterator[None]:
    try:
        yield
    except TrueplumeError as error:
        raise TrueplumeError(f"{name}: {error}" if name else str(error)) from error
    except OSError as error:
        where = error.filename or path
        raise TrueplumeError(f"Cannot read {where}: {error.strerror or error}.") from error
