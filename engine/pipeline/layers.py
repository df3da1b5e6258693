"""The fires and smoke plumes that a workspace holds. Times are UTC."""

import numpy as np
import pandas as pd

from trueplume.engine.schema.delivery import LAYERS
from trueplume.engine.schema.layout import DAY
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.workspace import Workspace


def fires(workspace: Workspace, period: Period = ALWAYS) -> pd.DataFrame:
    """`lat`, `lon`, `time` and `power` (MW, or NaN) of the fires seen in a period."""
    table = _near(workspace, "fires", period)
    return table[period.holds(table["time"].to_numpy())].reset_index(drop=True)


def plumes(workspace: Workspace, period: Period = ALWAYS) -> pd.DataFrame:
    """`geometry` (shapely), `start`, `end` and `density` of the plumes that overlap a period.

    A density is `light`, `medium`, `heavy` or `unknown`.
    """
    import shapely

    table = _near(workspace, "plumes", period)
    table = table[(table["end"] >= period.start) & (table["start"] <= period.end)]
    return table.assign(geometry=shapely.from_wkb(table["geometry"])).reset_index(drop=True)


def days_held(workspace: Workspace) -> dict[str, np.ndarray]:
    """For `fires` and `plumes`. Only on these days does an empty table mean that none were seen."""
    return {kind: workspace.layers(kind).days for kind in LAYERS}


def _near(workspace: Workspace, kind: str, period: Period) -> pd.DataFrame:
    """A day's analysis can reach into the UTC days beside it."""
    layers = workspace.layers(kind)
    days = layers.days
    return layers.read(days[Period(period.start - 2 * DAY, period.end + DAY).holds(days)])
