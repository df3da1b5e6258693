"""The analog ensemble, and the three presets of Huang (2017)."""

from collections.abc import Callable, Collection
from itertools import pairwise
from typing import ClassVar

import numpy as np
import param
import xarray as xr

from trueplume.engine.distributions import Distribution, average
from trueplume.engine.kernels import kernel
from trueplume.engine.kernels.lanes import padded
from trueplume.engine.methods.analog import weights as learning
from trueplume.engine.methods.analog.search import Search, listing, mean_error
from trueplume.engine.methods.base import Task
from trueplume.engine.methods.dates import Holidays, on_night
from trueplume.engine.methods.day_by_day import DayByDay, Days
from trueplume.engine.methods.predictors import chosen_or_usual, is_direction
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import is_daily
from trueplume.engine.schema.progress import silent

FEWEST_ANALOGS = 3
LENT_DAYS = 30  # how long a lender that joined late must have run before it counts
WEATHER = ("temperature", "wind_speed", "wind_direction")


class AnalogSearch(DayByDay):
    """What the methods that search for analogs share."""

    probabilistic = True
    usual_predictors: ClassVar[tuple[str, ...]] = (*WEATHER, "shortwave")
    ozone_predictors: ClassVar[tuple[str, ...]] = ("nox", "pbl_height")

    members = param.Integer(
        10, bounds=(FEWEST_ANALOGS, 100), label="Analogs", doc="How many analogs to keep."
    )
    days = param.Integer(
        365, bounds=(7, 7320), label="Training days", doc="How far back to look for analogs."
    )
    predictors = param.List(
        [],
        item_type=str,
        label="Predictors",
        doc="Forecast variables to compare. Empty means the usual ones that the workspace has.",
        precedence=2,
    )
    weights = param.List(
        [],
        item_type=float,
        label="Predictor weights",
        doc="One for each predictor, in their order. Empty means equal weights.",
        precedence=3,
    )
    learn_weights = param.Boolean(
        False,
        label="Learn weights",
        doc="Tune the weights at each station every quarter, on the days before it.",
        precedence=4,
    )
    fireworks = Holidays(
        label="Fireworks nights",
        doc="Nights such as 07-04 that take their analogs from earlier such nights only.",
        precedence=7,
    )

    @property
    def history_days(self) -> int | None:
        return None if self.fireworks else self.days + self.learn_weights * learning.LOOKS_BACK_DAYS

    def inputs(self, variable: str, available: Collection[str]) -> list[str]:
        return list(dict.fromkeys([variable, *self.chosen_predictors(variable, available)]))

    def chosen_predictors(self, variable: str, available: Collection[str]) -> list[str]:
        usual = [variable, *self.usual_predictors, *self.ozone_predictors * (variable == "o3")]
        chosen = chosen_or_usual(self.predictors, usual, available)
        weights = np.array(self.weights or [1] * len(chosen))
        if len(weights) != len(chosen) or not (weights.min() >= 0 and 0 < weights.max() < 1e6):
            raise TrueplumeError(
                f"The weights {self.weights} do not fit the predictors {', '.join(chosen)}. "
                "Give one for each, none negative and not all zero."
            )
        return chosen

    def analogs(self, task: Task) -> xr.Dataset:
        """Each wanted case's analogs, nearest first: `age` in days, `distance` and `error`."""

        def work(days: Days) -> dict[str, np.ndarray]:
            found = np.moveaxis(self._listing(days), -1, 0)
            return dict(zip(("age", "distance", "error"), found, strict=True))

        return self.over_blocks(task, work, silent)

    def distribution(self, task: Task, result: xr.Dataset) -> Distribution:
        """The analogs' errors as equally likely members, centred on the corrected value."""

        def work(days: Days) -> dict[str, np.ndarray]:
            return {"error": _threaded(self._listing(days)[..., 2], days)}

        errors = self.over_blocks(task, work, silent)["error"]
        members = (errors + (result["value"] - average(errors).astype(np.float32))).values
        return self.ensemble(task, errors.copy(False, task.variable.confine(members)), result)

    def ordinary(self, days: Days) -> np.ndarray:
        """The observations, less those of fireworks nights."""
        nights = self._nights(days)
        return np.where(np.any(nights, axis=0), np.nan, days.observed) if nights else days.observed

    def find(
        self, days: Days, baseline: np.ndarray, collect: Callable[[Search], np.ndarray]
    ) -> np.ndarray:
        """What `collect` makes of each wanted case's candidates and their observed − `baseline`."""
        search = self._search(days, _errors(self.ordinary(days), baseline))
        periods = [search]
        if self.learn_weights:
            errors = _errors(self.ordinary(days), days.raw)
            periods = learning.by_quarter(search, errors, days.calendar.issued, self.members)
        ready = self._ready(days)
        periods = [part for period in periods for part in _while_ready(period, ready)]
        found = np.concatenate([collect(period) for period in periods], axis=1)

        for night in self._nights(days):
            errors = _errors(np.where(night, days.observed, np.nan), baseline)
            for day in range(days.first, search.last):
                if not night[:, day].any():
                    continue
                alone = search._replace(error=errors, first=day, last=day + 1, window=day, fewest=1)
                special = collect(alone)[:, 0]
                better = night[:, day] & ~np.isnan(special).all(axis=tuple(range(2, special.ndim)))
                found[:, day - days.first][better] = special[better]
        return found

    def _listing(self, days: Days) -> np.ndarray:
        return self.find(days, days.raw, lambda search: listing(search, self.members))

    def _nights(self, days: Days) -> list[np.ndarray]:
        daily = is_daily(days.task.observed)
        return [on_night(days.local_hours, holiday, daily) for holiday in self.fireworks]

    def _names(self, days: Days) -> list[str]:
        return self.chosen_predictors(days.variable.name, list(map(str, days.task.forecasts)))

    def _ready(self, days: Days) -> np.ndarray:
        """(station, day, predictor). A day without a predictor is no analog, so a lender counts
        only once it has `LENT_DAYS` in the window, or half as many as the model."""

        def held(name: str) -> np.ndarray:
            there = ~np.isnan(days.table(name)).all(axis=2)
            before, day = there.cumsum(axis=1) - there, np.arange(there.shape[1])
            return before - before[:, np.maximum(day - self.days, 0)]

        names = self._names(days)
        ready = np.ones((*days.raw.shape[:2], len(names)), bool)
        if lent := [position for position, name in enumerate(names) if "." in name]:
            needed = np.minimum(LENT_DAYS, held(days.variable.name) / 2)
            for position in lent:
                ready[..., position] = held(names[position]) >= needed
        return ready

    def _search(self, days: Days, errors: np.ndarray) -> Search:
        names = self._names(days)
        tables = [days.calendar.tables[name][days.stations] for name in names]
        weights = np.array(self.weights or [1] * len(names), np.float32)
        return Search(
            # Numba compiles anew for each length of tuple, so lengths come in eights.
            predictors=(*tables, *tables[:1] * (-len(tables) % 8)),
            cycles=days.calendar.cycles,
            error=errors,
            circular=np.array([is_direction(name) for name in names]),
            weights=np.tile(weights / weights.sum(), (len(errors), 1)),
            lag=days.lag,
            first=days.first,
            last=len(days.calendar.cycles),
            window=self.days,
            fewest=FEWEST_ANALOGS,
        )


