"""A workspace's forecast areas: those that people have defined, or else the usual ones."""

import numpy as np
import pandas as pd

from trueplume.engine.pipeline.runs import forecasting_sources
from trueplume.engine.spatial.areas import Area, usual
from trueplume.engine.workspace import Workspace
from trueplume.engine.workspace import areas as stored


def of_workspace(workspace: Workspace) -> list[Area]:
    """Places stand beside the usual areas. An outline or a list of stations replaces them."""
    own = stored.read(workspace.path)
    if any(area.kind != "place" for area in own):
        return own
    named = {area.name: area for area in (*usual(network(workspace)), *own)}
    return [named[name] for name in sorted(named)]


def members(workspace: Workspace, stations: pd.DataFrame) -> dict[str, np.ndarray]:
    """The ids in each area that has any of the stations."""
    found = {area.name: area.among(stations) for area in of_workspace(workspace)}
    return {name: ids for name, ids in found.items() if len(ids)}


def network(workspace: Workspace) -> pd.DataFrame:
    """The stations with any data, which may be few of those listed."""
    held = [
        series
        for name in workspace.variables()
        for series in (
            *(workspace.observations(name, daily=daily) for daily in (False, True)),
            *(workspace.forecasts(name, source) for source in forecasting_sources(workspace, name)),
        )
    ]
    return workspace.stations(
        sorted({id_ for each in held if each for id_ in each.axes["station"]})
    )
