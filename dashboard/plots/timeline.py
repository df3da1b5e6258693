"""A station's observations and forecasts through time."""

from collections.abc import Mapping

import holoviews as hv
import numpy as np
import xarray as xr
from bokeh.models import DatetimeTickFormatter, HoverTool

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.look import GLYPH_FONT, Look, chart, one_line
from trueplume.dashboard.plots.words import Clock
from trueplume.engine.quality.checks import FLAGS
from trueplume.engine.schema.layout import DAY, HOUR, is_daily
from trueplume.engine.schema.variables import Variable

BANDS = {(0, 1): 0.1, (0.1, 0.9): 0.16, (0.25, 0.75): 0.24}  # quantiles, and opacity
ARROWS = 32
FEWEST_DAYS = 8  # on an axis of days, since a shorter one would get ticks for hours
MARGIN = 0.13  # of the time axis, at its right, for the thresholds' names


def time_ticks(days: str = "%d %b") -> DatetimeTickFormatter:
    return DatetimeTickFormatter(
        hours="%H:%M",
        hourmin="%H:%M",
        days=days,
        months="%b %Y",
        years="%Y",
        context="",
        boundary_scaling=False,
    )


def timeline(
    data: xr.Dataset,
    variable: Variable,
    issued: np.datetime64,
    clock: Clock,
    thresholds: Mapping[str, float],
    look: Look,
) -> hv.Overlay:
    """Of `story.timeline`. Forecasts too far apart for a curve get boxes and dots."""
    daily, sparse = is_daily(data["raw"]), data.attrs["sparse"]
    times = data["time"].values + (0 * HOUR if daily else clock.offset)
    now = issued + clock.offset - daily * 12 * HOUR  # a day is drawn at its label, not its noon
    step = np.diff(times).min() if len(times) > 1 else DAY
    bottom, top = _limits(data, variable)
    dims = ["time", "value"]

    def line(name: str, label: str, keep: np.ndarray | bool = True, **style: object) -> hv.Curve:
        values = np.where(keep, data[name].values, np.nan)
        return hv.Curve(_joined(times, values), *dims, label=label).opts(**style)

    def dots(values: np.ndarray, label: str = "", **style: object) -> hv.Scatter:
        return hv.Scatter((times, values), *dims, label=label).opts(**style)

    start, end = times[0] - step, max(times[-1], now) + step
    start = min(start, end - FEWEST_DAYS * DAY) if sparse else start
    crossed = {name: value for name, value in thresholds.items() if bottom < value < top}
    end += (end - start) * MARGIN * bool(crossed)
    layers = _thresholds(crossed, end, bottom, top, look)
    for name, colour, side in (("raw_fan", look.raw, -1), ("fan", look.corrected, 0)):
        if name in data:
            beside = side * ("fan" in data)
            layers += _fan(
                data[name], times, colour, step / np.timedelta64(1, "s") * sparse, beside
            )
    if "members" in data:
        there = data["members"].notnull().any("member").values
        members = hv.Curve(one_line(times[there], data["members"].values[there].T), *dims)
        layers.append(members.opts(color=look.corrected, line_width=0.6, alpha=0.55))
    layers.append(hv.VLines([now], "time").opts(color=look.muted, line_width=1, line_dash="dotted"))
    dashes = {"color": look.corrected, "line_width": 1.2, "line_dash": "dashed"}
    layers += [] if sparse else [line("previous", "Previous run", times >= now, **dashes)]
    rivals = _rivals(data)
    for name, colour in look.colours(list(rivals)).items():
        curve = hv.Curve(_joined(times, rivals[name].values), *dims, label=name)
        layers.append(curve.opts(color=colour, line_width=1 if sparse else 1.6))
        layers += [dots(rivals[name].values, color=colour, size=6)] if sparse else []
    for name, colour, width in (("raw", look.raw, 1.6), ("corrected", look.corrected, 2.4)):
        layers.append(line(name, name.title(), color=colour, line_width=1 if sparse else width))
        if sparse:
            part = data["complete"].values == 0 if "complete" in data else False
            layers.append(dots(np.where(part, np.nan, data[name]), color=colour, size=6))
            parts = np.where(part, data[name], np.nan)
            layers.append(dots(parts, line_color=colour, fill_color=look.paper, size=6))
    good, observed = _good(data), data["observed"].values
    size = 6 if sparse else 3
    layers.append(dots(np.where(good, observed, np.nan), "Observed", color=look.ink, size=size))
    layers += [] if sparse else [line("observed", "", good, color=look.ink, line_width=0.8)]
    if "flag" in data:  # one beyond the axis sits at its end
        shown = np.clip(observed, bottom + (top - bottom) * 0.02, top - (top - bottom) * 0.02)
        cross = {"marker": "x", "size": 7, "line_width": 1.5, "color": look.flagged}
        layers.append(dots(np.where(good, np.nan, shown), "Flagged", **cross))
    if "wind_direction" in data:
        layers.append(_wind(data, times, top - (top - bottom) * 0.04, look))
    layers.append(_tooltip(data, times, variable, clock, (bottom + top) / 2))
    return chart(
        layers,
        look,
        xlim=(start, end),
        ylim=(bottom, top),
        xlabel="",
        ylabel=words.heading(variable),
        xformatter=time_ticks("%a %d %b"),
    )


