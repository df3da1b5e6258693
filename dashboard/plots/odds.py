"""One forecast's distribution, and the fits behind it."""

import holoviews as hv
import numpy as np
import xarray as xr

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.look import Look, chart, one_line
from trueplume.engine.schema.variables import Variable


def density(
    curves: xr.Dataset, marks: tuple[float, float], above: bool, variable: Variable, look: Look
) -> hv.Overlay:
    """Of `odds.curves`. `marks` are the threshold, beyond which it is shaded, and the outcome."""
    x, y, mass = curves["value"].values, curves["density"].values, float(curves["mass"])
    y = np.where(np.isfinite(y), y, np.nan)
    # A density of rain has no bound near zero.
    top = 1.12 * (np.nanmax(y[len(y) // 25 if mass else 0 :]) or 1)
    beyond = (x >= marks[0]) if above else (x <= marks[0])
    parts = curves["components"].values if "components" in curves else np.zeros((0, len(x)))
    own = curves["members"].values if "members" in curves else np.zeros(0)
    layers = [
        hv.Area((x, y * beyond)).opts(color=look.corrected, alpha=0.25, line_alpha=0),
        hv.Curve(one_line(x, parts if len(parts) > 1 else parts[:0])).opts(
            color=look.corrected, line_width=0.8, alpha=0.7
        ),
        hv.Curve((x, y), label="Corrected").opts(color=look.corrected, line_width=2.2),
        hv.Curve(([0, 0], [0, top * mass] if mass else [np.nan] * 2)).opts(
            color=look.corrected, line_width=9
        ),
        _rug(own, top * 0.11, look.corrected),
        _rug(curves["raw_members"].values, top * 0.04, look.raw).relabel("Raw"),
        *_uprights(marks, top, look),
    ]
    return chart(
        layers, look, xlim=_span(x), ylim=(0, top), yaxis=None, xlabel=words.heading(variable)
    )


def cumulative(
    curves: xr.Dataset, marks: tuple[float, float], variable: Variable, look: Look
) -> hv.Overlay:
    x = curves["value"].values
    layers = [
        hv.Curve((x, 100 * curves[name].values), label=label).opts(color=colour, line_width=width)
        for name, label, colour, width in (
            ("raw_cdf", "Raw", look.raw, 1.6),
            ("cdf", "Corrected", look.corrected, 2.2),
        )
    ]
    layers += _uprights(marks, 102, look)
    xlabel, ylabel = words.heading(variable), "Chance of no more (%)"
    return chart(layers, look, xlim=_span(x), ylim=(0, 102), xlabel=xlabel, ylabel=ylabel)


def fitted(
    dots: tuple[np.ndarray, np.ndarray],
    line: tuple[np.ndarray, np.ndarray],
    look: Look,
    *,
    xlabel: str,
    ylabel: str,
) -> hv.Overlay:
    """A curve through what was measured in training."""
    right, top = (1.05 * np.nanmax([*a, *b, 1e-6]) for a, b in zip(dots, line, strict=True))
    layers = [
        hv.Scatter(dots, label="Training").opts(color=look.ink, size=4),
        hv.Curve(line, label="Fit").opts(color=look.corrected, line_width=2.2),
    ]
    return chart(layers, look, xlim=(0, right), ylim=(0, top), xlabel=xlabel, ylabel=ylabel)


def _rug(values: np.ndarray, height: float, colour: str) -> hv.Scatter:
    return hv.Scatter((values, np.full(len(values), height))).opts(color=colour, size=6, alpha=0.8)


def _uprights(marks: tuple[float, float], top: float, look: Look) -> list[hv.Curve]:
    threshold, observed = (([mark, mark], [0, top]) for mark in marks)
    layers = [hv.Curve(threshold).opts(color=look.muted, line_width=1, line_dash="dashed")]
    seen = hv.Curve(observed, label="Observed").opts(color=look.ink, line_width=1.6)
    return layers if np.isnan(marks[1]) else [*layers, seen]


def _span(x: np.ndarray) -> tuple[float, float]:
    return x[0] - 0.02 * np.ptp(x), x[-1]
