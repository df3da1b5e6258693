"""Delimited text, JSON and shapefiles, each as columns of text."""

import json
import logging
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from trueplume.engine.readers import limits
from trueplume.engine.readers.agency.layouts import Form, fields_of, key_of, text_of
from trueplume.engine.readers.agency.rows import Part, Rows
from trueplume.engine.schema.errors import TrueplumeError

_BLOCK = 32_000_000  # bytes
_TEXT = pa.dictionary(pa.int32(), pa.string())  # cells repeat, so each is parsed only once


def load(files: Sequence[tuple[Path, str]], form: Form) -> Rows:
    loader = {"text": _text, "json": _json, "shapefile": _shapefile}[form.container]
    parts = []
    for index, (path, name) in enumerate(files):
        try:
            parts += [part._replace(file=index) for part in loader(path, form)]
        except TrueplumeError as error:
            raise TrueplumeError(f"{name}: {error}") from error
    return Rows([name for _, name in files], form, parts)


def _text(path: Path, form: Form) -> Iterator[Part]:
    _check_size(path, limits.AGENCY_BYTES)
    line = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK) + file.readline(limits.LINE_BYTES):
            text = text_of(block)
            if not text or "\0" in text:
                raise TrueplumeError(
                    "The file is damaged, as part of it is no text. Copy it again."
                )
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            if not line:
                line = form.header_line
                text = "".join(text.split("\n", line)[line:])
            if text:
                yield (part := _parse(text, form, line))
                line += len(part.lines) + len(part.ragged)


def _parse(text: str, form: Form, lines_before: int) -> Part:
    table, misfits = _split(text, form)
    lines = np.delete(np.arange(len(table) + len(misfits), dtype=np.int32), list(misfits))
    mended = {row: line for row, raw in misfits.items() if (line := _mend(raw, form))}
    if mended:
        table = pa.concat_tables([table, _split("".join(mended.values()), form)[0]])
        lines = np.append(lines, list(mended))
        table, lines = table.take(np.argsort(lines)), np.sort(lines)
    first = lines_before + 1
    return Part(table, first + lines, [first + row for row in misfits if row not in mended])


def _split(text: str, form: Form) -> tuple[pa.Table, dict[int, str]]:
    """The rows that have the right number of fields, and the text of the others by position."""
    misfits = {}

    def note_misfit(row: pyarrow.csv.InvalidRow) -> str:
        misfits[row.number - 1] = row.text
        return "skip"

    known = form.layout.names()
    wanted = {known[key]: str(form.keys.index(key)) for key in reversed(known) if key in form.keys}
    data = text.encode()
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(len(form.keys)))),
            use_threads=False,
            block_size=len(data) + 1,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=form.separator, ignore_empty_lines=False, invalid_row_handler=note_misfit
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(wanted.values(), _TEXT),
            include_columns=list(wanted.values()),
        ),
    )
    if len(table) + len(misfits) < text.count("\n") + (not text.endswith("\n")):
        raise TrueplumeError('A quote (") is not closed on its line, and hides rows. Remove it.')
    return table.rename_columns(list(wanted)), misfits


def _mend(line: str, form: Form) -> str | None:
    """The line at the right width, if only its blank end differs. A row cut short stays out."""
    fields, width = fields_of(line, form.separator), len(form.keys)
    needed = len(form.layout.needed.split()) if form.layout.untitled else width
    if any(fields[width:]) or (any(fields) and any(form.keys[len(fields) : needed])):
        return None
    padded = (fields + [""] * width)[:width]
    return form.separator.join('"' + field.replace('"', '""') + '"' for field in padded) + "\n"


def _json(path: Path, form: Form) -> Iterator[Part]:
    _check_size(path, limits.RECORD_BYTES)
    try:
        content = json.loads(text_of(path.read_bytes()))
        if isinstance(content, dict):
            content = list(map(_feature, content["features"]))
        part = _records(content, form)
    except (ValueError, RecursionError) as error:
        raise TrueplumeError(f"The JSON is cut short or damaged ({error}).") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise TrueplumeError("This JSON is neither AirNow's API data nor HMS GeoJSON.") from error
    yield part


def _shapefile(path: Path, form: Form) -> Iterator[Part]:
    import shapefile

    logging.getLogger("shapefile").setLevel(logging.ERROR)  # HMS winds its rings either way
    _check_size(path, limits.RECORD_BYTES)
    attributes = path.with_suffix(".DBF" if path.suffix.isupper() else ".dbf")
    if not attributes.exists():
        raise TrueplumeError(f"A shapefile needs its {attributes.name} beside it.")
    try:
        with path.open("rb") as shp, attributes.open("rb") as dbf:
            if struct.unpack(">24xi", shp.read(28))[0] * 2 > path.stat().st_size:
                raise EOFError
            file = shapefile.Reader(shp=shp, dbf=dbf, encodingErrors="replace")
            _check_fields([field[0] for field in file.fields[1:]], form)
            records = [
                _feature({"properties": record.as_dict(), "geometry": _geometry(shape)})
                for shape, record in zip(file.iterShapes(), file.iterRecords(), strict=True)
            ]
    except (shapefile.ShapefileException, struct.error, EOFError, ValueError, LookupError) as error:
        raise TrueplumeError("The shapefile is cut short or damaged. Copy it again.") from error
    yield _records(records, form)


def _geometry(shape: Any) -> dict | None:
    return shape.__geo_interface__ if shape.points else None


def _feature(feature: dict) -> dict:
    # Some converters put the whole feature among its own properties.
    properties = feature["properties"].get("properties", feature["properties"])
    geometry = feature["geometry"]
    if geometry and geometry["type"] == "Point":
        return properties | dict(zip(("Lon", "Lat"), geometry["coordinates"], strict=False))
    return properties | {"geometry": json.dumps(geometry)}


def _records(records: list[dict], form: Form) -> Part:
    titles = list(dict.fromkeys(title for record in records for title in record))
    if records:
        _check_fields(titles, form)
    known, columns = form.layout.names(), {}
    for title in titles:
        if name := known.get(key_of(title)):
            cells = (record.get(title) for record in records)
            columns[name] = pa.array(["" if cell is None else str(cell) for cell in cells], _TEXT)
    return Part(pa.table(columns), np.arange(len(records)) + 1, [])


def _check_fields(titles: list[str], form: Form) -> None:
    if not form.layout.fits([*map(key_of, titles), "lon", "lat"]):
        raise TrueplumeError(
            f"The records have {', '.join(titles[:12]) or 'no fields'}. To be read as "
            f"{form.layout.kind}, they need {', '.join(form.layout.needed.split())}."
        )


def _check_size(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        raise TrueplumeError(
            f"The file is past the limit of {limit / 1e9:g} GB. Split it by period."
        )
