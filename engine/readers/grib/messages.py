"""The fields of a GRIB file, one at a time, as ecCodes decodes them."""

import mmap
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import eccodes
import numpy as np

from trueplume.engine.readers.grib import decoder
from trueplume.engine.schema.errors import TrueplumeError

DAMAGED = "The GRIB file is cut short or damaged at byte {:,}. Fetch it again."
_END = b"7777"
_REUSED_BITMAP = 254
# Besides ecCodes' own errors, what comes of a key that is absent or absurd.
_SIGNS_OF_DAMAGE = (
    eccodes.CodesInternalError,
    ArithmeticError,
    AttributeError,
    TypeError,
    ValueError,
)

# ecCodes would print its own account of any damage above Trueplume's.
_NOWHERE = Path(os.devnull).open("w")  # noqa: SIM115
eccodes.codes_context_set_logging(_NOWHERE)


class Keys:
    """A field's keys. One that it lacks is None."""

    def __init__(self, content: bytes) -> None:
        self.content, self.handle = content, eccodes.codes_new_from_message(content)

    def get(self, key: str, kind: type = int) -> Any:
        defined = eccodes.codes_is_defined(self.handle, key)
        return eccodes.codes_get(self.handle, key, kind) if defined else None

    def __getitem__(self, key: str) -> float:
        return eccodes.codes_get(self.handle, key, float)

    def array(self, key: str) -> np.ndarray:
        """As (row, column), each in the direction of the first one scanned."""
        by_columns, shape = self.get("jPointsAreConsecutive"), (self.get("Nj"), self.get("Ni"))
        lines = decoder.unpack(self.content, key).reshape(shape[::-1] if by_columns else shape)
        if key == "values" and self.get("alternativeRowScanning"):
            lines[1::2] = lines[1::2, ::-1]
        return lines.T if by_columns else lines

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

    @property
    def size(self) -> int:
        return sum(piece.stop - piece.start for piece in self.pieces)

    @contextmanager
    def opened(self) -> Iterator[Keys]:
        with _mapped(self.path) as file:
            content = _joined(file, self.pieces)
        if zlib.crc32(content) != self.checksum:
            raise TrueplumeError("The file changed while it was read. Ingest it again.")
        try:
            keys = Keys(content)
            try:
                yield keys
            finally:
                eccodes.codes_release(keys.handle)
        except _SIGNS_OF_DAMAGE as error:
            raise TrueplumeError(DAMAGED.format(self.pieces[0].start)) from error

    def values(self) -> np.ndarray:
        try:
            with self.opened() as keys:
                return keys.array("values")
        except (TrueplumeError, OSError) as error:
            raise TrueplumeError(f"{self.path.name}: {error}") from error


def messages(path: Path) -> Iterator[Message]:
    """ecCodes would pass over a broken message, and over all but the first field of a whole one."""
    with _mapped(path) as file:
        end = 0
        while (start := file.find(b"GRIB", end)) >= 0:
            if file.find(_END, end, start) >= 0:  # of a message that has lost its beginning
                raise TrueplumeError(DAMAGED.format(end))
            end = _end_of(file, start)
            for pieces in (_fields if file[start + 7] == 2 else _only_field)(file, start, end):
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


def _only_field(file: mmap.mmap, start: int, end: int) -> Iterator[tuple[slice, ...]]:
    """Of edition 1, whose product section says whether a grid and a bitmap follow it."""
    at = start + 8
    for _ in range(1 + (file[start + 15] >> 6).bit_count()):
        at += int.from_bytes(file[at : at + 3])
    if at > end - 15:
        raise TrueplumeError(DAMAGED.format(start))
    yield (slice(start, end),)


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
