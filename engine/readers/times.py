"""A table's time columns, in UTC."""

import re
from dataclasses import replace
from datetime import tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from trueplume.engine.readers import clock, stamps
from trueplume.engine.readers.header import Column
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.schema.errors import TrueplumeError

_NUMERIC_DATE = re.compile(r"(?:[A-Za-z.,]+ )?(\d\d?)[-/.] ?(\d\d?)[-/.] ?\d\d")
_ORDERS = {"dmy": "day/month/year", "mdy": "month/day/year"}
_NO_TIME = np.iinfo(np.int64).min  # NaT


class TimeText(NamedTuple):
    column: Column
    cells: pd.Categorical

    def where(self, chosen: np.ndarray | list[bool]) -> np.ndarray:
        """A mask of rows, from a mask of the distinct cells."""
        return np.asarray(chosen, bool)[self.cells.codes]


def time_text(sheet: Sheet, date: Column | None, time: Column | None) -> TimeText | None:
    """The text of a time that stands in one column, or as a date and a clock in two."""
    if date is None or time is None:
        column = time or date
        return TimeText(column, sheet.text(column)) if column else None
    dates, times = sheet.text(date), sheet.text(time)
    if any(stamps.parse(text, order) for text in times.categories[:99] for order in _ORDERS):
        return TimeText(time, times)
    # Programs add 00:00:00 to a date.
    days = dates.categories.str.replace(r"[T ]0?0:00(:00)?$", "", regex=True)
    count = len(times.categories)
    codes, pairs = pd.factorize(dates.codes.astype(np.int64) * count + times.codes)
    joined = days[pairs // count] + " " + times.categories[pairs % count]
    return TimeText(replace(time, unit=time.unit or date.unit), pd.Categorical(joined).take(codes))


def date_order(sheet: Sheet, texts: list[TimeText], hints: Hints) -> str:
    """Whether 03/04/2024 is in April or March, from the dates that can only be one."""
    found: dict[str, str] = {}
    for text in texts:
        matches = map(_NUMERIC_DATE.match, text.cells.categories)
        first, second = np.array([(int(m[1]), int(m[2])) if m else (0, 0) for m in matches]).T
        kinds = {
            "dmy": (first > 12) & (second <= 12),
            "mdy": (second > 12) & (first <= 12),
            "either": (first != second) & (first <= 12) & (second <= 12),
        }
        for kind, chosen in kinds.items():
            if chosen.any() and (rows := text.where(chosen) & sheet.kept).any():
                found.setdefault(kind, sheet.cite(rows, text.column))
    proven = [order for order in _ORDERS if order in found]
    order = proven[0] if len(proven) == 1 else hints.date_order
    if order is None and found:
        doubt = (
            f"The day comes first on {found['dmy']}, but the month on {found['mdy']}."
            if proven
            else f"The date on {found['either']} is ambiguous: day or month could come first."
        )
        raise TrueplumeError(f"{doubt} Say which with --date-order dmy or --date-order mdy.")
    if order and found:
        sheet.account.notes.append(f"Dates are read as {_ORDERS[order]}.")
    return order or "dmy"


def read_times(
    sheet: Sheet, text: TimeText, order: str, hints: Hints, series: list[np.ndarray] | None = None
) -> tuple[np.ndarray, bool]:
    """Seconds since 1970 for each row, and whether they are the dates of daily data.

    `series` holds what tells one series from another. Issue times have none, and are never daily.
    """
    seconds, naive, bare = _parse(list(text.cells.categories), order)
    sheet.set_aside(text.where(seconds == _NO_TIME), "an unreadable time", text.column)
    sheet.set_aside(text.where(clock.out_of_years(seconds)), clock.OUT_OF_YEARS, text.column)
    used = np.zeros(len(seconds), bool)
    used[text.cells.codes[sheet.kept]] = True
    seconds, naive, bare = np.where(used, seconds, 0), naive & used, bare & used
    if series is not None and _is_daily(sheet, text, seconds[used], naive[used], bare, hints):
        return seconds[text.cells.codes], True
    if not naive.any():
        return seconds[text.cells.codes], False

    zone = _zone(sheet, text.column, hints)
    early, late = (np.where(naive, _to_utc(seconds, zone, dst), seconds) for dst in (True, False))
    sheet.set_aside(text.where(early == _NO_TIME), "a time that the clocks skipped", text.column)
    times = np.where(early == _NO_TIME, 0, early)[text.cells.codes]
    if series is not None and (early != late).any():
        # When clocks go back an hour comes twice, and only the order of the rows tells which.
        rows = np.flatnonzero(text.where(early != late) & sheet.kept)
        first, last = times[sheet.kept][[0, -1]]
        rows = rows[::-1] if first > last else rows
        again = rows[pd.MultiIndex.from_arrays([k[rows] for k in (*series, times)]).duplicated()]
        times[again] = late[text.cells.codes[again]]
    return times, False


def _parse(texts: list[str], order: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Seconds, in UTC where an offset is given; which lack an offset; which lack a clock."""
    try:
        seconds = pa.array(texts).cast(pa.timestamp("s", "UTC")).cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        unreadable = stamps.Stamp(_NO_TIME, 0, True)
        parsed = [stamps.parse(text, order) or unreadable for text in texts]
        return (
            np.array([stamp.seconds - (stamp.offset or 0) for stamp in parsed]),
            np.array([stamp.offset is None for stamp in parsed]),
            np.array([not stamp.has_clock for stamp in parsed]),
        )
    return seconds, np.zeros(len(texts), bool), np.zeros(len(texts), bool)


def _is_daily(
    sheet: Sheet,
    text: TimeText,
    seconds: np.ndarray,
    naive: np.ndarray,
    bare: np.ndarray,
    hints: Hints,
) -> bool:
    notes = sheet.account.notes
    if naive.all() and not (seconds % clock.DAY).any():
        # Programs add 00:00:00 to dates, so a column's name counts too.
        is_date = text.column.key.endswith(("date", "dates", "day"))
        if not bare.any() and not text.cells.categories.str.contains(":").any():
            return False  # as in 2024013100, where the hour is meant
        if bare.any() or is_date:
            notes.append("Dates without a time of day are read as daily values.")
            return True
        if sheet.typed and not (hints.timezone or text.column.unit or text.column.label):
            title = text.column.title
            raise TrueplumeError(
                f"Every time in {title!r} is midnight, so the values could be daily or hourly. If "
                f"daily, use --columns '{title}=date'. If not, name the zone, as in --timezone UTC."
            )
        notes.append("Every time is midnight. If these are daily values, give the dates alone.")
    elif bare.any():
        # Spreadsheets drop the time from midnight, but that leaves at most every other row bare.
        dated = text.where(bare) & sheet.kept
        codes, count = sheet.stations.codes, len(sheet.stations.categories)
        dates = np.bincount(codes[dated], minlength=count)
        clocks = np.bincount(codes[sheet.kept & ~dated], minlength=count)
        if (rows := dated & (dates > 2 * clocks + 2)[codes]).any():
            raise TrueplumeError(
                f"There is a date alone on {sheet.cite(rows, text.column)} but a time on "
                f"{sheet.cite(sheet.kept & ~dated, text.column)}. Put daily and hourly values in "
                "separate files."
            )
        notes.append("Dates without a time, among others with one, are read as midnight.")
    return False


def _zone(sheet: Sheet, column: Column, hints: Hints) -> tzinfo:
    if column.unit and (zone := stamps.zone_named(column.unit)):
        return zone
    if not hints.timezone and re.search(r"local|^[a-z]{1,3}[sd]t$", column.unit.lower()):
        raise TrueplumeError(
            f"{column.title!r} is in local time. Name the zone, as in --timezone America/Chicago, "
            "or --timezone UTC-6 for standard time all year."
        )
    note = f"Times without an offset are read as {hints.timezone or 'UTC'}"
    note += "." if hints.timezone else "; if they are local, use --timezone."
    if note not in sheet.account.notes:
        sheet.account.notes.append(note)
    return stamps.hinted_zone(hints)


def _to_utc(seconds: np.ndarray, zone: tzinfo, dst: bool) -> np.ndarray:
    wall = pd.DatetimeIndex(seconds.astype("datetime64[s]"))
    return wall.tz_localize(zone, ambiguous=np.full(len(wall), dst), nonexistent="NaT").asi8
