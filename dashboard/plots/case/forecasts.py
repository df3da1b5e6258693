"""How the forecasts fared: run after run, in timing, by phase, and by area and day."""

from collections.abc import Mapping

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr
from bokeh.models import HoverTool

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.case.course import (
    DIMS,
    level,
    limits,
    local,
    observations,
    shortened,
    time_axis,
)
from trueplume.dashboard.plots.look import GLYPH_FONT, Look, chart
from trueplume.dashboard.plots.words import Clock
from trueplume.engine.diagnostics.episodes import MOMENTS
from trueplume.engine.diagnostics.episodes_scores import VERDICTS
from trueplume.engine.schema.layout import DAY, from_hours, is_daily, valid_hours
from trueplume.engine.schema.variables import Variable

PHASES = {
    "before": "Before",
    "onset": "Onset",
    "peak": "Peak",
    "between": "Rest of it",
    "after": "After",
}
# Each has a sign as well as a colour. A quiet day that was called so takes the theme's rule.
SIGNS = {"hit": ("✓", "#2E8B7A"), "miss": ("✕", "#C62F45"), "false alarm": ("!", "#D99A1C")}
FEWEST_ROWS, MOST_AREAS = 6, 20


def successive(
    course: xr.Dataset,
    runs: xr.DataArray,
    method: str,
    colour: str,
    variable: Variable,
    threshold: float,
    clock: Clock,
    look: Look,
) -> hv.Overlay:
    """One station's `course`, and a line for each of a method's `runs`, from a dot at its start.

    The axis suits all the methods that `runs` has, so that their charts can be compared.
    """
    times, good = local(course, clock), course["observed"].values[course["flag"].values == 0]
    ylim, own = limits(variable, threshold, good, runs.values), runs.sel({"method": method})
    valid, values = local(course, clock, from_hours(valid_hours(own))), own.values
    there = ~np.isnan(values)
    pieces = [(t[at], row[at]) for t, row, at in zip(valid, values, there, strict=True) if at.any()]
    layers = level(threshold, times, look) + _moments(course, clock, ylim[1], look)
    if pieces:
        x = np.concatenate([np.append(t, t[-1]) for t, _ in pieces])
        y = np.concatenate([np.append(row, np.nan) for _, row in pieces])
        starts = (np.array([t[0] for t, _ in pieces]), np.array([row[0] for _, row in pieces]))
        lines = hv.Curve((x, y), *DIMS, label=f"Each run, {method}")
        layers.append(lines.opts(color=colour, line_width=1.3, alpha=0.85))
        layers.append(hv.Scatter(starts, *DIMS).opts(color=colour, size=5))
    layers += observations(course, times, ylim[1], look)
    return chart(
        layers, look, dates=8, ylim=ylim, ylabel=words.heading(variable), **time_axis(times)
    )


def path(
    lags: pd.DataFrame, course: xr.Dataset, colours: Mapping[str, str], clock: Clock, look: Look
) -> hv.Overlay:
    """Of `Review.lags`: the warping path, turned so that its diagonal lies flat."""
    hours, unit, reach = (24, "days", 2) if is_daily(course["observed"]) else (1, "h", 36)
    times = local(course, clock, lags.index.to_numpy())
    layers = [hv.HLines([0], "value").opts(color=look.muted, line_width=1)]
    for name, colour in colours.items():
        line = hv.Curve((times, lags[name].to_numpy() / hours), *DIMS, label=name)
        layers.append(line.opts(color=colour, line_width=1.8))
    return chart(
        layers,
        look,
        dates=8,
        ylim=(-1.15 * reach, 1.15 * reach),
        yticks=[-reach, 0, reach],
        ylabel=f"Late by ({unit})",
        **time_axis(local(course, clock)),
    )


