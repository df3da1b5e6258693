"""A table's rows while they are read: which are kept, and why the others are not."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from trueplume.engine.readers.delimited import Cells, NoTable
from trueplume.engine.readers.header import Column, roles_of
from trueplume.engine.schema.delivery import Account
from trueplume.engine.schema.errors import TrueplumeError

# Keeps a spreadsheet from taking an id or name for a formula.
_GUARD = re.compile(r"^'(?=[=+\-@])")


class Sheet:
    def __init__(self, name: str, cells: Cells, keys: Sequence[str] = ("station",)) -> None:
        """Every row must fill the first of the `keys` that the table has."""
        self.cells = cells.columns
        self.columns = cells.header.columns
        self.separator = cells.header.separator
        self.lines = cells.lines
        self.typed = cells.typed
        self.roles = roles_of(self.columns)
        key = next(role for role in keys if role in self.roles)
        self.stations = self.ids(self.roles[key])
        self.kept = ~self._empty_rows()
        self.account = Account(name, "table", read=int(self.kept.sum()) + len(cells.ragged))
        self.account.notes += cells.notes
        if not self.account.read:
            raise NoTable("The table has a header but no rows.")
        if cells.ragged:
            example = f"line {cells.ragged[0]}, where the header has {cells.header.width} fields"
            self._count("too few or too many fields", len(cells.ragged), example)
        self.set_aside(self.stations == "", f"no {key.replace('_', ' ')}")
        self.set_aside(self.stations == self.roles[key].title, "a repeated header")

    def text(self, column: Column) -> pd.Categorical:
        """A column's cells, trimmed. The categories are sorted."""
        whole = pc.dictionary_encode(self.cells[column]).combine_chunks()
        labels = np.array([trim(label) for label in whole.dictionary.to_pylist()], object)
        codes, categories = pd.factorize(labels, sort=True)
        codes = codes.astype(np.int32)[whole.indices.to_numpy()]
        return pd.Categorical.from_codes(codes, pd.Index(categories, object), validate=False)

    def ids(self, column: Column) -> pd.Categorical:
        """Text, less the `.0` or thousands marks of a program that took every id for a number."""
        cells = self.text(column)
        mark = "[. ]" if self.separator == ";" else "[, ]"
        for form, extra in ((r"\d+\.0", r"\.0"), (rf"[1-9]\d{{0,2}}({mark}\d{{3}})*", mark)):
            if all(re.fullmatch(form, label) for label in cells.categories if label):
                plain = pd.Categorical(cells.categories.str.replace(extra, "", regex=True))
                return plain.rename_categories(plain.categories.astype(object)).take(cells.codes)
        return cells

    def is_of(self, station: str) -> None:
        """Give every row to one station."""
        codes = np.zeros(len(self.kept), np.int8)
        self.stations = pd.Categorical.from_codes(codes, pd.Index([trim(station)], object))

    def set_aside(self, rows: np.ndarray, reason: str, shown: Column | None = None) -> None:
        """Drop the rows of a mask, each counted under its first fault."""
        rows = rows & self.kept
        if rows.any():
            self._count(reason, int(rows.sum()), self.cite(rows, shown))
            self.kept &= ~rows

    def cite(self, rows: np.ndarray, column: Column | None = None) -> str:
        """Where the first row of a mask is, and what it holds."""
        row = int(rows.argmax())
        cells = [c for key, c in self.cells.items() if column and key.position == column.position]
        held = f" ({cells[0][row].as_py()[:40]!r})" if cells else ""
        return f"line {self.lines[row]}{held}"

    def _count(self, reason: str, count: int, example: str) -> None:
        self.account.set_aside[reason] += count
        self.account.notes.append(f"First with {reason}: {example}.")
        if not self.account.kept:
            cure = " Write times as 2024-01-31T12:00Z." if "unreadable" in reason else ""
            raise TrueplumeError(f"No row can be used, owing to {reason}: see {example}.{cure}")

    def _empty_rows(self) -> np.ndarray:
        empty = self.stations == ""
        for cells in self.cells.values():
            if empty.any():
                text = pc.utf8_trim_whitespace(cells.filter(empty).cast(pa.string()))
                empty[empty] = pc.equal(text, "").to_numpy()
        return empty


def trim(cell: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", cell).split())
    # Quotes after a space, and ="007", which is how spreadsheets are made to keep zeros.
    if match := re.fullmatch(r'=?"([^"]*)"', text):
        text = match[1].strip()
    return _GUARD.sub("", text)
