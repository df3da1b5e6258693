"""The commands of a case review."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from trueplume.dashboard.commands import options

if TYPE_CHECKING:
    import pandas as pd

    from trueplume.engine.workspace.cases import Case

case = Typer(
    help="Find episodes, save them as cases, and review how the forecasts fared.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
Name = Annotated[str, Argument(metavar="NAME", help="The case's name.")]
Threshold = Annotated[
    float | None, Option(metavar="X", help="Of daily values, in place of the AQI's 101.")
]


@case.command()
def find(
    workspace: options.Workspace,
    variable: options.Variable,
    threshold: Threshold = None,
    most: Annotated[int, Option(metavar="N", min=1, help="How many to list.")] = 10,
) -> None:
    """List the largest episodes in the observations."""
    from trueplume.engine.pipeline import cases

    found = cases.episodes(workspace, variable, threshold=threshold)
    for each in found[:most]:
        print(f"{_line(each.case)}, {each.station_days:,} station-days, up to {each.peak:.1f}")
    if len(found) > most:
        print(f"And {len(found) - most:,} smaller ones.")
    elif not found:
        print("No day reached the threshold. Try a lower --threshold.")


@case.command("list")
def list_(workspace: options.Workspace) -> None:
    """List the saved cases, with their notes."""
    from trueplume.engine.pipeline import cases

    lines = [
        "\n  ".join([_line(each), *each.notes.splitlines()]) for each in cases.cases(workspace)
    ]
    print("\n".join(lines) or "No case is saved. `trueplume case find` lists episodes.")


@case.command()
def save(
    workspace: options.Workspace,
    name: Name,
    variable: Annotated[str | None, Option(metavar="V", help="Such as pm25.")] = None,
    start: Annotated[
        str | None, Option("--from", metavar="DAY", help="The first local day.")
    ] = None,
    end: Annotated[str | None, Option("--to", metavar="DAY", help="The last local day.")] = None,
    area: Annotated[str | None, Option(metavar="A", help="The stations of this area.")] = None,
    station: Annotated[
        list[str] | None, Option(metavar="ID", help="And this station. Repeatable.")
    ] = None,
    threshold: Threshold = None,
    notes: Annotated[str | None, Option(metavar="TEXT", help="In place of any before.")] = None,
    keep_out: Annotated[
        bool | None,
        Option("--keep-out/--let-in", help="Keep its days out of training, or undo that."),
    ] = None,
    rename: Annotated[str | None, Option(metavar="NAME", help="A new name.")] = None,
) -> None:
    """Save a case, or change one. An episode's name, as `find` lists it, needs only --variable."""
    from trueplume.engine.pipeline import cases

    saved = cases.save_case(
        workspace,
        name,
        variable=variable,
        start=start,
        end=end,
        area=area,
        stations="\n".join(station) if station else None,
        threshold=threshold,
        notes=notes,
        kept_out=keep_out,
        rename=rename,
    )
    print(f"Saved {_line(saved)}")


@case.command()
def delete(workspace: options.Workspace, name: Name) -> None:
    """Delete a case and its notes."""
    from trueplume.engine.pipeline import cases

    cases.delete_case(workspace, name)
    print(f"Deleted {name}")


@case.command()
def review(
    workspace: options.Workspace,
    name: Name,
    method: Annotated[list[str] | None, Option(metavar="M", help="Repeatable.")] = None,
    as_of: Annotated[
        str | None, Option(metavar="T", help="Hide what came after this time.")
    ] = None,
    days_ahead: Annotated[
        int, Option(metavar="N", min=0, max=60, help="Judge runs that are this many days older.")
    ] = 0,
    daily: options.Daily = False,
    units: options.Units = None,
    source: options.Source = None,
) -> None:
    """Print a case's errors of timing, its scores by phase, and its hits and misses."""
    from trueplume.engine.pipeline import cases

    with options.progress_bar("Reviewing") as progress:
        found = cases.review(
            workspace,
            name,
            method or (),
            as_of=as_of,
            days_ahead=days_ahead,
            daily=daily,
            units=units,
            source=source,
            progress=progress,
        )
    for remark in found.remarks:
        print(remark, file=sys.stderr)
    seen = found.happened
    label = ", on simulated data" * seen.subject.workspace.simulated
    tables = {
        "Median hours late, and error of the peak's height": found.usual_timing,
        "Scores by phase": found.phases.set_index(["phase", "method"]),
        "Days of each area": found.tally,
    }
    print(f"{_line(seen.case)}; threshold {seen.threshold:.4g} {seen.variable.units}{label}")
    for title, table in tables.items():
        print(f"\n{title}:\n{_as_text(table)}")


def _line(each: "Case") -> str:
    count = len(each.stations)
    where = [each.area, f"{count:,} station{'s' * (count > 1)}" * bool(count)]
    parts = [each.variable, f"{each.start} to {each.end}", " and ".join(filter(None, where))]
    return f"{each.name}: " + ", ".join(
        filter(None, [*parts, "kept out of training" * each.kept_out])
    )


def _as_text(table: "pd.DataFrame") -> str:
    if table.empty:
        return "None: no station with a forecast reached the threshold."
    return table.to_string(float_format="{:.1f}".format, na_rep="")
