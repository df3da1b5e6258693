"""Make the Parquet files in this folder from their sources. README.md says how to get those.

Usage: python assets/build_geography.py FOLDER
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import shapefile
import shapely

ASSETS = Path(__file__).parent
STEP = 0.002  # degrees between stored positions
TOLERANCE = 0.005  # degrees: about half a pixel where 600 pixels span 600 km
SMALLEST_ISLAND, SMALLEST_LAKE = 0.0005, 0.03  # square degrees
FINEST_PROVINCE_RANK = 4  # keeps Mexico's states and France's regions, but not its departments
POSTAL_CODES_BY_FIPS = (
    "AL AK AZ AR CA CO CT DE DC FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ "
    "NM NY NC ND OH OK OR PA RI SC SD TN TX UT VT VA WA WV WI WY AS GU MP PR VI"
)


def natural_earth(folder: Path, layer: str) -> pd.DataFrame:
    reader: Any = shapefile.Reader(next(folder.rglob(f"ne_10m_{layer}.shp")), encoding="latin1")
    rows = []
    for index in range(len(reader)):  # through the index, since one file has stray bytes
        if (found := reader.shape(index)).points:
            rows.append(reader.record(index).as_dict() | {"geometry": geometry(found)})
    return pd.DataFrame(rows)


def geometry(shape: shapefile.Shape) -> shapely.Geometry:
    if shape.shapeType == shapefile.POINT:
        return shapely.Point(shape.points[0])
    parts = np.split(np.array(shape.points), list(shape.parts)[1:])
    if shape.shapeType == shapefile.POLYLINE:
        return shapely.MultiLineString(parts)
    # Sorts the rings into shells and holes, where pyshp stumbles over those without an area.
    return shapely.make_valid(shapely.Polygon(parts[0], parts[1:]))


def merged_polygons(features: pd.Series) -> np.ndarray:
    parts = shapely.get_parts(shapely.union_all(features.to_numpy()))
    return parts[shapely.get_type_id(parts) == shapely.GeometryType.POLYGON]


def shores(polygons: np.ndarray, smallest: float) -> np.ndarray:
    filled = shapely.polygons(shapely.get_exterior_ring(polygons))
    simple = shapely.simplify(filled[shapely.area(filled) > smallest], TOLERANCE)
    parts = shapely.get_parts(shapely.set_precision(simple, STEP))
    return shapely.get_exterior_ring(parts[~shapely.is_empty(parts)])


def borders(features: pd.Series) -> np.ndarray:
    joined = shapely.line_merge(shapely.multilinestrings(shapely.get_parts(features.to_numpy())))
    return shapely.simplify(shapely.get_parts(joined), TOLERANCE)


def write_lines(name: str, lines: np.ndarray) -> None:
    points, line = shapely.get_coordinates(lines, return_index=True)
    lon, lat = np.rint(points / STEP).astype(np.int32).T
    table = pa.table({"line": line.astype(np.int32), "lon": lon, "lat": lat})
    write(
        name,
        table.replace_schema_metadata({"step": str(STEP)}),
        use_dictionary=False,
        column_encoding="DELTA_BINARY_PACKED",
    )


def write(name: str, table: pa.Table, **options: Any) -> None:
    path = ASSETS / f"{name}.parquet"
    pq.write_table(table, path, compression="zstd", compression_level=19, **options)


def us_states(folder: Path) -> Iterator[shapely.Geometry]:
    """The states of a TopoJSON file, in the order of their FIPS codes."""
    topology = json.loads(next(folder.rglob("states-10m.json")).read_text())
    scale, origin = topology["transform"]["scale"], topology["transform"]["translate"]
    arcs = [np.round(np.cumsum(arc, axis=0) * scale + origin, 4) for arc in topology["arcs"]]

    def polygon(rings: list[list[int]]) -> shapely.Polygon:
        shell, *holes = (
            np.concatenate([arcs[i] if i >= 0 else arcs[~i][::-1] for i in ring]) for ring in rings
        )
        return shapely.Polygon(shell, holes)

    for state in sorted(topology["objects"]["states"]["geometries"], key=lambda s: s["id"]):
        parts = state["arcs"] if state["type"] == "MultiPolygon" else [state["arcs"]]
        outline = shapely.MultiPolygon([polygon(part) for part in parts])
        yield shapely.make_valid(outline, method="structure", keep_collapsed=False)


def towns(folder: Path) -> pd.DataFrame:
    places = natural_earth(folder, "populated_places_simple")
    places = places[~places["featurecla"].isin(["Scientific station", "Historic place"])]
    places = places.sort_values(["scalerank", "pop_max"], ascending=[True, False])
    lon, lat = shapely.get_coordinates(places["geometry"].to_numpy()).round(3).T
    return pd.DataFrame(
        {
            "name": places["name"].str.split().str.join(" "),
            "lat": lat,
            "lon": lon,
            "population": places["pop_max"].clip(lower=0).astype(np.int32),
        }
    )


def main(folder: Path) -> None:
    land = merged_polygons(natural_earth(folder, "land")["geometry"])
    write_lines("land", shores(land, SMALLEST_ISLAND))

    # The Caspian is a hole in the land, and the other lakes come with the ocean.
    water = natural_earth(folder, "ocean").query("featurecla != 'Ocean'")["geometry"]
    holes = [shapely.Polygon(ring) for polygon in land for ring in polygon.interiors]
    write_lines("lakes", shores(merged_polygons(pd.Series([*water, *holes])), SMALLEST_LAKE))

    countries = natural_earth(folder, "admin_0_boundary_lines_land")
    write_lines("countries", borders(countries["geometry"]))
    provinces = natural_earth(folder, "admin_1_states_provinces_lines")
    major = provinces["scalerank"].between(1, FINEST_PROVINCE_RANK)
    write_lines("provinces", borders(provinces.loc[major, "geometry"]))

    outlines = [state.wkb for state in us_states(folder)]
    write("us_states", pa.table({"code": POSTAL_CODES_BY_FIPS.split(), "outline": outlines}))
    write("towns", pa.Table.from_pandas(towns(folder), preserve_index=False))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
