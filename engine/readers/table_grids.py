"""A table with positions but no stations, whose rows are the cells of a grid."""

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.readers import limits
from trueplume.engine.readers.cf import Field
from trueplume.engine.readers.cf_space import Space, space_of
from trueplume.engine.readers.header import Column
from trueplume.engine.readers.hints import Hints
from trueplume.engine.readers.meanings import Meaning
from trueplume.engine.readers.needs import NO_STATION
from trueplume.engine.readers.numbers import Numbers
from trueplume.engine.readers.sheet import Sheet
from trueplume.engine.readers.stations import positions
from trueplume.engine.schema.errors import TrueplumeError


def place_rows(
    sheet: Sheet, numbers: dict[Column, Numbers], meanings: list[Meaning], hints: Hints
) -> Space:
    """The grid that the rows form. Each row's cell, counted along rows, becomes its station."""
    lat, lon = positions(sheet, numbers, on_grid=True)
    sheet.set_aside(np.isnan(lat), "no position")
    codes, points = pd.factorize((lon + 1j * lat)[sheet.kept])
    mesh = _regular(points) if len(points) >= 4 else None
    if mesh is None:
        mesh = _in_order(points)
    has_truth = any(m.part == "observed" and m.column.name != m.variable for m in meanings)
    if mesh is None or has_truth:
        raise TrueplumeError(
            f"The rows are at {len(points):,} positions, which are no grid of forecasts. The "
            f"table lacks {NO_STATION}."
        )
    if (mesh == mesh.real[:1] + 1j * mesh.imag[:, :1]).all():
        axes: dict = {"latitude": ("y", mesh.imag[:, 0]), "longitude": ("x", mesh.real[0])}
    else:
        axes = {"latitude": (("y", "x"), mesh.imag), "longitude": (("y", "x"), mesh.real)}
    file = xr.Dataset({"cell": (("y", "x"), mesh.real)}, axes)
    space = space_of(Field(file, file["cell"])).cropped(hints)

    ordered = mesh[space.rows][:, space.columns]
    cells = np.zeros(len(lat), np.int64)
    cells[sheet.kept] = pd.Index(ordered.ravel()).get_indexer(points)[codes]
    sheet.set_aside(cells < 0, "a cell outside the region")
    sheet.stations = pd.Categorical.from_codes(cells.clip(0), pd.RangeIndex(ordered.size))
    sheet.account.notes.append("The rows form a grid of {} × {} cells.".format(*ordered.shape))
    return space


def _regular(points: np.ndarray) -> np.ndarray | None:
    """Latitudes by longitudes, in any order and with most cells present."""
    lon, lat = np.unique(points.real), np.unique(points.imag)
    if min(len(lon), len(lat)) < 2 or len(lon) * len(lat) > 2 * len(points):
        return None
    return lon + 1j * lat[:, None]


def _in_order(points: np.ndarray) -> np.ndarray | None:
    """A projected grid, listed line by line: each line ends where the next point jumps back."""
    if len(points) < 9:
        return None
    steps = _shortest(np.diff(points))
    width = int(np.argmax(abs(steps[1:] - steps[:-1]) > abs(steps[:-1]))) + 2
    if width < 3 or len(points) % width or len(points) < 3 * width:
        return None
    mesh = points.reshape(-1, width)
    for lines in (mesh, mesh.T):
        steps = _shortest(np.diff(lines))
        if (abs(np.diff(steps)) > abs(steps[:, 1:]) / 2).any():
            return None
    return mesh


def _shortest(steps: np.ndarray) -> np.ndarray:
    return (steps.real + 180) % 360 - 180 + 1j * steps.imag


def as_grids(forecasts: list[xr.DataArray], space: Space) -> list[xr.DataArray]:
    """A grid for each variable and cycle, from forecasts whose stations are cells."""
    grids, shape = [], space.latitude.shape
    for array in forecasts:
        limits.check_cells({"cells": space.latitude.size, "fields": array[0].size})
        cells = array["station"].values.astype(np.int64)
        for cycle in array["cycle"].values:
            part = array.sel(cycle=cycle).dropna("lead", how="all").transpose(..., "station")
            values = np.full((*part.shape[:-1], space.latitude.size), np.nan, np.float32)
            values[..., cells] = part.values
            coords = {name: part[name] for name in part.coords if name != "station"}
            grid = xr.DataArray(
                values.reshape(*part.shape[:-1], *shape),
                coords | dict(space.frame.coords),
                (*part.dims[:-1], "y", "x"),
                array.name,
                array.attrs | space.attrs,
            )
            grids += [grid] if grid.size else []
    return grids
