"""The probabilistic scores, added up some stations at a time since distributions are large."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from types import SimpleNamespace

import numpy as np
import pandas as pd

from trueplume.engine.distributions import Distribution, Ensemble
from trueplume.engine.kernels import in_parallel
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.variables import variable_of
from trueplume.engine.verification import ranks
from trueplume.engine.verification.cases import Cases
from trueplume.engine.verification.groups import Cells
from trueplume.engine.verification.intervals import Sums, evaluate
from trueplume.engine.verification.sample import Sample, arranged
from trueplume.engine.verification.scores import BRIER, CRPS, HERSBACH, REFERENCES, SPREAD

CASES_AT_A_TIME = 600_000
CHANCE_BINS = 11  # around 0, 0.1, … 1
_WHOLE = ("rank", "PIT", "gaps")  # not kept by block

Places = tuple[np.ndarray, np.ndarray]
Source = Callable[[np.ndarray], Distribution | None]  # of those stations, on the sample's axes
Totals = dict[str | tuple[str, float], np.ndarray]  # each by group first; some are of a threshold


@dataclass(frozen=True)
class Tally:
    """The sums of a sample's forecasts and references, by name."""

    methods: Sequence[str]
    references: Sequence[str]
    thresholds: Sequence[float]
    labels: pd.DataFrame
    totals: Mapping[str, Totals]
    uncertainty: np.ndarray
    pooled_uncertainty: np.ndarray

    @classmethod
    def of(
        cls,
        sample: Sample,
        sources: Mapping[str, Source],
        by: Sequence[str] = (),
        thresholds: Sequence[float] = (),
        *,
        fair: bool = False,
        progress: Progress = silent,
    ) -> "Tally":
        """A forecast without a distribution counts as an ensemble of one."""
        observed, thresholds = sample.observed, list(map(float, thresholds))
        cells = Cells.of(observed, sample.stations, by, in_blocks=True)
        forecasts = {**sample.references, **sample.forecasts}
        step = max(CASES_AT_A_TIME // observed[0].size, 1)
        blocks = [slice(start, start + step) for start in range(0, len(observed), step)]
        totals: dict[str, Totals] = {name: {} for name in forecasts}

        def add(stations: slice, name: str) -> None:
            own, single = observed[stations], forecasts[name][stations].expand_dims("member", -1)
            spread = sources[name](own["station"].values)
            cases = Cases(spread or Ensemble(single), own)
            places = cells.places(stations, cases.counted)
            found = _errors(cases, places, cells.shape, thresholds, fair)
            if spread and name in sample.forecasts and not variable_of(own).circular:
                found |= _spread(cases, places, cells.shape, fair, totals[name])
            totals[name] = {key: totals[name].get(key, 0) + more for key, more in found.items()}

        for position, stations in enumerate(blocks):
            slowest_first = list(forecasts)[::-1]
            in_parallel(
                partial(add, stations), slowest_first, part(progress, position, len(blocks))
            )
        counted = observed.notnull().values
        values, group = observed.values[counted], cells.places(slice(None), counted)[0]
        uncertainty = ranks.uncertainty(values, group, len(cells.labels))
        pooled = ranks.uncertainty(values, 0 * group, 1) if by else uncertainty
        names = list(sample.forecasts), list(sample.references)
        return cls(*names, thresholds, cells.labels, totals, uncertainty, pooled)

    def pooled(self) -> "Tally":
        """All groups as one."""
        totals = {
            name: {key: table.sum(0, keepdims=True) for key, table in own.items()}
            for name, own in self.totals.items()
        }
        one = pd.DataFrame(index=range(1))
        return replace(self, labels=one, totals=totals, uncertainty=self.pooled_uncertainty)

    def scores(self, *, intervals: bool = True) -> pd.DataFrame:
        """The rows of `Sample.scores`. A single value has only a CRPS and a Brier score."""
        absent = tuple(f"_{name}" for name in REFERENCES if name not in self.references)
        tables = []
        for name in self.methods:
            own = self.totals[name]
            sums = {k: table for k, table in own.items() if isinstance(k, str) and k not in _WHOLE}
            scores = CRPS | (SPREAD if "variance" in own else {})
            scores = {key: score for key, score in scores.items() if not key.endswith(absent)}
            n = own["n"].sum(1).astype(np.int64)
            row = {"method": name, "n": n, **self.labels}
            row |= evaluate(scores, self._against("crps", "crps") | sums, intervals)
            if "gaps" in own:
                terms = SimpleNamespace(
                    crps=row["crps"],
                    reliability=ranks.reliability(own["gaps"], n),
                    uncertainty=self.uncertainty,
                )
                row |= {key: score.formula(terms) for key, score in HERSBACH.items()}
            tables += [] if self.thresholds else [pd.DataFrame(row)]
            for level in self.thresholds:
                scores = {key: score for key, score in BRIER.items() if not key.endswith(absent)}
                sums = {"n": own["n"], "brier": own["brier", level]}
                events = evaluate(
                    scores, self._against("brier", ("brier", level)) | sums, intervals
                )
                tables.append(pd.DataFrame(row | {"threshold": level} | events))
        return arranged(pd.concat(tables, ignore_index=True), list(self.labels))

    def histograms(self) -> pd.DataFrame:
        """The `count` and `share` in each `bin`, from 1, of a `kind` that is rank or PIT."""
        tables = []
        for name in self.methods:
            if kind := _kind(self.totals[name]):
                count = self.totals[name][kind]
                share = count / count.sum(1, keepdims=True)
                tables.append(self._rows(name, count.shape[1], kind=kind, count=count, share=share))
        if not tables:
            raise TrueplumeError("Histograms need an ensemble, and no direction.")
        return pd.concat(tables, ignore_index=True)

    def diagrams(self) -> pd.DataFrame:
        """In each `bin` of chances above a threshold: their mean, and how often it happened."""
        if not self.thresholds:
            raise TrueplumeError("A reliability diagram needs a threshold.")
        tables = []
        for name in self.methods:
            for level in self.thresholds:
                n, chance, events = np.moveaxis(self.totals[name]["diagram", level], -1, 0)
                means = {"forecast": chance / n.clip(1), "observed": events / n.clip(1)}
                count = n.astype(np.int64)
                tables.append(self._rows(name, CHANCE_BINS, threshold=level, count=count, **means))
        return pd.concat(tables).query("count > 0").reset_index(drop=True)

    def _against(self, score: str, key: str | tuple[str, float]) -> Sums:
        return {f"{score}_{name}": self.totals[name][key] for name in self.references}

    def _rows(self, method: str, bins: int, **columns: np.ndarray | str | float) -> pd.DataFrame:
        labels = {name: np.repeat(column.to_numpy(), bins) for name, column in self.labels.items()}
        flat = {name: np.ravel(x) if np.ndim(x) else x for name, x in columns.items()}
        numbers = np.tile(np.arange(bins) + 1, len(self.labels))
        return pd.DataFrame({"method": method, **labels, "bin": numbers, **flat})


def _kind(totals: Totals) -> str | None:
    """Of the histogram among them."""
    return next((kind for kind in ("rank", "PIT") if kind in totals), None)


def _summed(values: np.ndarray, places: Places, shape: tuple[int, int]) -> np.ndarray:
    return np.bincount(places[0] * shape[1] + places[1], values, prod(shape)).reshape(shape)


def _errors(
    cases: Cases, places: Places, shape: tuple[int, int], thresholds: Sequence[float], fair: bool
) -> Totals:
    ones = np.ones(len(cases.outcomes))
    found: Totals = {"n": _summed(ones, places, shape)}
    found["crps"] = _summed(cases.crps(fair), places, shape)
    for level in thresholds:
        chance, event = cases.chance_above(level), cases.outcomes > np.float32(level)
        found["brier", level] = _summed((chance - event) ** 2, places, shape)
        bins = places[0], np.nan_to_num(chance * (CHANCE_BINS - 1) + 0.5).astype(np.int64)
        parts = [_summed(each, bins, (shape[0], CHANCE_BINS)) for each in (ones, chance, event)]
        found["diagram", level] = np.stack(parts, -1)
    return found


def _spread(
    cases: Cases, places: Places, shape: tuple[int, int], fair: bool, earlier: Totals
) -> Totals:
    found: Totals = {name: _summed(each, places, shape) for name, each in cases.spread().items()}
    # Stations without a fit have the raw members, so the first stations settle the bins for all.
    kind = _kind(earlier) or ("rank" if isinstance(cases.forecast, Ensemble) else "PIT")
    bins = earlier[kind].shape[1] if earlier else cases.ordered.shape[1] + 1
    found[kind] = ranks.histogram(*cases.ranks(), places[0], shape[0], bins)
    if not fair:  # the terms add up to the plain CRPS
        found["gaps"] = ranks.gaps(cases.ordered, cases.outcomes, places[0], shape[0], bins)
    return found
