"""What was observed: every station through time, and one beside its neighbours."""

from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr
from bokeh.models import CustomJSHover, HoverTool

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.look import GLYPH_FONT, Look, chart
from trueplume.dashboard.plots.palette import Palette
from trueplume.dashboard.plots.timeline import time_ticks
from trueplume.dashboard.plots.words import Clock
from trueplume.engine.schema.layout import HOUR, is_daily
from trueplume.engine.schema.units import printed
from trueplume.engine.schema.variables import Variable

MOST_ROWS, MOST_NAMES = 150, 22
DIMS = ["time", "value"]


def local(course: xr.Dataset, clock: Clock, times: np.ndarray | None = None) -> np.ndarray:
    """The course's times, or others, on the clock. Days are local already."""
    times = course["time"].values if times is None else times
    return times + (0 * HOUR if is_daily(course["observed"]) else clock.offset)


def time_axis(times: np.ndarray) -> dict[str, Any]:
    half = (times[1] - times[0]) / 2
    return {"xlim": (times[0] - half, times[-1] + half), "xlabel": "", "xformatter": time_ticks()}


def rows_of(course: xr.Dataset) -> xr.Dataset:
    """The stations that a heat map has room for: those with the highest peaks."""
    return course.isel(station=np.sort(np.argsort(-course["height"].values)[:MOST_ROWS]))


def shortened(name: str, length: int = 20) -> str:
    return name if len(name) <= length else name[: length - 1].rstrip(" -,") + "…"


def heat_map(
    course: xr.Dataset, variable: Variable, palette: Palette, clock: Clock, look: Look
) -> hv.Overlay:
    """Of `Happened.course`. Row 0 is the first to be reached, and lies at the top."""
    course = rows_of(course)
    times, names, values = local(course, clock), course["name"].values, course["observed"].values
    count, rows = len(names), -np.arange(len(names))
    tables = [np.where(np.isnan(values), np.nan, palette.band(values)).astype(np.float32), values]
    if count == 1:  # an image needs two rows to know its height
        rows, tables = np.array([0.25, -0.25]), [np.repeat(table, 2, 0) for table in tables]
    station = CustomJSHover(args={"names": names.tolist()}, code="return names[Math.round(-value)]")
    number = CustomJSHover(code="return isNaN(value) ? '–' : value.toFixed(1)")
    tips = [
        ("Station", "$y{custom}"),
        ("When", "$x{%a %d %b}" if is_daily(course["observed"]) else "$x{%a %d %b, %H h}"),
    ]
    tips.append((printed(variable.units), "@value{custom}"))
    hover = HoverTool(tooltips=tips, formatters={"$y": station, "$x": "datetime", "@value": number})
    image = hv.Image((times, rows, *tables), ["time", "row"], ["band", "value"]).opts(
        cmap=palette.colours, clim=(-0.5, len(palette.colours) - 0.5), tools=[hover]
    )
    row, column = np.nonzero(course["flag"].values)
    onsets = (local(course, clock, course["onset"].values), -np.arange(count))
    size = float(np.clip(260 / count, 3, 7))
    layers = [
        image,
        hv.Scatter(onsets, "time", "row").opts(
            color="#17212B", line_color="#FFFFFF", line_width=0.6, size=size
        ),
        hv.Scatter((times[column], -row), "time", "row").opts(
            marker="x", color="#1746D0", size=size + 1, line_width=1.2
        ),
    ]
    named = range(0, count, -(-count // MOST_NAMES))
    return chart(
        layers,
        look,
        dates=6,
        ylim=(0.5 - count, 0.5),
        yticks=[(-i, shortened(names[i])) for i in named],
        ylabel="",
        show_grid=False,
        show_legend=False,
        **time_axis(times),
    )


def observations(course: xr.Dataset, times: np.ndarray, top: float, look: Look) -> list[hv.Element]:
    """Of one station. A flagged value beyond the axis sits at its end."""
    values, flagged = course["observed"].values, course["flag"].values > 0
    good = (times, np.where(flagged, np.nan, values))
    layers = [hv.Curve(good, *DIMS, label="Observed").opts(color=look.ink, line_width=1.8)]
    if is_daily(course["observed"]):
        layers.append(hv.Scatter(good, *DIMS).opts(color=look.ink, size=6))
    if flagged.any():
        crosses = (times[flagged], np.minimum(values[flagged], top * 0.97))
        style = {"marker": "x", "size": 7, "line_width": 1.5, "color": look.flagged}
        layers.append(hv.Scatter(crosses, *DIMS, label="Flagged").opts(**style))
    return layers


def level(threshold: float, times: np.ndarray, look: Look) -> list[hv.Element]:
    text = (times[-1:], [threshold], np.array([f"{threshold:.4g}"], object))
    return [
        hv.HLines([threshold], "value").opts(color=look.muted, line_width=1, line_dash="dashed"),
        hv.Labels(text, DIMS, "text").opts(
            text_align="right",
            text_baseline="bottom",
            text_color=look.muted,
            text_font=GLYPH_FONT,
            text_font_size="10px",
        ),
    ]


def limits(variable: Variable, threshold: float, *arrays: np.ndarray) -> tuple[float, float]:
    values = np.concatenate([[threshold], *(array.ravel() for array in arrays)])
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    low = low if variable.family == "normal" else min(low, 0)
    return low - 0.02 * (high - low), high + 0.06 * (high - low or 1)


def neighbours(
    near: xr.Dataset, variable: Variable, threshold: float, clock: Clock, look: Look
) -> hv.Overlay:
    """Of `Happened.neighbours`."""
    times, ylim = local(near, clock), limits(variable, threshold, near["observed"].values)
    layers, own = level(threshold, times, look), near.isel(station=0)
    for i, colour in zip(range(1, near.sizes["station"]), look.others, strict=False):
        other = near.isel(station=i)
        label = f"{shortened(other['name'].item(), 12)}, {other['km'].item():.0f} km"
        line = (times, other["observed"].values)
        layers.append(hv.Curve(line, *DIMS, label=label).opts(color=colour, line_width=1.1))
        if is_daily(near["observed"]):
            layers.append(hv.Scatter(line, *DIMS).opts(color=colour, size=4))
    seen = observations(own, times, ylim[1], look)
    layers += [seen[0].relabel("This one"), *seen[1:]]
    return chart(
        layers, look, dates=6, ylim=ylim, ylabel=words.heading(variable), **time_axis(times)
    )
