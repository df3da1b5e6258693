"""The cases that all methods share, and their scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import xarray as xr

from trueplume.engine.kernels import in_parallel
from trueplume.engine.schema.variables import variable_of
from trueplume.engine.verification import sums
from trueplume.engine.verification.groups import Cells
from trueplume.engine.verification.intervals import Sums, evaluate
from trueplume.engine.verification.scores import CONTINUOUS, SKILL, THRESHOLD


@dataclass(frozen=True)
class Sample:
    """Arrays on one (station, cycle, lead). `observed` is missing wherever any forecast is."""

    forecasts: Mapping[str, xr.DataArray]
    references: Mapping[str, xr.DataArray]
    observed: xr.DataArray
    stations: pd.DataFrame

    @classmethod
    def common(
        cls,
        forecasts: Mapping[str, xr.DataArray],
        observed: xr.DataArray,
        stations: pd.DataFrame,
        references: Mapping[str, xr.DataArray] | None = None,
    ) -> "Sample":
        values = observed.values.copy()
        for forecast in (*forecasts.values(), *(references or {}).values()):
            values[np.isnan(forecast.values)] = np.nan
        return cls(forecasts, references or {}, observed.copy(data=values), stations)

    def joined(self, name: str, forecast: xr.DataArray) -> "Sample":
        """With one more forecast, on axes of its own, and without the cases that it lacks."""
        forecasts = {**self.forecasts, name: forecast.reindex_like(self.observed, copy=False)}
        return self.common(forecasts, self.observed, self.stations, self.references)

    def __len__(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.observed.values)))

    def scores(
        self, by: Sequence[str] = (), thresholds: Sequence[float] = (), *, intervals: bool = True
    ) -> pd.DataFrame:
        """A row per method, group and threshold.

        With `intervals`, each score has `_low` and `_high`: the central 95% of its values over
        resampled blocks of days. All methods share the resamples, so skill is compared in pairs.
        """
        cells = Cells.of(self.observed, self.stations, by, intervals)
        observed, circular = _flat(self.observed), variable_of(self.observed).circular
        arrays, moments = {**self.references, **self.forecasts}, {}

        def add_up(name: str) -> None:
            table = sums.moments(
                _flat(arrays[name]), observed, cells.for_kernel, cells.centres, circular
            )
            moments[name] = _named(sums.MOMENTS, table)

        in_parallel(add_up, list(arrays))
        against = {f"square_{name}": moments[name]["square"] for name in self.references}
        scores = CONTINUOUS | {f"skill_{name}": SKILL[f"skill_{name}"] for name in self.references}
        if circular:
            scores = {k: replace(s, formula=_nothing) if s.linear else s for k, s in scores.items()}

        tables = []
        for name, forecast in self.forecasts.items():
            n = moments[name]["n"]
            row = {"method": name, "n": n.sum(1).astype(np.int64), **cells.labels}
            row |= evaluate(scores, moments[name] | against, intervals)
            tables += [] if len(thresholds) else [pd.DataFrame(row)]
            for threshold in map(float, thresholds):
                table = sums.outcomes(
                    _flat(forecast), observed, cells.for_kernel, len(n), threshold
                )
                counts = _named(sums.OUTCOMES, table)
                totals = {key: count.sum(1).astype(np.int64) for key, count in counts.items()}
                events = evaluate(THRESHOLD, counts | {"n": n}, intervals)
                tables.append(pd.DataFrame(row | {"threshold": threshold} | totals | events))
        return arranged(pd.concat(tables, ignore_index=True), list(cells.labels))


def arranged(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The main scores first, then the groups, and the intervals last."""
    first = [name for name in ("method", "n", "bias", "mae", "rmse", "crps", *by) if name in table]
    rest = sorted(table.columns.drop(first), key=lambda name: name.endswith(("_low", "_high")))
    table.attrs = {"by": by}
    return table[first + rest]


def _flat(data: xr.DataArray) -> np.ndarray:
    return np.ascontiguousarray(data.values).reshape(len(data), -1)


def _named(names: Sequence[str], table: np.ndarray) -> Sums:
    return dict(zip(names, np.moveaxis(table, -1, 0), strict=True))


def _nothing(totals: SimpleNamespace) -> np.ndarray:
    return totals.n * np.nan
