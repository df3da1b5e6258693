"""Files into a workspace."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xarray as xr

from trueplume.engine import readers
from trueplume.engine.pipeline import origins
from trueplume.engine.pipeline import stations as station_lists
from trueplume.engine.pipeline.ingest_grids import add_grids
from trueplume.engine.schema.delivery import Account, Delivery, conversion_note
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import ANALYSIS, DEFAULT_SOURCE, is_daily
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.variables import CATALOGUE, with_units
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import CONFIG, Location, source_name

RIVAL = "rival"
_FILES_SHOWN = 4


@dataclass(frozen=True)
class Report:
    accounts: list[Account]
    notes: list[str]

    @property
    def has_remarks(self) -> bool:
        """Whether a file was not simply taken as it stands."""
        return any(account.notes or account.kept < account.read for account in self.accounts)

    def __str__(self) -> str:
        """Many files of one kind are summed."""
        kinds = defaultdict(list)
        for account in self.accounts:
            kinds[account.kind, account.item].append(account)
        shown = (
            few if len(few) <= _FILES_SHOWN else [Account.total(few)] for few in kinds.values()
        )
        return "\n".join(map(str, [*chain(*shown), *self.notes]))


def ingest(
    workspace: Location,
    files: Location | Iterable[Location],
    *,
    source: str | None = None,
    progress: Progress = silent,
    **hints: Any,
) -> Report:
    """Read files, folders and archives into a workspace, new or not. A bad file changes nothing.

    Where files overlap, with each other or with what is stored, the later one wins.
    Forecasts go to `source`, or else to the one that the file shows them to be from.
    `hints` are the fields of `readers.Hints`, for what a file cannot say.
    """
    paths = [Path(file) for file in ([files] if isinstance(files, str | PathLike) else files)]
    source, deliveries = None if source is None else source_name(source), []
    given = {name: hint for name, hint in hints.items() if hint is not None}
    known = readers.Hints(**given, analysis=source == ANALYSIS)
    with TemporaryDirectory(prefix="trueplume-") as scratch:  # grids are read as they are stored
        found, done = readers.Gathering(paths, Path(scratch)), 0
        for delivery in readers.read_all(found.inputs, known):
            deliveries.append(delivery)
            done += delivery.account.files
            progress(done / len(found.inputs) / 2)
        if known.region:
            stored = Workspace(workspace).stations() if Path(workspace, CONFIG).exists() else None
            station_lists.confine(deliveries, stored, known)
        with _created(Path(workspace)) as folder:
            notes = store(folder, deliveries, source, part(progress, 1, 2))
    skipped = _listed("Skipped, as no data", set(found.skipped))
    return Report([delivery.account for delivery in deliveries], skipped + notes)


def store(
    workspace: Workspace,
    deliveries: Sequence[Delivery],
    source: str | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Add deliveries, all or none, and say what the user should know."""
    observations = [array for delivery in deliveries for array in delivery.observations]
    forecasts: dict[str, list[xr.DataArray]] = defaultdict(list)
    grids: dict[str, list[xr.DataArray]] = defaultdict(list)
    for delivery in deliveries:
        forecasts[_source_for(delivery, source)] += delivery.forecasts
        grids[_source_for(delivery, source)] += delivery.grids
    at_stations = [*observations, *chain(*forecasts.values())]
    with workspace.writing() as batch:
        units, notes = _storage_units(workspace, [*at_stations, *chain(*grids.values())])
        for owner in forecasts:
            _check_kinds(workspace, forecasts[owner] + grids[owner], owner)
        before = workspace.stations()
        stations = station_lists.updated(before, deliveries, notes)

        series = defaultdict(list)
        for owner, arrays in [("", observations), *forecasts.items()]:
            for array in arrays:
                series[owner, str(array.name), is_daily(array)].append(array)
        for done, ((owner, name, daily), arrays) in enumerate(series.items(), 1):
            target = (
                workspace.forecasts(name, owner)
                if owner
                else workspace.observations(name, daily=daily)
            )
            target.add(batch, [with_units(array, units[name]) for array in arrays])
            progress(done / len(series) / 2)

        layers = {(kind, day): table for each in deliveries for kind, day, table in each.layers}
        for (kind, day), table in layers.items():
            workspace.layers(kind).replace(batch, day, table)

        origins.record(workspace, batch, deliveries)

        moved, beyond = station_lists.moved(before, stations), set()
        for done, (owner, arrays) in enumerate(grids.items()):
            rest = part(part(progress, 1, 2), done, len(grids))
            beyond |= add_grids(workspace, batch, arrays, owner, units, stations, moved, rest)
            moved = moved[:0]
        # Last, so that after a crash the next ingest still sees which stations are new.
        if not station_lists.same(before, stations):
            workspace.write_stations(batch, stations)
        notes += [] if len(batch) else ["The workspace already held all of this."]

    ids = set().union(*(array["station"].values.tolist() for array in at_stations))
    unlocated = ids - set(stations.dropna(subset="lat").index)
    notes += _listed("Stations with data but no position, kept off the map until listed", unlocated)
    notes += _listed("Stations beyond a grid, with no forecast from it", beyond)
    progress(1)
    return list(dict.fromkeys(notes))


