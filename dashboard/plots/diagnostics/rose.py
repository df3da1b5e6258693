"""Bias by wind direction and speed, as an SVG compass."""

import numpy as np
import xarray as xr
from markupsafe import Markup

from trueplume.dashboard.plots import words
from trueplume.dashboard.plots.palette import Palette
from trueplume.dashboard.plots.tables import joined

_HUB, _RIM = 16, 100


def rose(wind: xr.Dataset, name: str, label: str, colours: Palette) -> Markup:
    """The lightest winds are innermost. A cell with too few cases is hollow."""
    sectors, speeds = wind["sector"].values, wind["speed"].values
    radii, half = np.linspace(_HUB, _RIM, len(speeds) + 1).tolist(), np.pi / len(sectors)
    biases, counts = wind[name].values, wind["n"].values
    cells = []
    for (row, ring), bias in np.ndenumerate(biases):
        tip = f"From {cell_name(wind, row, ring)}: {words.number(bias, signed=True)}"
        tip += f" in {counts[row, ring]:,} cases"
        wedge = _wedge(radii[ring], radii[ring + 1], (2 * row - 1) * half, (2 * row + 1) * half)
        cells.append((wedge, colours.colour(np.array([bias]))[0], tip))
    points = ((*_point(_RIM + 13, 2 * row * half), text) for row, text in enumerate(sectors))
    return Markup(
        '<figure><figcaption class="{}">{}</figcaption>'
        '<svg viewBox="-122 -122 244 244">{}{}</svg></figure>'
    ).format(
        name,
        label,
        joined('<path d="{}" fill="{}"><title>{}</title></path>', cells),
        joined('<text x="{}" y="{}">{}</text>', points),
    )


def cell_name(wind: xr.Dataset, row: int, ring: int) -> str:
    sector, bottoms = wind["sector"].values[row], list(map(words.number, wind["speed"].values))
    if len(bottoms) == 1:
        return sector
    unit = wind["speed"].attrs["units"]
    if ring == len(bottoms) - 1:
        return f"{sector} at {bottoms[ring]} {unit} or more"
    return f"{sector} at {bottoms[ring] if ring else 0} to {bottoms[ring + 1]} {unit}"


def _point(radius: float, bearing: float) -> tuple[float, float]:
    return round(radius * np.sin(bearing), 1), round(-radius * np.cos(bearing), 1)


def _wedge(inner: float, outer: float, start: float, end: float) -> str:
    corners = ((outer, start), (outer, end), (inner, end), (inner, start))
    a, b, c, d = ("{} {}".format(*_point(*corner)) for corner in corners)
    return f"M{a}A{outer} {outer} 0 0 1 {b}L{c}A{inner} {inner} 0 0 0 {d}Z"
