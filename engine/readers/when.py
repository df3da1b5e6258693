"""When each row of a table is valid and was issued, from whichever two of three it gives."""

import re

import numpy as np
import pandas as pd

from trueplume.engine.readers import clock, stamps
from trueplume.engine.readers.arrays import Keys, Stamp
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.readers.times import TimeText, date_order, read_times, time_text

_LEAD = re.compile(
    r"[f+t]{0,2}(?:(\d+) days?,? ?)?(?:(\d+(?:[.,]\d+)?)(?::(\d\d)[:\d]*)?)? ?([a-z]*)"
)
_SECONDS = {"": clock.HOUR, "h": clock.HOUR, "d": clock.DAY, "m": 60, "s": 1}
_STAMPS: dict[str, Stamp] = {"endtime": "end", "hourending": "end"}
_STAMPS |= {"starttime": "start", "hourbeginning": "start"}


def keys_of(sheet: Sheet, hints: Hints, forecasts: bool) -> tuple[Keys, bool, Stamp | None]:
    """Where and when each row is, whether the table is daily, and how it says it dates values."""
    role = sheet.roles.get
    valid = time_text(sheet, role("valid_date") or role("date"), role("valid_time") or role("time"))
    issue = time_text(sheet, role("issue_date"), role("issue_time")) if forecasts else None
    order = date_order(sheet, [text for text in (issue, valid) if text], hints)
    member = _members(sheet) if forecasts else None
    # What tells one series from another, for the hour that comes twice.
    parameter = role("parameter")
    labels = (sheet.stations, member, sheet.text(parameter) if parameter else None)
    series = [label.codes for label in labels if label is not None]

    lead = _lead(sheet, hints) if forecasts and not (issue and valid) else None
    issued = None
    if issue:
        issued, _ = read_times(sheet, issue, order, hints)
    elif forecasts and (lead is None or valid is None):
        issued = np.full(len(sheet.kept), stamps.hinted_issue_time(hints))
    cycle = None if issued is None else clock.nearest_hour(issued).astype(np.int32)
    del issued

    if valid:
        series += [key for key in (cycle, lead) if key is not None]
        seconds, daily = read_times(sheet, valid, order, hints, series)
        if cycle is None and lead is not None:
            cycle = clock.nearest_hour(seconds - lead).astype(np.int32)
    else:
        assert cycle is not None and lead is not None
        seconds, daily = cycle * np.int64(clock.HOUR) + lead, False
    if cycle is not None:
        for fault, rows in clock.lead_faults(clock.nearest_hour(seconds) - cycle, daily).items():
            sheet.set_aside(rows, fault, valid.column if valid else role("lead"))
    return Keys(sheet.stations, cycle, seconds, member), daily, _stamp(valid) if valid else None


def _members(sheet: Sheet) -> pd.Categorical | None:
    if "member" not in sheet.roles:
        return None
    members = sheet.ids(sheet.roles["member"])
    if (members == "")[sheet.kept].all():
        return None
    sheet.set_aside(members == "", "no member")
    return members


def _lead(sheet: Sheet, hints: Hints) -> np.ndarray | None:
    """In seconds."""
    if "lead" not in sheet.roles:
        hours = 0 if hints.analysis and hints.lead is None else hints.lead
        return None if hours is None else np.full(len(sheet.kept), round(hours * clock.HOUR))
    column = sheet.roles["lead"]
    unit = column.unit.lower() or ("d" if "day" in column.key else "")
    cells = sheet.text(column)
    in_hours = column.key.endswith(("h", "hour", "hours", "hr"))
    if not (unit or in_hours or cells.categories.str.contains("[a-z:]").any()):
        sheet.account.notes.append(
            f"{column.title!r} is read as hours. For days: --columns '{column.stem}=lead [d]'."
        )
    seconds = np.array([_seconds(text.lower(), unit) for text in cells.categories])[cells.codes]
    sheet.set_aside(np.isnan(seconds), "a lead that is no length of time", column)
    return np.nan_to_num(seconds).clip(max=1000 * clock.DAY).round().astype(np.int64)


def _seconds(text: str, unit: str) -> float:
    """From 6, 6h, f006, 06:00 or 1 days 06:00:00."""
    match = _LEAD.fullmatch(text)
    if match is None or not (match[1] or match[2]):
        return np.nan
    days, number, minutes, own = match.groups("")
    scale = clock.HOUR if minutes else _SECONDS.get((own or unit)[:1], np.nan)
    amount = float(number.replace(",", ".") or 0) * scale
    return float(days or 0) * clock.DAY + amount + int(minutes or 0) * 60


def _stamp(valid: TimeText) -> Stamp | None:
    """Said by the column's title, or by hours that run from 1 to 24."""
    if valid.column.key in _STAMPS:
        return _STAMPS[valid.column.key]
    texts = valid.cells.categories
    if texts.str.contains(r"[T ]24(?::?00){0,2}$").any():
        return None if texts.str.contains(r"[T ]0?0(?::?00){0,2}$").any() else "end"
    return None