def _good(data: xr.Dataset) -> np.ndarray:
    return data["flag"].isnull().values if "flag" in data else np.ones(data.sizes["time"], bool)


def _rivals(data: xr.Dataset) -> dict[str, xr.DataArray]:
    return {str(line["rival"].item()): line for line in data.get("rivals", ())}


def _limits(data: xr.Dataset, variable: Variable) -> tuple[float, float]:
    """Room for all but the fans' extremes and flagged values, and above that for the wind."""
    arrays = [
        data["raw"],
        data["corrected"],
        data["observed"][_good(data)],
        *_rivals(data).values(),
    ]
    arrays += [data[name].sel(quantile=[0.1, 0.9]) for name in ("fan", "raw_fan") if name in data]
    values = np.concatenate([array.values.ravel() for array in arrays])
    low, high = np.nanmin(values), np.nanmax(values)
    low = min(low, 0) if variable.family != "normal" and low < high / 3 else low
    least = (variable.family != "normal" and abs(high) / 5) or 1  # so that flat looks flat
    if (span := float(high - low)) < least:
        floor = -np.inf if variable.family == "normal" else min(low, 0)
        low = max((low + high - least) / 2, floor)
        high, span = low + least, least
    return low - span * 0.03, high + span * (0.16 if "wind_direction" in data else 0.06)


