"""One look at each feed: what is new or revised there goes to the intake."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from datetime import UTC, datetime
from itertools import groupby

from trueplume.engine.feeds import watched
from trueplume.engine.feeds.download import Downloader, Outcome, discard
from trueplume.engine.feeds.ledger import Check, Ledger
from trueplume.engine.feeds.public import FEEDS, Feed, Item
from trueplume.engine.feeds.settings import Settings
from trueplume.engine.pipeline.intake import File, Haul, Intake
from trueplume.engine.readers import Hints
from trueplume.engine.readers.gather import may_be_data
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.progress import Progress
from trueplume.engine.workspace import Workspace

FILES_TOGETHER = 32  # of a watched folder
FOLDER_OPTIONS = ("source", *(hint.name for hint in fields(Hints) if hint.name != "analysis"))


class Fetcher:
    def __init__(self, workspace: Workspace, settings: Settings, now: datetime, retry: bool):
        self._settings, self._now, self._retry = settings, now, retry
        self._ledger = Ledger(workspace.path)
        self._stations_are_in = True
        self.intake = Intake(workspace, self._ledger, settings.keep_grids_days, now)

    def public(self, name: str, downloader: Downloader, progress: Progress) -> Haul:
        feed, address, taken = FEEDS[name], self._settings.addresses[name], self._ledger.taken(name)
        with self._looking(name, address) as (haul, check):
            items, done = feed.items(self._settings, self._now), 0
            wanted = self._ledger.wanted(name, feed, items, self._now)
            if feed.source and not self._stations_are_in:  # old grids would go unread at stations
                days = self._settings.keep_grids_days
                recent = [item for item in wanted if (items[0].time - item.time).days < days]
                wanted, haul.counts["put off"] = recent, len(wanted) - len(recent)
            for batch in _batches(feed, wanted):
                self._fetch(haul, batch, downloader)
                progress((done := done + len(batch)) / len(wanted))
            overdue = (item for item in items if self._now - item.time > feed.late)
            missed = (check.misses[item.name] for item in overdue if item.name in check.misses)
            if not (taken or haul.errors) and (miss := next(missed, None)):
                # Pages show this, so a password in the address is left out.
                shown, why = re.sub("//[^/]*@", "//", address), miss["why"]
                haul.errors.append(f"No file has come from {shown}. Check the address. {why}")
        if name == "airnow":
            self._stations_are_in = bool(taken) and not haul.counts["put off"]
        return haul

    def watched(self, name: str) -> Haul:
        feed, clock = self._settings.watched[name], self._now.replace(tzinfo=UTC).timestamp()
        with self._looking(name, repr(feed)) as (haul, check):
            for option in feed.options.keys() - set(FOLDER_OPTIONS):
                raise unknown(f"setting of [feeds.{name}] called", option, FOLDER_OPTIONS)
            found = [each for each in watched.arrivals(feed.folder) if may_be_data(each.path)]
            files = []
            for gone in check.misses.keys() - {arrival.name for arrival in found}:
                del check.misses[gone]
            versions = self._ledger.settled(name)
            for each in (each for each in found if each.version != versions.get(each.name)):
                if clock - int(each.touched) < self._settings.settle_seconds:
                    haul.counts["still being written"] += 1
                else:
                    files.append(File(each.name, each.path, each.version, each.version))
            options = {"region": self._settings.region, **feed.options}
            for start in range(0, len(files), FILES_TOGETHER):
                reports = self.intake.take(haul, files[start : start + FILES_TOGETHER], options)
                haul.reports += [str(each) for each in reports if each.has_remarks]
        return haul

    @contextmanager
    def _looking(self, name: str, settings: str) -> Iterator[tuple[Haul, Check]]:
        """An error ends this feed's turn, and not the update."""
        haul, check = Haul(name), self._ledger.check(name)
        if self._retry or check.settings != settings:
            check.settings, check.misses = settings, {}
        try:
            yield haul, check
            if not haul.counts["put off"]:
                check.complete = self._now.isoformat()
        except (TrueplumeError, OSError) as error:
            haul.errors.append(str(error))
        check.at, check.error = self._now.isoformat(), ""
        if haul.errors:
            check.fail(haul.errors[0], self._now)
        self._ledger.save_checks()

    def _fetch(self, haul: Haul, items: Sequence[Item], downloader: Downloader) -> None:
        name, files = haul.feed, []
        source, folder = FEEDS[name].source, self._ledger.downloads / name
        address, known = self._settings.addresses[name], self._ledger.settled(name)
        outcomes = downloader.fetch(address, items, known, folder)
        for item, outcome in zip(items, outcomes, strict=True):
            if outcome.kind == "whole":
                with (folder / item.name).open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
                grids = f"{source}/{item.variable}/{item.time.isoformat()}"
                files.append(File(item.name, folder / item.name, outcome.version, digest, grids))
            else:
                self._note(haul, item, outcome)
        self.intake.take(haul, files[::-1], {"source": source, "region": self._settings.region})
        for each in files:
            discard(each.path)

    def _note(self, haul: Haul, item: Item, outcome: Outcome) -> None:
        check, kind, why = (
            self._ledger.check(haul.feed),
            outcome.kind,
            f"{item.name}: {outcome.why}.",
        )
        if kind == "put off":
            haul.counts[kind] += 1
        elif kind == "unchanged" and check.misses.get(item.name, {}).get("kind") == "refused":
            check.misses[item.name]["at"] = self._now.isoformat()
        elif kind in ("unchanged", "absent") and item.name in self._ledger.taken(haul.feed):
            check.misses.pop(item.name, None)
        elif kind == "absent":
            check.miss(item.name, kind, "", why, self._now)
            haul.counts["missing"] += self._now - item.time > FEEDS[haul.feed].late
        else:
            check.miss(item.name, kind, outcome.version, why, self._now)
            haul.counts[kind] += 1
            haul.errors.append(why)


def _batches(feed: Feed, items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """A forecast's cycles go one at a time."""
    for _, group in groupby(items, lambda item: feed.source and item.time):
        alike = list(group)
        yield from (alike[at : at + feed.together] for at in range(0, len(alike), feed.together))
