"""Ways to group cases: by when they are, or by a column of the stations' table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.layout import from_hours, is_daily, to_hours, valid_hours
from trueplume.engine.verification import sums

MOST_GROUPS = 200_000
WEEKDAYS = np.array(["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"])


@dataclass(frozen=True)
class Clock:
    """Hours, in arrays that broadcast to (zone, cycle, lead)."""

    issued: np.ndarray
    lead: np.ndarray
    local: np.ndarray


# For each: the number that sorts the groups, and the label of such a number.
_WHEN: dict[str, tuple[Callable[[Clock], np.ndarray], Callable[[np.ndarray], np.ndarray]]] = {
    "lead": (lambda at: at.lead, np.asarray),
    "hour": (lambda at: at.local % 24, np.asarray),
    "daynight": (lambda at: (at.local - 6) % 24 // 12, np.array(["day", "night"]).take),
    "weekday": (lambda at: (at.local // 24 + 3) % 7, WEEKDAYS.take),
    "month": (
        lambda at: from_hours(at.local).astype("datetime64[M]").astype(np.int64),
        lambda months: months.astype("datetime64[M]").astype(str),
    ),
    "date": (lambda at: at.local // 24, lambda days: days.astype("datetime64[D]").astype(str)),
    "time": (lambda at: at.issued + at.lead, from_hours),
    "cycle_hour": (lambda at: at.issued % 24, np.asarray),
}
_OTHER_NAMES = {"local_hour": "hour", "day_night": "daynight", "day_or_night": "daynight"}


def groupings(stations: pd.DataFrame) -> list[str]:
    columns = [str(name) for name in stations if name not in {"name", "lat", "lon", *_WHEN}]
    return [*_WHEN, "station", *columns]


def grouping_name(text: str) -> str:
    name = text.strip().lower().replace("-", "_").replace(" ", "_")
    return _OTHER_NAMES.get(name, name)


@dataclass(frozen=True)
class Cells:
    """The group, and the block of days, that each case falls in.

    A case's code is its station's part plus its time's part in the station's zone. `group_of`
    numbers the codes that have cases, and `labels` names those groups.
    """

    labels: pd.DataFrame
    centres: np.ndarray
    for_kernel: tuple

    @classmethod
    def of(
        cls, observed: xr.DataArray, stations: pd.DataFrame, by: Sequence[str], in_blocks: bool
    ) -> "Cells":
        offsets = stations["gmt_offset"].to_numpy() * (not is_daily(observed))
        zones, zone = np.unique(offsets, return_inverse=True)
        valid = valid_hours(observed)
        issued = to_hours(observed["cycle"].values)[:, None]
        clock = Clock(issued, observed["lead"].values, valid + zones[:, None, None])

        by_station, by_case = np.zeros(len(stations), np.int64), np.zeros_like(clock.local)
        names = {}
        for name in dict.fromkeys(map(grouping_name, by)):
            if name in _WHEN:
                if name in {"hour", "daynight"} and is_daily(observed):
                    raise TrueplumeError(f"Daily values cannot be grouped by {name}.")
                numbers, codes = np.unique(_WHEN[name][0](clock), return_inverse=True)
                names[name] = _WHEN[name][1](numbers)
                by_station, by_case = by_station * len(numbers), by_case * len(numbers) + codes
            elif name in groupings(stations):
                column = stations.index if name == "station" else stations[name]
                codes, found = pd.factorize(column, sort=True, use_na_sentinel=False)
                names[name] = np.asarray(found)
                by_station, by_case = by_station * len(found) + codes, by_case * len(found)
            else:
                raise unknown("grouping", name, groupings(stations))
        shape = tuple(map(len, names.values()))
        if prod(shape) > MOST_GROUPS:
            raise TrueplumeError(
                f"Grouping by {', '.join(by)} makes {prod(shape):,} groups, and the limit is "
                f"{MOST_GROUPS:,}. Use fewer groupings or a shorter period."
            )

        codes_of = (by_station, zone, by_case.reshape(len(zones), -1))
        flat = observed.values.reshape(len(stations), -1)
        count, total = sums.census(flat, *codes_of, prod(shape))
        used = np.flatnonzero(count)
        places = np.unravel_index(used, shape) if shape else ()
        columns = {name: names[name][at] for name, at in zip(names, places, strict=True)}
        block = _blocks(valid // 24) if in_blocks else np.zeros(valid.size, np.int64)
        for_kernel = (*codes_of, np.cumsum(count > 0) - 1, block, int(block.max()) + 1)
        return cls(pd.DataFrame(columns, range(len(used))), total[used] / count[used], for_kernel)

    @property
    def shape(self) -> tuple[int, int]:
        """How many groups and blocks there are."""
        return len(self.labels), self.for_kernel[-1]

    def places(self, stations: slice, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The group and the block of those of some stations' cases that are counted."""
        by_station, zone, by_case, group_of, block, _ = self.for_kernel
        counted = counted.reshape(len(counted), -1)
        codes = by_station[stations, None] + by_case[zone[stations]]
        return group_of[codes[counted]], np.broadcast_to(block, counted.shape)[counted]


def _blocks(days: np.ndarray) -> np.ndarray:
    """Runs of days about as long as the cube root of their number, and at most a week."""
    length = int(np.clip(round(len(np.unique(days)) ** (1 / 3)), 1, 7))
    return np.unique((days.ravel() - days.min()) // length, return_inverse=True)[1]
