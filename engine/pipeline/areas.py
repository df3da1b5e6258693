"""A workspace's forecast areas: those that people have defined, or else the usual ones."""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from cachetools import LRUCache, cached

from trueplume.engine.pipeline.runs import forecasting_sources
from trueplume.engine.pipeline.stations import some_of
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.spatial.areas import Area, usual
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace import areas as stored
from trueplume.engine.workspace.folder import Location

MOST_AREAS = 5000
LONGEST_NAME = 100


def areas(
    workspace: Location,
    file: Location | None = None,
    *,
    name_field: str | None = None,
    stations: Mapping[str, Sequence[str]] | None = None,
    places: Mapping[str, Sequence[float]] | None = None,
    remove: Sequence[str] = (),
    reset: bool = False,
) -> pd.DataFrame:
    """List the areas, after any changes. An added one replaces the one of its name.

    They come from a `file`, from lists of `stations` by id or name, or from `places` as
    (lat, lon). `reset` removes all that were defined before.
    """
    place = Workspace(workspace)
    added = [Area(name, tuple(ids)) for name, ids in (stations or {}).items()]
    added += [_place(name, position) for name, position in (places or {}).items()]
    if file is not None:
        from trueplume.engine.readers.areas import read_areas

        added += read_areas(Path(file), name_field)
    if added or remove or reset:
        define(place, added, [a.name for a in stored.read(place.path)] if reset else remove)
    return listed(place)


def define(workspace: Workspace, added: Sequence[Area], remove: Sequence[str] = ()) -> None:
    """All or nothing."""
    if len(added) > MOST_AREAS:
        raise TrueplumeError(f"That is {len(added):,} areas, and the limit is {MOST_AREAS:,}.")
    known = _spellings(network(workspace).combine_first(workspace.stations()))
    tidy = [Area(_name(a.name), _ids(a, known) if a.shape is None else (), a.shape) for a in added]
    for name, count in Counter(area.name for area in tidy).items():
        if count > 1:
            raise TrueplumeError(f"{count} areas are called {name!r}. Give each a name of its own.")
    stored.change(workspace.path, tidy, remove)


def listed(workspace: Workspace) -> pd.DataFrame:
    """`area`, `kind`, whether it is your `own`, its number of `monitors`, and their `stations`."""
    own, stations = {area.name for area in stored.read(workspace.path)}, network(workspace)
    found = ((area, area.among(stations)) for area in of_workspace(workspace))
    rows = [(a.name, a.kind, a.name in own, len(ids), tuple(ids.tolist())) for a, ids in found]
    return pd.DataFrame(rows, columns=["area", "kind", "own", "monitors", "stations"])


def of_workspace(workspace: Workspace) -> list[Area]:
    """Places stand beside the usual areas. An outline or a list of stations replaces them."""
    own = stored.read(workspace.path)
    if any(area.kind != "place" for area in own):
        return own
    named = {area.name: area for area in (*_usual(network(workspace)), *own)}
    return [named[name] for name in sorted(named)]


def members(workspace: Workspace, stations: pd.DataFrame) -> dict[str, np.ndarray]:
    """The ids in each area that has any of the stations."""
    found = {area.name: area.among(stations) for area in of_workspace(workspace)}
    return {name: ids for name, ids in found.items() if len(ids)}


def positions(workspace: Workspace) -> pd.DataFrame:
    """By name, the `lat` and `lon` at which to mark each area that has a position."""
    located = network(workspace).dropna(subset="lat")[["lat", "lon"]]

    def middle(area: Area) -> Sequence[float] | None:
        ids = area.among(located)
        return area.point or (np.median(located.loc[ids], axis=0).tolist() if len(ids) else None)

    points = {area.name: at for area in of_workspace(workspace) if (at := middle(area))}
    return pd.DataFrame(points.values(), list(points), ["lat", "lon"], float)


@cached(LRUCache(4), key=lambda w: (w.path, w.until(None).revision), lock=threading.Lock())
def network(workspace: Workspace) -> pd.DataFrame:
    """The stations with any data, which may be few of those listed. Nobody may change it."""
    whole = workspace.until(None)  # so that an "as of" clock moves no borders
    held = [
        series
        for name in whole.variables()
        for series in (
            *(whole.observations(name, daily=daily) for daily in (False, True)),
            *(whole.forecasts(name, source) for source in forecasting_sources(whole, name)),
        )
    ]
    ids = {id_ for each in held if each for id_ in each.axes["station"].tolist()}
    return whole.stations(sorted(ids))


@cached(LRUCache(4), key=lambda table: table.to_csv(), lock=threading.Lock())
def _usual(stations: pd.DataFrame) -> list[Area]:
    return usual(stations)


def _name(text: str) -> str:
    name = " ".join(text.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise TrueplumeError(f"An area needs a name, of up to {LONGEST_NAME} characters.")
    return name


def _place(name: str, position: Sequence[float]) -> Area:
    if len(position) != 2 or not (abs(position[0]) <= 90 and abs(position[1]) <= 360):
        raise TrueplumeError(f"{name!r} needs a latitude and then a longitude, as 48.36,-120.12.")
    return Area(name, shape=shapely.Point(position[1], position[0]))


def _spellings(known: pd.DataFrame) -> dict[str, str]:
    """A station goes by its id or name, and a spreadsheet may have dropped an id's first zeros."""
    texts = pd.concat([known["name"], known.index.to_series()]).map(_plain)
    pairs = pd.DataFrame({"text": texts.to_numpy(), "id": texts.index}).drop_duplicates()
    clear = pairs.drop_duplicates("text", keep=False)
    return dict(clear.to_numpy()) | {id_: id_ for id_ in known.index}


def _plain(text: str) -> str:
    return text.casefold().lstrip("0")


def _ids(area: Area, known: Mapping[str, str]) -> tuple[str, ...]:
    given = filter(None, map(str.strip, area.stations))
    ids = {text: known.get(text) or known.get(_plain(text), "") for text in given}
    if not ids:
        raise TrueplumeError(f"{area.name!r} needs at least one station.")
    if lacking := [text for text, id_ in ids.items() if not id_]:
        raise TrueplumeError(
            f"{area.name!r} lists what is not one station's id or name: {some_of(lacking)}."
        )
    return tuple(sorted(set(ids.values())))
