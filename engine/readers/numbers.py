"""Numbers as people write them: decimal commas, thousands marks and words for missing."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trueplume.engine.readers.header import Column
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.schema.errors import TrueplumeError

MISSING = frozenset({
    "", "-", "--", "---", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "nan", "<na>", "null",
    "none", "nil", "missing", "nodata", "no data", "m", "\\n", "inf", "-inf",
})  # fmt: skip
SENTINELS = (-999, -999.9, -999.99, -9999, -9999.9, -99999)

_OTHER_MARK = {".": ",", ",": "."}
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[+-]?(?=[.,]?\d)(\d*|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)([{mark}]\d*)?(e[+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in _OTHER_MARK.items()
}


class Numbers(NamedTuple):
    values: np.ndarray
    unreadable: np.ndarray  # a mask of the kept rows that hold something else


class _Readings(NamedTuple):
    """A column's distinct cells, each read with a decimal point and with a decimal comma."""

    codes: np.ndarray
    point: np.ndarray
    comma: np.ndarray
    missing: np.ndarray

    def marks(self) -> set[str]:
        """The decimal marks that some cell proves to be in use."""
        point, comma = ~np.isnan(self.point), ~np.isnan(self.comma)
        return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def read_numbers(sheet: Sheet, columns: Iterable[Column], dtype: type) -> dict[Column, Numbers]:
    """Columns are read together, as one can settle whether another's 1,675 is a thousand."""
    cells = {column: sheet.cells[column].cast(pa.string()) for column in columns}
    numbers = _plain(cells, dtype) if sheet.separator != ";" else None
    if numbers is None:
        readings = {column: both_readings(text) for column, text in cells.items()}
        marks = set().union(*(reading.marks() for reading in readings.values()))
        numbers = {
            column: _choose(sheet, column, reading, reading.marks() or marks, dtype)
            for column, reading in readings.items()
        }
    for values, _ in numbers.values():
        values[np.isin(values, np.array(SENTINELS, dtype)) | np.isinf(values)] = np.nan
    return numbers


def holds_numbers(sheet: Sheet, column: Column) -> bool:
    """Whether a column is not plainly one of words, going by its first rows."""
    texts = pc.unique(sheet.cells[column][:1000].cast(pa.string())).to_pylist()
    filled = [text for text in texts if text.strip().lower() not in MISSING]
    return not filled or any(re.match(r"\W*\d", text) for text in filled)


def _plain(cells: dict[Column, pa.ChunkedArray], dtype: type) -> dict[Column, Numbers] | None:
    """The quick way, for files that a program wrote."""
    numbers = {}
    for column, text in cells.items():
        blank = pc.is_in(text, pa.array(["", "NA"]))
        try:
            values = pc.if_else(blank, None, text).cast(pa.from_numpy_dtype(dtype))
        except pa.ArrowInvalid:
            return None
        numbers[column] = Numbers(values.to_numpy().copy(), np.zeros(len(text), bool))
    return numbers


def both_readings(cells: pa.ChunkedArray) -> _Readings:
    coded = pc.dictionary_encode(cells).combine_chunks()
    texts = [
        unicodedata.normalize("NFKC", text).strip(" \t'\"").lower()
        for text in coded.dictionary.to_pylist()
    ]
    point, comma = (np.array([_number(text, mark) for text in texts]) for mark in ".,")
    missing = np.array([text in MISSING for text in texts])
    return _Readings(coded.indices.to_numpy(), point, comma, missing)


def _number(text: str, mark: str) -> float:
    text = text.replace("−", "-").replace("–", "-").replace("\u2019", "'")
    if negative := re.fullmatch(r"\((.+)\)|(.+)-", text):  # as accounting formats have it
        text = "-" + (negative[1] or negative[2])
    # Units and hemispheres, as in 45 % and 118.2° W.
    if suffix := re.search(r"(?<=\d) ?(%|°? ?[nesw]|°)$", text):
        text = "-" * suffix[1].endswith(("s", "w")) + text[: suffix.start()]
    if not _WRITTEN_WITH[mark].fullmatch(text):
        return np.nan
    return float(re.sub(f"[{_OTHER_MARK[mark]} ']", "", text).replace(",", "."))


def _choose(sheet: Sheet, column: Column, read: _Readings, marks: set[str], dtype: type) -> Numbers:
    first, second = (read.comma, read.point) if marks == {","} else (read.point, read.comma)
    if len(marks) != 1:
        # A point is taken for a decimal point, unless whole hundreds stand beside 1.013 in a
        # file from a land of semicolons.
        hundreds = ((read.point == read.comma) & (read.point >= 100)).any()
        doubtful = abs(read.point) > abs(read.comma)
        if sheet.separator == ";" and hundreds:
            doubtful |= abs(read.point) < abs(read.comma)
        if (rows := doubtful[read.codes] & sheet.kept).any():
            raise TrueplumeError(
                f"In {column.title!r}, {sheet.cite(rows, column)} could have a decimal mark or a "
                "thousands mark. Save the numbers with decimal points and without thousands marks."
            )
    values = np.where(np.isnan(first), second, first)
    unreadable = np.isnan(values) & ~read.missing
    with np.errstate(over="ignore"):
        return Numbers(values.astype(dtype)[read.codes], unreadable[read.codes] & sheet.kept)
