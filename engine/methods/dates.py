"""Settings that name dates: ranges to leave out, and nights that come round each year."""

from datetime import date
from typing import Any

import numpy as np
import param

from trueplume.engine.schema.layout import to_hours

# Fireworks smoke hangs from the evening of the holiday until the next noon.
NIGHT_HOURS = (18, 36)
NIGHT_SLOTS = 48  # the most hours that a night spans, which it does in daily data


class DateRanges(param.List):
    """Dates and inclusive ranges, as `2015-08-20` and `2015-08-20..2015-08-31`."""

    def __init__(self, default: list[str] | None = None, **options: Any) -> None:
        super().__init__(default or [], item_type=str, bounds=(0, 400), **options)

    def _validate(self, value: list[str]) -> None:
        super()._validate(value)
        for text in value:
            self.check(text)

    def check(self, text: str) -> None:
        _span(text)


class Holidays(DateRanges):
    """Days of the year, as `07-04`."""

    def check(self, text: str) -> None:
        try:
            date.fromisoformat(f"2001-{text}")
        except ValueError:
            raise ValueError(f"{text!r} is not a month and day such as 07-04") from None


def exclude_setting() -> DateRanges:
    return DateRanges(
        label="Excluded dates",
        doc="Local dates kept out of training, such as 2015-08-20..2015-08-31.",
        precedence=8,
    )


def within(local_hours: np.ndarray, ranges: list[str]) -> np.ndarray:
    dates = np.concatenate([np.arange(*_span(text)) for text in ranges])
    return np.isin(local_hours // 24, dates)


def on_night(local_hours: np.ndarray, holiday: str, daily: bool) -> np.ndarray:
    """Which times fall in a holiday's night; for daily data, on either of its two dates."""
    return into_night(local_hours, holiday, daily) >= 0


def into_night(local_hours: np.ndarray, holiday: str, daily: bool) -> np.ndarray:
    """How many hours each time lies into a holiday's night, or -1."""
    start, end = (0, NIGHT_SLOTS) if daily else NIGHT_HOURS
    ends = np.array([local_hours.min(), local_hours.max()], "datetime64[h]")
    first, last = (moment.year for moment in ends.tolist())
    dates = [np.datetime64(f"{year}-{holiday}") for year in range(first - 2, last + 1)]
    starts = to_hours(dates) + start
    since = local_hours - starts[np.searchsorted(starts, local_hours, side="right") - 1]
    return np.where(since < end - start, since, -1)


def _span(text: str) -> tuple[int, int]:
    """The first day since 1970, and the one after the last."""
    start, _, end = text.partition("..")
    try:
        first, last = (date.fromisoformat(part.strip()) for part in (start, end or start))
    except ValueError:
        raise ValueError(f"{text!r} is not a date or range like 2015-08-20..2015-08-31") from None
    if not 0 <= (last - first).days <= 36600:
        raise ValueError(f"the range {text!r} runs backwards, or for over a century")
    return (first - date(1970, 1, 1)).days, (last - date(1970, 1, 1)).days + 1
