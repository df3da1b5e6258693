"""Setting a workspace up to follow the public feeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import tomlkit

from trueplume.engine.feeds.ledger import Ledger
from trueplume.engine.feeds.public import FEEDS, Item
from trueplume.engine.feeds.region import box_of, described
from trueplume.engine.feeds.settings import ADDRESSES, Settings
from trueplume.engine.pipeline import sources
from trueplume.engine.pipeline.update import Updated, update
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.layout import DAY
from trueplume.engine.schema.period import Moment, Period
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import CONFIG, Location

ALWAYS_FED = ("airnow", "aqm")
USUAL_DAYS, MOST_DAYS = 30, 3660
LEEWAY = 1.5  # how far a backfill may outgrow its estimate before the rest is put off


@dataclass(frozen=True)
class Backfill:
    """What would be set up and downloaded. Nothing is written or fetched before `run`."""

    path: Path
    tables: Mapping[str, Any]  # what is added to the workspace's settings
    settings: Settings
    files: Mapping[str, list[Item]]  # by feed
    now: Moment

    @property
    def bytes(self) -> int:
        return sum(item.size for items in self.files.values() for item in items)

    def __str__(self) -> str:
        assert self.settings.region
        first, last = (
            str(end)[:10] for end in (self.settings.period.start, self.settings.period.end)
        )
        lines = [
            f"Region {described(self.settings.region)}; {' and '.join(self.settings.variables)}; "
            f"cycles from {first} {'on' if last > '9000' else f'to {last}'}."
        ]
        for name, items in self.files.items():
            size, address = sources.size(sum(i.size for i in items)), self.settings.addresses[name]
            files = sources.count(len(items), "file")
            lines.append(f"  {FEEDS[name].label:<26}{files:>12}{size:>9}  {address}")
        return "\n".join([*lines, f"This will download about {sources.size(self.bytes)}."])

    def run(self, progress: Progress = silent) -> Updated:
        workspace = Workspace.create(self.path)
        with workspace.writing() as batch:
            document = tomlkit.parse((self.path / CONFIG).read_text("utf-8-sig"))
            _merge(document, self.tables)
            batch.stage(self.path / CONFIG).write_text(tomlkit.dumps(document), "utf-8")
        limit = LEEWAY * self.bytes / 1e9
        return update(workspace, retry=True, gigabytes=limit, now=self.now, progress=progress)


def live(
    workspace: Location,
    region: str | Sequence[str | float] | None = None,
    *,
    feeds: str | Sequence[str] = (),
    days: int | None = None,
    start: Moment = None,
    end: Moment = None,
    variables: Sequence[str] = (),
    cycle_hours: Sequence[int] = (),
    keep_days: int | None = None,
    addresses: Mapping[str, str] | None = None,
    watch: Location | None = None,
    now: Moment = None,
) -> Backfill:
    """Plan to follow NOAA's forecast and AirNow, and any other `feeds`. Print it, then `run` it.

    `region` is west, south, east and north, or US states. The history is the last `days`, or runs
    from `start`. What is not given stays as the workspace has it.
    """
    path, addresses, clock = Path(workspace).absolute(), addresses or {}, sources.moment(now)
    held = Workspace(path).config if (path / CONFIG).exists() else {}
    before, ledger = Settings.of(held, path), Ledger(path)
    if held.get("simulated"):
        raise TrueplumeError("This workspace is simulated. Give real data a folder of its own.")
    box = before.region if region is None else box_of(region)
    if box is None:
        raise TrueplumeError("Give a --region: west,south,east,north in degrees, or US states.")
    if before.region and box != before.region and any(map(ledger.taken, FEEDS)):
        raise TrueplumeError(
            f"This workspace holds the region {described(before.region)}. "
            "Give another region a workspace of its own."
        )
    if days is not None and (start is not None or not 1 <= days <= MOST_DAYS):
        raise TrueplumeError(f"Give either --from, or --days from 1 to {MOST_DAYS}.")
    if days or not (start or before.addresses):
        last = min(clock, Period.of(None, end).end)
        start = (last - (days or USUAL_DAYS) * DAY).astype("datetime64[D]")
    own = {
        "region": list(box),
        "from": start and str(start),
        "to": end and str(end),
        "variables": list(variables) or None,
        "cycle_hours": list(cycle_hours) or None,
        "keep_grids_days": before.keep_grids_days if keep_days is None else keep_days,
    }
    asked = ",".join([feeds] if isinstance(feeds, str) else feeds).lower().replace(",", " ").split()
    for name in {*asked, *addresses} - ADDRESSES.keys():
        raise unknown("feed called", name, ADDRESSES)
    known = {**ADDRESSES, **before.addresses, **addresses}
    names = dict.fromkeys([*ALWAYS_FED, *asked, *before.addresses])
    if "rival" not in {*before.addresses, *addresses}:  # it lies beside the raw forecast
        known["rival"] = known["aqm"]
    tables: dict[str, Any] = {
        "live": {name: value for name, value in own.items() if value is not None},
        "feeds": {name: {"address": known[name]} for name in names},
    }
    if watch is not None:
        tables["feeds"]["inbox"] = {"folder": str(Path(watch).absolute())}
    settings = Settings.of(_merge(tomlkit.parse(tomlkit.dumps(held)), tables).unwrap(), path)
    items = {
        name: FEEDS[name].items(settings, clock.astype(datetime)) for name in settings.addresses
    }
    if not items["aqm"] and not items["airnow"]:
        raise TrueplumeError("NOAA's archive runs from 2020-01-01 to now. Choose a period in it.")
    files = {n: [i for i in each if i.name not in ledger.taken(n)] for n, each in items.items()}
    return Backfill(path, tables, settings, files, now)


def _merge(document: Any, changes: Mapping[str, Any]) -> Any:
    """In place, so that the user's comments and other settings stay."""
    for name, value in changes.items():
        if isinstance(value, Mapping) and name in document:
            _merge(document[name], value)
        else:
            document[name] = value
    return document
