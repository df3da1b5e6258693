"""The two networks of Eslami (2020): their settings, and when they are trained."""

from collections.abc import Collection
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
import param
import xarray as xr

from trueplume.engine.distributions import member_mean
from trueplume.engine.methods.base import Task, settle
from trueplume.engine.methods.baselines import RunningMean
from trueplume.engine.methods.cnn.inputs import Inputs, ModelInputs
from trueplume.engine.methods.cnn.past import hour_of_week
from trueplume.engine.methods.dates import exclude_setting
from trueplume.engine.methods.kalman import Kalman
from trueplume.engine.methods.learner import Learner
from trueplume.engine.methods.predictors import required
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.layout import DAY, to_hours
from trueplume.engine.schema.progress import Progress, part, silent
from trueplume.engine.schema.variables import Variable

if TYPE_CHECKING:
    from trueplume.engine.methods.cnn.fitting import Fitter

YOUNG_DAYS = 90  # until a workspace is this old, each week adds much to its history
SECOND_CORRECTIONS = {"kalman": Kalman, "running-mean": RunningMean}
RUN_UP_DAYS = 30  # before a fit, for the second correction to learn that network's errors
OBSERVED_PREDICTORS = (
    *("no2", "temperature", "relative_humidity", "wind_speed", "wind_direction"),
    *("pressure", "precipitation", "shortwave"),
)


