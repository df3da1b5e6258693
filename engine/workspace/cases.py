"""Saved cases: episodes that someone wants to come back to."""

import json
from dataclasses import astuple, dataclass, fields
from datetime import date
from pathlib import Path
from sqlite3 import Connection

from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.workspace.desk import connected

_SCHEMA = """CREATE TABLE IF NOT EXISTS cases (
    name TEXT PRIMARY KEY, variable TEXT, first_day TEXT, last_day TEXT, area TEXT,
    stations TEXT, threshold REAL, notes TEXT, kept_out INTEGER
)"""


@dataclass(frozen=True)
class Case:
    """It covers the stations of its area and those listed, or without either, all of them."""

    name: str
    variable: str
    start: date  # local dates, both included
    end: date
    area: str = ""
    stations: tuple[str, ...] = ()
    threshold: float | None = None  # of daily values, in the stored unit; None for the usual one
    notes: str = ""
    kept_out: bool = False  # of every method's training

    @property
    def dates(self) -> str:
        """As the setting `exclude` takes them."""
        return f"{self.start}..{self.end}"


class Cases:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def all(self) -> list[Case]:
        """The latest first."""
        with connected(self._folder, _SCHEMA) as desk:
            return list(_held(desk).values())

    def save(self, case: Case, was: Case | None = None) -> None:
        """In place of `was`, unless someone else has changed that since it was read."""
        with connected(self._folder, _SCHEMA, write=True) as desk:
            held = _held(desk)
            if was and held.pop(was.name, None) != was:
                raise TrueplumeError(
                    f"Someone has changed or deleted {was.name!r} meanwhile. Open it again."
                )
            if case.name in held:
                raise TrueplumeError(f"There is a case {case.name!r} already. Choose another name.")
            desk.execute("DELETE FROM cases WHERE name = ?", [(was or case).name])
            name, variable, start, end, area, stations, *rest = astuple(case)
            row = [name, variable, str(start), str(end), area, json.dumps(stations), *rest]
            desk.execute(f"INSERT INTO cases VALUES ({', '.join('?' * len(fields(Case)))})", row)

    def delete(self, name: str) -> None:
        with connected(self._folder, _SCHEMA, write=True) as desk:
            desk.execute("DELETE FROM cases WHERE name = ?", [name])


def _held(desk: Connection) -> dict[str, Case]:
    return {
        row["name"]: Case(
            row["name"],
            row["variable"],
            date.fromisoformat(row["first_day"]),
            date.fromisoformat(row["last_day"]),
            row["area"],
            tuple(json.loads(row["stations"])),
            row["threshold"],
            row["notes"],
            bool(row["kept_out"]),
        )
        for row in desk.execute("SELECT * FROM cases ORDER BY first_day DESC, name")
    }
