"""A feed's files into the workspace and the ledger, and old grids out."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fnmatch import filter as matching
from pathlib import Path
from textwrap import indent
from typing import Any, NamedTuple

from trueplume.engine.feeds.ledger import Ledger
from trueplume.engine.pipeline import retention
from trueplume.engine.pipeline.ingest import Report, ingest
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.workspace import Workspace

TRIES = 10  # updates that try a file whose ingest fails for no fault that a reader can name


@dataclass
class Haul:
    """What one look at a feed brought."""

    feed: str
    counts: Counter[str] = field(default_factory=lambda: Counter(new=0, revised=0))
    errors: list[str] = field(default_factory=list)
    reports: list[str] = field(default_factory=list)  # of a watched folder's ingests

    def __str__(self) -> str:
        counts = ", ".join(f"{count:,} {what}" for what, count in self.counts.items() if count)
        reports = (indent(report, "  ") for report in self.reports)
        return "\n".join([f"{self.feed}: {counts or 'nothing new'}", *reports])


class File(NamedTuple):
    name: str
    path: Path
    version: str
    digest: str  # changes with its content
    grids: str = ""  # a pattern for those that it brings, where the feed's layout tells


@dataclass
class Intake:
    workspace: Workspace
    ledger: Ledger
    keep_days: float
    now: datetime
    removed: int = 0  # grids

    def take(self, haul: Haul, files: Sequence[File], options: Mapping[str, Any]) -> list[Report]:
        """Ingest, and only then enter in the ledger, so that a kill loses nothing."""
        taken, check = self.ledger.taken(haul.feed), self.ledger.check(haul.feed)
        changed = [file for file in files if taken.get(file.name, {}).get("digest") != file.digest]
        reports: list[Report] = []

        def read(paths: list[Path]) -> None:
            reports.append(ingest(self.workspace, paths, **options))

        before = retention.grids_held(self.workspace) if changed else set()
        faults = dict(_faults(changed, read))
        entries = {}
        for file in files:
            if file in faults:
                self._turn_down(haul, file, faults[file])
                continue
            check.misses.pop(file.name, None)
            haul.counts["revised" if file.name in taken else "new"] += file in changed
            if file in changed or taken[file.name]["version"] != file.version:
                at = self.now.isoformat()
                entries[file.name] = {"version": file.version, "digest": file.digest, "at": at}
        if changed:
            after = retention.grids_held(self.workspace)
            for pattern in {file.grids for file in changed if file not in faults}:
                self.ledger.grids.update(matching(after, pattern) if pattern else after - before)
        if entries:
            taken.update(entries)
            self.ledger.save()
            self.prune()
        if files:
            self.ledger.save_checks()
        return reports

    def prune(self) -> None:
        if removed := retention.prune(self.workspace, self.ledger.grids, self.keep_days):
            self.ledger.grids -= removed
            self.removed += len(removed)
            self.ledger.save()

    def _turn_down(self, haul: Haul, file: File, error: Exception) -> None:
        check, is_named = self.ledger.check(haul.feed), isinstance(error, TrueplumeError)
        kind = (
            "refused" if is_named or check.tries(file.name, file.version) + 1 >= TRIES else "failed"
        )
        why = str(error) if is_named else f"{file.name}: {error!r}"
        check.miss(file.name, kind, file.version, why, self.now)
        haul.counts[kind] += 1
        haul.errors.append(why)


def _faults(
    files: Sequence[File], read: Callable[[list[Path]], object]
) -> Iterator[tuple[File, Exception]]:
    """Ingest all that can be. Since an ingest is all or nothing, halving finds the bad files."""
    try:
        if files:
            read([file.path for file in files])
        return
    except OSError:  # such as a full disk, which no file is to blame for
        raise
    except Exception as error:
        if len(files) == 1:
            yield files[0], error.with_traceback(None)
            return
    yield from _faults(files[: len(files) // 2], read)
    yield from _faults(files[len(files) // 2 :], read)