def _while_ready(search: Search, ready: np.ndarray) -> list[Search]:
    """The search in stretches of days, each without the predictors that are not ready then."""
    changes = np.diff(ready[:, search.first : search.last], axis=1).any(axis=(0, 2))
    edges = [search.first, *(search.first + 1 + np.flatnonzero(changes)).tolist(), search.last]
    return [
        search._replace(first=first, last=last, weights=search.weights * ready[:, first])
        for first, last in pairwise(edges)
    ]


def _errors(observed: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    flat, table = padded(observed.shape)
    np.subtract(observed, baseline, out=table)
    return flat


def _threaded(errors: np.ndarray, days: Days) -> np.ndarray:
    """Order each lead's members as the latest known days' errors ran (a Schaake shuffle).

    Each lead finds its own analogs. Without this, a member would be no plausible day.
    """
    past = np.nan_to_num(days.observed - days.raw)
    return _in_order_of(past, days.first - days.lag.max(axis=1), np.sort(errors))


@kernel
def _in_order_of(past: np.ndarray, latest: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """`latest` is each station's youngest known day, as seen from the first wanted one."""
    stations, days, leads, members = ordered.shape
    threaded, recent = np.empty_like(ordered), np.empty(members, np.float32)
    for station, day, lead in np.ndindex(stations, days, leads):
        for member in range(members):
            then = latest[station] + day - member
            recent[member] = past[station, then, lead] if then >= 0 else 0
        for member in range(members):
            rank, own = 0, recent[member]
            for other in range(members):
                rank += (recent[other] < own) | ((recent[other] == own) & (other < member))
            threaded[station, day, lead, member] = ordered[station, day, lead, rank]
    return threaded


class Analog(AnalogSearch):
    """The forecast plus the mean error of the past forecasts most like it."""

    weighting: param.Selector = param.Selector(
        objects=["distance", "equal"],
        label="Weighting",
        doc="Count analogs by one over their squared distance, or equally.",
        precedence=5,
    )
    average: param.Selector = param.Selector(
        objects=["error", "observation"],
        label="Average",
        doc="Add the analogs' mean error to the forecast, or take their mean observation.",
        precedence=5,
    )

    def correct_days(self, days: Days) -> dict[str, np.ndarray]:
        return {"value": self.guess(days)}

    def guess(self, days: Days) -> np.ndarray:
        """The analog forecast, before it is kept to its bounds."""
        if self.average == "observation" and days.variable.circular:
            raise TrueplumeError("Observed directions have no plain mean. Use average=error.")
        baseline = days.raw if self.average == "error" else days.raw * 0
        weighted = self.weighting == "distance"
        mean = self.find(days, baseline, lambda search: mean_error(search, self.members, weighted))
        return baseline[:, days.first :] + mean


class Bc10e12m(Analog):
    """Huang's `analog` with 10 members and 12 months, on his four predictors."""

    usual_predictors = WEATHER
    ozone_predictors = ()


class Bc5e12m(Bc10e12m):
    """Huang's `analog` with 5 members and 12 months, which NOAA ran from 2016."""

    members = param.Integer(5)


class Bc5e6m(Bc5e12m):
    """Huang's `analog` with 5 members and 6 months."""

    days = param.Integer(183)
