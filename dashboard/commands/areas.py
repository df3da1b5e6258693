from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trueplume import engine
from trueplume.dashboard.commands import options
from trueplume.dashboard.commands.outlook import Form, aligned


def areas(
    workspace: options.Workspace,
    file: Annotated[
        Path | None,
        Argument(help="GeoJSON, a shapefile or its zip, or a table: area,station or name,lat,lon."),
    ] = None,
    name_field: Annotated[
        str | None, Option(metavar="FIELD", help="The file's field of names, or several: A,B.")
    ] = None,
    stations: Annotated[
        list[str] | None, Option(metavar="NAME=ID,ID", help="An area of stations. Repeatable.")
    ] = None,
    place: Annotated[
        list[str] | None,
        Option(metavar="NAME=LAT,LON", help="A place with no monitor. Repeatable."),
    ] = None,
    remove: Annotated[list[str] | None, Option(metavar="NAME", help="Repeatable.")] = None,
    reset: Annotated[bool, Option("--reset", help="Go back to the usual areas.")] = False,
    form: Form = "table",
) -> None:
    """List the outlook's areas, or define your own."""
    from trueplume.engine.pipeline.outlook import as_csv

    lists, places = options.pairs(stations, "--stations"), options.pairs(place, "--place")
    table = engine.areas(
        workspace,
        file,
        name_field=name_field,
        stations={name: ids.split(",") for name, ids in lists.items()},
        places={name: options.numbers([text], "--place") for name, text in places.items()},
        remove=remove or (),
        reset=reset,
    )
    if form == "csv":
        print(as_csv(table.explode("stations").rename(columns={"stations": "station"})), end="")
    else:
        print(
            aligned(
                table.assign(kind=table["kind"].where(table["own"], "usual"))[
                    ["area", "kind", "monitors"]
                ]
            )
        )
