"""Model output statistics: a regression on one run, applied to that run or to every member."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import param
import xarray as xr

from trueplume.engine.distributions import Distribution, Ensemble, NormalMixture, member_mean
from trueplume.engine.methods.base import Task
from trueplume.engine.methods.dressing.regression import solve_mos
from trueplume.engine.methods.fits import Layout, like, matched, subject_of
from trueplume.engine.methods.predictors import is_direction, own_or_lent, required
from trueplume.engine.methods.rolling import Rolling
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.variables import variable_of, with_units


class Mos(Rolling):
    """A regression on a deterministic run, with a normal distribution of its errors."""

    needs_members = False

    cases = param.Integer(365)
    local = param.Boolean(True)
    run = param.String(
        "",
        label="Deterministic run",
        doc="A member's name, or another forecast variable. Empty means the ensemble mean.",
        precedence=1,
    )
    predictors = param.List(
        [],
        item_type=str,
        label="Predictors",
        doc="Forecast variables to regress on beside the run.",
        precedence=2,
    )
    supplied = param.String(
        "",
        label="Supplied MOS",
        doc="A forecast variable that holds MOS values, to use in place of the regression.",
        precedence=3,
    )

    def inputs(self, variable: str, available: Collection[str]) -> list[str]:
        if self.supplied and self.predictors:
            raise TrueplumeError("Supplied MOS values take no predictors. Set one or the other.")
        wanted = [self.supplied] if self.supplied else self.predictors
        run = own_or_lent(self.run, available) or variable
        return list(dict.fromkeys([variable, run, *(required(n, available) for n in wanted)]))

    def fit(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        return self.regress(task, solve_mos, {}, progress)

    def predict(self, fit: xr.Dataset, forecasts: xr.Dataset) -> Distribution:
        raw, at = subject_of(forecasts), self.matched(fit, forecasts, "sigma")
        return NormalMixture(1.0, like(raw, self.mos(at, forecasts)), at["sigma"], raw=raw)

    def regress(self, task: Task, solve: Callable, more: Layout, progress: Progress) -> xr.Dataset:
        """By one of the `regression` kernels, which gives `more` after the regression itself."""
        raw, terms = subject_of(task.forecasts), self._terms(task.forecasts)
        run = self._run(task.forecasts)
        ensemble = [xr.zeros_like(run)] * 2
        if self.needs_members:
            ensemble = [member_mean(raw) - run, Ensemble(raw).std()]
        stack = [column.transpose(*run.dims).values for column in (*ensemble, *terms.values())]
        columns = xr.DataArray(np.stack(stack, axis=-1), dims=(*run.dims, "column"))
        layout: Layout = {
            **{name: (f"{name.replace('_', ' on ', 1)} of the MOS", None) for name in terms},
            "intercept": ("intercept of the MOS", None),
            "sigma": ("expected root-mean-square error of the MOS", None),
            **more,
        }
        solver = partial(solve, bool(self.supplied))
        return self.train(task, columns, columns.notnull().all("column"), solver, layout, progress)

    def matched(self, fit: xr.Dataset, forecasts: xr.Dataset, *needed: str) -> xr.Dataset:
        terms = self._terms(forecasts)
        if unused := [name for name in map(str, fit) if "slope_" in name and name not in terms]:
            raise TrueplumeError(f"The fit has {', '.join(unused)}. Set the same predictors.")
        return matched(fit, subject_of(forecasts), "intercept", *terms, *needed)

    def mos(self, at: xr.Dataset, forecasts: xr.Dataset) -> xr.DataArray:
        terms = self._terms(forecasts).items()
        return sum((at[name] * term for name, term in terms), at["intercept"].astype(float))

    def ensemble_mos(self, at: xr.Dataset, forecasts: xr.Dataset) -> xr.DataArray:
        """The MOS with each member in the run's place."""
        raw = subject_of(forecasts)
        return like(raw, self.mos(at, forecasts) + at["slope"] * (raw - self._run(forecasts)))

    def _run(self, forecasts: xr.Dataset) -> xr.DataArray:
        raw, names = subject_of(forecasts), list(map(str, forecasts))
        if not self.run:
            return member_mean(raw)
        if name := own_or_lent(self.run, names):
            return with_units(member_mean(forecasts[name]), raw.attrs["units"])
        members = raw["member"].values.tolist() if "member" in raw.dims else []
        for member in members:
            if member.lower() == self.run.lower():
                return raw.sel(member=member, drop=True)
        raise unknown("member or forecast variable", self.run, [*members, *names[1:]])

    def _terms(self, forecasts: xr.Dataset) -> dict[str, xr.DataArray]:
        """The regression's predictors, under the names of their slopes."""
        raw, names = subject_of(forecasts), list(map(str, forecasts))
        if self.supplied:
            values = member_mean(forecasts[required(self.supplied, names)])
            return {"slope": with_units(values, raw.attrs["units"])}
        terms = {"slope": self._run(forecasts)}
        for name in (required(text, names) for text in self.predictors):
            values = member_mean(forecasts[name])
            if is_direction(name):
                for part in (np.sin, np.cos):
                    angle = values * (np.pi / 180)
                    terms[f"slope_{name}_{part.__name__}"] = xr.apply_ufunc(part, angle)
            else:
                terms[f"slope_{name}"] = values
        return terms


class EnsembleMos(Mos):
    """The regression on a deterministic run, applied to each member."""

    needs_members = True

    def predict(self, fit: xr.Dataset, forecasts: xr.Dataset) -> Distribution:
        members = self.ensemble_mos(self.matched(fit, forecasts), forecasts)
        confined = variable_of(members).confine(members.values)
        return Ensemble(members.copy(data=confined.astype(np.float32)))
