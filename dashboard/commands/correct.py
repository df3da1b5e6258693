from pathlib import Path
from typing import Annotated

from typer import Option

from trueplume import engine
from trueplume.dashboard.commands import options


def correct(
    workspace: options.Workspace,
    variable: options.Variable,
    method: Annotated[
        list[str] | None, Option(metavar="M", help="Repeatable. Default: blend.")
    ] = None,
    settings: options.Settings = None,
    start: options.Start = None,
    end: options.End = None,
    source: options.Source = None,
    fit: Annotated[
        Path | None, Option(metavar="FILE", help="Apply these parameters in place of fitting.")
    ] = None,
    fit_units: Annotated[
        str | None, Option(metavar="U", help="Their units, if the file names none.")
    ] = None,
) -> None:
    """Correct forecasts against observations, and store the results."""
    with options.progress_bar("Correcting") as progress:
        results = engine.correct(
            workspace,
            variable,
            method or (),
            settings=options.pairs(settings, "--set"),
            start=start,
            end=end,
            source=source,
            fit=fit,
            fit_units=fit_units,
            progress=progress,
        )
    for label, result in results.items():
        print(
            f"{label}: {int(result['value'].count()):,} values; cycles: {result.sizes['cycle']:,}; "
            f"stations: {result.sizes['station']:,}; reads {result.attrs['inputs']}"
        )
        if passed := int(result["uncorrected"].sum()):
            print(f"  {passed:,} of them are the raw value, for lack of history")
