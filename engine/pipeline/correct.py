"""Correct forecasts, and store the results."""

from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import xarray as xr

from trueplume.engine.methods import as_text, method_name
from trueplume.engine.pipeline import results
from trueplume.engine.pipeline.runs import Run, Settings, Subject, share_out
from trueplume.engine.schema.period import DAWN, DUSK, Moment, Period
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.folder import Location


def correct(
    workspace: Location,
    variable: str,
    methods: str | Sequence[str] = (),
    *,
    settings: Settings | None = None,
    start: Moment = None,
    end: Moment = None,
    source: str | None = None,
    fit: Location | None = None,
    fit_units: str | None = None,
    progress: Progress = silent,
) -> dict[str, xr.Dataset]:
    """Correct the cycles issued from `start` to `end`, and return each method's result.

    The usual method is `blend`, and for directions `kfan`.
    Only what is missing or stale is computed. A result has `value` on (station, cycle, lead),
    `uncorrected` where the raw value was passed on, and its provenance as attributes.
    `fit` is a file of parameters to apply in place of fitting, in `fit_units` if it names none.
    """
    folder, period = Workspace(workspace), Period.of(start, end)
    names = [methods] if isinstance(methods, str) else list(methods)
    if not names:
        subject = Subject.of(folder, variable, source)
        subject.require_model()
        names = [subject.usual_method]
    if fit is not None:
        from trueplume.engine.pipeline import parameters  # few runs need its readers

        run = Subject.of(folder, variable, source).run(
            names[0], share_out(names, settings)[method_name(names[0])]
        )
        settings = {**(settings or {}), "loaded": parameters.load(run, Path(fit), fit_units)}
    with folder.writing() as batch:
        subject = Subject.of(folder, variable, source)
        subject.require_forecasts(period)
        runs = [subject.run(name, own) for name, own in share_out(names, settings).items()]
        if any(run.method.needs_model for run in runs):
            subject.require_model()
        records = [_record(run, period) for run in runs]  # and so every run is checked first
        for position, (run, record) in enumerate(zip(runs, records, strict=True)):
            held = results.only_current(run, run.stored.headers(period))
            results.compute(run, period, held, part(progress, position, len(runs)), batch)
            run.stored.write_record(batch, record | {"finished": datetime.now(UTC).isoformat()})
    progress(1)
    return {run.label: results.load(run, period).assign_attrs(provenance(run)) for run in runs}


def provenance(run: Run) -> dict[str, str]:
    """Where a result came from, as attributes for a file."""
    settings = " ".join(f"{name}={as_text(value)}" for name, value in run.settings.items())
    return {
        "method": run.label,
        "settings": settings,
        "inputs": " ".join(run.inputs) if run.subject.forecasts else run.subject.variable.name,
        "forecast_source": run.subject.source,
        "source": f"Trueplume {version('trueplume')}",
    }


def _record(run: Run, period: Period) -> dict[str, object]:
    asked = period | run.period if run.stored.record else period
    return {
        "method": run.method.name,
        "settings": run.settings,
        "inputs": list(run.inputs),
        "version": version("trueplume"),
        "from": None if asked.start == DAWN else str(asked.start),
        "to": None if asked.end == DUSK else str(asked.end),
    }
