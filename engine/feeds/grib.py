"""GRIB2 from the outside: where its messages lie, and whether all of them are there."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

Span = tuple[int, int | None]  # the first and last byte; None for the end of the file


def whole_messages(path: Path) -> int:
    """How many the file consists of. It is 0 if anything else lies among or after them."""
    count, at = 0, 0
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        while at < size:
            file.seek(at)
            head = file.read(16)
            length = int.from_bytes(head[8:])
            if not head.startswith(b"GRIB") or not 20 <= length <= size - at:
                return 0
            at += length
            file.seek(at - 4)
            if file.read(4) != b"7777":
                return 0
            count += 1
    return count


def spans(index: str, fields: Sequence[str]) -> list[Span]:
    """The bytes of the fields that an `.idx` lists, with neighbours joined."""
    rows = re.findall(r"^[\d.]+:(\d+):d=\d+:([^:]+:[^:]+):", index, re.MULTILINE)
    starts = sorted({int(start) for start, _ in rows})
    ends = {start: following - 1 for start, following in pairwise(starts)}
    first = {field: int(start) for start, field in reversed(rows)}
    found: list[Span] = []
    for start in sorted({first[field] for field in fields if field in first}):
        joins = found and found[-1][1] == start - 1
        found.append((found.pop()[0] if joins else start, ends.get(start)))
    return found
