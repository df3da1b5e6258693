"""Ensemble model output statistics (Gneiting 2005): N(a + Σ b·f, c + d·S²) by minimum CRPS."""

from functools import partial
from math import inf, pi, sqrt

import numpy as np
import param
import xarray as xr

from trueplume.engine.distributions import Ensemble, NormalMixture
from trueplume.engine.distributions.special import FAR, normal_cdf, normal_pdf
from trueplume.engine.kernels import kernel
from trueplume.engine.methods.base import Task
from trueplume.engine.methods.fits import Layout, like, matched, subject_of
from trueplume.engine.methods.members import exchangeable_setting, groups
from trueplume.engine.methods.optimise import minimise
from trueplume.engine.methods.rolling import Rolling
from trueplume.engine.schema.progress import Progress, silent

LEAST_VARIANCE = 1e-4  # of the raw mean's error variance


class Emos(Rolling):
    """One normal distribution, censored at the bounds, whose variance follows the ensemble's."""

    cases = param.Integer(365)
    exchangeable = exchangeable_setting()

    def fit(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        forecast = task.forecasts[task.variable.name]
        members = forecast["member"]
        layout: Layout = {
            "slope": ("slope of the mean on the member", members),
            "intercept": ("intercept of the mean", None),
            "variance_intercept": ("intercept of the variance", None),
            "variance_slope": ("slope of the variance on the ensemble's", None),
            "training_crps": ("mean CRPS of the training cases", None),
        }
        filled, variance = _predictors(forecast)
        columns = xr.concat([filled, variance.expand_dims(member=["variance"])], "member")
        bounds = tuple(map(float, task.variable.bounds))
        solver = partial(_solve, groups(members.values, self.exchangeable), bounds)
        return self.train(task, columns, variance.notnull(), solver, layout, progress)

    def predict(self, fit: xr.Dataset, forecasts: xr.Dataset) -> NormalMixture:
        raw = subject_of(forecasts)
        matched(fit, raw, "slope", "intercept", "variance_intercept", "variance_slope")
        # A fitted member that the forecasts lack is a missing one.
        members = raw.reindex(member=fit["member"].values.astype(str))
        at = matched(fit, members)
        filled, variance = _predictors(members)
        once = at.isel(member=0, drop=True)  # a flat table repeats these for every member
        mean = once["intercept"] + (at["slope"] * filled).sum("member", skipna=False)
        scale = (once["variance_intercept"] + once["variance_slope"] * variance) ** 0.5
        return NormalMixture(1.0, like(raw, mean), scale, raw=raw)


def _predictors(forecast: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    """The members, with the mean of the others for a missing one, and their sample variance."""
    ensemble, count = Ensemble(forecast), forecast.count("member")
    return forecast.fillna(ensemble.mean()), ensemble.std() ** 2 * count / (count - 1).clip(min=1)


@kernel
def _solve(
    groups: np.ndarray,
    bounds: tuple[float, float],
    columns: np.ndarray,
    observed: np.ndarray,
    windows: np.ndarray,
    fits: np.ndarray,
) -> None:
    """The unknowns are a slope for each group, then a, c and d, on standardised values."""
    members, count = len(groups), groups.max() + 1
    for window in range(len(windows)):
        f = columns[windows[window, 0] : windows[window, 1]]
        y = observed[windows[window, 0] : windows[window, 1]]
        cases, centre, bias, square = len(y), 0.0, 0.0, 0.0
        for case in range(cases):
            for k in range(members):
                centre += f[case, k] / (cases * members)
                bias += (y[case] - f[case, k]) / (cases * members)
                square += (y[case] - f[case, k]) ** 2 / (cases * members)
        unit = max(sqrt(max(square - bias**2, 0)), 1e-4)
        terms, target = np.zeros((cases, count + 2)), np.empty(cases)
        for case in range(cases):
            for k in range(members):
                terms[case, groups[k]] += (f[case, k] - centre) / unit
            terms[case, count], terms[case, count + 1] = 1.0, f[case, members] / unit**2
            target[case] = (min(max(y[case], bounds[0]), bounds[1]) - centre) / unit

        x, lower = np.zeros(count + 3), np.zeros(count + 3)
        for group in range(count):
            x[group] = 1 / members
        x[count], x[count + 1] = bias / unit, 1.0
        lower[count], lower[count + 1] = -inf, LEAST_VARIANCE
        data = (terms, target, (bounds[0] - centre) / unit, (bounds[1] - centre) / unit)
        total = minimise(_total_crps, data, x, lower, 2 * cases)

        fit, intercept = fits[window], centre + unit * x[count]
        for k in range(members):
            fit[k] = x[groups[k]]
            intercept -= fit[k] * centre
        fit[-4], fit[-3], fit[-2] = intercept, x[count + 1] * unit**2, x[count + 2]
        fit[-1] = total * unit / cases


@kernel
def _total_crps(x: np.ndarray, data: tuple, gradient: np.ndarray, rows: np.ndarray) -> float:
    terms, observed, lower, upper = data
    c, d, total = len(x) - 2, len(x) - 1, 0.0
    for i in range(len(x)):
        gradient[i] = 0.0
    for case, y in enumerate(observed):
        mean, variance = 0.0, terms[case, c]
        for i in range(c):
            mean += x[i] * terms[case, i]
        sigma = sqrt(x[c] + x[d] * variance)
        z = (y - mean) / sigma
        by_mean, by_sigma = 1 - 2 * normal_cdf(z), 2 * normal_pdf(z) - 1 / sqrt(pi)
        score = by_sigma - z * by_mean
        for sign, edge in ((1.0, (lower - mean) / sigma), (-1.0, (mean - upper) / sigma)):
            if edge > -FAR:  # take out the integral of F² beyond the bound
                mass = normal_cdf(edge)
                rest = 2 * normal_pdf(edge) * mass - normal_cdf(sqrt(2) * edge) / sqrt(pi)
                score -= edge * mass**2 + rest
                by_mean, by_sigma = by_mean + sign * mass**2, by_sigma - rest
        total += sigma * score
        # The expected curvature of a calibrated forecast's score, by mean and by sigma.
        curvature = 1 / sqrt(sigma * sqrt(pi))
        for i in range(c):
            gradient[i] += by_mean * terms[case, i]
            rows[2 * case, i] = curvature * terms[case, i]
        for i, term in ((c, 0.5 / sigma), (d, 0.5 * variance / sigma)):
            gradient[i] += by_sigma * term
            rows[2 * case + 1, i] = curvature * term / sqrt(2)
    return total
