"""Issued forecasts. An entry is never changed or deleted: a later one stands in its place."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from sqlite3 import Row
from typing import Any

from trueplume.engine.workspace.desk import connected

SCHEMA = """CREATE TABLE IF NOT EXISTS issued (
    number INTEGER PRIMARY KEY, area TEXT, date TEXT, category TEXT, action_day INTEGER, note TEXT,
    author TEXT, time TEXT, guidance TEXT, clashed INTEGER
)"""


@dataclass(frozen=True)
class Entry:
    area: str
    date: str  # local, as 2024-07-04
    category: str
    action_day: bool = False
    note: str = ""
    author: str = ""
    time: str = ""  # UTC, as 2024-07-03T14:05:00
    guidance: dict[str, Any] = field(default_factory=dict)  # what its author saw
    clashed: bool = False  # kept but not issued, as someone else had issued meanwhile
    number: int = 0


def read(folder: Path, first: str = "", last: str = "9") -> list[Entry]:
    """Of the dates from `first` to `last`, in the order of their saving."""
    with connected(folder, SCHEMA) as desk:
        query = "SELECT * FROM issued WHERE date BETWEEN ? AND ? ORDER BY number"
        return list(map(_entry, desk.execute(query, (first, last))))


def add(
    folder: Path, drafts: Sequence[tuple[Entry, int | None]]
) -> list[tuple[Entry, Entry | None]]:
    """Each draft comes with the number of the entry that its author saw standing, 0 for none.

    One whose author has missed a later entry is kept as `clashed`. Without a number it is issued
    regardless. Returns each as it was saved, with the one that stood before it.
    """
    names, saved = [each.name for each in fields(Entry) if each.name != "number"], []
    insert = f"INSERT INTO issued ({', '.join(names)}) VALUES (:{', :'.join(names)})"
    latest = "SELECT * FROM issued WHERE area = ? AND date = ? AND NOT clashed ORDER BY number DESC"
    with connected(folder, SCHEMA, write=True) as desk:
        for draft, seen in drafts:
            row = desk.execute(latest, (draft.area, draft.date)).fetchone()
            before = _entry(row) if row else None
            entry = replace(draft, clashed=bool(before and seen not in (None, before.number)))
            cursor = desk.execute(insert, vars(entry) | {"guidance": json.dumps(entry.guidance)})
            saved.append((replace(entry, number=cursor.lastrowid or 0), before))
    return saved


def _entry(row: Row) -> Entry:
    flags = {name: bool(row[name]) for name in ("action_day", "clashed")}
    return Entry(**{**row, **flags, "guidance": json.loads(row["guidance"])})
