"""The fires and smoke plumes that a workspace holds. Times are UTC."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trueplume.engine.schema.delivery import LAYERS
from trueplume.engine.schema.layout import DAY, HOUR, TIME
from trueplume.engine.schema.period import ALWAYS, Period
from trueplume.engine.workspace import Workspace

CURRENT = 3 * DAY  # how long the last analysis stands in for later times


@dataclass(frozen=True)
class Seen:
    """What satellites saw, for the maps of a period."""

    fires: pd.DataFrame
    plumes: pd.DataFrame
    until: np.datetime64 | None  # the last sighting, or the end of a last day without any

    @classmethod
    def of(cls, workspace: Workspace, period: Period) -> "Seen":
        period = Period(period.start - CURRENT - DAY, period.end + DAY)
        days = np.concatenate(list(days_held(workspace).values()))
        days, spots, smoke = (
            days[period.holds(days)],
            fires(workspace, period),
            plumes(workspace, period),
        )
        if not len(days):
            return cls(spots, smoke, None)
        times = np.concatenate([spots["time"], smoke["end"]]).astype(TIME)
        latest = times[times >= days.max()]
        until = latest.max() if len(latest) else (days.max() + DAY).astype(TIME)
        return cls(spots, smoke, until if workspace.as_of is None else min(until, workspace.as_of))

    def at(self, time: np.datetime64) -> "Seen":
        """The fires of the last 24 hours, and the plumes then or, as at night, last seen."""
        if self.until is None or time - self.until > CURRENT:
            return Seen(self.fires[:0], self.plumes[:0], None)
        until = min(time + HOUR, self.until)
        recent = Period(until - DAY, until)
        begun = self.plumes[(self.plumes["start"] < until) & (self.plumes["end"] >= recent.start)]
        shown = begun[begun["end"] >= min(pd.Timestamp(until), begun["end"].max())]
        return Seen(self.fires[recent.holds(self.fires["time"].to_numpy())], shown, until)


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
