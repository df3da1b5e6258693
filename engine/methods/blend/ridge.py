"""Ridge regression for each lead, which borrows the cases of the leads around it."""

from collections.abc import Sequence

import numpy as np

from trueplume.engine.methods.blend.cases import Cases
from trueplume.engine.schema.variables import Variable

BORROWS_HOURS = 4
LASTS_HOURS = 16  # how long the latest hour is taken to last, until training shows better
DAYS_FOR_SEASONS = 200


def prior(variable: Variable, names: Sequence[str], hours_ahead: np.ndarray) -> np.ndarray:
    """On (lead, input), the weights before any training. Rain's errors do not last."""
    soon, later = {}, {}
    if variable.is_concentration:
        soon = {"bias.observed_7d": 1.0, "latest.unusual_0.7h": 0.6, "latest.unusual_3h": 0.4}
        later = {"bias.error_7d": 0.3, "bias.error_30d": 0.2, "bias.observed_7d": 0.3}
        later |= {"latest.observed_24h": 0.1}
    elif variable.family != "gamma0":
        soon = {"bias.error_7d": 1.0, "latest.error_0.7h": 0.7}
        later = {"bias.error_7d": 0.3, "bias.error_30d": 0.2}
    lasting = np.exp(-np.maximum(hours_ahead, 0) / LASTS_HOURS)
    ends = [[each.get(name.removeprefix("gap."), 0) for name in names] for each in (soon, later)]
    return np.column_stack([lasting, 1 - lasting]) @ ends


class Ridge:
    """Holds each fold's sums, so that leaving one out costs only a solution."""

    def __init__(
        self,
        cases: Cases,
        target: np.ndarray,
        weight: np.ndarray,
        fold: np.ndarray,
        names: Sequence[str],
        leads: np.ndarray,
        start: np.ndarray,
        days: int,
    ) -> None:
        kinds = np.array([name.partition(".")[0] for name in names])
        self._used = (kinds != "context") & ((kinds != "season") | (days > DAYS_FOR_SEASONS))
        self._start, self._days = start, days
        inputs = cases.inputs[:, self._used]
        left = target - effects(start.astype(np.float32), cases).sum(axis=1)
        size = np.sqrt(weight @ np.square(inputs) / len(weight)) + 1e-9
        # Or a gap that has been small so far would get a weight that is wild once it is not.
        floor = np.sqrt(weight @ left**2 / len(weight)) * (kinds[self._used] == "gap")
        self._size = np.maximum(size, floor)
        table = np.column_stack([inputs / self._size, left]) * np.sqrt(weight)[:, None]

        group = fold * len(leads) + cases.lead
        order, count = np.argsort(group, kind="stable"), (fold.max() + 1) * len(leads)
        parts = np.split(table[order], np.cumsum(np.bincount(group, minlength=count))[:-1])
        sums = np.array([part.T @ part for part in parts])
        self._sums = sums.reshape(-1, len(leads), *sums.shape[1:])
        self._counts = np.bincount(group, weight, count).reshape(-1, len(leads))
        self._borrowing = np.exp(-np.abs(leads[:, None] - leads) / BORROWS_HOURS) + 1e-6

    def weights(self, without: int = -1) -> np.ndarray:
        """On (lead, input)."""
        folds = np.arange(len(self._sums)) != without
        count = self._borrowing @ self._counts[folds].sum(axis=0) + 1e-9
        sums = np.tensordot(self._borrowing / count[:, None], self._sums[folds].sum(axis=0), 1)
        # The cases of one day share their weather, so days count apart from cases.
        noise = (sums[:, -1, -1] + 1e-9) / (sums[:, -1, -1].mean() + 1e-9)
        penalty = 0.002 + noise * (14 / self._days + 300 / count)
        normal = sums[:, :-1, :-1] + penalty[:, None, None] * np.eye(len(self._size))
        weights = self._start.copy()
        weights[:, self._used] += np.linalg.solve(normal, sums[:, :-1, -1:])[..., 0] / self._size
        return weights.astype(np.float32)


def effects(weights: np.ndarray, cases: Cases) -> np.ndarray:
    """Each input's part of the result, on (case, input). A context may be missing."""
    own = weights[cases.lead]
    return np.where(own != 0, own * cases.inputs, 0)


def reach(cases: Cases, names: Sequence[str]) -> np.ndarray:
    """A term counts as far as training went. A weight from traces of smoke is wild in a plume."""
    is_term = [name.startswith("term") for name in names]
    return np.where(is_term, np.abs(cases.inputs).max(axis=0), np.inf)
