"""The fields of a GRIB file, one at a time, as ecCodes decodes them."""

import mmap
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import eccodes
import numpy as np

from trueplume.engine.schema.errors import TrueplumeError

DAMAGED = "The GRIB file is cut short or damaged at byte {:,}. Fetch it again."
_MISSING = 2.0**100  # ecCodes' own 9999 could be a height or a concentration
_END = b"7777"
_REUSED_BITMAP = 254


class Keys:
    """A field's keys. One that it lacks is None."""

    def __init__(self, handle: int) -> None:
        self.handle = handle

    def get(self, key: str, kind: type = int) -> Any:
        defined = eccodes.codes_is_defined(self.handle, key)
        return eccodes.codes_get(self.handle, key, kind) if defined else None

    def __getitem__(self, key: str) -> float:
        return eccodes.codes_get(self.handle, key, float)

    def array(self, key: str) -> np.ndarray:
        return eccodes.codes_get_double_array(self.handle, key)

    def minutes(self) -> tuple[int, int]:
        """From the issue time to the start and the end of its period."""
        eccodes.codes_set(self.handle, "stepUnits", "m")
        return self.get("startStep"), self.get("endStep")


@dataclass(frozen=True, eq=False)
class Message:
    """Where a field is: a whole message of edition 1, or the sections of one of edition 2."""

    path: Path
    pieces: tuple[slice, ...]
    checksum: int

    @contextmanager
    def opened(self) -> Iterator[Keys]:
        damaged = TrueplumeError(DAMAGED.format(self.pieces[0].start))
        with _mapped(self.path) as file:
            content = _joined(file, self.pieces)
        if zlib.crc32(content) != self.checksum:
            raise TrueplumeError("The file changed while it was read. Ingest it again.")
        try:
            handle = eccodes.codes_new_from_message(content)
            try:
                yield Keys(handle)
            finally:
                eccodes.codes_release(handle)
        except (eccodes.CodesInternalError, ValueError, TypeError, OverflowError) as error:
            raise damaged from error

    def values(self) -> np.ndarray:
        """As (row, column), each in the direction of the first one scanned."""
        try:
            with self.opened() as keys:
                eccodes.codes_set(keys.handle, "missingValue", _MISSING)
                values = eccodes.codes_get_values(keys.handle).astype(np.float32)
                values[values == _MISSING] = np.nan
                return arranged(values, keys, bool(keys.get("alternativeRowScanning")))
        except (TrueplumeError, OSError) as error:
            raise TrueplumeError(f"{self.path.name}: {error}") from error


def arranged(values: np.ndarray, keys: Keys, alternating: bool = False) -> np.ndarray:
    by_columns, shape = keys.get("jPointsAreConsecutive"), (keys.get("Nj"), keys.get("Ni"))
    lines = values.reshape(shape[::-1] if by_columns else shape)
    if alternating:
        lines[1::2] = lines[1::2, ::-1]
    return lines.T if by_columns else lines


def messages(path: Path) -> Iterator[Message]:
    """ecCodes would pass over a broken message, and over all but the first field of a whole one."""
    with _mapped(path) as file:
        end = 0
        while (start := file.find(b"GRIB", end)) >= 0:
            if file.find(_END, end, start) >= 0:  # of a message that has lost its beginning
                raise TrueplumeError(DAMAGED.format(end))
            end = _end_of(file, start)
            fields = _fields(file, start, end) if file[start + 7] == 2 else [(slice(start, end),)]
            for pieces in fields:
                yield Message(path.absolute(), pieces, zlib.crc32(_joined(file, pieces)))
        if file[end : end + 1] == b"G" or file.find(_END, end) >= 0:
            raise TrueplumeError(DAMAGED.format(end))


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield content


def _end_of(file: mmap.mmap, start: int) -> int:
    head = file[start : start + 16]
    length = int.from_bytes(head[8:] if head[7:8] == b"\2" else head[4:7])
    end = start + length
    if head[7:8] == b"\1" and length >> 23 and file[end - 4 : end] != _END:
        # ECMWF counts a message of over 8 MB in blocks of 120 bytes.
        end = start + (length - 2**23) * 120
        end = file.rfind(_END, end - 124, end + 4) + 4
    if head[7:8] not in (b"\1", b"\2") or end < start + 20 or file[end - 4 : end] != _END:
        raise TrueplumeError(DAMAGED.format(start))
    return end


def _fields(file: mmap.mmap, start: int, end: int) -> Iterator[tuple[slice, ...]]:
    """Each section of data, with the latest of the sections that describe it."""
    sections, bitmap = {0: slice(start, start + 16)}, None
    at, number = start + 16, 0
    while at < end - 4:
        length, number = int.from_bytes(file[at : at + 4]), file[at + 4]
        if length < 5 or at + length > end - 4 or not 1 <= number <= 7:
            raise TrueplumeError(DAMAGED.format(at))
        sections[number] = slice(at, at + length)
        if number == 6 and file[at + 5] == 0:
            bitmap = sections[6]
        elif number == 6 and file[at + 5] == _REUSED_BITMAP and bitmap:
            sections[6] = bitmap
        elif number == 7 and sections.keys() >= {1, 3, 4, 5, 6}:
            yield tuple(sections[each] for each in sorted(sections))
        at += length
    if number != 7 or not sections.keys() >= {1, 3, 4, 5, 6}:
        raise TrueplumeError(DAMAGED.format(start))


def _joined(file: mmap.mmap, pieces: tuple[slice, ...]) -> bytes:
    head, *sections = (file[piece] for piece in pieces)
    if not sections:
        return head
    length = len(head) + sum(map(len, sections)) + len(_END)
    return b"".join([head[:8], length.to_bytes(8), *sections, _END])
