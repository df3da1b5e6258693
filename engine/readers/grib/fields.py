"""GRIB fields into grids. A wind needs two of them, and so may an hour's rain."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import xarray as xr

from trueplume.engine.readers import winds
from trueplume.engine.readers.cf_space import Space
from trueplume.engine.readers.grib.meanings import U, V
from trueplume.engine.readers.grib.messages import Message
from trueplume.engine.readers.lazy import Lazy, sliced
from trueplume.engine.schema.delivery import Account

LONE_COMPONENT = "a wind component without the other (ingest U and V together)"
LONE_TOTAL = (
    "rain since an earlier hour, without the total of the step before (ingest a run's files "
    "together, or give --lead to keep a total from the start)"
)
_REPEATED = "a later field for the same hour"
_LARGE_BYTES = 100_000

Load = Callable[[], np.ndarray]


@dataclass(eq=False)
class Field:
    message: Message
    account: Account
    name: str
    unit: str
    scale: float  # to that unit
    space: Space
    cycle: int  # hours since 1970
    start: int  # of a total's period, as a lead
    lead: int
    member: str  # empty outside an ensemble
    along_grid: bool
    whole: bool  # a total that the user wants as it is
    fault: str = ""

    def values(self) -> np.ndarray:
        values = self.message.values()[sliced(self.space.rows)][:, sliced(self.space.columns)]
        return values if self.scale == 1 else values * self.scale

    def judge(self, fault: str) -> None:
        """Set it aside or, with no fault, keep it. Another file can change the verdict."""
        counts = self.account.set_aside
        counts.subtract([self.fault])
        counts.update([fault])
        self.fault = fault
        for reason in [reason for reason, count in counts.items() if not (reason and count)]:
            del counts[reason]


def grids_of(fields: Iterable[Field]) -> list[xr.DataArray]:
    """Each carries its fields in `encoding`, and has no lead if they all wait for other files."""
    runs = defaultdict(list)
    for field in fields:
        family = "wind" if field.name in (U, V, "wind_speed", "wind_direction") else field.name
        runs[family, field.cycle, field.space, bool(field.member)].append(field)

    grids = []
    for (family, *_), run in runs.items():
        latest = {(f.name, f.member, f.start, f.lead): f for f in run}
        for field in run:
            kept = latest[field.name, field.member, field.start, field.lead] is field
            field.judge("" if kept else _REPEATED)
        first, distinct = run[0], list(latest.values())
        if family == "wind":
            found = _winds(distinct)
        else:
            loads = _steps(distinct) if family == "precipitation" else _as_given(distinct)
            found = {(family, first.unit): dict(loads)}
        for (name, unit), by_place in found.items():
            grid = _grid(by_place, first).rename(name)
            grid.attrs, grid.encoding = {"units": unit, **first.space.attrs}, {"fields": run}
            grids.append(grid)
    return grids


def _as_given(fields: list[Field]) -> Iterator[tuple[tuple[int, str], Load]]:
    return (((field.lead, field.member), field.values) for field in fields)


def _winds(fields: list[Field]) -> dict[tuple[str, str], dict[tuple[int, str], Load]]:
    named = {(field.name, field.lead, field.member): field for field in fields}
    speeds = dict(_as_given([field for field in fields if field.name == "wind_speed"]))
    directions = dict(_as_given([field for field in fields if field.name == "wind_direction"]))
    components = [field for field in fields if field.name in (U, V)]
    for field in components:
        place = field.lead, field.member
        u, v = named.get((U, *place)), named.get((V, *place))
        if u and v:
            speeds[place], directions[place] = partial(_speed, u, v), partial(_direction, u, v)
        else:
            field.judge(LONE_COMPONENT)
    found = {("wind_speed", "m/s"): speeds, ("wind_direction", "degree"): directions}
    return {key: loads for key, loads in found.items() if loads or components}


def _speed(u: Field, v: Field) -> np.ndarray:
    return winds.speed(u.values(), v.values())


def _direction(u: Field, v: Field) -> np.ndarray:
    return winds.direction(u.values(), v.values(), u.space.bearing if u.along_grid else 0)


def _steps(fields: list[Field]) -> Iterator[tuple[tuple[int, str], Load]]:
    """Each lead's rain since the lead before, from totals that may begin earlier."""
    for member in {field.member for field in fields}:
        totals = sorted((f for f in fields if f.member == member), key=lambda f: (f.lead, f.start))
        steps: dict[int, tuple[int, Field, Field | None]] = {}
        latest_since: dict[int, Field] = {}
        for total in totals:
            before, latest_since[total.start] = latest_since.get(total.start), total
            hours = total.lead - (before.lead if before else total.start)
            total.judge("a total that a shorter one repeats")
            if total.lead not in steps or hours <= steps[total.lead][0]:
                steps[total.lead] = hours, total, before

        shortest = np.inf
        for lead, (hours, total, before) in reversed(steps.items()):
            # A model's steps only lengthen, so a long one before a short one spans a gap.
            alone = len(steps) == 1 and total.start <= 0 and hours > 1 and not total.whole
            if hours > shortest or alone:
                total.judge(LONE_TOTAL)
                continue
            shortest = hours
            total.judge("")
            yield (lead, member), partial(_difference, total, before) if before else total.values


def _difference(total: Field, before: Field) -> np.ndarray:
    return np.maximum(total.values() - before.values(), 0)  # packing rounds each total


def _grid(loads: dict[tuple[int, str], Load], like: Field) -> xr.DataArray:
    leads = np.unique([lead for lead, _ in loads])
    members = sorted({member for _, member in loads}) or [like.member]
    cells = like.space.latitude.shape

    def read(key: tuple) -> np.ndarray:
        wanted = leads[key[0]]
        values = np.empty((wanted.size, len(members), *cells), np.float32)

        def fill(target: np.ndarray, place: tuple[int, str]) -> None:
            target[:] = loads[place]() if place in loads else np.nan

        # Each thread starts a decoder, which takes longer than a few small fields.
        with ThreadPoolExecutor(2 if like.message.size > _LARGE_BYTES else 1) as pool:
            list(pool.map(fill, values.reshape(-1, *cells), product(wanted.flat, members)))
        values = values if like.member else values[:, 0]
        return values[slice(None) if wanted.ndim else 0, *key[1:]]

    labels = members if like.member else []
    shape = (len(leads), *([len(labels)] if labels else []), *cells)
    return Lazy(shape, read).grid(like.space, like.cycle, leads, labels)
