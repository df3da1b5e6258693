"""What an outlook says, as texts and colours. The page and the slides are both made of these."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from trueplume.dashboard.plots import palette, words
from trueplume.dashboard.plots.look import Look
from trueplume.engine.aqi.daily import STATISTICS
from trueplume.engine.aqi.nowcast import PARTICLES
from trueplume.engine.aqi.scale import Scale
from trueplume.engine.schema.layout import DAY
from trueplume.engine.schema.period import stamp
from trueplume.engine.schema.units import printed

CLOSE_CALL = "A close call. "
CHANCES = palette.banded(np.array([0.1, 0.3, 0.5, 0.7, 0.9]), "BuPu")
SUREST = (0.05, 0.1, 0.2, 0.25, 0.5)  # how near to 0 or 1 the members can tell a chance


@dataclass(frozen=True)
class Badge:
    """An index on its category's colour. Without a `fill` there is none: missing is never green."""

    text: str = words.MISSING
    name: str = ""
    fill: str = ""

    @property
    def ink(self) -> str:
        return palette.ink_on(self.fill) if self.fill else ""

    @property
    def short(self) -> str:
        return words.short(self.name) if self.name.replace(" ", "").isalpha() else self.name


@dataclass(frozen=True)
class Cell:
    """An area's day, or its current conditions. For weather the badge holds the chance."""

    badge: Badge = Badge()
    amount: str = ""  # PM2.5 48.2 µg/m³
    where: str = ""  # the monitor that sets it
    when: str = ""  # worst 16:00 MDT
    chance: str = ""
    raw: Badge = Badge()
    marks: tuple[str, ...] = ()  # part day, 5 h observed, uncorrected
    doubt: str = ""  # begins with CLOSE_CALL if it is one
    issued: Badge = Badge("")
    action_day: bool = False
    note: str = ""  # the forecaster's own text, to be set apart from guidance
    author: str = ""
    row: Any = None  # the outlook's row, None where there is no forecast

    @property
    def warning(self) -> str:
        """The doubt that a mark for a close call does not already tell."""
        return self.doubt.removeprefix(CLOSE_CALL.strip()).strip()


@dataclass(frozen=True)
class Day:
    date: str  # 2026-08-13
    title: str  # Thu 13 Aug
    relative: str  # Tomorrow
    part: bool  # in every area
    tally: list[Badge]  # how many areas are in each category, the worst first
    summary: str
    worst: tuple[str, Badge] | None = None  # the area with the highest index


@dataclass(frozen=True)
class Row:
    area: str
    monitors: str
    group: str  # the heading that it stands under
    now: Cell
    cells: list[Cell]  # one for each day


@dataclass(frozen=True)
class Board:
    title: str
    subtitle: str
    event: str  # what the chance is of
    now: str  # the time of the current conditions, if there are any
    days: list[Day]
    rows: list[Row]
    legend: list[Badge]
    footnotes: list[str]
    notices: list[str]  # those of the footnotes that tell of something amiss
    is_current: bool = True  # false for an older cycle, whose `now` is its own time


