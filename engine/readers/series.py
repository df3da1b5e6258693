"""Tables of observations and forecasts, long or wide."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import xarray as xr

from trueplume.engine.readers import needs
from trueplume.engine.readers.arrays import Keys, Stamp, arrange
from trueplume.engine.readers.header import Column
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.meanings import FORECAST_ROLES, Meaning, meanings_of
from trueplume.engine.readers.numbers import read_numbers
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.readers.stations import check_one_place, stations_in
from trueplume.engine.readers.values import Values, values_of
from trueplume.engine.readers.when import keys_of
from trueplume.engine.schema.delivery import Account, Delivery
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAILY

_AXES = {"members": "member", "stations": "station"}


def read_series(sheet: Sheet, hints: Hints, stamp: Stamp | None = None) -> Delivery:
    """`stamp` is how this kind of file is known to date its values."""
    account, roles = sheet.account, sheet.roles
    meanings, spare = meanings_of(sheet, hints)
    places = [roles["lat"], roles["lon"]] if {"lat", "lon"} <= roles.keys() else []
    by_column = any(meaning.part == "stations" for meaning in meanings)
    on_grid = bool(places) and not ("station" in roles or hints.station or by_column)
    issued = on_grid or bool(roles.keys() & FORECAST_ROLES)
    forecast = {m: m.is_forecast or on_grid or (issued and m.part == "stations") for m in meanings}
    forecasts = any(forecast.values())
    needs.check(sheet, meanings, spare, hints, forecasts or on_grid)
    account.notes += _notes(sheet, meanings, spare, hints)

    columns = [meaning.column for meaning in meanings]
    numbers = read_numbers(sheet, columns + places, np.float64 if places else np.float32)
    if on_grid:
        from trueplume.engine.readers import table_grids  # its map library is slow to import

        space = table_grids.place_rows(sheet, numbers, meanings, hints)
    elif "station" not in roles:
        sheet.is_of(hints.station or "")
    keys, daily, said = keys_of(sheet, hints, forecasts)
    if places and hints.station and "station" not in roles:
        check_one_place(sheet, numbers, keys.seconds)
    values = values_of(sheet, meanings, numbers, hints)
    stations = None if on_grid or by_column else stations_in(sheet, numbers, hints)
    del numbers
    if not sheet.kept.all():
        keys = Keys._make(None if key is None else key[sheet.kept] for key in keys)
        values = {meaning: column[sheet.kept] for meaning, column in values.items()}
    # The text of a large table takes as much memory as its arrays.
    sheet.cells.clear()
    pa.default_memory_pool().release_unused()

    stamp = None if daily else said or stamp or hints.stamp
    is_forecast = {meaning.column: flag for meaning, flag in forecast.items()}
    ahead = {m: column for m, column in values.items() if is_forecast[m.column]}
    seen = {m: column for m, column in values.items() if not is_forecast[m.column]}
    delivery = Delivery(account, stations=stations)
    delivery.forecasts = _arrays(keys, ahead, account, stamp, daily)
    # An observation stands again beside each forecast of it, and those rows are not spare.
    tally = Account("", "", notes=account.notes) if ahead else account
    delivery.observations = _arrays(
        keys._replace(cycle=None, member=None), seen, tally, stamp, daily
    )
    if not delivery.forecasts and not delivery.observations:
        raise TrueplumeError("Every value is for a period that ends at its issue time.")
    account.notes = list(dict.fromkeys(account.notes))
    account.kind = " and ".join(["forecasts"] * bool(ahead) + ["observations"] * bool(seen))
    if on_grid:
        account.kind = "grids"
        return Delivery(account, grids=table_grids.as_grids(delivery.forecasts, space))
    return delivery


def _notes(sheet: Sheet, meanings: list[Meaning], spare: list[Column], hints: Hints) -> list[str]:
    """How the columns were taken, where the titles alone do not show it."""
    titles = defaultdict(list)
    marked = {m.variable for m in meanings if m.column.name != m.variable}
    for m in meanings:
        if m.variable and m.variable in marked:
            titles[m.variable, m.part].append(m.column.title)
    notes = [
        f"{name}, {part}: {', '.join(found[:3])}"
        + f" and {len(found) - 3} more" * (len(found) > 3)
        + "."
        for (name, part), found in titles.items()
    ]
    if spare:
        ignored = ", ".join(column.title for column in spare)
        notes.append(f"Ignored, as no variable with a unit (see --columns): {ignored}.")
    own = sheet.roles.get("station")
    if own and hints.station and hints.station not in sheet.stations.categories:
        notes.append(
            f"{own.title!r} names the stations. For --station to name them, add "
            f"--columns '{own.stem}=ignore'."
        )
    return notes


def _arrays(
    keys: Keys, values: Values, account: Account, stamp: Stamp | None, daily: bool
) -> list[xr.DataArray]:
    """An array for each variable, with its columns side by side as members or stations."""
    if not values:
        return []
    named = {f"{m.variable}/{number}": column for number, (m, column) in enumerate(values.items())}
    parts = defaultdict(list)
    for meaning, array in zip(values, arrange(keys, named, account, stamp), strict=True):
        if array.size:
            parts[meaning.variable].append((meaning, array))
    return [
        _joined(found).rename(name).assign_attrs(units=found[0][0].unit, **(DAILY if daily else {}))
        for name, found in parts.items()
    ]


def _joined(parts: list[tuple[Meaning, xr.DataArray]]) -> xr.DataArray:
    first, array = parts[0]
    odd = next((meaning for meaning, _ in parts if meaning.part != first.part), None)
    if odd or (first.part == "members" and "member" in array.dims):
        title = (first if odd is None or odd.label else odd).column.title
        raise TrueplumeError(
            f"{title!r} does not fit the other columns of {first.variable}. Use --columns "
            f"'{title}=members' or '{title}=ignore'."
        )
    if first.part not in _AXES:
        return array
    axis = _AXES[first.part]
    parts = sorted(parts, key=lambda part: part[0].label)
    slices = [a.squeeze(axis, drop=True) if axis in a.dims else a for _, a in parts]
    whole = xr.concat(slices, axis, join="outer")
    whole = whole.assign_coords({axis: np.array([meaning.label for meaning, _ in parts], object)})
    order = [dim for dim in ("station", "time", "cycle", "lead", "member") if dim in whole.dims]
    return whole.transpose(*order).astype(np.float32, order="C", copy=False)