def phases(
    scores: pd.DataFrame, score: str, heading: str, colours: Mapping[str, str], look: Look
) -> hv.Overlay:
    """Of `Review.phases`: a bar for each method in each phase."""
    shown, width = list(scores["phase"].unique()), 0.8 / len(colours)
    layers = []
    for position, (name, colour) in enumerate(colours.items()):
        values = scores[scores["method"] == name][score].to_numpy()
        left = np.arange(len(values)) - 0.4 + position * width
        corners = (left, np.minimum(values, 0), left + 0.9 * width, np.maximum(values, 0))
        bars = hv.Rectangles(corners, ["x", "value", "right", "top"], label=name)
        layers.append(bars.opts(color=colour, line_alpha=0, show_legend=True))
    return chart(
        layers,
        look,
        xlim=(-0.5, len(shown) - 0.5),
        ylim=(min(1.05 * scores[score].min(), 0), max(1.05 * scores[score].max(), 1e-9)),
        xticks=[(i, PHASES[phase]) for i, phase in enumerate(shown)],
        xlabel="",
        ylabel=heading,
    )


def verdicts(found: xr.Dataset, method: str, look: Look) -> hv.Overlay:
    """Of `Review.verdicts`: the areas with the most to tell, by day. A blank has no pair."""
    events = (found["verdict"] > 0).sum(("method", "time")).values
    found = found.isel(area=np.sort(np.argsort(-events, stable=True)[:MOST_AREAS]))
    own, dates, areas = found.sel({"method": method}), found["time"].values, found["area"].values
    row, column = np.nonzero(own["verdict"].notnull().values)
    kinds = [VERDICTS[int(code)] for code in own["verdict"].values[row, column]]
    marks = [SIGNS.get(kind, ("", look.rule)) for kind in kinds]
    half = DAY.astype("timedelta64[m]") * 0.45
    table = pd.DataFrame(
        {
            "time": dates[column] - half,
            "row": -row - 0.45,
            "end": dates[column] + half,
            "top": -row + 0.45,
            "colour": [colour for _, colour in marks],
            "where": [
                f"{areas[i]}, {words.date(dates[j])}" for i, j in zip(row, column, strict=True)
            ],
            "verdict": kinds,
            **{
                name: list(map(words.number, own[name].values[row, column].tolist()))
                for name in ("forecast", "observed")
            },
        }
    )
    tips = [(name.title(), f"@{name}") for name in table.columns[5:]]
    cells = hv.Rectangles(table, list(table.columns[:4]), list(table.columns[4:]))
    layers = [cells.opts(color="colour", line_alpha=0, tools=[HoverTool(tooltips=tips)])]
    if len(dates) <= 45:
        signs = (dates[column], -row, np.array([sign for sign, _ in marks], object))
        style = {"text_color": "#FFFFFF", "text_font": GLYPH_FONT, "text_font_size": "10px"}
        layers.append(hv.Labels(signs, ["time", "row"], "sign").opts(**style))
    return chart(
        layers,
        look,
        dates=5,
        ylim=(0.5 - max(len(areas), FEWEST_ROWS), 0.5),
        yticks=[(-i, shortened(str(area))) for i, area in enumerate(areas)],
        ylabel="",
        show_grid=False,
        show_legend=False,
        **time_axis(dates),
    )


def _moments(course: xr.Dataset, clock: Clock, top: float, look: Look) -> list[hv.Element]:
    found = {name: course[name].values for name in MOMENTS if not np.isnat(course[name].values)}
    if not course["passed"]:
        return []
    times = local(course, clock, np.array(list(found.values())))
    sides = {"onset": "right", "peak": "left", "clearing": "left"}
    texts = np.array([f" {name} " for name in found], object)
    heights = [top * (0.88 if name == "clearing" else 1) for name in found]
    columns = (times, heights, texts, np.array([sides[name] for name in found], object))
    return [
        hv.VLines(times, "time").opts(color=look.muted, line_width=1, line_dash="dotted"),
        hv.Labels(columns, DIMS, ["text", "side"]).opts(
            text_align="side",
            text_baseline="top",
            text_color=look.muted,
            text_font=GLYPH_FONT,
            text_font_size="10px",
        ),
    ]
