"""Splits CSV and its kin, plain or gzipped, into columns of text."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from trueplume.engine.readers import limits
from trueplume.engine.readers.header import Column, columns_of, has_role, roles_of
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.text import decoded
from trueplume.engine.schema.errors import TrueplumeError

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 200  # lines
_BLOCK = 4_000_000  # characters
_WESTERN = ("cp1252", "mac_roman")
_WORD = re.compile(r"[^\W\d]{2}")
_NOT_TEXT = "This is not plain text, and no kind of file that Trueplume reads. Save a table as CSV."
TOO_LARGE = (
    f"The table is past the limit of {limits.TEXT_BYTES / 1e9:g} GB of text or {limits.ROWS:,} "
    "rows. Split it by period."
)


@dataclass
class Header:
    line: int
    separator: str
    width: int  # counting columns without a title
    columns: list[Column]


class NoTable(TrueplumeError):
    """Nothing here looks like a table of ours, as on a workbook's sheet of remarks."""


@dataclass
class Cells:
    """A table's text by column, the line of each row, and the lines that did not fit."""

    header: Header
    columns: dict[Column, pa.ChunkedArray]
    lines: np.ndarray
    ragged: list[int]
    typed: bool = False  # from a file whose dates all have a time of day, wanted or not
    notes: list[str] = field(default_factory=list)

    def having(self, columns: dict[Column, pa.ChunkedArray]) -> "Cells":
        return replace(self, header=replace(self.header, columns=list(columns)), columns=columns)


def split(path: Path, keys: Sequence[str] = ("station",), hints: Hints | None = None) -> Cells:
    """The header must have a column in one of the `keys` roles."""
    hints = hints or Hints()
    data = _bytes(path)
    if (match := decoded(data, *([hints.encoding] if hints.encoding else _WESTERN))) is None:
        raise TrueplumeError(_NOT_TEXT)
    encoding = match.encoding
    del match  # which holds a copy of the whole text
    cells = split_text(io.TextIOWrapper(io.BytesIO(data), encoding), keys, hints.columns)
    if not encoding.startswith(("ascii", "utf")):
        cells.notes.append(f"The text is read as {encoding}. If accents are wrong, use --encoding.")
    return cells


def split_text(text: TextIO, keys: Sequence[str], meanings: Mapping[str, str]) -> Cells:
    blocks = _blocks(text)
    header, rest = _find_header(next(blocks, ""), keys, meanings)
    tables, lines, ragged = [], [], []
    first_line = header.line + 1
    for block in filter(None, chain([rest], blocks)):
        table, numbers, misfits = parse_block(block, header, first_line)
        tables.append(table)
        lines.append(numbers)
        ragged += misfits
        first_line += len(numbers) + len(misfits)
        if first_line > limits.ROWS:
            raise TrueplumeError(TOO_LARGE)
    if not tables:
        raise NoTable("The table has a header but no rows.")
    columns = dict(zip(header.columns, pa.concat_tables(tables).columns, strict=True))
    return Cells(header, columns, np.concatenate(lines), ragged)


def _bytes(path: Path) -> bytes:
    if path.stat().st_size > limits.TEXT_BYTES:
        raise TrueplumeError(TOO_LARGE)
    with path.open("rb") as file:
        if not file.peek(2).startswith(b"\x1f\x8b"):
            return file.read()
        whole = io.BytesIO()
        try:
            with gzip.GzipFile(fileobj=file) as stream:
                while whole.write(stream.read(_BLOCK)):
                    if whole.tell() > limits.TEXT_BYTES:
                        raise TrueplumeError(TOO_LARGE)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise TrueplumeError("The gzip file is cut short or damaged. Copy it again.") from error
        return whole.getvalue()


def _blocks(text: TextIO) -> Iterator[str]:
    """Whole lines, a few megabytes at a time."""
    with text:
        while block := text.read(_BLOCK):
            end = text.readline(limits.LINE_BYTES)
            if "\0" in block:
                raise TrueplumeError(_NOT_TEXT)
            if len(end) == limits.LINE_BYTES:
                raise TrueplumeError("A line is too long for this to be a table.")
            yield block.removeprefix("\ufeff") + end


