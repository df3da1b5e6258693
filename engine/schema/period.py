"""A range of issue times, as `--from` and `--to` give it."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

import numpy as np

from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY

Moment = str | date | np.datetime64 | None
DAWN, DUSK = np.datetime64("0001-01-01", "s"), np.datetime64("9999-01-01", "s")


@dataclass(frozen=True)
class Period:
    """Both ends are included."""

    start: np.datetime64 = DAWN
    end: np.datetime64 = DUSK

    @classmethod
    def of(cls, start: Moment = None, end: Moment = None) -> "Period":
        """From ISO text or dates. A date means that whole UTC day, and None an open end."""
        first = DAWN if start is None else _span(start)[0]
        last = DUSK if end is None else _span(end)[1]
        if first > last:
            raise TrueplumeError(f"The period ends ({end}) before it starts ({start}).")
        return cls(first, last)

    def holds(self, times: np.ndarray) -> np.ndarray:
        return (times >= self.start) & (times <= self.end)

    def __and__(self, other: "Period") -> "Period":
        return Period(max(self.start, other.start), min(self.end, other.end))

    def __or__(self, other: "Period") -> "Period":
        return Period(min(self.start, other.start), max(self.end, other.end))


ALWAYS = Period()


def stamp(time: np.datetime64) -> str:
    return f"{np.datetime_as_string(time, 'm').replace('T', ' ')} UTC"


def _span(moment: str | date | np.datetime64) -> tuple[np.datetime64, np.datetime64]:
    text = str(moment).strip().upper()
    try:
        parsed = datetime.fromisoformat(text)
        if parsed.tzinfo:
            parsed = parsed.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        raise TrueplumeError(
            f"Cannot read the time {str(moment)!r}. Write it as 2016-01-31 or 2016-01-31T12:00Z."
        ) from None
    start = np.datetime64(parsed, "s")
    return start, start + DAY - np.timedelta64(1, "s") if len(text) <= 10 else start
