"""The rows of one or more files while they are read: which are kept, and why the others are not."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import DTypeLike

from trueplume.engine.readers import clock, stamps
from trueplume.engine.readers.agency.layouts import Form
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.numbers import MISSING, SENTINELS, both_readings
from trueplume.engine.readers.sheet import trim
from trueplume.engine.schema.delivery import Account
from trueplume.engine.schema.errors import TrueplumeError

_NUMERIC_DATE = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?\d\d")
_NO_TIME = np.iinfo(np.int64).min


class Part(NamedTuple):
    table: pa.Table
    lines: np.ndarray
    ragged: list[int]  # the lines that did not fit
    file: int = 0


def each(cells: pd.Categorical, function: Callable[[str], Any], dtype: DTypeLike) -> np.ndarray:
    """A function of each row's cell, worked out once for each distinct one."""
    return np.array([function(label) for label in cells.categories.tolist()], dtype)[cells.codes]


def relabelled(cells: pd.Categorical, function: Callable[[str], str]) -> pd.Categorical:
    return _coded(list(map(function, cells.categories.tolist())), cells.codes)


def joined(*columns: pd.Categorical, function: Callable[..., str]) -> pd.Categorical:
    """One column made of several."""
    shape = [len(column.categories) for column in columns]
    codes, distinct = pd.factorize(np.ravel_multi_index([c.codes for c in columns], shape))
    places = np.unravel_index(distinct, shape)
    labels = (column.categories[at].tolist() for column, at in zip(columns, places, strict=True))
    return _coded(list(map(function, *labels)), codes)


def _coded(labels: list[str], codes: np.ndarray) -> pd.Categorical:
    new, categories = pd.factorize(np.array(labels or [""], object), sort=True)
    index = pd.Index(categories, object)
    return pd.Categorical.from_codes(new.astype(np.int32)[codes], index, validate=False)


