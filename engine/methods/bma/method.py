"""Bayesian model averaging (Raftery 2005; Sloughter 2007, 2010; Fraley 2010)."""

from functools import partial

import numpy as np
import param
import xarray as xr

from trueplume.engine.distributions import Gamma0Mixture, GammaMixture, Mixture, NormalMixture
from trueplume.engine.methods.base import Task
from trueplume.engine.methods.bma.solver import solve
from trueplume.engine.methods.fits import Layout, as_components, like, matched, subject_of
from trueplume.engine.methods.members import exchangeable_setting, groups
from trueplume.engine.methods.rolling import Rolling, Window
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.variables import Variable, variable_of, with_units

FAMILIES = ("normal", "gamma", "gamma0")  # in the order of the kernels' numbers for them
BIASES = ("linear", "additive", "none")  # likewise
USUAL_DAYS = {"normal": 25, "gamma": 25, "gamma0": 30}
FEWEST_WET_CASES = 10

# Each family's parameters, in the order in which the solver gives them.
COMMON = {
    "weight": "weight of the member",
    "intercept": "intercept of the member's mean",
    "slope": "slope of the member's mean",
}
OF_MEMBERS = {
    "normal": COMMON | {"sigma": "standard deviation about the member's mean"},
    "gamma": COMMON,
    "gamma0": COMMON
    | {
        "dry_intercept": "intercept of the log-odds of zero",
        "dry_slope": "slope of the log-odds of zero on the forecast's cube root",
        "dry_jump": "rise in the log-odds of zero for a forecast of zero",
    },
}
SHARED = {
    "normal": {},
    "gamma": {
        "sd_intercept": "intercept of the standard deviation",
        "sd_slope": "slope of the standard deviation on the forecast",
    },
    "gamma0": {
        "variance_intercept": "intercept of the cube root's variance",
        "variance_slope": "slope of the cube root's variance on the forecast",
    },
}


class Bma(Rolling):
    """A weighted mixture of one distribution about each bias-corrected member."""

    days = param.Integer(
        0,
        bounds=(0, 7320),
        label="Training days",
        doc="How many of the latest dates with known observations to train on. "
        "0 means 25, and 30 for rain.",
    )
    family: param.Selector = param.Selector(
        objects=["auto", *FAMILIES],
        label="Family",
        doc="Each member's distribution: normal, gamma, or gamma0 with a mass at zero. "
        "With auto it follows the variable.",
        precedence=1,
    )
    exchangeable = exchangeable_setting()
    bias: param.Selector = param.Selector(
        objects=list(BIASES),
        label="Bias correction",
        doc="How the normal family corrects each member: by a line, by a shift, or not at all.",
        precedence=3,
    )
    sigma_per_member = param.Boolean(
        False,
        label="Sigma per member",
        doc="In the normal family, give each group of members its own standard deviation.",
        precedence=4,
    )
    calm = param.Number(
        0.0,
        bounds=(0, 1000),
        label="Calm below",
        doc="In the gamma family, the instrument's start-up speed or detection limit, in the "
        "variable's units. 0 means the smallest positive observation in training.",
        precedence=5,
    )

    def family_for(self, variable: Variable) -> str:
        return variable.family if self.family == "auto" else self.family

    def objection(self, variable: Variable, ensemble: bool) -> str | None:
        family = self.family_for(variable)
        if family != "normal" and -np.inf < variable.bounds[0] < 0:
            return f"cannot use the {family} family for {variable.name}, which can be negative"
        if family != "normal" and (self.bias != "linear" or self.sigma_per_member):
            return f"has bias and sigma_per_member only in the normal family, and this is {family}"
        return super().objection(variable, ensemble)

    def window(self, variable: Variable) -> Window:
        family = self.family_for(variable)
        positive = 0 if family == "normal" else FEWEST_WET_CASES
        return Window(self.days or USUAL_DAYS[family], self.cases, positive)

    def fit(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        family, forecast = self.family_for(task.variable), task.forecasts[task.variable.name]
        members = forecast["member"]
        layout: Layout = {
            **{name: (text, members) for name, text in OF_MEMBERS[family].items()},
            **{name: (text, None) for name, text in SHARED[family].items()},
            "log_likelihood": ("log-likelihood of the training cases", None),
        }
        solver = partial(
            solve,
            FAMILIES.index(family),
            BIASES.index(self.bias),
            groups(members.values, self.exchangeable),
            self.sigma_per_member,
            float(self.calm) * (family == "gamma"),
        )
        columns = forecast if family == "normal" else forecast.clip(min=0)
        usable = forecast.notnull().any("member")
        return self.train(task, columns, usable, solver, layout, progress)

    def predict(self, fit: xr.Dataset, forecasts: xr.Dataset) -> Mixture:
        """The family is the one whose parameters the fit holds. The fit may be in other units."""
        family = next((name for name in FAMILIES if SHARED[name].keys() & set(fit)), "normal")
        raw = subject_of(forecasts)
        forecast = with_units(raw, fit.attrs.get("units", raw.attrs["units"]))
        fit = matched(fit, forecast, *OF_MEMBERS[family], *SHARED[family])
        at = {name: as_components(values) for name, values in fit.items()}
        f, back = as_components(forecast), variable_of(forecast).convert
        shift = back(0.0, raw.attrs["units"])
        factor = back(1.0, raw.attrs["units"]) - shift

        def located(mean: xr.DataArray) -> xr.DataArray:
            return like(as_components(raw), mean)

        if family == "normal":
            mean = located((at["intercept"] + at["slope"] * f) * factor + shift)
            return NormalMixture(at["weight"], mean, at["sigma"] * factor, raw=raw)
        f = f.clip(min=0)
        if family == "gamma":
            mean = located((at["intercept"] + at["slope"] * f) * factor + shift)
            sd = at["sd_intercept"] + at["sd_slope"] * f
            return GammaMixture(at["weight"], mean, sd * factor, raw=raw)
        root, factor = f ** (1 / 3), factor ** (1 / 3)
        mean = located((at["intercept"] + at["slope"] * root) * factor)
        sd = (at["variance_intercept"] + at["variance_slope"] * f) ** 0.5
        odds = at["dry_intercept"] + at["dry_slope"] * root + at["dry_jump"] * (f == 0)
        dry = (1 + xr.apply_ufunc(np.tanh, odds / 2)) / 2
        return Gamma0Mixture(at["weight"], mean, sd * factor, dry, raw=raw)
