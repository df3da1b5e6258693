"""Gridded forecasts in GRIB, editions 1 and 2."""

import re
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path

import numpy as np
import xarray as xr

from trueplume.engine.readers import clock, selection
from trueplume.engine.readers.grib.fields import Field, grids_of
from trueplume.engine.readers.grib.meanings import HRRR, NCEP, SMOKE, Meaning, meaning_of
from trueplume.engine.readers.grib.messages import Keys, Message, messages
from trueplume.engine.readers.grib.places import space_for
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.delivery import Account, Delivery
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import CATALOGUE, canonical_name

_AS_PM25 = "Smoke is read as pm25, as --variable says. It lacks all other particles."


def read(path: Path, hints: Hints) -> Delivery:
    delivery = Delivery(account := Account(path.name, "grids", item="fields"))
    meanings, makers = {}, set()
    for message in messages(path):
        with message.opened() as keys:
            meanings[message] = meaning_of(keys)
            makers.add((keys.get("centre"), keys.get("generatingProcessIdentifier")))
    account.read = len(meanings)

    usual = {meaning.name for meaning in meanings.values() if meaning.usual}
    others = dict.fromkeys(m.name for m in meanings.values() if not (m.usual or m.fault))
    wanted = usual | selection.extras(usual, others, hints)
    fields = []
    for message, meaning in meanings.items():
        if meaning.fault or meaning.name not in wanted:
            account.set_aside[meaning.fault or selection.UNUSED] += 1
            continue
        with message.opened() as keys:
            found = _field(message, keys, meaning, account, hints)
        if isinstance(found, Field):
            fields.append(found)
        else:
            account.set_aside[found] += 1

    unread = [name for name in others if name not in wanted]
    account.notes += [selection.not_read(unread)] if unread else []
    if not fields:
        held = selection.listed(meaning.name for meaning in meanings.values())
        raise TrueplumeError(
            f"It holds {held}, but no field is kept. Set aside: "
            f"{'; '.join(account.set_aside)}.{' Name one with --variable.' * bool(unread)}"
        )
    delivery.grids = grids_of(fields)
    from_ncep = {centre for centre, _ in makers} == {NCEP}
    if makers == {(NCEP, HRRR)}:
        delivery.source = "hrrr"
    elif usual & {"pm25", "o3"} and from_ncep and re.search(r"_bc(?![a-z])", path.name.lower()):
        delivery.source = "noaa-rival"
    return delivery


def joined(grids: list[xr.DataArray]) -> list[xr.DataArray]:
    """With GRIB's as if of one file, since a wind or an hour's rain may take two."""
    fields = dict.fromkeys(field for grid in grids for field in grid.encoding.get("fields", ()))
    found = [grid for grid in grids_of(fields) if grid.size]
    if fields and not found:
        account = next(iter(fields)).account
        raise TrueplumeError(f"{account.name}: It holds only {' and '.join(account.set_aside)}.")
    # Each takes the turn of its last part, so that a later file of another format still wins.
    last = {_run(grid): turn for turn, grid in enumerate(grids) if "fields" in grid.encoding}
    turns = [(turn, grid) for turn, grid in enumerate(grids) if "fields" not in grid.encoding]
    turns += ((last[_run(grid)], grid) for grid in found)
    return [grid for _, grid in sorted(turns, key=itemgetter(0))]


def _run(grid: xr.DataArray) -> tuple:
    return grid.name, grid["cycle"].item()


def _field(
    message: Message, keys: Keys, meaning: Meaning, account: Account, hints: Hints
) -> Field | str:
    """The field, or why it is set aside."""
    name, unit, scale = meaning.name, meaning.unit, 1.0
    issued = datetime.strptime(f"{keys.get('dataDate'):08}{keys.get('dataTime'):04}", "%Y%m%d%H%M")
    seconds = int(issued.replace(tzinfo=UTC).timestamp())
    (start, start_minutes), (lead, minutes) = (divmod(each, 60) for each in keys.minutes())
    if start_minutes or minutes or issued.minute:
        return "a time off the hour"

    if name == SMOKE and canonical_name(hints.variable or "") == "pm25":
        name = "pm25"
        account.notes += [] if _AS_PM25 in account.notes else [_AS_PM25]
    if name == "precipitation":
        start = 0 if keys.get("stepType", str) == "instant" else start
        if start == lead:
            return "a total over no time"
        unit, scale = "mm", 1000 if unit == "m" else 1
    elif name == SMOKE or (name in CATALOGUE and CATALOGUE[name].is_concentration):
        if lead - start > 1:
            return f"a mean over {lead - start} hours (use the hourly product)"
        # NOAA dates an hour's mean at its end, and Trueplume at its start.
        start = lead = lead - 1 if "ave_1hr" in account.name else start
        unit, scale = ("ug/m3", 1e9) if unit == "kg/m3" else (unit, 1)
    else:
        start = lead
    if not meaning.usual and not (unit := hints.unit_for(name, unit, [])):
        return f"no unit (give --units {name}=UNIT)"

    faults = {clock.OUT_OF_YEARS: clock.out_of_years(np.array(seconds))}
    for fault, applies in (faults | clock.lead_faults(np.array(lead), False)).items():
        if applies:
            return fault
    cycle, whole = seconds // clock.HOUR, hints.lead == lead
    if hints.analysis:
        cycle, start, lead = cycle + lead, start - lead, 0
    space, along_grid = space_for(keys, hints), bool(keys.get("resolutionAndComponentFlags") & 8)
    where = (space, cycle, start, lead, _member(keys))
    return Field(message, account, name, unit, scale, *where, along_grid, whole)


def _member(keys: Keys) -> str:
    """ECMWF numbers even a lone forecast, as 0 of 0."""
    number = keys.get("perturbationNumber")
    if keys.get("edition") == 2:
        in_ensemble = keys.get("typeOfEnsembleForecast") is not None
    else:
        in_ensemble = number or keys.get("totalNumber") or keys.get("dataType", str) == "cf"
    return str(number) if in_ensemble and number is not None else ""