def _find_header(
    block: str, keys: Sequence[str], meanings: Mapping[str, str]
) -> tuple[Header, str]:
    """The line that names most of the known columns, and the text below it."""
    lines = block.split("\n", _HEADER_WITHIN)
    filled = [(n, line) for n, line in enumerate(lines[:_HEADER_WITHIN], 1) if line.strip()]
    if not filled:
        raise NoTable("The file is empty.")
    best, most = None, (0.0, 0)
    for number, line in filled:
        # A line of data without a word is passed over, which saves naming each of its cells.
        if best and not _WORD.search(line):
            continue
        for separator in filter(line.__contains__, _SEPARATORS):
            titles = _fields(line, separator)
            columns = columns_of(titles, meanings)
            roles = roles_of(columns)
            # A title such as "Station: X, Date: Y" can name two, so go on looking.
            known = len(set(roles.values())) + any(column.unit for column in columns) / 2
            if roles.keys() & keys and len(columns) > 1 and (known, len(columns)) > most:
                best, most = Header(number, separator, len(titles), columns), (known, len(columns))
    if best is None:
        raise no_header(keys, f"line {filled[0][0]} is {filled[0][1][:80]!r}")
    return best, "\n".join(lines[best.line :])


def no_header(keys: Sequence[str], found: str) -> NoTable:
    if "time" not in keys:
        return NoTable(f"No header names a {' or '.join(keys)} column; {found}.")
    return NoTable(
        f"No header names a station, time or position; {found}. A table starts as "
        "'station,time,pm25 [ug/m3]' does. Say which column is which as in --columns Datum=time."
    )


def _fields(line: str, separator: str) -> list[str]:
    start = line[: limits.LINE_BYTES]  # the csv module refuses long fields
    return next(csv.reader([start], delimiter=separator, skipinitialspace=True), [])


def parse_block(
    block: str, header: Header, first_line: int
) -> tuple[pa.Table, np.ndarray, list[int]]:
    """A block's rows, the line of each, and the lines with too few or too many fields."""
    table, misfits = _read(block, header)
    if len(table) + len(misfits) < block.count("\n") + (not block.endswith("\n")):
        _check_quotes(block, header, first_line)
    rows = np.delete(np.arange(len(table) + len(misfits), dtype=np.int32), list(misfits))
    mended = {row: text for row, raw in misfits.items() if (text := _mend(raw, header))}
    if mended:
        rows = np.append(rows, list(mended)).astype(np.int32)
        table = pa.concat_tables([table, _read("".join(mended.values()), header)[0]])
        table, rows = table.take(np.argsort(rows)), np.sort(rows)
    return table, first_line + rows, [first_line + row for row in misfits if row not in mended]


def _check_quotes(block: str, header: Header, first_line: int) -> None:
    """A quoted cell may hold line breaks, but one that holds whole rows was never closed."""
    opened = None
    for number, line in enumerate(block.split("\n"), first_line):
        if (
            opened
            and '"' not in line
            and line.count(header.separator) >= header.columns[-1].position
        ):
            break
        if line.count('"') % 2:
            opened = None if opened else number
    if opened:
        raise TrueplumeError(f'Line {opened} opens a quote (") and does not close it. Remove it.')


def _read(block: str, header: Header) -> tuple[pa.Table, dict[int, str]]:
    misfits = {}

    def note_misfit(row: pyarrow.csv.InvalidRow) -> str:
        misfits[row.number - 1] = row.text
        return "skip"

    # Ids and times repeat, so each is kept, and later parsed, only once.
    repeating = pa.dictionary(pa.int32(), pa.string())
    types = {str(c.position): repeating if has_role(c) else pa.string() for c in header.columns}
    data = block.encode()
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(header.width))),
            use_threads=False,  # or rows lose their numbers
            block_size=len(data) + 1,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=header.separator, ignore_empty_lines=False, invalid_row_handler=note_misfit
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=types, include_columns=list(types)
        ),
    )
    return table, misfits


def _mend(line: str, header: Header) -> str | None:
    """The line at the header's width, if it differs only by empty fields past the last title."""
    fields = [cell.strip() for cell in _fields(line, header.separator)]
    if any(fields[header.width :]) or (any(fields) and len(fields) <= header.columns[-1].position):
        return None
    mended = io.StringIO()
    padded = (fields + [""] * header.width)[: header.width]
    csv.writer(mended, delimiter=header.separator).writerow(padded)
    return mended.getvalue()
