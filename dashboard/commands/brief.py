import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from trueplume.dashboard import briefing
from trueplume.dashboard.commands import options


def brief(
    workspace: options.Workspace,
    out: Annotated[
        list[Path],
        Option(metavar="FILE", help="A .png, .pdf, .html, .csv, .gif or .zip of all. Repeatable."),
    ],
    variable: Annotated[str | None, Option(metavar="V", help="Such as pm25 or o3.")] = None,
    cycle: Annotated[str | None, Option(metavar="T", help="By default the newest.")] = None,
    case: Annotated[str | None, Option(metavar="NAME", help="A saved case, not a cycle.")] = None,
    as_of: Annotated[str | None, Option(metavar="T", help="Hide all that came later.")] = None,
    method: Annotated[str | None, Option(metavar="M", help="By default as on the page.")] = None,
    settings: options.Settings = None,
    source: options.Source = None,
    area: Annotated[str | None, Option(metavar="NAME", help="Zoom the maps to it.")] = None,
    station: Annotated[str | None, Option(metavar="ID", help="Its id or its name.")] = None,
    time: Annotated[str | None, Option(metavar="T", help="The maps' valid time or day.")] = None,
    daily: options.Daily = False,
    above: Annotated[float | None, Option(metavar="X", help="Give the chance above X.")] = None,
    below: Annotated[float | None, Option(metavar="X", help="Give the chance below X.")] = None,
    units: options.Units = None,
    zone: Annotated[str | None, Option(metavar="Z", help="UTC, or a station's zone.")] = None,
    palette: Annotated[
        str | None, Option(metavar="P", help="standard, or assist for colour-vision deficiency.")
    ] = None,
    theme: Annotated[str | None, Option(metavar="NAME", help="light or dark.")] = None,
    note: Annotated[str, Option(metavar="TEXT", help="Your own words, set apart.")] = "",
) -> None:
    """Make a briefing for a cycle or a case: slides, a PDF, a page, the table, an animation."""
    with options.progress_bar("Briefing") as progress:
        written = briefing.brief(
            workspace,
            out,
            variable=variable,
            cycle=cycle,
            case=case,
            as_of=as_of,
            method=method,
            settings=options.pairs(settings, "--set"),
            source=source,
            area=area,
            station=station,
            time=time,
            daily=daily,
            above=above,
            below=below,
            units=units,
            zone=zone,
            palette=palette,
            theme=theme,
            note=note,
            progress=progress,
        )
    for remark in written.remarks:
        print(remark, file=sys.stderr)
    for path in written:
        print(f"Wrote {path}")
