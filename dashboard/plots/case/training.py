"""What a case's days do to later corrections."""

from collections.abc import Mapping

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.case.course import DIMS, level, limits, time_axis
from trueplume.dashboard.plots.look import Look, chart
from trueplume.dashboard.plots.timeline import time_ticks
from trueplume.dashboard.plots.words import Clock
from trueplume.engine.schema.layout import DAY, HOUR, is_daily
from trueplume.engine.schema.variables import Variable


def shares(analogs: pd.DataFrame, over: np.datetime64, clock: Clock, look: Look) -> hv.Overlay:
    """Of `review_training.analogs`: how many of each cycle's came from the case, now `over`."""
    counts = analogs.assign(own=analogs["count"] * analogs["in_case"]).groupby("cycle")
    share = 100 * counts["own"].sum() / counts["count"].sum()
    times = share.index.to_numpy("datetime64[s]") + clock.offset
    half = (np.diff(times).min() if len(times) > 1 else DAY.astype("timedelta64[s]")) * 0.4
    corners, layers = ["time", "value", "end", "top"], []
    parts = {"From the case": (0, share, look.flagged), "From other days": (share, 100, look.rule)}
    for label, (low, high, colour) in parts.items():
        edges = np.broadcast_arrays(times - half, low, times + half, high)
        bars = hv.Rectangles(tuple(edges), corners, label=label)
        layers.append(bars.opts(color=colour, line_alpha=0, show_legend=True))
    return chart(
        [*layers, _end(over, look)],
        look,
        dates=8,
        xlim=(times[0] - 2 * half, times[-1] + 2 * half),
        ylim=(0, 100),
        xlabel="",
        ylabel="Analogs of each cycle (%)",
        xformatter=time_ticks(),
        show_grid=False,
    )


def rerun(
    forecasts: xr.DataArray,
    observed: xr.DataArray,
    colours: Mapping[str, str],
    variable: Variable,
    threshold: float,
    over: np.datetime64,
    clock: Clock,
    look: Look,
) -> hv.Overlay:
    """One station of a `Rerun`."""
    times = observed["time"].values + (0 * HOUR if is_daily(observed) else clock.offset)
    times = times if len(times) > 1 else np.append(times, times + DAY)
    lines = {name: forecasts.sel({"method": name}).values for name in colours}
    lines, colours = lines | {"observed": observed.values}, {**colours, "observed": look.ink}
    layers = [*level(threshold, times, look), _end(over, look)]
    for name, values in lines.items():
        line = (times[: len(values)], values)
        curve = hv.Curve(line, *DIMS, label=name.capitalize())
        layers.append(curve.opts(color=colours[name], line_width=1.5))
        if is_daily(observed):
            layers.append(hv.Scatter(line, *DIMS).opts(color=colours[name], size=5))
    # The case's own peaks would flatten the difference that is at issue.
    later = observed.values[times[: observed.size] >= over]
    ylim = limits(variable, threshold, forecasts.values, later)
    return chart(
        layers, look, dates=8, ylim=ylim, ylabel=words.heading(variable), **time_axis(times)
    )


def _end(over: np.datetime64, look: Look) -> hv.VLines:
    return hv.VLines([over], "time").opts(color=look.ink, line_width=1.2, line_dash="dotted")