class Rows:
    def __init__(self, names: list[str], form: Form, parts: list[Part]) -> None:
        self.names, self.form = names, form
        tables = [part.table for part in parts] or [pa.table({})]
        table = pa.concat_tables(tables, promote_options="default")
        self._texts = {name: _text(table[name]) for name in table.column_names}
        self._lines = np.concatenate([np.zeros(0, np.int32), *(part.lines for part in parts)])
        sizes = [len(part.lines) for part in parts]
        self.files = np.repeat(np.array([part.file for part in parts], np.int32), sizes)
        self._faults: dict[int, str] = {}  # each file's first

        self.kept = np.zeros(len(self._lines), bool)
        for cells in self._texts.values():
            self.kept |= cells != ""
        item = "rows" if form.separator else "records"
        self.account = Account(
            names[0], form.layout.kind, item, int(self.kept.sum()), files=len(names)
        )
        for part in (part for part in parts if part.ragged):
            self.account.read += len(part.ragged)
            self._count("too few or too many fields", len(part.ragged), part.file, part.ragged[0])
        self._check_usable()

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def text(self, name: str) -> pd.Categorical:
        """A column's cells, trimmed; blank if the file lacks it."""
        return self._texts[name] if name in self else _coded([""], np.zeros_like(self.files))

    def numbers(self, name: str) -> np.ndarray:
        """NaN where missing or no number."""
        cells = self.text(name)
        values = pd.to_numeric(cells.categories, errors="coerce").to_numpy(float, copy=True)
        if (np.isnan(values) & (cells.categories != "")).any():  # a spreadsheet's work
            read = both_readings(pa.chunked_array([cells.categories.tolist()]))
            doubtful = (abs(read.point) > abs(read.comma))[cells.codes] & self.kept
            if len(read.marks()) != 1 and doubtful.any():
                complaint = "could have a decimal or a thousands mark. Use the agency's own file"
                raise self.error(doubtful, name, complaint)
            values = read.comma if read.marks() == {","} else read.point
            values = np.where(np.isnan(values), np.fmax(read.point, read.comma), values)
            if (odd := (np.isnan(values) & ~read.missing)[cells.codes] & self.kept).any():
                note = self.error(odd, name, f"is no number, and so missing ({odd.sum():,} in all)")
                self.account.notes.append(str(note))
        values[np.isin(values, SENTINELS) | (abs(values) > np.finfo(np.float32).max)] = np.nan
        return values[cells.codes]

    def seconds(self, cells: pd.Categorical, hints: Hints, usual: str = "") -> np.ndarray:
        """UTC times. `usual` is the order of dates with slashes, if the agency writes them so."""
        order = self._date_order(cells, hints, usual)

        def parsed(text: str) -> int:
            stamp = stamps.parse(text, order)
            return stamp.seconds - (stamp.offset or 0) if stamp else _NO_TIME

        seconds = each(cells, parsed, np.int64)
        self.reject(seconds == _NO_TIME, "an unreadable time")
        self.reject(clock.out_of_years(seconds), clock.OUT_OF_YEARS)
        return np.where(self.kept, seconds, 0)

    def date_and_time(self, hints: Hints, usual: str = "") -> np.ndarray:
        def both(date: str, time: str) -> str:
            return f"{date.removesuffix(' 00:00:00')} {time}" if time else ""

        return self.seconds(
            joined(self.text("date"), self.text("time"), function=both), hints, usual
        )

    def set_aside(self, rows: np.ndarray, reason: str) -> None:
        """Drop the rows of a mask, which are sound but not wanted."""
        if count := int(np.count_nonzero(rows & self.kept)):
            self.account.set_aside[reason] += count
            self.kept &= ~rows

    def reject(self, rows: np.ndarray, fault: str) -> None:
        """Drop faulty rows. A file that has no others is refused."""
        faulty = np.flatnonzero(rows & self.kept)
        for file, first, count in zip(
            *np.unique(self.files[faulty], return_index=True, return_counts=True), strict=True
        ):
            self._count(fault, int(count), file, self._lines[faulty[first]])
        if len(faulty):
            self.kept[faulty] = False
            self._check_usable(self.files[faulty])

    def error(self, rows: np.ndarray, name: str, complaint: str) -> TrueplumeError:
        """About the cell in the first row of a mask."""
        row = int(rows.argmax())
        cell, place = self.text(name)[row][:40], self._place(self._lines[row])
        return TrueplumeError(f"{self.names[self.files[row]]}: {cell!r} on {place} {complaint}.")

    def _place(self, line: int) -> str:
        return f"{'line' if self.form.separator else 'record'} {line}"

    def _count(self, fault: str, count: int, file: int, line: int) -> None:
        if fault not in self.account.set_aside:
            of = f" of {self.names[file]}" if len(self.names) > 1 else ""
            self.account.notes.append(f"First with {fault}: {self._place(line)}{of}.")
        self.account.set_aside[fault] += count
        self._faults[file] = f"{fault}: see {self._place(line)}"

    def _check_usable(self, files: np.ndarray | None = None) -> None:
        left = np.bincount(self.files[self.kept], minlength=len(self.names))
        for file in self._faults if files is None else np.unique(files):
            if not left[file]:
                raise TrueplumeError(
                    f"{self.names[file]}: Nothing can be used as {self.account.kind}, owing to "
                    f"{self._faults[file]}."
                )

    def _date_order(self, cells: pd.Categorical, hints: Hints, usual: str) -> str:
        dates = [match for text in cells.categories if (match := _NUMERIC_DATE.match(text))]
        proven = {"dmy" for date in dates if int(date[1]) > 12 >= int(date[2])}
        proven |= {"mdy" for date in dates if int(date[2]) > 12 >= int(date[1])}
        if len(proven) == 1:
            return proven.pop()
        doubtful = [date for date in dates if int(date[1]) != int(date[2])]
        if usual and not proven and all("/" in date[0] for date in doubtful):
            return usual
        if doubtful and not hints.date_order:
            name = self.names[self.files[(cells == doubtful[0].string).argmax()]]
            raise TrueplumeError(
                f"{name}: The date in {doubtful[0].string!r} is ambiguous: day or month could "
                "come first. Say which with --date-order dmy or --date-order mdy."
            )
        return hints.date_order or "mdy"


def _text(column: pa.ChunkedArray) -> pd.Categorical:
    cells = column.combine_chunks()
    labels = [_trim(label) for label in cells.dictionary.to_pylist()]
    return _coded([*labels, ""], cells.indices.fill_null(len(labels)).to_numpy())


def _trim(cell: str) -> str:
    text = cell if cell.isalnum() else trim(cell).removeprefix("'")
    return "" if text.lower() in MISSING else text
