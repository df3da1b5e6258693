"""The outlook for a selection, for the page and for slides."""

import pandas as pd

from trueplume.dashboard.briefing.questions import threshold
from trueplume.dashboard.selection import Selection
from trueplume.engine.pipeline import areas, outlook, outlook_runs
from trueplume.engine.pipeline.outlook_sites import table_of
from trueplume.engine.pipeline.runs import Run
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress

GUIDANCE = ("cycle", "method", "units", "threshold", "show")


def has_index(selection: Selection) -> bool:
    return bool(table_of(selection.variable, selection.workspace.aqi_scale))


def runs(selection: Selection, only: str = "") -> list[Run]:
    """The chosen run and the other pollutants', or `only` that of one of them."""
    found = selection.remember(
        "companions",
        ("cycle", "method"),
        lambda: outlook_runs.with_companions(selection.run, selection.cycle),
    )
    return [run for run in found if run.variable.name == only] or found


def guidance(selection: Selection, progress: Progress, only: str = "") -> pd.DataFrame:
    """Of the chosen area, with what has been issued."""

    def make() -> pd.DataFrame:
        question = None if has_index(selection) else threshold(selection)
        used = runs(selection, only)
        units = selection.units if used[0].variable.name == selection.variable.name else None
        return outlook.of_runs(used, selection.cycle, question, units, progress)

    table = selection.remember(f"outlook of {only}", GUIDANCE, make)
    return outlook.with_issued(selection.workspace, within_area(selection, table))


def within_area(selection: Selection, table: pd.DataFrame) -> pd.DataFrame:
    """The Area control names one of the outlook's areas, or a region with several."""
    if not selection.area:
        return table
    held = areas.members(selection.workspace, selection.stations)
    found = table[table["area"].isin([selection.area] if selection.area in held else held)]
    if not len(found):
        raise TrueplumeError(f"There is nothing for {selection.area} here. Choose another area.")
    return found


def zone(selection: Selection) -> str:
    """The one that was chosen, if any was."""
    return selection.asked.zone if selection.asked.zone in {"UTC", *selection.zones} else ""
