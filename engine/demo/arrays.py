"""Simulated values, labelled as a reader would deliver them."""

import numpy as np
import xarray as xr

from trueplume.engine.demo import domain
from trueplume.engine.schema.layout import from_hours
from trueplume.engine.schema.variables import CATALOGUE


def labelled(name: str, values: np.ndarray, axes: dict[str, np.ndarray]) -> xr.DataArray:
    data = np.ascontiguousarray(values, np.float32)
    return xr.DataArray(data, axes, tuple(axes), name, {"units": CATALOGUE[name].units})


def on_grid(
    name: str, values: np.ndarray, axes: dict[str, np.ndarray], cycle: int, step: int = 1
) -> xr.DataArray:
    """From `axes` and then the cells, row by row, of which there is every `step`-th each way."""
    y, x = domain.Y[::step], domain.X[::step]
    grid = labelled(
        name, values.reshape(*values.shape[:-1], y.size, x.size), axes | {"y": y, "x": x}
    )
    position = {"latitude": domain.LAT, "longitude": domain.LON}
    cells = {key: (("y", "x"), degrees[::step, ::step]) for key, degrees in position.items()}
    grid = grid.assign_coords({**cells, "cycle": from_hours(cycle)})
    return grid.assign_attrs(crs_wkt=domain.CRS.to_wkt())
