from pathlib import Path
from typing import Annotated

from typer import Option

from trueplume import engine
from trueplume.dashboard.commands import options


def export(
    workspace: options.Workspace,
    variable: options.Variable,
    method: Annotated[str, Option(metavar="M", help="A method, a rival, raw or observed.")],
    out: Annotated[Path, Option(metavar="FILE", help="Ending in .csv, .csv.gz, .nc or .stat.")],
    units: options.Units = None,
    quantiles: Annotated[
        list[str] | None, Option(metavar="0.1,0.9", help="Add these quantiles.")
    ] = None,
    above: Annotated[
        list[str] | None, Option(metavar="X", help="Add the probability of a value above X.")
    ] = None,
    below: Annotated[
        list[str] | None, Option(metavar="X", help="Add the probability of a value below X.")
    ] = None,
    categories: Annotated[
        bool, Option("--categories", help="Days, with the probability of each AQI category.")
    ] = False,
    members: Annotated[bool, Option("--members", help="Every member, not their mean.")] = False,
    daily: options.Daily = False,
    statistic: options.Statistic = None,
    stations: Annotated[bool, Option("--stations", help="NetCDF of stations, not grids.")] = False,
    for_verif: Annotated[bool, Option("--verif", help="NetCDF that verif opens.")] = False,
    start: options.Start = None,
    end: options.End = None,
    settings: options.Settings = None,
    source: options.Source = None,
) -> None:
    """Write forecasts or observations as CSV or CF NetCDF, or for MET or verif."""
    with options.progress_bar("Exporting") as progress:
        path = engine.export(
            workspace,
            variable,
            method,
            out,
            units=units,
            quantiles=options.numbers(quantiles or [], "--quantiles"),
            above=options.numbers(above or [], "--above"),
            below=options.numbers(below or [], "--below"),
            categories=categories,
            members=members,
            daily=daily,
            statistic=statistic,
            stations=stations,
            for_verif=for_verif,
            start=start,
            end=end,
            settings=options.pairs(settings, "--set"),
            source=source,
            progress=progress,
        )
    print(f"Wrote {path}")
