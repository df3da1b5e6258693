"""One look at each feed: fetch what is new or revised, and ingest it."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from trueplume.engine.feeds import watched
from trueplume.engine.feeds.download import Downloader, discard
from trueplume.engine.feeds.ledger import Check, Ledger
from trueplume.engine.feeds.public import FEEDS, Feed, Item
from trueplume.engine.feeds.settings import Settings
from trueplume.engine.pipeline import retention
from trueplume.engine.pipeline.ingest import ingest
from trueplume.engine.readers import Hints
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.progress import Progress
from trueplume.engine.workspace import Workspace

FILES_TOGETHER = 32  # of a watched folder


@dataclass
class Haul:
    """What one look at a feed brought."""

    feed: str
    counts: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = ", ".join(f"{count:,} {what}" for what, count in self.counts.items() if count)
        return f"{self.feed}: {counts or 'nothing new'}"


class _File(NamedTuple):
    name: str
    path: Path
    version: str
    digest: str = ""
    cycle: str = ""  # as SOURCE/CYCLE, where the feed's layout tells


class Fetcher:
    def __init__(self, workspace: Workspace, settings: Settings, now: datetime, retry: bool):
        self._workspace, self._settings, self._now, self._retry = workspace, settings, now, retry
        self._ledger = Ledger(workspace.path)
        self._stations_are_in = True
        self.removed = 0

    def public(self, name: str, downloader: Downloader, progress: Progress) -> Haul:
        feed, address = FEEDS[name], self._settings.addresses[name]
        with self._looking(name, address) as (haul, check):
            items = feed.items(self._settings, self._now)
            wanted = self._ledger.wanted(name, feed, items, self._now)
            if feed.source and not self._stations_are_in:  # old grids would go unread at stations
                days = self._settings.keep_grids_days
                recent = [item for item in wanted if (items[0].time - item.time).days < days]
                wanted, haul.counts["put off"] = recent, len(wanted) - len(recent)
            done = 0
            for batch in _batches(feed, wanted):
                self._fetch(name, batch, downloader, haul)
                progress((done := done + len(batch)) / len(wanted))
            overdue = [item for item in items if self._now - item.time > feed.late]
            if (
                not self._ledger.taken(name)
                and overdue
                and not haul.errors
                and not haul.counts["put off"]
            ):
                why = check.misses.get(overdue[0].name, {}).get("why")
                haul.errors.append(f"No file has come from {address} ({why}). Check the address.")
        if name == "airnow":
            taken = self._ledger.taken(name)
            self._stations_are_in = bool(taken) and not (
                haul.counts["failed"] and haul.counts["put off"]
            )
        return haul

    def watched(self, name: str) -> Haul:
        feed, clock = self._settings.watched[name], self._now.replace(tzinfo=UTC).timestamp()
        with self._looking(name, repr(feed)) as (haul, check):
            known = ["source", *(hint.name for hint in fields(Hints) if hint.name != "analysis")]
            for option in feed.options.keys() - set(known):
                raise unknown(f"setting of [feeds.{name}] called", option, ["folder", *known])
            found, files = watched.arrivals(feed.folder), []
            for gone in check.misses.keys() - {arrival.name for arrival in found}:
                del check.misses[gone]
            versions = self._versions(name)
            for arrival in (each for each in found if each.version != versions.get(each.name)):
                if clock - arrival.touched < self._settings.settle_seconds - 1:
                    haul.counts["still being written"] += 1
                else:
                    files.append(_File(arrival.name, arrival.path, arrival.version))
            options = {"region": self._settings.region, **feed.options}
            for start in range(0, len(files), FILES_TOGETHER):
                self._take(name, files[start : start + FILES_TOGETHER], options, haul)
        return haul

    def prune(self) -> None:
        ledger = self._ledger
        if removed := retention.prune(
            self._workspace, ledger.grids, self._settings.keep_grids_days
        ):
            ledger.grids -= removed
            self.removed += len(removed)
            ledger.save()

    @contextmanager
    def _looking(self, name: str, settings: str) -> Iterator[tuple[Haul, Check]]:
        """An error ends this feed's turn, and not the update."""
        haul, check = Haul(name), self._ledger.check(name)
        if self._retry or check.settings != settings:
            check.settings, check.misses = settings, {}
        try:
            yield haul, check
            if not (haul.counts["put off"] or haul.counts["failed"]):
                check.complete = self._now.isoformat()
        except (TrueplumeError, OSError) as error:
            haul.errors.append(str(error))
        check.at, check.error = self._now.isoformat(), ""
        if haul.errors:
            check.fail(haul.errors[0], self._now)
        self._ledger.save_checks()

    def _versions(self, name: str) -> dict[str, str]:
        """Those that need no second look: taken, or refused."""
        misses = self._ledger.check(name).misses
        refused = {file: miss for file, miss in misses.items() if miss["kind"] == "refused"}
        return {file: e["version"] for file, e in (self._ledger.taken(name) | refused).items()}

    def _fetch(self, name: str, items: Sequence[Item], downloader: Downloader, haul: Haul) -> None:
        feed, check, folder = FEEDS[name], self._ledger.check(name), self._ledger.downloads / name
        outcomes = downloader.fetch(check.settings, items, self._versions(name), folder)
        files = []
        for item, outcome in zip(items, outcomes, strict=True):
            earlier, path = check.misses.get(item.name, {}), folder / item.name
            if outcome.kind == "whole":
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
                cycle = f"{feed.source}/{item.time.isoformat()}"
                files.append(_File(item.name, path, outcome.version, digest, cycle))
            elif outcome.kind == "put off":
                haul.counts["put off"] += 1
            elif outcome.kind == "unchanged" and earlier.get("kind") == "refused":
                earlier["at"] = self._now.isoformat()
            elif outcome.kind != "unchanged" and not (
                outcome.kind == "absent" and item.name in self._ledger.taken(name)
            ):
                due = outcome.kind != "absent" or self._now - item.time > feed.late
                check.miss(item.name, outcome.kind, outcome.version, outcome.why, self._now)
                haul.counts[outcome.kind] += due
                haul.errors += [f"{item.name}: {outcome.why}."] * (outcome.kind != "absent")
            else:
                check.misses.pop(item.name, None)
        options = {"source": feed.source, "region": self._settings.region}
        self._take(name, files[::-1], options, haul)
        for each in files:
            discard(each.path)

    def _take(
        self, name: str, files: Sequence[_File], options: Mapping[str, Any], haul: Haul
    ) -> None:
        """Ingest the files, and only then enter them, so that a kill repeats and loses nothing."""
        taken, check = self._ledger.taken(name), self._ledger.check(name)
        changed = [
            f for f in files if not f.digest or taken.get(f.name, {}).get("digest") != f.digest
        ]
        before = retention.grids_held(self._workspace) if changed else set()
        refusals = dict(_refusals(changed, lambda paths: ingest(self._workspace, paths, **options)))
        is_news = False
        for file in files:
            if file in refusals:
                check.miss(file.name, "refused", file.version, refusals[file], self._now)
                haul.counts["refused"] += 1
                haul.errors.append(refusals[file])
                continue
            check.misses.pop(file.name, None)
            if file in changed:
                haul.counts["revised" if file.name in taken else "new"] += 1
            if file in changed or taken[file.name]["version"] != file.version:
                entry = {"version": file.version, "digest": file.digest}
                taken[file.name], is_news = entry | {"at": self._now.isoformat()}, True
        if is_news:
            cycles = {file.cycle for file in changed}
            self._ledger.grids |= {
                grid
                for grid in (retention.grids_held(self._workspace) if changed else ())
                if grid not in before or "/".join(grid.split("/")[::2]) in cycles
            }
            self._ledger.save()
            self.prune()
        if files:
            self._ledger.save_checks()


def _batches(feed: Feed, items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """A forecast's cycles go one at a time."""
    for _, group in groupby(items, lambda item: feed.source and item.time):
        alike = list(group)
        yield from (alike[at : at + feed.together] for at in range(0, len(alike), feed.together))


def _refusals(
    files: Sequence[_File], read: Callable[[list[Path]], object]
) -> Iterator[tuple[_File, str]]:
    """Ingest all that can be. Since an ingest is all or nothing, halving finds the bad files."""
    try:
        if files:
            read([file.path for file in files])
        return
    except (OSError, MemoryError):  # the machine's fault, so worth another try
        raise
    except Exception as error:
        if len(files) == 1:
            plain = isinstance(error, TrueplumeError)
            yield files[0], str(error) if plain else f"{files[0].name}: {error!r}"
            return
    yield from _refusals(files[: len(files) // 2], read)
    yield from _refusals(files[len(files) // 2 :], read)
