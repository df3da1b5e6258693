"""The spellings of one date and time."""

import calendar
import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from trueplume.engine.readers import limits
from trueplume.engine.readers.hints import Hints
from trueplume.engine.schema.errors import TrueplumeError

_EPOCH = datetime(1970, 1, 1)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_MONTHS = {name[:3].lower(): number for number, name in enumerate(calendar.month_name) if name}
# Not CST, IST or BST: each means more than one zone.
_ZONES = {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONES |= {"cet": 1, "cest": 2, "z": 0, "utc": 0, "gmt": 0}

_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])([01]?\d)(?::?([0-5]\d))?")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_MONTH = r"(?P<month>[a-z]{3})[a-z]*\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?:(?:t|_|,? (?:at )?|^)(?P<hour>\d\d?)"
    r"(?:[:.h]?(?P<minute>[0-5]\d)(?:[:.]?(?P<second>[0-5]\d(?:[.,]\d+)?))?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>[a-z]*(?: ?[+-][\d:]+)?))?"
)
_FORMS = [
    re.compile(date + _CLOCK, re.ASCII)
    for date in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?|[a-z]{3})[-/.](?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?P<first>\d\d?)[-/.] ?(?P<next>\d\d?)[-/.] ?{_YEAR}",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH},?[-/ ]?{_YEAR}",
        rf"{_MONTH}[-/ ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[-/ ]{_YEAR}",
    )
]


class Stamp(NamedTuple):
    seconds: int  # since 1970, on the clock of the file
    offset: int | None  # of that clock from UTC, in seconds
    has_clock: bool


def parse(text: str, order: str) -> Stamp | None:
    """A stamp, with 03/04/2024 read in the given order; None if the text is not one."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().replace("−", "-").split())
    text = _as_iso(_WEEKDAY.sub("", text.lstrip("'")))
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if match is None:
        return None
    parts = match.groupdict()
    if "first" in parts:
        parts["day"], parts["month"] = match.group("first", "next")[:: 1 if order == "dmy" else -1]
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900
    try:
        date = datetime(year, _MONTHS.get(parts["month"]) or int(parts["month"]), int(parts["day"]))
    except ValueError:
        return None
    hour = int(parts["hour"] or 0)
    if parts["half"] and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"] == "p")
    offset = _offset(parts["zone"]) if parts["zone"] else None
    if hour > 24 or (parts["zone"] and offset is None):
        return None
    second = round(float((parts["second"] or "0").replace(",", ".")))
    clock = hour * 3600 + int(parts["minute"] or 0) * 60 + second
    return Stamp((date - _EPOCH).days * 86400 + clock, offset, parts["hour"] is not None)


def _as_iso(text: str) -> str:
    """Times that are written as one number."""
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
        moment = _SPREADSHEET_EPOCH + timedelta(days=float(text.replace(",", ".")))
        minute = moment + timedelta(seconds=30)  # the fraction is often cut short
        return f"{moment:%Y-%m-%d}" if text.isdigit() else f"{minute:%Y-%m-%d %H:%M}"
    if re.fullmatch(r"1[0-8]\d{8}(\d{3}|\.\d+)?", text):
        return f"{_EPOCH + timedelta(seconds=int(text[:10])):%Y-%m-%d %H:%M:%S}z"
    return re.sub(r"^(\d{8})(\d\d)", r"\1t\2", text)


def _offset(text: str) -> int | None:
    if match := _OFFSET.fullmatch(text):
        return int(match[1] + "1") * (int(match[2]) * 3600 + int(match[3] or 0) * 60)
    return _ZONES[text] * 3600 if text in _ZONES else None


def zone_named(name: str) -> tzinfo | None:
    """A zone such as Europe/Paris, or a fixed offset such as -05:00."""
    # As a zone, and not in a stamp, CET has summer time.
    if name.upper() != "CET" and (offset := _offset(name.strip().lower())) is not None:
        return timezone(timedelta(seconds=offset))
    try:
        return ZoneInfo(name.strip())
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def hinted_zone(hints: Hints) -> tzinfo:
    zone = zone_named(hints.timezone) if hints.timezone else UTC
    if zone is None:
        raise TrueplumeError(
            f"There is no time zone {hints.timezone!r}. Give --timezone a name such as "
            "America/Chicago, or an offset such as UTC-6."
        )
    return zone


def hinted_issue_time(hints: Hints) -> int:
    """In seconds since 1970, for forecasts that do not say when they were issued."""
    if not hints.issue_time:
        raise TrueplumeError(
            "The forecasts have no issue time (an issue_time column, or a forecast_reference_time "
            "in NetCDF). Give it as in --issue-time 2024-01-31T12:00Z."
        )
    orders = [hints.date_order] if hints.date_order else ["dmy", "mdy"]
    stamps = {stamp for order in orders if (stamp := parse(hints.issue_time, order))}
    if len(stamps) == 1:
        seconds, offset, _ = stamps.pop()
        wall = _EPOCH + timedelta(seconds=seconds)
        if limits.YEARS[0] <= wall.year <= limits.YEARS[1]:
            if offset is None:
                return int(wall.replace(tzinfo=hinted_zone(hints)).timestamp())
            return seconds - offset
    raise TrueplumeError(
        f"Cannot read --issue-time {hints.issue_time!r}. Write it as 2024-01-31T12:00Z."
    )
