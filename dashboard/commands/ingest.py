from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from trueplume import engine
from trueplume.dashboard.commands import options


def ingest(
    workspace: options.Workspace,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Tables and CF NetCDF grids.")],
    source: Annotated[str, Option(metavar="NAME", help="Whose forecasts these are.")] = "model",
    units: Annotated[
        list[str] | None, Option(metavar="V=UNIT", help="The unit of a variable that has none.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="How to read a date such as 03/04/2024.")
    ] = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="The zone of times that name none. Default: UTC.")
    ] = None,
    issue_time: Annotated[
        str | None, Option(metavar="T", help="The issue time of a forecast that has none.")
    ] = None,
) -> None:
    """Read files into a workspace, creating it if need be."""
    with options.progress_bar("Ingesting") as progress:
        report = engine.ingest(
            workspace,
            files,
            source=source,
            units=options.pairs(units, "--units"),
            date_order=date_order,
            timezone=timezone,
            issue_time=issue_time,
            progress=progress,
        )
    print(report)
