from typing import Annotated

from typer import Option

from trueplume import engine
from trueplume.dashboard.commands import options
from trueplume.dashboard.commands.outlook import Cycle, Form, Method, aligned

_SHOWN = ("area", "date", "issued", "observed", "corrected", "raw", "persistence", "status")


def issue(
    workspace: options.Workspace,
    area: Annotated[str, Option(metavar="NAME", help="As `trueplume areas` lists it.")],
    date: Annotated[str, Option(metavar="D", help="The local date, as 2024-07-04.")],
    category: Annotated[str, Option(metavar="C", help="Such as Moderate or USG.")],
    action_day: Annotated[bool, Option("--action-day", help="Call an action day.")] = False,
    note: Annotated[str, Option(metavar="TEXT", help="Your reasoning.")] = "",
    author: Annotated[str | None, Option(metavar="NAME", help="Default: your login.")] = None,
    cycle: Cycle = None,
    method: Method = None,
) -> None:
    """Issue a category for an area and day. Earlier entries stay in the history."""
    with options.progress_bar("Reading the guidance") as progress:
        receipt = engine.issue(
            workspace,
            area,
            date,
            category,
            action_day=action_day,
            note=note,
            author=author,
            cycle=cycle,
            method=method,
            progress=progress,
        )
    print(receipt)


def issued(
    workspace: options.Workspace,
    start: Annotated[str | None, Option("--from", metavar="D", help="The first date.")] = None,
    end: Annotated[str | None, Option("--to", metavar="D", help="The last date.")] = None,
    history: Annotated[bool, Option("--history", help="Replaced entries too.")] = False,
    form: Form = "table",
) -> None:
    """Score what was issued, beside raw, corrected and persistence."""
    import pandas as pd

    from trueplume.engine.pipeline.outlook import as_csv

    table = engine.issued(workspace, start, end, history=history)
    if form == "csv":
        print(as_csv(table), end="")
    elif not len(table):
        print("Nothing has been issued for those dates. `trueplume issue` or the page does that.")
    else:
        shown = table[[*_SHOWN, "action_day", "author", "note"]].astype({"date": str})
        print("On simulated data:\n" * table.attrs["simulated"] + aligned(shown))
        print("\nOf those issued in time and observed since:")
        print(aligned(pd.DataFrame(table.attrs["scores"])))
