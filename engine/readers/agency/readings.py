"""From rows to a list of sites and a series for each: what the observation readers share."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.readers import clock
from trueplume.engine.readers.agency.rows import Rows, each
from trueplume.engine.readers.arrays import Keys, arrange
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.delivery import Account, conversion_note
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import CATALOGUE, Variable

NO_VALUE = "no value"
OTHER_PARAMETER = "a parameter that Trueplume does not know"
OUTSIDE = "no position within the region"
SECOND = "another instrument's or a later value for the same site and time"
ODD_UNIT = "an unknown unit (give it as in --units pm25=ug/m3)"

_UNITS = {
    "micrograms/cubic meter (lc)": "ug/m3",
    "micrograms/cubic meter (25 c)": "ug/m3",
    "degrees compass": "degree",
    "degrees centigrade": "degC",
    "meters/second": "m/s",
    "percent relative humidity": "%",
    "millibars": "hPa",
    "watts/m2": "W/m2",
    "watts/sq meter": "W/m2",
    "inches (rainfall)": "inch",
    "millimeters (rainfall)": "mm",
}


class Measured(NamedTuple):
    """One variable's values: the rows that have one, and each row's value and unit."""

    rows: np.ndarray
    values: np.ndarray
    units: pd.Categorical


def by_parameter(
    rows: Rows, parameters: pd.Categorical, names: Mapping[str, str], values: np.ndarray
) -> dict[str, Measured]:
    """For a row per value. `names` gives the variable for each parameter that is wanted."""
    rows.set_aside(~each(parameters, names.__contains__, bool), OTHER_PARAMETER)
    rows.set_aside(np.isnan(values), NO_VALUE)
    order = list(dict.fromkeys(names.values()))
    which = each(
        parameters, lambda text: order.index(names[text]) if text in names else -1, np.int8
    )
    return {name: Measured(which == i, values, rows.text("unit")) for i, name in enumerate(order)}


def hourly_means(name: str, seconds: np.ndarray) -> np.ndarray:
    """The stamps for hourly means that begin at `seconds`.

    Weather is dated at the end, as it is taken to be known from its stamp on.
    """
    return (clock.nearest_hour(seconds) + (CATALOGUE[name].stamp != "start")) * clock.HOUR


def sites(
    rows: Rows, ids: pd.Categorical, hints: Hints, listed: np.ndarray | None = None
) -> pd.DataFrame:
    """Each located site by its last row, among the `listed`. Applies the region."""
    lat, lon = rows.numbers("lat"), rows.numbers("lon")
    located = (abs(lat) <= 90) & (abs(lon) <= 180) & ((lat != 0) | (lon != 0))
    if (impossible := rows.kept & ((abs(lat) > 90) | (abs(lon) > 180))).any():
        rows.account.notes.append(f"Impossible positions, which are ignored: {impossible.sum():,}.")
    if hints.region:
        rows.set_aside(~(located & hints.within(lat, lon)), OUTSIDE)
    usable = np.flatnonzero(rows.kept & located & (True if listed is None else listed))
    last = usable[~pd.Index(ids.codes[usable]).duplicated(keep="last")]
    table = pd.DataFrame(
        {"name": np.asarray(rows.text("name")[last]), "lat": lat[last], "lon": lon[last]},
        pd.Index(np.asarray(ids[last]), str, name="station"),
    )
    if "gmtoffset" in rows:
        table["gmt_offset"] = rows.numbers("gmtoffset")[last]
    return table.assign(name=table["name"].mask(table["name"] == "")).sort_index()


def series(
    rows: Rows,
    ids: pd.Categorical,
    seconds: np.ndarray,
    measured: Mapping[str, Measured],
    hints: Hints,
    rank: np.ndarray | None = None,
    stamped: Callable[[str, np.ndarray], np.ndarray] = hourly_means,
) -> list[xr.DataArray]:
    """Of values for one site and time, the later file's wins, then the lowest `rank`."""
    arrays = []
    sound, used = np.zeros((2, len(rows.kept)), bool)
    for name, (there, values, spelt) in measured.items():
        at = np.flatnonzero(there & rows.kept)
        if not len(at):
            continue
        values, unit = _in_one_unit(CATALOGUE[name], values[at], spelt[at], hints, rows.account)
        at, values = at[~np.isnan(values)], values[~np.isnan(values)]
        sound[at] = True
        times = stamped(name, seconds[at])
        cells = pd.Index(times * len(ids.categories) + ids.codes[at])
        if not cells.is_unique:
            order = np.lexsort((at if rank is None else -rank[at], rows.files[at]))
            best = order[~cells[order].duplicated(keep="last")]
            at, values, times = at[best], values[best], times[best]
        used[at] = True
        if len(at):
            keys = Keys(ids[at], None, times, None)
            (array,) = arrange(keys, {name: values.astype(np.float32)}, rows.account)
            arrays.append(array.assign_attrs(units=unit))
    rows.reject(~sound, ODD_UNIT)
    rows.set_aside(~used, SECOND)
    return arrays


def _in_one_unit(
    variable: Variable, values: np.ndarray, spelt: pd.Categorical, hints: Hints, account: Account
) -> tuple[np.ndarray, str]:
    """NaN where the unit is unknown. Done in 64 bits, so that 0.071 ppm is not 70.99999 ppb."""
    found = {}
    for code in np.flatnonzero(np.bincount(spelt.codes)):
        text = spelt.categories[code]
        try:
            found[code] = hints.unit_for(variable.name, _UNITS.get(text.lower(), text), [])
        except TrueplumeError:
            account.notes.append(
                f"{variable.name} in {text!r} is left out. Give the unit as in "
                f"--units {variable.name}={variable.units}."
            )
    given = set(found.values())
    unit = min(given) if len(given) == 1 and given <= {*variable.other_units} else variable.units
    converted = np.full(len(values), np.nan)
    for code, stated in found.items():
        here = spelt.codes == code
        converted[here] = variable.in_units(stated).convert(values[here], unit)
    account.notes += [
        conversion_note(variable.name, other, unit) for other in sorted(given - {unit})
    ]
    return converted, unit
