"""A stretch of a warping path: which forecast was matched with which observation."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import holoviews as hv
import numpy as np
import pandas as pd

from trueplume.dashboard.plots import scores
from trueplume.dashboard.plots.diagnostics.waves import aligned
from trueplume.dashboard.plots.look import Look, chart
from trueplume.dashboard.plots.timeline import time_ticks
from trueplume.engine.diagnostics.site import Site
from trueplume.engine.diagnostics.warping import WEEK, reach
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import HOUR

FEWEST_STEPS = 42  # a week of days would show too little


@dataclass(frozen=True)
class Stretch:
    site: Site
    steps: slice
    offset: np.timedelta64  # of the clock

    @classmethod
    def of(cls, site: Site, start: date | None, offset: np.timedelta64) -> "Stretch":
        """From that day, or else from the week in which raw is furthest from the observations."""
        first = start or site.warped_weeks["distance_raw"].fillna(-1).idxmax()
        length = max(WEEK // site.step, FEWEST_STEPS)
        position = int(site.series.index.searchsorted(pd.Timestamp(first)))
        position = position if start else max(min(position, len(site.series) - length), 0)
        steps = slice(position, position + length)
        if site.series["observed"].iloc[steps].count() < 2:
            raise TrueplumeError("There is too little here to match. Choose another week.")
        return cls(site, steps, 0 * HOUR if site.record.is_daily else offset)

    @property
    def times(self) -> np.ndarray:
        return self.site.series.index.to_numpy() + self.offset

    def path(self, name: str) -> np.ndarray:
        path = self.site.warps[name].path
        return path[((path >= self.steps.start) & (path < self.steps.stop)).all(axis=1)]


def ties(stretch: Stretch, name: str, label: str, look: Look, heading: str) -> hv.Overlay:
    """A forecast and the observations, with a thread between each matched pair."""
    series, times, steps = stretch.site.series, stretch.times, stretch.steps
    forecast, observed = series[name].to_numpy(), series["observed"].to_numpy()
    ahead, at = stretch.path(name).T
    threads = hv.Segments((times[ahead], forecast[ahead], times[at], observed[at]))
    layers = [threads.opts(color=look.muted, line_width=1, alpha=0.55)]
    lines = ((forecast, label, getattr(look, name)), (observed, "observed", look.ink))
    for values, shown, ink in lines:
        curve = hv.Curve((times[steps], values[steps]), label=shown)
        layers.append(curve.opts(color=ink, line_width=1.8))
    limits = scores.padded(series.iloc[steps].drop(columns="error").to_numpy())
    options = aligned(*times[steps][[0, -1]]) | {"ylim": limits, "ylabel": heading, "yticks": 4}
    return chart(layers, look, dates=8, xformatter=time_ticks(), **options)


def lags(stretch: Stretch, label: str, colours: Mapping[str, str], look: Look) -> hv.Overlay:
    """The path, turned so that its diagonal lies flat."""
    site, steps = stretch.site, stretch.steps
    hours, unit = (24, "days") if site.step >= 24 else (1, "h")
    lines = {
        shown: site.warps[name].lag[steps] / hours
        for shown, name in {"raw": "raw", label: "corrected"}.items()
    }
    table, furthest = (
        pd.DataFrame(lines, stretch.times[steps]),
        reach(site.step) * site.step / hours,
    )
    options = aligned(*table.index.to_numpy()[[0, -1]]) | {"ylabel": f"Late by ({unit})"}
    options |= {"ylim": (-1.15 * furthest, 1.15 * furthest), "yticks": [-furthest, 0, furthest]}
    return scores.lines(table, colours, look, level=0, dates=8, **options)
