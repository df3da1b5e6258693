"""Letting old grids go. Only those that a feed brought are ever removed."""

from collections import defaultdict

import numpy as np

from trueplume.engine.pipeline.review import window_of
from trueplume.engine.schema.layout import DAY, TIME
from trueplume.engine.schema.period import DUSK, Period
from trueplume.engine.workspace import Workspace


def spared(workspace: Workspace, cycles: np.ndarray, days: float) -> list[Period]:
    """The periods whose grids stay: the days back from the newest cycle, and saved cases."""
    windows = map(window_of, workspace.cases.all())
    saved = [Period(each.start - DAY, each.end + DAY) for each in windows]  # in any time zone
    return [Period(cycles[-1] - np.timedelta64(int(days * 24), "h"), DUSK), *saved]


def grids_held(workspace: Workspace) -> set[str]:
    """Each as SOURCE/VARIABLE/CYCLE."""
    return {
        f"{source}/{name}/{cycle}"
        for source in workspace.sources()
        for name in workspace.forecast_variables(source)
        for cycle in workspace.grids(name, source).cycles
    }


def prune(workspace: Workspace, brought: set[str], days: float) -> set[str]:
    """Remove those that are not spared, and return them. One that no station has read stays."""
    cycles_of, removed = defaultdict(list), set()
    for source, name, cycle in (grid.split("/") for grid in brought):
        cycles_of[source, name].append(cycle)
    for (source, name), cycles in cycles_of.items():
        grids, old = workspace.grids(name, source), np.array(cycles, TIME)
        old = np.intersect1d(old, workspace.interpolated(name, source).steps)
        for period in spared(workspace, grids.cycles, days) if grids else ():
            old = old[~period.holds(old)]
        if len(old):
            with workspace.writing():
                grids.remove(old)
            removed |= {f"{source}/{name}/{cycle}" for cycle in old}
    return removed
