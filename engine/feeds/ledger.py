"""What the feeds have brought, and how the last look at each of them went.

The first is `feeds.json`, written only when something came. The second changes with every update,
so it lies in `downloads/`, where writing it does not make open pages load everything again.
"""

import json
import os
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from trueplume.engine.feeds.public import Feed, Item
from trueplume.engine.schema.errors import TrueplumeError

LEDGER, DOWNLOADS = "feeds.json", "downloads"
EAGER = timedelta(days=3)  # a missing file younger than this is asked for in every update
PATIENCE = 0.1  # and an older one after this part of its age


@dataclass
class Check:
    """`misses` has for each file that did not come its `kind`, `version`, `why`, `at`, `tries`."""

    settings: str = ""  # with other ones, the misses no longer count
    at: str = ""
    complete: str = ""  # the last look that left nothing out
    error: str = ""  # of the last look
    last_error: str = ""
    last_error_at: str = ""
    misses: dict[str, dict[str, Any]] = field(default_factory=dict)

    def fail(self, error: str, now: datetime) -> None:
        self.error, self.last_error, self.last_error_at = error, error, now.isoformat()

    def miss(self, name: str, kind: str, version: str, why: str, now: datetime) -> None:
        miss = {"kind": kind, "version": version, "why": why, "at": now.isoformat()}
        self.misses[name] = miss | {"tries": self.tries(name, version) + 1}

    def tries(self, name: str, version: str) -> int:
        miss = self.misses.get(name, {})
        return miss["tries"] if miss.get("version") == version else 0


class Ledger:
    """`taken` has for each file its `version`, the `digest` of its content and when (`at`)."""

    def __init__(self, workspace: Path) -> None:
        self.downloads = workspace / DOWNLOADS
        self._path, self._checks_path = workspace / LEDGER, self.downloads / "checks.json"
        stored = _read(self._path)
        self._taken: dict[str, dict[str, dict[str, str]]] = stored.get("taken", {})
        self.grids: set[str] = set(stored.get("grids", ()))  # SOURCE/VARIABLE/CYCLE
        self._checks = {name: Check(**check) for name, check in _read(self._checks_path).items()}

    def taken(self, feed: str) -> dict[str, dict[str, str]]:
        return self._taken.setdefault(feed, {})

    def check(self, feed: str) -> Check:
        return self._checks.setdefault(feed, Check())

    def settled(self, feed: str) -> dict[str, str]:
        """The versions that need no second look: taken, or refused."""
        refused = {
            n: miss for n, miss in self.check(feed).misses.items() if miss["kind"] == "refused"
        }
        return {name: entry["version"] for name, entry in (self.taken(feed) | refused).items()}

    def wanted(self, name: str, feed: Feed, items: list[Item], now: datetime) -> list[Item]:
        """What is worth asking for. Files that failed come last, so that they block no other."""
        taken, check = self.taken(name), self.check(name)
        # A revision counts even if it was made while no update ran.
        oldest = datetime.fromisoformat(check.complete or now.isoformat()) - feed.revised

        def is_wanted(item: Item) -> bool:
            miss, age = check.misses.get(item.name), now - item.time
            if miss is None:
                return item.name not in taken or (bool(feed.revised) and item.time > oldest)
            waited = now - datetime.fromisoformat(miss["at"])
            return miss["kind"] == "failed" or age < EAGER or waited > PATIENCE * age

        def has_failed(item: Item) -> bool:
            return check.misses.get(item.name, {}).get("kind") == "failed"

        return sorted(filter(is_wanted, items), key=has_failed)

    def save(self) -> None:
        self._write(self._path, {"taken": self._taken, "grids": sorted(self.grids)})

    def save_checks(self) -> None:
        self._write(self._checks_path, {name: asdict(c) for name, c in self._checks.items()})

    def _write(self, path: Path, content: dict[str, Any]) -> None:
        temporary = self.downloads / ".ledger"
        with temporary.open("w") as file:
            file.write(json.dumps(content))
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)


def changed_at(workspace: Path) -> int:
    """Changes with every update, even one that finds nothing."""
    downloads = workspace / DOWNLOADS
    return downloads.stat().st_mtime_ns if downloads.exists() else 0


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        raise TrueplumeError(
            f"Cannot read {path} ({error}). Restore it, or delete it to fetch everything again."
        ) from None
