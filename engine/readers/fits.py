"""Fitted parameters as a table: a row for each cycle, lead, station or member that they vary by."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.readers import times
from trueplume.engine.readers.delimited import split
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.numbers import read_numbers
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.schema import units
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import TIME

KEYS = ("station", "member", "issue_time", "date")  # a table needs one of them
NUMBERED = ("lead", "bin", "direction", "distance")
LABELS = ("units", "method", "data")
MOST_CELLS = 50_000_000
# The letters of Sloughter et al. (2007), for BMA of rain.
_LETTERS = {"a0": "dry_intercept", "a1": "dry_slope", "a2": "dry_jump", "b0": "intercept"}
_LETTERS |= {"b1": "slope", "c0": "variance_intercept", "c1": "variance_slope"}


def read_fit(path: Path, hints: Hints) -> xr.Dataset:
    """Issue times become `cycle`, and valid dates `date`. Every row must be whole."""
    sheet = Sheet(path.name, split(path, KEYS, hints), KEYS)
    roles = sheet.roles
    axes = {name: np.asarray(sheet.ids(roles[name])) for name in KEYS[:2] if name in roles}
    for role, dim in (("issue_time", "cycle"), ("date", "date")):
        if text := times.time_text(sheet, None, roles.get(role)):
            order = times.date_order(sheet, [text], hints)
            axes[dim] = times.read_times(sheet, text, order, hints)[0].astype(TIME)
    rest = [column for column in sheet.columns if column not in map(roles.get, KEYS)]
    labels = {c.name: sheet.text(c)[sheet.kept][0] for c in rest if c.name in LABELS}
    numbers = read_numbers(sheet, [c for c in rest if c.name not in LABELS], np.float64)
    numbers = {  # without columns of remarks
        column: found
        for column, found in numbers.items()
        if not (found.unreadable.any() and np.isnan(found.values).all())
    }
    for column, found in numbers.items():
        sheet.set_aside(found.unreadable, "an unreadable number", column)
    if sheet.account.set_aside.total():
        raise TrueplumeError(f"A fit must be whole. {sheet.account.notes[-1]}")

    values = {_LETTERS.get(c.name, c.name): found.values for c, found in numbers.items()}
    table = pd.DataFrame(axes | values)[sheet.kept]
    dims = [*axes, *(name for name in NUMBERED if name in table)]
    table = table.dropna(subset=dims).astype({"lead": np.int64} if "lead" in table else {})
    if table.duplicated(dims).any():
        raise TrueplumeError(f"Two rows are for the same {', '.join(dims)}.")
    if table[dims].nunique().astype(float).prod() * len(values) > MOST_CELLS:
        raise TrueplumeError(f"The fit spans over {MOST_CELLS:,} values. Load it as NetCDF.")
    fit = table.set_index(dims).to_xarray()
    fit = fit.assign_coords({dim: fit[dim].values.astype(str) for dim in KEYS[:2] if dim in dims})
    unit = units.spelling(labels.get("units", ""))
    labels = {name: str(text).lower() for name, text in labels.items()}
    return fit.assign_attrs(labels | ({"units": unit} if unit else {}))
