"""Each member x becomes alpha + beta·x̄ + (gamma1 + gamma2/δ)(x − x̄).

δ is the mean absolute difference between the members.
"""

from collections.abc import Collection

import numpy as np
import param
import xarray as xr

from trueplume.engine.distributions import Ensemble, member_mean
from trueplume.engine.methods.base import Task
from trueplume.engine.methods.fits import matched, subject_of
from trueplume.engine.methods.mbm.cases import Cases, mean_and_spread, members_of
from trueplume.engine.methods.mbm.seasonal import Seasonal
from trueplume.engine.methods.predictors import is_direction, required
from trueplume.engine.schema.errors import TrueplumeError
from trueplume.engine.schema.variables import Variable, canonical_name, variable_of

TERMS = {
    "alpha": "shift",
    "beta": "slope on the ensemble mean",
    "gamma1": "factor on the ensemble's spread",
    "gamma2": "spread added to it",
}
# Where cases are few, the first ones are fitted. A shift would turn every dry forecast to drizzle.
USUAL_TERMS = ("alpha", "gamma2", "beta", "gamma1")
RAIN_TERMS = ("beta", "gamma2", "gamma1")
CASES_A_TERM = 15  # for each after the first
_SLOPE = "beta_"  # and a predictor's name


class Bias(Seasonal):
    """Every member shifted by the ensemble mean's average error."""

    def objection(self, variable: Variable, ensemble: bool) -> str | None:
        return "cannot correct a direction" if variable.circular else None

    def parameters(self, names: list[str]) -> dict[str, str]:
        return {"alpha": TERMS["alpha"]}

    def solve(self, task: Task, cases: Cases, chosen: np.ndarray) -> np.ndarray:
        return cases.mean_error(chosen)[:, None]

    def predict(self, fit: xr.Dataset, forecasts: xr.Dataset) -> Ensemble:
        members = members_of(subject_of(forecasts))
        return _ensemble(members, members + _matched(fit, members, "alpha")["alpha"])


class Mbm(Seasonal):
    """Every member moved so that the ensemble's mean and spread have the least CRPS."""

    terms = param.List(
        [],
        item_type=str,
        label="Terms",
        doc="Which of alpha, beta, gamma1 and gamma2 to fit; gust:beta holds for one variable. "
        "Empty means the variable's usual ones.",
        precedence=1,
    )
    predictors = param.List(
        [],
        item_type=str,
        label="Predictors",
        doc="Further forecast variables, whose ensemble means get a slope each.",
        precedence=2,
    )

    def objection(self, variable: Variable, ensemble: bool) -> str | None:
        if variable.circular:
            return "cannot correct a direction"
        if wrong := [term for term in self.fitted_terms(variable) if term not in TERMS]:
            return f"has no term {wrong[0]!r}. Choose from: {', '.join(TERMS)}"
        return None if ensemble else "needs an ensemble. For a single forecast, try bias"

    def fitted_terms(self, variable: Variable) -> list[str]:
        given = [text.lower().rpartition(":") for text in self.terms]
        own = [term for owner, _, term in given if canonical_name(owner) == variable.name]
        general = [term for owner, _, term in given if not owner]
        usual = RAIN_TERMS if variable.family == "gamma0" else USUAL_TERMS
        return list(dict.fromkeys(own or general or usual))

    def inputs(self, variable: str, available: Collection[str]) -> list[str]:
        names = list(dict.fromkeys([variable, *(required(p, available) for p in self.predictors)]))
        for name in names[1:]:
            if is_direction(name):
                raise TrueplumeError(f"mbm cannot take a direction, {name}, as a predictor.")
        return names

    def parameters(self, names: list[str]) -> dict[str, str]:
        return TERMS | {_SLOPE + name: f"slope on the mean of {name}" for name in names[1:]}

    def solve(self, task: Task, cases: Cases, chosen: np.ndarray) -> np.ndarray:
        count = len(TERMS) + cases.predictors.shape[-1] - 1
        order = [
            *map(list(TERMS).index, self.fitted_terms(task.variable)),
            *range(len(TERMS), count),
        ]
        needed = np.full(count, np.inf)
        needed[order] = CASES_A_TERM * np.arange(len(order))
        return cases.minimum_crps(chosen, chosen.sum(axis=1, keepdims=True) >= needed)

    def predict(self, fit: xr.Dataset, forecasts: xr.Dataset) -> Ensemble:
        members = members_of(subject_of(forecasts))
        fit = _matched(fit, members, *TERMS)
        mean, spread = xr.apply_ufunc(
            mean_and_spread, members, input_core_dims=[["member"]], output_core_dims=[[], []]
        )
        centre = fit["alpha"] + fit["beta"] * mean
        for name in (str(key).removeprefix(_SLOPE) for key in fit if str(key).startswith(_SLOPE)):
            if name not in forecasts:
                raise TrueplumeError(f"This fit needs forecasts of the predictor {name}.")
            centre = centre + fit[_SLOPE + name] * member_mean(forecasts[name])
        stretch = fit["gamma1"] + fit["gamma2"] / spread.where(spread > 0, np.inf)
        return _ensemble(members, (members - mean) * stretch + centre)


def _matched(fit: xr.Dataset, members: xr.DataArray, *needed: str) -> xr.Dataset:
    if "station" in fit.dims and "station" not in members.coords:
        raise TrueplumeError(
            "This fit belongs to stations, and does not hold on a grid. "
            "Fit the grid's cells against an analysis."
        )
    return matched(fit, members, *needed)


def _ensemble(raw: xr.DataArray, corrected: xr.DataArray) -> Ensemble:
    values = variable_of(raw).confine(corrected.transpose(*raw.dims).values)
    return Ensemble(raw.copy(deep=False, data=values.astype(np.float32, copy=False)))
