from math import isnan
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from trueplume import engine
from trueplume.dashboard.commands import options

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = ("bias", "mae", "rmse", "crps", "correlation", "ioa", "skill_raw", "skill_persistence")
_SHOWN_FOR_EVENTS = (
    "pod",
    "far",
    "csi",
    "frequency_bias",
    "gilbert",
    "proportion_correct",
    "brier",
)


def verify(
    workspace: options.Workspace,
    variable: options.Variable,
    method: Annotated[
        list[str] | None,
        Option(metavar="M", help="Or a rival. Repeatable. Default: raw, all run, and rivals."),
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="WHAT",
            help="Group by lead, hour, daynight, weekday, month, date, time, cycle_hour, station, "
            "area, region, side or a column of the stations' table. Repeatable.",
        ),
    ] = None,
    start: options.Start = None,
    end: options.End = None,
    cycle_hour: Annotated[int | None, Option(metavar="H", help="Only this UTC issue hour.")] = None,
    lead: Annotated[
        list[int] | None, Option(metavar="H", help="Only this lead. Repeatable.")
    ] = None,
    threshold: Annotated[
        list[str] | None,
        Option(metavar="X", help="Score the event of a value above X. Repeatable."),
    ] = None,
    probabilistic: Annotated[
        bool, Option(help="Score distributions too, where there are any. It takes longer.")
    ] = True,
    fair: Annotated[
        bool, Option("--fair", help="Score an ensemble's CRPS as if it had countless members.")
    ] = False,
    show: Annotated[
        Literal["scores", "histogram", "reliability"],
        Option(help="Or the bins of the rank or PIT histogram, or of the reliability diagram."),
    ] = "scores",
    daily: options.Daily = False,
    statistic: options.Statistic = None,
    units: options.Units = None,
    settings: options.Settings = None,
    source: options.Source = None,
    form: Annotated[
        Literal["table", "csv"], Option("--format", help="CSV has every score.")
    ] = "table",
) -> None:
    """Score methods on the cases that they share."""
    with options.progress_bar("Scoring") as progress:
        table = engine.verify(
            workspace,
            variable,
            method or (),
            by=by or (),
            start=start,
            end=end,
            cycle_hour=cycle_hour,
            leads=lead or (),
            daily=daily,
            statistic=statistic,
            thresholds=options.numbers(threshold or [], "--threshold"),
            probabilistic=probabilistic,
            fair=fair,
            show=show,
            units=units,
            settings=options.pairs(settings, "--set"),
            source=source,
            progress=progress,
        )
    print(_as_csv(table) if form == "csv" else _as_text(table))


def _as_csv(table: "pd.DataFrame") -> str:
    from trueplume.engine.pipeline.writers import as_cell

    if table.attrs["simulated"]:
        table = table.assign(data="simulated")
    for name in table.select_dtypes(["object", "str"]):
        table[name] = table[name].map(lambda cell: as_cell(str(cell)), na_action="ignore")
    table = table.rename(columns=as_cell)
    style = {"float_format": "%.6g", "date_format": "%Y-%m-%dT%H:%M:%SZ", "lineterminator": "\n"}
    return table.to_csv(index=False, **style).rstrip()


def _as_text(table: "pd.DataFrame") -> str:
    shown = table if "bin" in table else _main_scores(table)
    heading = f"In {table.attrs['units']}" + (", on simulated data" * table.attrs["simulated"])
    return f"{heading}:\n{shown.to_string(index=False, float_format='{:.2f}'.format, na_rep='')}"


def _main_scores(table: "pd.DataFrame") -> "pd.DataFrame":
    events = "threshold" in table
    usual, headline = (_SHOWN_FOR_EVENTS, "csi") if events else (_SHOWN, "rmse")
    scores = [name for name in usual if name in table]
    shown = table[["method", *table.attrs["by"], *["threshold"] * events, "n", *scores]].copy()
    ends = zip(table[f"{headline}_low"], table[f"{headline}_high"], strict=True)
    interval = ["" if isnan(low) else f"{low:.2f} to {high:.2f}" for low, high in ends]
    shown.insert(list(shown).index(headline) + 1, "95% interval", interval)
    return shown
