"""People's own tables of stations, observations or forecasts: the header says which."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from trueplume.engine.readers import typed
from trueplume.engine.readers.delimited import Cells, NoTable, split, split_text
from trueplume.engine.readers.header import ISSUE_ROLES, TIME_ROLES
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.meanings import FORECAST_ROLES, meanings_of
from trueplume.engine.readers.monitors import recognised
from trueplume.engine.readers.reshape import reshaped
from trueplume.engine.readers.series import read_series
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.readers.stations import read_stations
from trueplume.engine.schema.delivery import Account, Delivery
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import CATALOGUE

_KEYS = ("station", *TIME_ROLES, *ISSUE_ROLES, "lat")  # a table needs one of them
_IN_LISTS = ("createdat", "starttime", "endtime")  # times that a list of stations may give
_SHEET = "{sheet}"  # in `Hints.station`, it stands for a sheet's name


def read(path: Path, hints: Hints) -> Delivery:
    with path.open("rb") as file:
        signature = file.read(4)
    if signature in typed.WORKBOOK:
        return _read_workbook(path, hints)
    splitter = typed.split_parquet if signature == typed.PARQUET else split
    return _read_cells(path.name, splitter(path, _KEYS, hints), hints)


def _read_cells(name: str, cells: Cells, hints: Hints) -> Delivery:
    cells, stamp = recognised(reshaped(cells), hints)
    sheet = Sheet(name, cells, _KEYS)
    roles = sheet.roles.keys()
    times = [sheet.roles[role] for role in roles & {*TIME_ROLES, *FORECAST_ROLES} - {"lead"}]
    if {"station", "lat", "lon"} <= roles and all(time.key in _IN_LISTS for time in times):
        variables = {meaning.variable for meaning in meanings_of(sheet, hints)[0]}
        if not times or not variables & {"", *CATALOGUE}:
            sheet.account.kind = "stations"
            return read_stations(sheet)
    if times or {"lat", "lon"} <= roles or meanings_of(sheet, hints)[0]:
        return read_series(sheet, hints, stamp)
    titles = ", ".join(column.title for column in sheet.columns[:12])
    raise NoTable(
        f"The columns are {titles}. Stations need 'lat' and 'lon', and observations need 'time'. "
        "Say which column is which as in --columns Datum=time."
    )


def _read_workbook(path: Path, hints: Hints) -> Delivery:
    parts: dict[str, Delivery] = {}
    skipped: dict[str, NoTable] = {}
    for name, text in typed.sheets(path):
        own = replace(hints, station=hints.station and hints.station.replace(_SHEET, name))
        try:
            cells = split_text(text, _KEYS, hints.columns)
            parts[name] = _read_cells(path.name, replace(cells, typed=True), own)
        except NoTable as error:
            skipped[name] = error
        except TrueplumeError as error:
            raise TrueplumeError(f"Sheet {name!r}: {error}") from error
    if not parts:
        faults = (f"Sheet {name!r}: {error}" for name, error in skipped.items())
        raise TrueplumeError(next(faults, "The workbook has no sheet in view."))
    if hints.station:
        _check_apart(parts, hints.station)
    delivery = _merged(path.name, parts) if len(parts) > 1 else parts.popitem()[1]
    if skipped:
        delivery.account.notes.append(f"Sheets without a table: {', '.join(skipped)}.")
    return delivery


def _check_apart(parts: dict[str, Delivery], station: str) -> None:
    """Sheets of different monitors, all given to one station, would overwrite each other."""
    owner: dict[tuple, str] = {}
    for name, part in parts.items():
        for array in part.observations:
            if list(array["station"].values) != [station]:
                continue
            # The first and last hours may be shared by sheets that follow each other.
            for time in array[0].dropna("time")["time"].values[1:-1]:
                if (other := owner.setdefault((array.name, time), name)) != name:
                    raise TrueplumeError(
                        f"The sheets {other!r} and {name!r} cover the same hours. If each is a "
                        f"station, use --station '{_SHEET}'."
                    )


def _merged(name: str, parts: dict[str, Delivery]) -> Delivery:
    kinds = (kind for part in parts.values() for kind in part.account.kind.split(" and "))
    whole = Delivery(Account(name, " and ".join(dict.fromkeys(kinds))))
    for sheet, part in parts.items():
        whole.account.read += part.account.read
        whole.account.set_aside += part.account.set_aside
        whole.account.notes += (f"Sheet {sheet!r}: {note}" for note in part.account.notes)
        whole.observations += part.observations
        whole.forecasts += part.forecasts
        whole.grids += part.grids
        if part.stations is not None:
            earlier = pd.DataFrame() if whole.stations is None else whole.stations
            whole.stations = part.stations.combine_first(earlier)
    return whole
