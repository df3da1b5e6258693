"""Workbooks and Parquet, whose cells have types, as the columns of text that CSV gives."""

import csv
import io
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import python_calamine as calamine

from trueplume.engine.readers import limits
from trueplume.engine.readers.delimited import TOO_LARGE, Cells, Header, no_header
from trueplume.engine.readers.header import columns_of, has_role, roles_of
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.errors import TrueplumeError

WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET = b"PAR1"
_UNNAMED_INDEX = "__index_level_"  # as pandas calls it


def sheets(path: Path) -> Iterator[tuple[str, io.StringIO]]:
    """The name of each sheet in view, and the sheet as CSV with a line for each row."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(part.file_size for part in archive.infolist()) > limits.TEXT_BYTES:
                    raise TrueplumeError(TOO_LARGE)
        with path.open("rb") as file:  # so that calamine goes by the content, not the suffix
            book = calamine.CalamineWorkbook.from_filelike(file)
        for about in book.sheets_metadata:
            is_table = about.typ == calamine.SheetTypeEnum.WorkSheet
            if is_table and about.visible == calamine.SheetVisibleEnum.Visible:
                text = io.StringIO()
                rows = (map(_cell, row) for row in _rows(book, about.name))
                csv.writer(text, lineterminator="\n").writerows(rows)
                text.seek(0)
                yield about.name, text
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise TrueplumeError(
            f"Cannot open this as a workbook ({error}). Save it again, without a password."
        ) from error


def _rows(book: calamine.CalamineWorkbook, name: str) -> list[list]:
    """A cell that is merged downwards, as a station's over its hours, counts in each row."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # all that a spreadsheet shows, and ids without a .0
    if isinstance(value, str):
        return " ".join(value.splitlines())
    if isinstance(value, timedelta):
        return "{}:{:02}".format(*divmod(round(value.total_seconds() / 60), 60))
    if isinstance(value, date) and not isinstance(value, datetime):
        return f"{value} 00:00:00"  # a cell does not tell a date from its midnight
    return str(value)


def split_parquet(path: Path, keys: Sequence[str], hints: Hints) -> Cells:
    """A row's line is its number, from 1."""
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            if file.metadata.num_rows > limits.ROWS:
                raise TrueplumeError(TOO_LARGE)
            limits.check_cells({"rows": file.metadata.num_rows, "columns": len(file.schema_arrow)})
            table = file.read()
        titles = list(map(_title, table.schema))
        columns = columns_of(titles, hints.columns)
        if not roles_of(columns).keys() & keys:
            raise no_header(keys, f"the columns are {', '.join(titles[:12])}")
        texts = {column: _text(table[column.position], has_role(column)) for column in columns}
    except (pa.ArrowException, OSError) as error:
        raise TrueplumeError("The Parquet file is cut short or damaged. Copy it again.") from error
    lines = np.arange(1, len(table) + 1, dtype=np.int32)
    return Cells(Header(0, ",", len(titles), columns), texts, lines, [], typed=True)


def _title(field: pa.Field) -> str:
    if field.name.startswith(_UNNAMED_INDEX):
        return "timestamp" if pa.types.is_timestamp(field.type) else ""
    return "" if pa.types.is_nested(field.type) or pa.types.is_binary(field.type) else field.name


def _text(values: pa.ChunkedArray, repeats: bool) -> pa.ChunkedArray:
    if repeats and len(values) and not pa.types.is_null(values.type):
        plain = values.cast(getattr(values.type, "value_type", values.type))
        coded = pc.dictionary_encode(plain, null_encoding="encode").combine_chunks()
        texts = _text(pa.chunked_array([coded.dictionary]), False).combine_chunks()
        return pa.chunked_array([pa.DictionaryArray.from_arrays(coded.indices, texts)])
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("s", values.type.tz and "UTC"), safe=False)
    elif pa.types.is_duration(values.type):
        minutes = pc.divide(values.cast(pa.duration("s"), safe=False).cast(pa.int64()), 60)
        values = pc.binary_join_element_wise(minutes.cast(pa.string()), "min", "")
    return values.cast(pa.string()).fill_null("")
