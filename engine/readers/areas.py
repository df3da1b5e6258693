"""Areas from a file: outlines or places as GeoJSON or a shapefile, or a table of either kind."""

import json
import struct
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyproj
import shapely

from trueplume.engine.readers import limits
from trueplume.engine.readers.archives import Unpacker
from trueplume.engine.readers.delimited import split, split_text
from trueplume.engine.readers.numbers import read_numbers
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.readers.stations import positions
from trueplume.engine.readers.text import text_of
from trueplume.engine.readers.typed import sheets
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.spatial.areas import Area

NAME_FIELDS = ("area", "area_name", "name", "namelsad", "nom", "place", "town", "county", "zone")
_KEYS = ("station", "lat")
_SHAPEFILE = b"\0\0\x27\x0a"
Feature = tuple[dict[str, Any], dict[str, Any] | None]  # its fields, and its geometry


def read_areas(path: Path, field: str | None = None, name: str = "") -> list[Area]:
    """`field` holds the areas' names. Several with commas between are joined."""
    try:
        with TemporaryDirectory(prefix="trueplume-") as scratch:
            return _read(path, field, Path(scratch))
    except TrueplumeError as error:
        raise TrueplumeError(f"{name or path.name}: {error}") from error


def _read(path: Path, field: str | None, scratch: Path) -> list[Area]:
    if unpacked := Unpacker(scratch).unpack(path, "The archive", 0):
        inside = [p for p in unpacked.rglob("[!.]*") if p.suffix.lower() in (".shp", ".geojson")]
        if unpacked.is_dir() and len(inside) != 1:
            raise TrueplumeError("An archive must hold one shapefile or GeoJSON file.")
        path = inside[0] if inside else unpacked
    if path.stat().st_size > limits.RECORD_BYTES:
        raise TrueplumeError(f"The file is past the limit of {limits.RECORD_BYTES / 1e6:g} MB.")
    data = path.read_bytes()
    if data.startswith(_SHAPEFILE):
        return _of_features(*_shapefile(path), field)
    if data.startswith(b"PK"):
        return _of_table(
            Sheet(path.name, split_text(next(sheets(path))[1], _KEYS, {}), _KEYS), field
        )
    if (text := text_of(data, "cp1252").lstrip("\ufeff \t\r\n")).startswith("{"):
        return _of_features(*_geojson(text), field)
    return _of_table(Sheet(path.name, split(path, _KEYS), _KEYS), field)


def _geojson(text: str) -> tuple[list[Feature], str]:
    try:
        content = json.loads(text)
        features = content.get("features", [content])
        system = (content.get("crs") or {}).get("properties", {}).get("name", "")
        return [(dict(each.get("properties") or {}), each["geometry"]) for each in features], system
    except (ValueError, RecursionError, KeyError, TypeError, AttributeError) as error:
        raise TrueplumeError("This is no GeoJSON of features, or it is cut short.") from error


def _shapefile(path: Path) -> tuple[list[Feature], str]:
    import shapefile

    beside = {p.suffix.lower(): p for p in path.parent.iterdir() if p.stem == path.stem}
    if ".dbf" not in beside:
        raise TrueplumeError("A shapefile needs its .dbf and .prj beside it. Zip them together.")
    system = beside[".prj"].read_text("latin-1") if ".prj" in beside else ""
    try:
        with path.open("rb") as shp, beside[".dbf"].open("rb") as dbf:
            file = shapefile.Reader(shp=shp, dbf=dbf, encoding="latin-1")  # keeps the bytes
            with warnings.catch_warnings(action="ignore"):
                shapes = [s.__geo_interface__ if s.points else None for s in file.iterShapes()]
            records = json.dumps(
                [r.as_dict() for r in file.iterRecords()], ensure_ascii=False, default=str
            )
        fields = json.loads(text_of(records.encode("latin-1"), "cp1252"))
        return list(zip(fields, shapes, strict=True)), system
    except (shapefile.ShapefileException, struct.error, EOFError, ValueError, LookupError) as error:
        raise TrueplumeError("The shapefile is cut short or damaged. Copy it again.") from error


