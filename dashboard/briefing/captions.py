"""What an image must say of itself to stand alone."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date

import numpy as np

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.case.wording import dates
from trueplume.dashboard.plots.words import Clock
from trueplume.dashboard.selection import Selection
from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.methods import as_text
from trueplume.engine.pipeline.sources import AIRNOW_TERMS, uses_airnow
from trueplume.engine.schema.layout import DAY, HOUR
from trueplume.engine.schema.units import printed
from trueplume.engine.workspace import Workspace

USUAL_DAYS = 365


def scored_dates(selection: Selection) -> list[date]:
    """Those asked for, or else the last year of the cycles that the run was made for."""
    cycles = selection.subject.cycles
    made = cycles[selection.run.period.holds(cycles)]
    first, last = (made if len(made) else cycles)[[0, -1]]
    ends = np.array([max(first, last - (USUAL_DAYS - 1) * DAY), last], "datetime64[D]").tolist()
    for position, text in enumerate((selection.asked.start, selection.asked.end)):
        with suppress(ValueError):
            ends[position] = date.fromisoformat(text)
    return ends


def averaging(selection: Selection) -> str:
    if selection.statistic:
        name = STATISTICS[selection.statistic]
        return name if name.startswith("24") else f"daily {name}"
    stamps = {"start": "hourly mean", "end": f"over the {_step(selection)} to the valid time"}
    return stamps.get(selection.variable.stamp, "instantaneous")


def interval(selection: Selection) -> str:
    """In short, what values that are not daily stand for. Rain over six hours is not hourly."""
    return f"per {_step(selection)}" if selection.variable.stamp == "end" else "hourly"


def quantity(selection: Selection) -> str:
    return f"{selection.variable.label} ({printed(selection.units)}), {averaging(selection)}"


def cycle(selection: Selection, other: np.datetime64 | None = None) -> str:
    return f"Cycle {Clock().label(selection.cycle if other is None else other)}"


def valid(selection: Selection, lead: int) -> str:
    daily = bool(selection.statistic)
    when = selection.clock.label(selection.cycle + lead * HOUR, daily=daily)
    return when if daily else f"{when} (+{lead} h)"


def method(selection: Selection) -> str:
    """With the settings that are not its defaults."""
    run = selection.run
    changes = ", ".join(f"{k}={as_text(v)}" for k, v in run.changes.items() if k != "cutoff")
    label = run.label + f" ({changes})" * bool(changes)
    if not selection.subject.has_model:
        return f"No model: forecast by {label}"
    return "Raw model, not corrected" if run.method.name == "raw" else f"Corrected by {label}"


def station(selection: Selection) -> str:
    return selection.subject.stations["name"].get(selection.station, "")


def station_and_id(selection: Selection) -> str:
    name = station(selection)
    return name if name in ("", selection.station) else f"{name} ({selection.station})"


def edition(selection: Selection) -> str:
    """Of the AQI, for a variable that has one."""
    scale = selection.workspace.aqi_scale
    if not scale.bottoms(selection.variable):
        return ""
    assisted = selection.look.assist and any(each.assist for each in scale.categories)
    return scale.name + ", colour-vision colours" * assisted


def borrowed_colours(selection: Selection) -> str:
    borrows = edition(selection) and not selection.statistic
    return "Hourly values in the colours of the daily AQI" * bool(borrows)


def scale_title(selection: Selection) -> str:
    variable = selection.variable
    return words.heading(variable, f"{variable.label}, hourly" * bool(borrowed_colours(selection)))


def credit(workspace: Workspace) -> str:
    return AIRNOW_TERMS * uses_airnow(workspace)


def file_name(selection: Selection, what: str, *, dated: bool = True) -> str:
    when = np.datetime_as_string(selection.cycle, "h") + "Z" if dated else ""
    return re.sub(r"\W+", "-", f"{selection.variable.name} {what[:60].lower()} {when}").strip("-")


def facts(selection: Selection, uses: Collection[str]) -> list[str]:
    """For an image that depends on these parts of a selection."""
    found = [
        quantity(selection) if "statistic" in uses else words.heading(selection.variable),
        station_and_id(selection) * ("station" in uses),
        selection.area * ("area" in uses),
        cycle(selection) * ("cycle" in uses),
    ]
    if "start" in uses:
        first, last = (words.date(np.datetime64(day)) for day in scored_dates(selection))
        found.append(f"Cycles of {first} to {last}")
    if selection.statistic and "statistic" in uses:
        found.append("Days are in local standard time")
    elif "clock" in uses:
        found.append(f"Times in {selection.clock.name}")
    if selection.workspace.as_of is not None:
        found.append(f"As known at {selection.clock.label(selection.workspace.as_of)}")
    if len({each.source for each in selection.subjects}) > 1 and selection.subject.has_model:
        found.append(f"Source: {selection.subject.source}")
    return list(
        filter(None, [*found, method(selection), edition(selection) * ("start" not in uses)])
    )


def case_facts(selection: Selection, uses: Collection[str]) -> list[str]:
    what, *rest = (fact for fact in facts(selection, uses) if fact != method(selection))
    case = selection.case
    return [what, *([f"{case.name}: {dates(case.start, case.end)}"] if case else []), *rest]


def _step(selection: Selection) -> str:
    forecasts = selection.subject.forecasts
    steps = set(np.diff(forecasts.axes["lead"])) if forecasts else set()
    return f"{steps.pop()} h" if len(steps) == 1 else "period"
