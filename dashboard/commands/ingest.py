from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from trueplume import engine
from trueplume.dashboard.commands import options
from trueplume.engine.schema.errors import TrueplumeError


def ingest(
    workspace: options.Workspace,
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Files, folders or archives, in any order.")
    ],
    source: Annotated[
        str | None, Option(metavar="NAME", help="Whose forecasts these are. Default: model.")
    ] = None,
    station: Annotated[
        str | None, Option(metavar="ID", help="The station of a table that names none.")
    ] = None,
    position: Annotated[str | None, Option(metavar="LAT,LON", help="Where it stands.")] = None,
    variable: Annotated[
        str | None, Option(metavar="V", help="What columns such as obs, value or m01 hold.")
    ] = None,
    units: Annotated[
        list[str] | None, Option(metavar="V=UNIT", help="The unit of a variable that has none.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        Option(metavar="TITLE=MEANING", help="As in Datum=time or '*=members'. Repeatable."),
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="How to read a date such as 03/04/2024.")
    ] = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="The zone of times that name none. Default: UTC.")
    ] = None,
    stamp: Annotated[
        Literal["start", "end"] | None, Option(help="Which end of the hour a table's times mark.")
    ] = None,
    issue_time: Annotated[
        str | None, Option(metavar="T", help="The issue time of a forecast that has none.")
    ] = None,
    lead: Annotated[
        float | None, Option(metavar="H", help="The lead, in hours, of a table that has none.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of a table not in Unicode, such as mac_roman.")
    ] = None,
    region: Annotated[
        str | None, Option(metavar="W,S,E,N", help="Keep this part of grids and agencies' files.")
    ] = None,
) -> None:
    """Read files into a workspace, creating it if need be."""
    with options.progress_bar("Ingesting") as progress:
        report = engine.ingest(
            workspace,
            files,
            source=source,
            station=station,
            position=_degrees(position, "--position", "LAT,LON"),
            variable=variable,
            units=options.pairs(units, "--units"),
            columns=options.pairs(columns, "--columns"),
            date_order=date_order,
            timezone=timezone,
            stamp=stamp,
            issue_time=issue_time,
            lead=lead,
            encoding=encoding,
            region=_degrees(region, "--region", "W,S,E,N"),
            progress=progress,
        )
    print(report)


def _degrees(text: str | None, option: str, form: str) -> tuple[float, ...] | None:
    if text is None:
        return None
    found = options.numbers([text.replace("−", "-")], option)
    if len(found) != len(form.split(",")):
        raise TrueplumeError(f"{option} takes {form} in decimal degrees, not {text!r}.")
    return tuple(found)
