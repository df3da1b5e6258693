"""The method's settings, when it is fitted, and what it gives."""

from collections.abc import Collection, Iterator
from functools import partial

import numpy as np
import param
import xarray as xr
from threadpoolctl import threadpool_limits

from trueplume.engine.distributions import Distribution, Ensemble, member_mean, with_fallback
from trueplume.engine.kernels import in_parallel
from trueplume.engine.methods.base import Task, settle
from trueplume.engine.methods.blend import causes, doubt
from trueplume.engine.methods.blend.cases import Sampler, cases_of
from trueplume.engine.methods.blend.memory import DAYS
from trueplume.engine.methods.blend.model import Model, as_fit, from_fit
from trueplume.engine.methods.blend.record import RUN_UP_DAYS, Record
from trueplume.engine.methods.blend.training import learn
from trueplume.engine.methods.dates import Holidays, exclude_setting
from trueplume.engine.methods.learner import Learner
from trueplume.engine.methods.predictors import chosen_or_usual
from trueplume.engine.schema.layout import to_hours
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.variables import Variable

PREDICTORS = (
    *("temperature", "wind_speed", "wind_direction", "relative_humidity", "pbl_height"),
    *("shortwave", "precipitation", "smoke", "nox"),
)
MATURE_DAYS = 200  # with a shorter history, fits follow one another sooner
FITS_IN_A_HISTORY = 12
KEPT = ("centre", "size", "lift")


