"""The areas that people have defined."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

import shapely

from trueplume.engine.schema.errors import unknown
from trueplume.engine.spatial.areas import Area
from trueplume.engine.workspace.desk import connected

SCHEMA = "CREATE TABLE IF NOT EXISTS areas (name TEXT PRIMARY KEY, stations TEXT, shape BLOB)"


def read(folder: Path) -> list[Area]:
    with connected(folder, SCHEMA) as desk:
        rows = desk.execute("SELECT name, stations, shape FROM areas ORDER BY name").fetchall()
    return [
        Area(name, tuple(json.loads(ids)), shapely.from_wkb(shape)) for name, ids, shape in rows
    ]


def change(folder: Path, add: Sequence[Area] = (), remove: Collection[str] = ()) -> None:
    """All or nothing. An added area replaces the one of its name."""
    with connected(folder, SCHEMA, write=True) as desk:
        held = [row["name"] for row in desk.execute("SELECT name FROM areas ORDER BY name")]
        for name in set(remove) - set(held):
            raise unknown("area of your own called", name, held)
        desk.executemany("DELETE FROM areas WHERE name = ?", zip(remove))
        rows = ((area.name, json.dumps(area.stations), shapely.to_wkb(area.shape)) for area in add)
        desk.executemany("REPLACE INTO areas VALUES (?, ?, ?)", rows)
