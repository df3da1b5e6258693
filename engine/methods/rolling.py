"""The frame for methods that train on the latest known cases, afresh for every cycle.

Each cycle hour and lead is fitted alone. Its cases are sorted by the day on which they became
known, so that every training window is one stretch of them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import ClassVar

import numpy as np
import param
import xarray as xr

from trueplume.engine.kernels import in_parallel
from trueplume.engine.methods.base import Task
from trueplume.engine.methods.calibration import Calibration
from trueplume.engine.methods.fits import Layout, named, size
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.layout import to_hours, valid_hours
from trueplume.engine.schema.progress import Progress, part
from trueplume.engine.schema.variables import Variable

FEWEST_CASES, FEWEST_DAYS = 15, 5  # with less history there is no fit
CASES_AT_A_TIME = 20_000  # a few hundredths of a second, to share out among the cores
AXES = ("station", "cycle", "lead")

# From (case, column) forecasts, observations and (window, 2) stretches of them, and a
# (window, parameter) table of NaN to fill.
Solver = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]


@dataclass(frozen=True)
class Window:
    """The last `days` dates, lengthened by whole dates to so many cases and positive ones."""

    days: int
    cases: int
    positive: int = 0

    def stretches(
        self, known: np.ndarray, positive: np.ndarray, earliest: np.ndarray, today: np.ndarray
    ) -> np.ndarray:
        """For each `today`, the start and stop among sorted cases that became `known` on a day.

        None reaches back before `earliest`. One that lacks history is empty.
        """
        starts = np.flatnonzero(np.diff(known, prepend=known[:1] - 1))
        edges = np.append(starts, len(known))
        first = np.searchsorted(known[starts], earliest)
        last = np.searchsorted(known[starts], today, "right")
        positives = np.append(0, np.cumsum(positive))[edges]
        start = last - self.days
        for count, wanted in (edges, self.cases), (positives, self.positive):
            start = np.minimum(start, np.searchsorted(count, count[last] - wanted, "right") - 1)
        start = np.maximum(start, first)
        enough = (
            (last - start >= min(self.days, FEWEST_DAYS))
            & (edges[last] - edges[start] >= min(self.cases, FEWEST_CASES))
            & (positives[last] - positives[start] >= self.positive)
        )
        return np.stack([edges[np.where(enough, start, last)], edges[last]], axis=-1)


class Rolling(Calibration):
    needs_members: ClassVar[bool] = True

    days = param.Integer(
        25,
        bounds=(1, 7320),
        label="Training days",
        doc="How many of the latest dates with known observations to train on.",
    )
    cases = param.Integer(
        100,
        bounds=(5, 1_000_000),
        label="Training cases",
        doc="Lengthen the training until it holds this many cases, if there are as many.",
    )
    local = param.Boolean(
        False, label="Local fits", doc="Fit each station alone. Such fits do not apply on a grid."
    )

    def objection(self, variable: Variable, ensemble: bool) -> str | None:
        if variable.circular:
            return "cannot correct a direction"
        if self.needs_members and not ensemble:
            return "needs an ensemble, and these forecasts have no members"
        return None

    def window(self, variable: Variable) -> Window:
        return Window(self.days, self.cases)

    def train(
        self,
        task: Task,
        columns: xr.DataArray,
        usable: xr.DataArray,
        solve: Solver,
        layout: Layout,
        progress: Progress,
    ) -> xr.Dataset:
        """Solve each wanted cycle's window, for parameters on (cycle, lead[, station]).

        `columns` has one dimension beyond (station, cycle, lead), and `usable` none.
        """
        table = columns.transpose(*AXES, ...).values
        observed = np.where(usable.transpose(*AXES).values, self._observed(task), np.nan)
        issued, leads = to_hours(task.forecasts["cycle"].values), task.forecasts["lead"].values
        # At least a day, so that no forecast is corrected by its own outcome.
        lags = np.maximum(hindsight.days_until_known(leads, task.delays[:, None], self.cutoff), 1)
        window, pools = self.window(task.variable), len(table) if self.local else 1
        count = size(layout)
        fits = np.full((len(issued) - task.first, len(leads), pools, count + 1), np.nan)

        series = list(product(np.unique(issued[task.first :] % 24), range(len(leads))))
        for done, (hour, lead) in enumerate(series):
            cycles = np.flatnonzero(issued % 24 == hour)
            days, wanted = (issued[cycles] - issued[cycles[0]]) // 24, cycles >= task.first
            # Each pool of stations has a span of its own on one axis of days.
            origins = np.arange(pools) * (days[-1] + lags.max(initial=0) + 1)
            station, day = np.nonzero(~np.isnan(observed[:, cycles, lead]))
            known = origins[station * self.local] + days[day] + lags[station, lead]
            order = np.argsort(known, stable=True)
            at = (station[order], cycles[day[order]], lead)
            x, y = table[at].astype(np.float64), observed[at].astype(np.float64)
            stretches = window.stretches(known[order], y > 0, origins, origins + days[wanted, None])
            found = _solved(solve, x, y, stretches, count, part(progress, done, len(series)))
            fits[cycles[wanted] - task.first, lead] = found

        coords = {dim: task.wanted[dim] for dim in ("cycle", "lead", "station")[: 2 + self.local]}
        numbers = fits if self.local else fits[:, :, 0]
        return named(xr.DataArray(numbers, coords, (*coords, "parameter")), layout, task)

    def _observed(self, task: Task) -> np.ndarray:
        return self.observed_at(task, valid_hours(task.forecasts))


def _solved(
    solve: Solver,
    x: np.ndarray,
    y: np.ndarray,
    stretches: np.ndarray,
    count: int,
    progress: Progress,
) -> np.ndarray:
    """Cycles that know nothing new share a window, which is solved once."""
    sizes = stretches[..., 1] - stretches[..., 0]
    _, firsts, repeats = np.unique(
        stretches[sizes > 0][:, 1], return_index=True, return_inverse=True
    )
    distinct = stretches[sizes > 0][firsts]
    solved = np.full((len(distinct), count), np.nan)
    step = max(CASES_AT_A_TIME // sizes.max(initial=1), 1)
    in_parallel(
        lambda at: solve(x, y, distinct[at : at + step], solved[at : at + step]),
        range(0, len(distinct), step),
        progress,
    )
    found = np.full((*sizes.shape, count + 1), np.nan)
    found[sizes > 0] = np.column_stack([solved[repeats], sizes[sizes > 0]])
    return found
