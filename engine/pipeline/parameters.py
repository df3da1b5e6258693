"""Fitted parameters out of a workspace, and into one."""

from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.methods.learner import Learner
from trueplume.engine.pipeline import fits, tasks, writers
from trueplume.engine.pipeline.runs import Run, Settings, Subject, share_out
from trueplume.engine.readers import Hints
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import TIME, from_hours, to_hours
from trueplume.engine.schema.period import ALWAYS, Moment, Period
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.units import spelling
from trueplume.engine.workspace import Workspace, cf
from trueplume.engine.workspace.files import naming_damage
from trueplume.engine.workspace.folder import Location

MOST_ROWS = 2_000_000


def fit(
    workspace: Location,
    variable: str,
    method: str,
    out: Location | None = None,
    *,
    start: Moment = None,
    end: Moment = None,
    settings: Settings | None = None,
    source: str | None = None,
    progress: Progress = silent,
) -> xr.Dataset:
    """The parameters of a method's latest run, also written to `out` as `.csv` or `.nc`."""
    subject, period = Subject.of(Workspace(workspace), variable, source), Period.of(start, end)
    ((name, own),) = share_out([method], settings).items()
    run = subject.latest_run(name, own)
    attrs = {"method": name} | ({"data": "simulated"} if subject.workspace.simulated else {})
    as_netcdf = out is not None and writers.is_netcdf(Path(out), subject.workspace)
    found = fits.load(run, run.period if period == ALWAYS else period, progress).assign_attrs(attrs)
    if out is not None:
        with writers.staged(Path(out)) as path:
            if as_netcdf:
                cf.write(found, path)
            else:
                as_table(found).to_csv(path, index=False, date_format="%Y-%m-%dT%H:%M:%SZ")
    return found


def as_table(found: xr.Dataset) -> pd.DataFrame:
    """What does not vary along an axis is repeated. Rows with no fit are left out."""
    if prod(found.sizes.values()) > MOST_ROWS:
        raise TrueplumeError(
            "This fit is too large for a table. Write it to .nc, or narrow --from."
        )
    dims = [dim for dim in ("cycle", "lead", "station", "member") if dim in found.dims]
    order = [*dims, *(dim for dim in found.dims if dim not in dims)]
    table = found.to_dataframe(order).dropna(how="all").reset_index()
    for name in {"station", "member"} & set(table):
        table[name] = table[name].map(writers.as_cell)
    labels = {
        name: found.attrs[name] for name in ("units", "method", "data") if name in found.attrs
    }
    return table.rename(columns={"cycle": "issue_time"}).assign(**labels)


def load(run: Run, path: Path, units: str | None) -> str:
    """Copy a file's fit into the workspace, and return the name for the setting `loaded`."""
    subject, method = run.subject, run.method.name
    if not isinstance(run.method, Learner):
        raise TrueplumeError(f"{method} fits no parameters, so it cannot load any.")
    subject.require_forecasts()
    found = _read(path)
    if found.attrs.get("method", method) != method:
        raise TrueplumeError(f"{path.name} is a fit of {found.attrs['method']}, not of {method}.")
    unit = found.attrs.get("units") or spelling(units or "")
    if not unit:
        raise TrueplumeError(
            f"{path.name} does not say which units it was fitted in. Add a column 'units', "
            f"or --fit-units {subject.variable.units}."
        )
    subject.variable.in_units(unit)  # refuses a wrong one
    if "date" in found.dims:
        found = _by_cycle(found, subject)
    found, last = found.assign_attrs(units=unit), subject.forecasts.steps[-1:]
    trial = tasks.task(run, Period(last[0], last[0]))
    serving = run.method.fitted_at(subject.forecasts.steps)[-1:]
    try:
        run.method.correct(replace(trial, fit=fits.applied(found, serving)))
    except (KeyError, ValueError) as error:
        raise TrueplumeError(f"{path.name} is no fit that {method} can apply: {error}") from error
    with subject.workspace.writing() as batch:
        return subject.workspace.loaded_fits.add(batch, found, path.name.partition(".")[0])


def _read(path: Path) -> xr.Dataset:
    if path.suffix.lower() == ".nc":
        with naming_damage(path):
            return cf.read(path)
    from trueplume.engine.readers.fits import read_fit  # slow to import

    try:
        return read_fit(path, Hints())
    except TrueplumeError as error:
        raise TrueplumeError(f"{path.name}: {error}") from error


def _by_cycle(found: xr.Dataset, subject: Subject) -> xr.Dataset:
    """A fit by valid date knows the days up to one lead before it, so it serves only that lead."""
    leads, hours = subject.forecasts.axes["lead"], np.unique(to_hours(subject.cycles) % 24)
    if len(leads) > 1 or len(hours) > 1:
        raise TrueplumeError(
            "A fit by valid date suits forecasts with one lead and one cycle a day. "
            "Give it the columns issue_time and lead."
        )
    valid = to_hours(found["date"].values.astype(TIME)) // 24 * 24 + (hours[0] + leads[0]) % 24
    return found.rename(date="cycle").assign_coords(cycle=from_hours(valid - leads[0]))