def describe(table: pd.DataFrame, look: Look, zone: str = "") -> Board:
    """Of what `outlook` returns. Times are each monitor's own, unless a `zone` is given."""
    about, scale = table.attrs, table.attrs["scale"]
    variable = next(iter(about["variables"].values()))
    level = f"{about['threshold']:g}".replace("-", "−")
    limit = f"AQI {level}" if scale else f"{level} {printed(variable.units)}"
    event = f"{'over' if scale else about['side']} {limit}"
    groups = {"doubtful": "In doubt", "over": event[0].upper() + event[1:]}
    groups |= {"wary": f"Not {event}, but to watch", "clear": f"Not {event}"}
    dates, rows = np.unique(table["date"].to_numpy()), []
    by_area: dict[str, dict] = {}
    for row in table.itertuples():
        by_area.setdefault(row.area, {})[row.date] = row
    for area, own in by_area.items():
        first = next(iter(own.values()))
        found = (own.get(pd.Timestamp(date)) for date in dates)
        cells = [Cell() if row is None else _cell(row, about, look, zone) for row in found]
        count = f"{first.monitors} monitor{'s' * (first.monitors > 1)}"
        now = _now(first, about, look, zone)
        rows.append(
            Row(area, count if first.monitors else "no monitor", groups[first.standing], now, cells)
        )
    days = [
        _day(date, [r.cells[i] for r in rows], about, look, event) for i, date in enumerate(dates)
    ]
    what = ", ".join(
        f"{each.label} {STATISTICS[about['statistics'][name]]}"
        for name, each in about["variables"].items()
    )
    methods = " and ".join(dict.fromkeys(about["methods"].values()))
    subtitle = f"{what} · cycle {stamp(about['cycle'])} · "
    subtitle += "not corrected" if methods == "raw" else f"corrected by {methods}"
    newest, zones = table["now_time"].max(), table["zone"].unique()
    now_zone = zone or (zones[0] if len(zones) == 1 else "UTC")
    return Board(
        "Air quality outlook" if scale else f"{variable.label} outlook: chance {event}",
        subtitle + (f" · {scale.name}" if scale else ""),
        event,
        ""
        if pd.isna(newest)
        else f"{newest.tz_localize('UTC').tz_convert(now_zone):%a} {clock(newest, now_zone)}",
        days,
        rows,
        legend(scale, look) if scale else [],
        _footnotes(table, event),
        about["notes"],
        about["today"] is not None,
    )


def badge(scale: Scale, look: Look, index: float = np.nan, name: str = "") -> Badge:
    """Of an index, or of a category alone."""
    name = name or str(scale.category(np.array(index, float)))
    fills = {each.name: palette.category_colour(each, look) for each in scale.categories}
    text = "" if np.isnan(index) else f"{index:.0f}"
    return Badge(text, name, fills.get(name, "")) if name else Badge()


def legend(scale: Scale, look: Look) -> list[Badge]:
    lows = [0, *(each.top + 1 for each in scale.categories[:-1])]
    spans = [f"{low}–{each.top}" for low, each in zip(lows, scale.categories, strict=True)]
    return [
        Badge(span, each.name, palette.category_colour(each, look))
        for span, each in zip([*spans[:-1], f"{lows[-1]}+"], scale.categories, strict=True)
    ]


def chance(probability: float, members: float = np.inf) -> str:
    """Members that all agree are no certainty."""
    least = next((step for step in SUREST if step * members >= 1), SUREST[-1])
    if min(probability, 1 - probability) < least - 1e-6:
        return f"<{least:.0%}" if probability < 0.5 else f">{1 - least:.0%}"
    return words.chance(probability)


def clock(time: pd.Timestamp, zone: str) -> str:
    moment = time.to_datetime64()
    return words.Clock.of(zone, moment).label(moment).rpartition(", ")[2]


def day_title(date: np.datetime64 | str) -> str:
    day = pd.Timestamp(date)
    return f"{day:%a} {day.day} {day:%b}"


