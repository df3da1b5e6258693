"""Ridge regression for each lead, which borrows the cases of the leads around it."""

from collections.abc import Sequence

import numpy as np

from trueplume.engine.methods.blend.cases import Cases
from trueplume.engine.schema.variables import Variable

BORROWS_HOURS = 4
DAYS_FOR_SEASONS = 200


def prior(variable: Variable, names: Sequence[str]) -> np.ndarray:
    """The weights before any training. One day's rain says nothing about the next one's error."""
    weights: dict[str, float] = {}
    if variable.family != "gamma0":
        weights |= {"gap.bias.error_7d": 0.3, "gap.bias.error_30d": 0.2}
    if variable.is_concentration:
        weights |= {"gap.bias.observed_7d": 0.3, "gap.latest.observed_24h": 0.1}
    return np.array([weights.get(name, 0.0) for name in names])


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
        left = target - inputs @ start[self._used]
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
        penalty = 0.002 + 14 / self._days + 300 / count
        normal = sums[:, :-1, :-1] + penalty[:, None, None] * np.eye(len(self._size))
        weights = np.tile(self._start, (len(count), 1))
        weights[:, self._used] += np.linalg.solve(normal, sums[:, :-1, -1:])[..., 0] / self._size
        return weights.astype(np.float32)


def effects(weights: np.ndarray, cases: Cases) -> np.ndarray:
    """Each input's part of the result, on (case, input). A context may be missing."""
    own = weights[cases.lead]
    return np.where(own != 0, own * cases.inputs, 0)
