"""Numbers and times as a forecaster reads them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from trueplume.engine.schema.layout import DAY, HOUR
from trueplume.engine.schema.units import printed
from trueplume.engine.schema.variables import Variable

MISSING = "–"


def number(value: float, *, signed: bool = False) -> str:
    if np.isnan(value):
        return MISSING
    decimals = 0 if abs(value) >= 1000 else 1 if abs(value) >= 1 or not value else 2
    return f"{value:{'+' * signed}z,.{decimals}f}".replace("-", "−")


def chance(probability: float) -> str:
    """Nothing but a certainty rounds to 0 or 100%."""
    if np.isnan(probability):
        return MISSING
    if 1e-6 < min(probability, 1 - probability) < 0.005:
        return "<1%" if probability < 0.5 else ">99%"
    return f"{probability:z.0%}"


def heading(variable: Variable, what: str = "") -> str:
    return f"{what or variable.label} ({printed(variable.units)})"


def short(category: str) -> str:
    """A long name by its initials, as forecasters say USG."""
    return category if len(category) < 18 else "".join(filter(str.isupper, category))


def date(time: np.datetime64) -> str:
    moment = _plain(time)
    return f"{moment.day} {moment:%b %Y}"


def age(span: np.timedelta64) -> str:
    days = span / DAY
    if days < 3:
        return f"{span // HOUR} h"
    return f"{days:.0f} days" if days < 730 else f"{days / 365.25:.0f} years"


@dataclass(frozen=True)
class Clock:
    """One offset for a whole view, so that a change to summer time leaves no fold in a curve."""

    name: str = "UTC"
    offset: np.timedelta64 = 0 * HOUR

    @classmethod
    def of(cls, zone: str, when: np.datetime64) -> "Clock":
        local = _plain(when).replace(tzinfo=UTC).astimezone(ZoneInfo(zone))
        name = local.tzname() or zone
        return cls(f"UTC{name}" if name[0] in "+-" else name, np.timedelta64(local.utcoffset()))

    def label(self, time: np.datetime64, *, daily: bool = False) -> str:
        """A daily time is a local date already."""
        shown = time if daily else time + self.offset
        day = f"{_plain(shown):%a} {date(shown)}"
        return day if daily else f"{day}, {_plain(shown):%H:%M} {self.name}"


def _plain(time: np.datetime64) -> datetime:
    return time.astype("datetime64[s]").item()