class NetworkMethod(Learner):
    """What the two networks share."""

    predictors = param.List(
        [],
        item_type=str,
        label="Predictors",
        doc="Other forecast variables to read. Empty means all that the source has.",
        precedence=1,
    )
    history = param.Integer(
        1,
        bounds=(0, 14),
        label="Days of history",
        doc="How many of the station's last known days the network sees hour by hour.",
    )
    mean_days = param.Integer(
        14,
        bounds=(0, 90),
        label="Days in the mean",
        doc="It also sees each hour's mean over this many known days, which tells stations apart.",
    )
    night_weight = param.Number(
        1.0,
        bounds=(1, 10),
        step=0.5,
        label="Night weight",
        doc="How much more an error counts in training from 18:00 to 06:00 local time.",
        precedence=2,
    )
    episode_weight = param.Number(
        1.0,
        bounds=(1, 20),
        step=0.5,
        label="Episode weight",
        doc="How much more an error counts in training at the highest tenth of the observations.",
        precedence=2,
    )
    second: param.Selector = param.Selector(
        objects=["none", *SECOND_CORRECTIONS],
        label="Second correction",
        doc="A method that then corrects the network's own recent errors.",
        precedence=3,
    )
    days = param.Integer(
        730, bounds=(14, 7320), label="Training days", doc="How far back to train.", precedence=4
    )
    cases = param.Integer(
        20_000,
        bounds=(200, 200_000),
        step=1000,
        label="Training cases",
        doc="The most pairs of station and cycle to train on. Of more, a random sample is taken.",
        precedence=4,
    )
    refit_months = param.Integer(
        1,
        bounds=(1, 12),
        label="Months between fits",
        doc="How often to train anew. A workspace's first 90 days also get a fit every Monday.",
        precedence=4,
    )
    layers = param.Integer(
        3,
        bounds=(1, 6),
        label="Layers",
        doc="How many convolutions follow one another.",
        precedence=5,
    )
    filters = param.Integer(
        32,
        bounds=(4, 128),
        label="Filters",
        doc="How many filters each convolution has, but for the last, which has 8.",
        precedence=5,
    )
    steps = param.Integer(
        3000,
        bounds=(10, 50_000),
        step=100,
        label="Training steps",
        doc="The most batches to train on. It stops sooner once held-out days gain no more.",
        precedence=5,
    )
    seed = param.Integer(
        0,
        bounds=(0, 1_000_000),
        label="Seed",
        doc="Fixes the first weights, the sample and its order.",
        precedence=6,
    )
    exclude = exclude_setting()

    def objection(self, variable: Variable, ensemble: bool) -> str | None:
        return "does not take directions" if variable.circular else None

    def fitted_at(self, cycles: np.ndarray) -> np.ndarray:
        """The first cycle of each period of months, and of each week while history is short."""
        hours = to_hours(cycles)
        periods = cycles.astype("datetime64[M]").astype(np.int64) // self.refit_months
        weeks = hours - hour_of_week(hours)
        young = cycles < cycles[:1] + YOUNG_DAYS * DAY
        renewed = np.ones(len(cycles), bool)
        renewed[1:] = (np.diff(periods) > 0) | (young[1:] & (np.diff(weeks) > 0))
        return cycles[renewed][np.cumsum(renewed) - 1]

    def fit(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        cycles = task.forecasts["cycle"].values
        renewals = np.intersect1d(cycles[task.first :], self.fitted_at(cycles))
        return self._fitter(task).fit(renewals, progress)

    def correct(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        fitter, cycles = self._fitter(task), task.forecasts["cycle"].values
        training = 0.9 * (task.fit is None)  # its share of the time
        fits = self.fit_for(task, lambda done: progress(training * done))
        serving = self.fitted_at(cycles)[task.first :]
        renewals = np.unique(serving)
        value = np.empty(task.wanted.shape[:3], np.float32)
        for position, renewal in enumerate(renewals):
            own = part(
                lambda done: progress(training + (1 - training) * done), position, len(renewals)
            )
            served = cycles[task.first :][serving == renewal]
            value[:, serving == renewal] = self._serve(fitter, fits.sel(cycle=renewal), served, own)
        raw = member_mean(task.wanted)
        # The raw value counts only where the network gives none.
        tables = settle(task.variable, np.where(np.isnan(value), raw.values, value), value)
        return xr.Dataset({name: (raw.dims, table) for name, table in tables.items()}, raw.coords)

    def shown(self, task: Task) -> Inputs:
        raise NotImplementedError

    @property
    def by_station(self) -> bool:
        return False

    def chosen(self, variable: str, available: Collection[str], kind: str) -> list[str]:
        """The predictors that the settings name, but for the variable itself."""
        names = dict.fromkeys(
            required(p, sorted({variable, *available}), kind) for p in self.predictors
        )
        return [name for name in names if name != variable]

    def _fitter(self, task: Task) -> "Fitter":
        if not (find_spec("jax") and find_spec("optax")):
            raise TrueplumeError(
                f"{self.name} needs JAX. In the project's folder, install it with "
                'pip install ".[cnn]", or start with uv run --extra cnn trueplume.'
            )
        from trueplume.engine.methods.cnn.fitting import Fitter

        return Fitter(self, self.shown(task))

    def _serve(
        self, fitter: "Fitter", fit: xr.Dataset, served: np.ndarray, progress: Progress
    ) -> np.ndarray:
        """One fit's values for some of the cycles that it serves."""
        if self.second == "none":
            return fitter.predict(fit, served, progress).values
        task = fitter.inputs.task
        cycles = task.forecasts["cycle"].values
        cycles = cycles[
            (cycles >= fit["cycle"].values - RUN_UP_DAYS * DAY) & (cycles <= served[-1])
        ]
        outputs = fitter.predict(fit, cycles, progress).to_dataset()
        second = SECOND_CORRECTIONS[self.second](cutoff=self.cutoff, exclude=self.exclude)
        wanted = replace(task, forecasts=outputs, first=len(cycles) - len(served), earlier=None)
        return second.correct(wanted)["value"].values


class Cnn(NetworkMethod):
    """One convolutional network for all stations, which corrects the model's forecast."""

    irregularity = param.Boolean(
        False,
        label="Irregularity index",
        doc="Show the network how unsteady the model's error at the station has been for 8 weeks.",
        precedence=3,
    )

    def inputs(self, variable: str, available: Collection[str]) -> list[str]:
        others = self.chosen(variable, available, "forecast")
        return [variable, *(others if self.predictors else sorted(set(available) - {variable}))]

    def shown(self, task: Task) -> Inputs:
        names = self.inputs(task.variable.name, list(map(str, task.forecasts)))
        read = replace(task, forecasts=task.forecasts[names])
        return ModelInputs(
            read, self.history, self.mean_days, self.cutoff, self.exclude, self.irregularity
        )


class CnnObserved(NetworkMethod):
    """A convolutional network that forecasts from the last days' observations, with no model."""

    needs_model = False

    predictors = param.List(
        [], doc="Other observed variables to read. Empty means NO₂ and weather, where observed."
    )
    history = param.Integer(3, bounds=(1, 14))
    mean_days = param.Integer(7)
    local = param.Boolean(
        False,
        label="A network per station",
        doc="Train the shared network further on each station's own cases, and keep one for each.",
        precedence=3,
    )

    @property
    def by_station(self) -> bool:
        return self.local

    def observed_inputs(self, variable: str, available: Collection[str]) -> list[str]:
        usual = [name for name in OBSERVED_PREDICTORS if name in available and name != variable]
        return self.chosen(variable, available, "observation") if self.predictors else usual

    def shown(self, task: Task) -> Inputs:
        names = self.observed_inputs(task.variable.name, task.also_observed)
        read = replace(task, also_observed={name: task.also_observed[name] for name in names})
        return Inputs(read, self.history, self.mean_days, self.cutoff, self.exclude)