def relative(date: np.datetime64, about: Mapping[str, Any]) -> str:
    """Past data has no today, and goes by the cycle."""
    if about["today"] is not None:
        return {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}.get((date - about["today"]) // DAY, "")
    ahead = int((date - about["issue_date"]) // DAY)
    return {0: "Day of issue", 1: "Next day"}.get(ahead, f"In {ahead} days" * (ahead > 0))


def _amount(about: Mapping[str, Any], name: str, value: float) -> str:
    variable = about["variables"][name]
    label = f"{variable.label} " * bool(about["scale"])
    return f"{label}{words.number(value)} {printed(variable.units)}"


def _cell(row: Any, about: Mapping[str, Any], look: Look, zone: str) -> Cell:
    scale, amount = about["scale"], _amount(about, row.variable, row.value)
    odds = "" if np.isnan(row.chance) else chance(row.chance, row.members)
    if scale:
        main, raw = badge(scale, look, row.aqi), badge(scale, look, row.raw_aqi)
    else:
        share = row.chance if odds else float(row.over)
        fill = CHANCES.colour(np.array(share)).item() if share >= CHANCES.levels[0] else ""
        main = Badge(odds or ("Yes" if row.over else "No"), amount, fill)
        raw, amount, odds = Badge(words.number(row.raw_value)), "", ""
    marks = {"part day": row.part_day, f"{row.observed_hours} h observed": row.observed_hours}
    marks["uncorrected"] = row.uncorrected
    extreme = "worst" if scale else "lowest" if about["side"] == "below" else "highest"
    extreme += " by" * (about["variables"][row.variable].stamp == "end")
    when = "" if pd.isna(row.worst_time) else f"{extreme} {_hour_of(row, zone or row.zone)}"
    issued = getattr(row, "issued", "")
    return Cell(
        main,
        amount,
        row.monitor or "corrected grid",
        when,
        odds,
        raw,
        tuple(mark for mark, applies in marks.items() if applies),
        (CLOSE_CALL * row.close_call + row.doubt.replace(raw.name, raw.short)).strip(),
        badge(scale, look, name=issued) if issued else Badge(""),
        **{name: getattr(row, name) for name in ("action_day", "note", "author") if issued},
        row=row,
    )


def _hour_of(row: Any, zone: str) -> str:
    """In summer time, or another zone, a standard day runs on into the next date."""
    local, text = row.worst_time.tz_localize("UTC").tz_convert(zone), clock(row.worst_time, zone)
    if local.date() == row.date.date():
        return text
    is_midnight = local.tz_localize(None) == row.date + DAY
    return text.replace("00:", "24:", 1) if is_midnight else f"{local:%a} {text}"


def _now(row: Any, about: Mapping[str, Any], look: Look, zone: str) -> Cell:
    if pd.isna(row.now_value):
        return Cell()
    amount, scale = _amount(about, row.now_variable, row.now_value), about["scale"]
    main = badge(scale, look, row.now_aqi) if scale else Badge("", amount)
    kind = "NowCast" if row.now_variable in PARTICLES else "latest hour"
    when = clock(row.now_time, zone or row.zone)
    return Cell(main, amount, row.now_monitor, when, marks=(kind,), row=row)


def _day(
    date: np.datetime64, cells: list[Cell], about: Mapping[str, Any], look: Look, event: str
) -> Day:
    rows = [cell.row for cell in cells if cell.row]
    counts, scale = Counter(row.category for row in rows), about["scale"]
    key = legend(scale, look)[::-1] if scale else []
    over, highest = sum(row.over for row in rows), max(rows, key=lambda row: row.aqi)
    return Day(
        np.datetime_as_string(date, "D").item(),
        day_title(date),
        relative(date, about),
        all(row.part_day for row in rows),
        [Badge(str(counts[each.name]), each.name, each.fill) for each in key if counts[each.name]],
        f"{over or 'none'} of {len(rows)} {event}",
        (highest.area, badge(scale, look, highest.aqi)) if scale and len(rows) > 1 else None,
    )


def _footnotes(table: pd.DataFrame, event: str) -> list[str]:
    about = table.attrs
    site = "monitor and pollutant" if len(about["variables"]) > 1 else "monitor"
    notes = [f"The worst {site} sets each day, which is in local standard time."]
    if table["chance"].notna().any():
        notes.append(
            f"The chance {event} is the highest at one {site}: the area's own is no lower."
        )
    else:
        notes.append("This method gives one value, and so no chance.")
    if about["scale"] and table["now_value"].notna().any():
        kinds = (
            f"{each.label} is {'the NowCast' if name in PARTICLES else 'the latest hour'}"
            for name, each in about["variables"].items()
        )
        notes.append(f"Now, in the daily colours: {', '.join(kinds)}.")
    return notes + about["notes"]