def _of_features(features: list[Feature], system: str, field: str | None) -> list[Area]:
    features = [(fields, geometry) for fields, geometry in features if geometry]
    if not features:
        raise TrueplumeError("It holds no outlines or points.")
    titles = dict.fromkeys(title for fields, _ in features for title in fields)
    table = {t: ["" if f.get(t) is None else str(f[t]) for f, _ in features] for t in titles}
    names, parts = _names(table, field), defaultdict(list)
    for name, (_, geometry) in zip(names, features, strict=True):
        if name in parts and not field:
            raise TrueplumeError(
                f"Several features are called {name!r}. Give --name-field that field to join "
                f"them, or two that tell them apart, with a comma between: {', '.join(titles)}."
            )
        parts[name].append(_shape(name, geometry))
    shapes = _in_degrees(np.array([shapely.union_all(each) for each in parts.values()]), system)
    return [Area(name, shape=shape) for name, shape in zip(parts, shapes, strict=True)]


def _shape(name: str, geometry: Any) -> shapely.Geometry:
    try:
        shape = shapely.force_2d(shapely.geometry.shape(geometry))
        shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
    except (ValueError, TypeError, LookupError, AttributeError, shapely.errors.ShapelyError):
        shape = shapely.Polygon()
    if not shape.area and shapely.count_coordinates(shape) != 1:
        raise TrueplumeError(f"{name!r} is neither an outline nor a point.")
    return shape


def _in_degrees(shapes: np.ndarray, system: str) -> np.ndarray:
    if system:
        try:
            transformer = pyproj.Transformer.from_crs(system, "EPSG:4326", always_xy=True)
        except pyproj.exceptions.ProjError as error:
            raise TrueplumeError("Its coordinate system is unknown. Save it in WGS 84.") from error
        shapes = shapely.transform(shapes, transformer.transform, interleaved=False)
    if not (np.abs(shapely.bounds(shapes)) <= (360, 90, 360, 90)).all():
        raise TrueplumeError(
            "Its coordinates are not longitude and latitude. Save it in WGS 84, "
            "or keep a shapefile's .prj beside it."
        )
    return shapes


def _of_table(sheet: Sheet, field: str | None) -> list[Area]:
    """`area,station` lists stations, and `name,lat,lon` places."""
    roles, kept = sheet.roles, sheet.kept
    if sheet.account.set_aside:
        raise TrueplumeError(f"Some rows would be lost. Mend them.\n{sheet.account}")
    table = {
        column.title: np.asarray(sheet.text(column))[kept].tolist() for column in sheet.columns
    }
    titles = {column.name: column.title for column in sheet.columns}
    placed = "lat" in roles and "lon" in roles
    if "station" in roles and not (placed and roles["station"] == roles.get("name")):
        del table[roles["station"].title]
        lists = defaultdict(list)
        names = _names(table, field or titles.get("area"))
        for name, id_ in zip(names, np.asarray(sheet.stations)[kept], strict=True):
            lists[name].append(id_)
        return [Area(name, tuple(ids)) for name, ids in lists.items()]
    if not placed:
        raise TrueplumeError("A table of areas has the columns area,station or name,lat,lon.")
    names = _names(table, field)
    lat, lon = positions(sheet, read_numbers(sheet, [roles["lat"], roles["lon"]], np.float64))
    for name in np.array(names)[np.isnan(lat[kept])].tolist():
        raise TrueplumeError(f"{name!r} has no position.")
    points = shapely.points(lon[kept], lat[kept])
    return [Area(name, shape=point) for name, point in zip(names, points, strict=True)]


def _names(table: dict[str, list[str]], field: str | None) -> Sequence[str]:
    titles = {title.strip().lower(): title for title in table}
    usual = [name for name in NAME_FIELDS if name in titles]
    usual = usual or [name for name in titles if len(titles) == 1 or name.endswith("name")]
    if not (field or usual):
        raise TrueplumeError(f"Say with --name-field which holds the names: {', '.join(table)}.")
    chosen = [part.strip().lower() for part in field.split(",")] if field else usual[:1]
    for part in set(chosen) - set(titles):
        raise unknown("--name-field", part, table)
    rows = zip(*(table[titles[part]] for part in chosen), strict=True)
    names = [", ".join(filter(None, map(str.strip, row))) for row in rows]
    if "" in names:
        raise TrueplumeError(f"Entry {names.index('') + 1} has no {titles[chosen[0]]}.")
    return names
