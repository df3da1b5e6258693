"""The SQLite file that holds what people type: issued forecasts, cases and notes."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from trueplume.engine.schema.errors import TrueplumeError

DESK = "desk.sqlite"


@contextmanager
def connected(folder: Path, schema: str, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction. `schema` has a `CREATE TABLE IF NOT EXISTS` for each table that it uses.

    Reading changes nothing on disk: a table that nobody has written to is an empty temporary one.
    """
    path = folder / DESK
    try:
        place = path if write or path.exists() else ":memory:"
        with closing(sqlite3.connect(place, timeout=30, isolation_level="IMMEDIATE")) as desk:
            desk.row_factory = sqlite3.Row
            held = {row["name"] for row in desk.execute("SELECT name FROM sqlite_master")}
            for statement in filter(str.strip, schema.split(";")):
                table = statement.partition("(")[0].split()[-1]
                if write or table not in held:
                    desk.execute(statement.replace("TABLE", "TABLE" if write else "TEMP TABLE", 1))
            with desk:
                desk.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield desk
    except sqlite3.DatabaseError as error:
        raise TrueplumeError(f"Cannot use {path} ({error}). Restore it from a backup.") from error
