"""A run's distribution on the grid, for maps of quantiles, probabilities and members."""

import numpy as np
import xarray as xr

from trueplume.engine.distributions import Distribution, Ensemble
from trueplume.engine.pipeline import calibrated, days, fields, fits
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.period import Period
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.variables import Statistic
from trueplume.engine.spatial.spreading import PAPER

LEVELS = np.linspace(0, 1, 21).clip(0.01, 0.99)


def distribution(
    run: Run,
    cycle: np.datetime64,
    lead: int,
    statistic: Statistic | None = None,
    progress: Progress = silent,
    centre: xr.DataArray | None = None,
    **cells: slice,
) -> Distribution:
    """Of one lead, on (lead, y, x). `centre` is the corrected field, if the caller has it."""
    subject = run.subject
    run.require_distribution()
    if statistic is None or subject.is_daily:
        once = _once(run, cycle, lead)
        if run.method.name == "raw":
            return Ensemble(subject.grids.read(cycle, lead=once, **cells))
        if found := calibrated.distribution(run, cycle, progress, lead=once, **cells):
            return found
    if centre is None:
        centre = fields.values(run, cycle, statistic, progress, **cells)
    return _from_stations(run, cycle, statistic, centre.sel(lead=[lead]))


def members(
    run: Run, cycle: np.datetime64, lead: int, progress: Progress = silent, **cells: slice
) -> xr.DataArray:
    """Whole fields on (lead, member, y, x), each of which could be the weather."""
    if draw := getattr(run.method, "fields", None):
        grid = run.subject.grids.read(cycle, lead=_once(run, cycle, lead))
        # Drawn whole, so that a thinned field is the same field.
        return draw(fits.load(run, Period(cycle, cycle), progress), grid).members().isel(cells)
    once = _once(run, cycle, lead)
    if run.method.name == "raw" and run.subject.is_ensemble:
        return run.subject.grids.read(cycle, lead=once, **cells)
    found = calibrated.distribution(run, cycle, progress, lead=once, **cells)
    if found is None or not run.subject.is_ensemble:
        raise TrueplumeError(
            f"{run.label} has no member fields here. Try gop, or on an ensemble bma or emos."
        )
    return found.members().transpose("lead", "member", "y", "x")


def _once(run: Run, cycle: np.datetime64, lead: int) -> slice:
    position = int(np.searchsorted(run.subject.grids.outline(cycle)["lead"].values, lead))
    return slice(position, position + 1)


def _from_stations(
    run: Run, cycle: np.datetime64, statistic: Statistic | None, centre: xr.DataArray
) -> Ensemble:
    """The stations' quantiles, less their mean, as surfaces around the corrected field."""
    once, variable = Period(cycle, cycle), run.subject.variable
    run.subject.require_forecasts(once)
    spread = days.distribution(run, once, statistic, partial=True)
    assert spread is not None
    at = spread.reindex(lead=centre["lead"].values)
    offsets = variable.difference(at.quantile(LEVELS), at.mean()).squeeze(["cycle", "lead"])
    table = offsets.transpose("station", "quantile").values
    # Spreading fades with distance. That suits a correction, but no doubt shrinks far from data.
    table = np.column_stack([table, table[:, 0] * 0 + 1])
    *sums, weight = fields.spread(run, offsets["station"].values, table, centre, PAPER)
    values = centre.values[0] + np.divide(sums, np.where(weight > 0, weight, np.nan))
    shaped = centre.expand_dims(member=len(LEVELS), axis=1).rename(variable.name)
    return Ensemble(shaped.copy(data=variable.confine(values)[None].astype(np.float32)))