class Blend(Learner):
    """Ridge regression and boosted trees on the latest observations, recent errors and weather."""

    probabilistic = True
    members = doubt.MEMBERS
    keeps = (*KEPT, "regional")

    predictors = param.List(
        [],
        item_type=str,
        label="Predictors",
        doc="Other forecast variables to read. Empty means the weather and smoke that are held.",
        precedence=1,
    )
    days = param.Integer(
        730, bounds=(14, 7320), label="Training days", doc="How far back to train.", precedence=2
    )
    cases = param.Integer(
        60_000,
        bounds=(1000, 1_000_000),
        step=10_000,
        label="Training cases",
        doc="The most cases to train on. Of more, a random sample is taken.",
        precedence=2,
    )
    refit_days = param.Integer(
        16,
        bounds=(1, 64),
        label="Days between fits",
        doc="How often to train anew. A short history is fitted up to 16 times as often.",
        precedence=3,
    )
    fireworks = Holidays(
        ["07-04", "12-31"],
        label="Fireworks nights",
        doc="Nights whose particles are learned as their own kind, and not carried into the week.",
        precedence=7,
    )
    exclude = exclude_setting()

    @property
    def history_days(self) -> int:
        return max(self.days + self.applying_days, MATURE_DAYS + 1)

    @property
    def applying_days(self) -> int:
        return DAYS + RUN_UP_DAYS + 1

    def objection(self, variable: Variable, ensemble: bool) -> str | None:
        return "does not take directions" if variable.circular else None

    def inputs(self, variable: str, available: Collection[str]) -> list[str]:
        other_models = sorted(name for name in available if name.endswith(f".{variable}"))
        chosen = chosen_or_usual(self.predictors, [*PREDICTORS, *other_models], available)
        return list(dict.fromkeys([variable, *chosen]))

    def fitted_at(self, cycles: np.ndarray) -> np.ndarray:
        """The first cycle of each run of days, counted from 1970 so that all workspaces agree."""
        day = to_hours(cycles) // 24
        history = day - day[np.searchsorted(day, day - MATURE_DAYS)]
        doublings = np.log2(np.maximum(history / FITS_IN_A_HISTORY, 1)).astype(int)
        step = np.maximum((self.refit_days * np.minimum(2**doublings / 16, 1)).astype(int), 1)
        renewed = np.ones(len(cycles), bool)
        renewed[1:] = day[1:] // step[1:] > day[:-1] // step[1:]
        return cycles[renewed][np.cumsum(renewed) - 1]

    def fit(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        cycles, record = task.forecasts["cycle"].values, self._record(task)
        due = task.first + np.flatnonzero((self.fitted_at(cycles) == cycles)[task.first :])
        sampler, models = Sampler(record, self.cases, self.days), []
        # BLAS's idle threads would spin on the cores that the trees need.
        with threadpool_limits(1):
            for cycle in due.tolist():
                models.append(learn(sampler, cycle))
                progress(len(models) / len(due))
        return as_fit(models, cycles[due], record, sampler.names)

    def correct(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        training = task.fit is None
        fit = self.fit_for(task, part(progress, 0, 2) if training else progress)
        record, raw = self._record(task), member_mean(task.wanted)
        tables = {name: np.full(raw.shape, np.nan, np.float32) for name in ("value", *KEPT)}
        tables["regional"] = np.zeros(raw.shape, bool)

        def serve(model: Model, wanted: int) -> None:
            there = np.nonzero(~np.isnan(raw.values[:, wanted]))
            cases = cases_of(record, task.first + wanted, model.names, *there)
            found = model.apply(cases, record) if len(cases.cycle) else {}
            for name in found.keys() & tables.keys():
                tables[name][:, wanted][there] = found[name]

        jobs = [partial(serve, model, each) for model, own in _models(task, fit) for each in own]
        in_parallel(lambda job: job(), jobs, part(progress, 1, 2) if training else progress)
        tables |= settle(task.variable, raw.values, tables["value"])
        return xr.Dataset({name: (raw.dims, table) for name, table in tables.items()}, raw.coords)

    def distribution(self, task: Task, result: xr.Dataset) -> Distribution:
        """Fifty equally likely courses of events, whose mean is the value."""
        value = result["value"]
        members = np.full((*value.shape, doubt.MEMBERS), np.nan, np.float32)
        for model, own in _models(task, self.fit_for(task)):
            ranked = model.members(task.variable, *(result[name].values[:, own] for name in KEPT))
            members[:, own] = ranked[:, :, np.arange(len(model.course))[:, None], model.course]
        labels = [f"{number + 1:02}" for number in range(doubt.MEMBERS)]
        like = value.expand_dims(member=labels, axis=-1).rename(task.variable.name)
        fitted = Ensemble(like.copy(False, members).assign_attrs(task.wanted.attrs))
        return with_fallback(fitted, task.wanted) if result["uncorrected"].any() else fitted

    def explain(self, task: Task, station: str) -> xr.DataArray:
        """On (lead, cause): the parts of the first wanted cycle's correction at a station."""
        raw = member_mean(task.wanted).isel(cycle=0).sel(station=station)
        moves = np.full((len(raw), len(causes.CAUSES)), np.nan, np.float32)
        leads = np.flatnonzero(raw.notnull().values)
        for model, own in _models(task, self.fit_for(task)):
            if 0 in own and len(leads):
                stations = np.full(len(leads), task.stations.index.get_loc(station))
                record = self._record(task)
                cases = cases_of(record, task.first, model.names, stations, leads)
                moves[leads] = causes.of(model, cases, record)
        return xr.DataArray(moves, {"lead": raw["lead"].values, "cause": [*causes.CAUSES.values()]})

    def _record(self, task: Task) -> Record:
        return Record(task, self.cutoff, self.exclude, self.fireworks)


def _models(task: Task, fit: xr.Dataset) -> Iterator[tuple[Model, np.ndarray]]:
    """Each fit that had enough history, and the positions of the wanted cycles that it serves."""
    wanted = task.wanted
    fit = fit.reindex(lead=wanted["lead"].values, station=wanted["station"].values, copy=False)
    serving = np.searchsorted(fit["cycle"].values, wanted["cycle"].values, side="right") - 1
    for position in np.unique(serving[serving >= 0]):
        if model := from_fit(fit.isel(cycle=position)):
            yield model, np.flatnonzero(serving == position)
