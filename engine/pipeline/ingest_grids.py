"""Delivered grids into a workspace, and from there to the stations."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.schema.progress import Progress
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace.files import Batch
from trueplume.engine.workspace.grids import cycle_of


def add_grids(
    workspace: Workspace,
    batch: Batch,
    grids: list[xr.DataArray],
    source: str,
    units: Mapping[str, str],
    stations: pd.DataFrame,
    moved: pd.DataFrame,
    progress: Progress,
) -> set[str]:
    """Store new grids and interpolate them to all stations, and stored ones to those that moved.

    Returns the stations that lie beyond a grid.
    """
    if any("fields" in grid.encoding for grid in grids):
        from trueplume.engine.readers import grib  # slow to import, and only GRIB needs it

        grids = grib.joined(grids)
    cycles: dict[tuple[str, str, np.datetime64], list[xr.DataArray]] = defaultdict(list)
    for grid in grids:
        cycles[source, str(grid.name), cycle_of(grid)].append(grid)
    for other in workspace.sources() if len(moved) else []:
        for name in workspace.forecast_variables(other):
            for cycle in workspace.grids(name, other).cycles:
                cycles.setdefault((other, name, cycle), [])
    if not cycles:
        return set()

    from trueplume.engine.spatial.grid import interpolate  # slow to import, and tables need none

    interpolated, beyond = defaultdict(list), set()
    for done, ((owner, name, cycle), parts) in enumerate(cycles.items(), 1):
        stored = workspace.grids(name, owner)
        whole = stored.add(batch, parts, units[name]) if parts else stored.read(cycle)
        targets = stations if parts else moved
        if len(targets):
            values = interpolate(whole, targets)
            interpolated[owner, name].append(values)
            blank = np.isnan(values.values).reshape(len(targets), -1).all(axis=1)
            beyond |= set(targets.index[blank & targets["lat"].notna()])
        del whole  # or the memory would hold two cycles
        progress(done / len(cycles))
    for (owner, name), arrays in interpolated.items():
        workspace.interpolated(name, owner).add(batch, arrays, blanks_win=True)
    return beyond
