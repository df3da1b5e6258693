"""Delimited text, workbooks, JSON and shapefiles, each as columns of text."""

import json
import logging
import struct
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from trueplume.engine.readers import limits
from trueplume.engine.readers.agency.layouts import START, Form, form_of, key_of
from trueplume.engine.readers.agency.rows import Part, Rows
from trueplume.engine.readers.delimited import Header, parse_block
from trueplume.engine.readers.header import Column
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.text import text_of
from trueplume.engine.readers.typed import sheets
from trueplume.engine.schema.errors import TrueplumeError

_BLOCK = 32_000_000  # bytes
_TEXT = pa.dictionary(pa.int32(), pa.string())


def load(files: Sequence[tuple[Path, str]], form: Form, hints: Hints) -> Rows:
    loaders = {"text": _text, "workbook": _workbook, "json": _json, "shapefile": _shapefile}
    parts, encoding = [], hints.encoding or form.layout.encoding
    for index, (path, name) in enumerate(files):
        try:
            parts += [p._replace(file=index) for p in loaders[form.container](path, form, encoding)]
        except TrueplumeError as error:
            raise TrueplumeError(f"{name}: {error}") from error
    return Rows([name for _, name in files], form, parts)


def form_of_workbook(path: Path) -> Form | None:
    """By its first sheet."""
    for _, text in sheets(path):
        form = form_of(text.read(START).encode())
        return form._replace(container="workbook") if form and form.container == "text" else None
    return None


def _text(path: Path, form: Form, encoding: str) -> Iterator[Part]:
    def blocks() -> Iterator[str]:
        with path.open("rb") as file:
            while data := file.read(_BLOCK) + file.readline(limits.LINE_BYTES):
                block = text_of(data, encoding)
                if not block or "\0" in block:
                    raise TrueplumeError(
                        "Part of it is no text. Copy it again, or give --encoding."
                    )
                yield block.replace("\r\n", "\n").replace("\r", "\n") if "\r" in block else block

    _check_size(path, limits.AGENCY_BYTES)
    return _parts(blocks(), form)


def _workbook(path: Path, form: Form, encoding: str) -> Iterator[Part]:
    for name, text in sheets(path):
        own = form_of(text.read(START).encode())
        if own and own.layout != form.layout:
            raise TrueplumeError(
                f"Sheet {name!r} is of another kind than the first. Save it apart."
            )
        yield from _parts([text.getvalue()], own) if own else []


def _parts(blocks: Iterable[str], form: Form) -> Iterator[Part]:
    known = form.layout.names()
    wanted = {known[key]: form.keys.index(key) for key in reversed(known) if key in form.keys}
    # A row that ends before its last column may be cut short within a number.
    last = max(position for position, key in enumerate(form.keys) if key)
    positions = sorted({*wanted.values(), last})
    header = Header(0, form.separator, len(form.keys), [Column(p, "", "", "") for p in positions])
    line = 0
    for block in blocks:
        if not line:
            line = form.header_line
            block = "".join(block.split("\n", line)[line:])
        if block:
            table, lines, ragged = parse_block(block, header, line + 1)
            line += len(lines) + len(ragged)
            # Cells repeat, so each is kept, and later parsed, only once.
            cells = [table[positions.index(p)].dictionary_encode() for p in wanted.values()]
            yield Part(pa.table(cells, list(wanted)), lines, ragged)


def _json(path: Path, form: Form, encoding: str) -> Iterator[Part]:
    _check_size(path, limits.RECORD_BYTES)
    try:
        content = json.loads(text_of(path.read_bytes(), encoding))
        if isinstance(content, dict):
            content = list(map(_feature, content["features"]))
        part = _records(content, form)
    except (ValueError, RecursionError) as error:
        raise TrueplumeError(f"The JSON is cut short or damaged ({error}).") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise TrueplumeError("This JSON is neither AirNow's API data nor HMS GeoJSON.") from error
    yield part


def _shapefile(path: Path, form: Form, encoding: str) -> Iterator[Part]:
    import shapefile

    logging.getLogger("shapefile").setLevel(logging.ERROR)  # HMS winds its rings either way
    _check_size(path, limits.RECORD_BYTES)
    attributes = path.with_suffix(".DBF" if path.suffix.isupper() else ".dbf")
    if not attributes.exists():
        raise TrueplumeError(f"A shapefile needs its {attributes.name} beside it.")
    try:
        with (
            path.open("rb") as shp,
            attributes.open("rb") as dbf,
            warnings.catch_warnings(action="ignore"),
        ):
            if struct.unpack(">24xi", shp.read(28))[0] * 2 > path.stat().st_size:
                raise EOFError
            file = shapefile.Reader(shp=shp, dbf=dbf, encoding=encoding, encodingErrors="replace")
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