@contextmanager
def _created(path: Path) -> Iterator[Workspace]:
    """A new workspace goes again if nothing comes into it, as some damage shows only in storing."""
    path = path.absolute()
    before = set(path.glob("*"))
    folders = [folder for folder in (path, *path.parents) if not folder.exists()]
    workspace = Workspace.create(path)
    try:
        yield workspace
    except BaseException:
        made = set(path.glob("*")) - before
        if path / CONFIG in made and made <= {path / CONFIG, path / ".lock"}:
            with suppress(OSError):
                for file in made:
                    file.unlink()
                for folder in folders:
                    folder.rmdir()
        raise


def _source_for(delivery: Delivery, named: str | None) -> str:
    """A rival's corrected product never lands on the raw forecasts that it came with."""
    own = delivery.source or DEFAULT_SOURCE
    return own if named is None or (own.endswith(RIVAL) and not named.endswith(RIVAL)) else named


def _storage_units(
    workspace: Workspace, arrays: list[xr.DataArray]
) -> tuple[dict[str, str], list[str]]:
    """A variable keeps the first unit that it came in, if that is an everyday one."""
    units: dict[str, str] = {}
    notes, held = [], workspace.variables()
    for name, unit in dict.fromkeys((str(array.name), array.attrs["units"]) for array in arrays):
        known = CATALOGUE.get(name)
        if name not in units:
            first = known.units if known and unit not in known.other_units else unit
            units[name] = workspace.variable(name).units if name in held else first
        if unit != units[name]:
            notes.append(conversion_note(name, unit, units[name]))
    return units, notes


def _check_kinds(workspace: Workspace, arrays: list[xr.DataArray], source: str) -> None:
    """A source's forecasts of a variable are all daily or none, and all ensembles or none."""

    def kind(data: xr.DataArray) -> str:
        ensemble = "ensemble" if "member" in data.dims else "single"
        return f"{'daily' if is_daily(data) else 'timed'} {ensemble} forecasts"

    kinds = defaultdict(set)
    for array in arrays:
        kinds[str(array.name)].add(kind(array))
    for name, found in kinds.items():
        series, grids = workspace.forecasts(name, source), workspace.grids(name, source)
        found |= {kind(series.read(cycle=series.steps[:0]))} if series else set()
        found |= {kind(grids.outline(grids.cycles[-1]))} if grids else set()
        if len(found) > 1:
            raise TrueplumeError(
                f"The source {source!r} cannot hold both {' and '.join(sorted(found))} of {name}. "
                "Give one of them a name of its own with --source."
            )


def _listed(what: str, ids: set[str]) -> list[str]:
    return [f"{what}: {station_lists.some_of(ids)}."] if ids else []