def _joined(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """Only the times with a value, but with a break where some are missing."""
    there = ~np.isnan(values)
    gaps = np.diff(times[there])
    if len(gaps):
        # A step that repeats is the model's own, as where its leads grow from 1 to 3 hours.
        around = np.minimum(*(np.abs(gaps - np.roll(gaps, side)) for side in (1, -1)))
        holes = 1 + np.flatnonzero((gaps > np.median(gaps)) & (around > 0 * HOUR))
        times, values = times[there], values[there]
        return np.insert(times, holes, times[holes]), np.insert(values, holes, np.nan)
    return times, values


def _fan(
    fan: xr.DataArray, times: np.ndarray, colour: str, seconds: float, side: int
) -> list[hv.Element]:
    """Bands, or boxes where the times are `seconds` apart, with the median."""
    there = fan.notnull().all("quantile").values
    fan, times = fan.isel(time=there), times[there]
    median = fan.sel(quantile=0.5).values
    if not seconds:
        bands = [
            hv.Area((times, *fan.sel(quantile=list(ends)).values.T), "time", ["value", "top"]).opts(
                color=colour, alpha=opacity, line_alpha=0
            )
            for ends, opacity in BANDS.items()
        ]
        middle = hv.Curve((times, median), "time", "value")
        return [*bands, middle.opts(color=colour, line_width=1, line_dash="dotted")]
    centres = times + np.timedelta64(int(side * seconds * 0.4), "s")
    boxes, corners = [], ["time", "value", "end", "top"]
    for (ends, opacity), width in zip(BANDS.items(), (0.03, 0.1, 0.18), strict=True):
        half = np.timedelta64(int(seconds * width), "s")
        low, high = fan.sel(quantile=list(ends)).values.T
        box = hv.Rectangles((centres - half, low, centres + half, high), corners)
        boxes.append(box.opts(color=colour, alpha=opacity * 1.6, line_alpha=0))
    middle = hv.Segments((centres - half, median, centres + half, median), corners)
    return [*boxes, middle.opts(color=colour)]


def _thresholds(
    thresholds: Mapping[str, float], end: np.datetime64, bottom: float, top: float, look: Look
) -> list[hv.Element]:
    """Each has a rule, and its name above that if there is room below the next."""
    levels = np.array(list(thresholds.values()), float)
    roomy = np.diff(levels, append=top) > (top - bottom) * 0.075
    texts = np.array([f"{words.short(name)} " for name in thresholds], object)
    names = (np.full(roomy.sum(), end), levels[roomy], texts[roomy])
    return [
        hv.HLines(levels, "value").opts(color=look.muted, line_width=0.7, alpha=0.7),
        hv.Labels(names, ["time", "value"], "name").opts(
            text_align="right",
            text_baseline="bottom",
            text_color=look.muted,
            text_font=GLYPH_FONT,
            text_font_size="10px",
        ),
    ]


def _wind(data: xr.Dataset, times: np.ndarray, height: float, look: Look) -> hv.Labels:
    """Arrows that fly with the wind."""
    some = np.flatnonzero(data["wind_direction"].notnull().values)[:: len(times) // ARROWS + 1]
    angles = 180 - data["wind_direction"].values[some]
    columns = (times[some], np.full(len(some), height), np.full(len(some), "↑", object), angles)
    return hv.Labels(columns, ["time", "value"], ["arrow", "turn"]).opts(
        angle="turn", text_color=look.muted, text_font_size="12px"
    )


def _tooltip(
    data: xr.Dataset, times: np.ndarray, variable: Variable, clock: Clock, height: float
) -> hv.Scatter:
    """An unseen row of points that carries all the numbers of each time."""

    def numbers(values: xr.DataArray) -> list[str]:
        return [words.number(value) for value in values.values.tolist()]

    daily = is_daily(data["raw"])
    rows = {"When": [clock.label(time, daily=daily) for time in data["time"].values]}
    rows |= {name.title(): numbers(data[name]) for name in ("observed", "corrected", "raw")}
    for at in np.flatnonzero(~_good(data)):
        rows["Observed"][at] += f" (flagged: {FLAGS[int(data['flag'][at])]})"
    rows |= {name: numbers(line) for name, line in _rivals(data).items()}
    if "fan" in data:
        ends = (numbers(data["fan"].sel(quantile=level)) for level in (0.1, 0.9))
        rows["10 to 90%"] = [f"{low} to {high}" for low, high in zip(*ends, strict=True)]
    for name, label in {"wind_speed": "Wind", "pbl_height": "Mixing height"}.items():
        if name in data:
            rows[label] = [f"{text} {data[name].attrs['units']}" for text in numbers(data[name])]
    columns = [f"tip{i}" for i in range(len(rows))]
    tips = [(label, f"@{column}") for label, column in zip(rows, columns, strict=True)]
    table = (times, np.full(len(times), height), *(np.array(r, object) for r in rows.values()))
    return hv.Scatter(table, "time", ["value", *columns]).opts(
        alpha=0, size=24, tools=[HoverTool(tooltips=tips, mode="vline", limit=1)]
    )
