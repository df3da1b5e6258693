"""One forecast, regressed, plus random fields with the spatial pattern of its past errors."""

import numpy as np
import param
import xarray as xr

from trueplume.engine.distributions import Distribution, Ensemble, NormalMixture, member_mean
from trueplume.engine.kernels import in_parallel
from trueplume.engine.methods.base import Task
from trueplume.engine.methods.calibration import Curve
from trueplume.engine.methods.fits import like, matched, subject_of
from trueplume.engine.methods.gop.least_squares import fit_model
from trueplume.engine.methods.gop.models import MODELS, fitted_curve, parameters
from trueplume.engine.methods.gop.training import Windows, choose, regression, variograms
from trueplume.engine.methods.gop.variogram import Pairs, semivariance
from trueplume.engine.methods.rolling import Rolling
from trueplume.engine.schema import hindsight
from trueplume.engine.schema.errors import TrueplumeError, unknown
from trueplume.engine.schema.layout import to_hours, valid_hours
from trueplume.engine.schema.progress import Progress, silent
from trueplume.engine.schema.variables import Variable, variable_of

FEWEST_BINS = 8
_USUAL_FIT = 1 / (2 * np.sqrt(2))  # of the variogram's length, as in the article
_NEEDED = ("intercept", "slope", "nugget", "variance", "common_variance")
_DESCRIPTIONS = {
    "intercept": "intercept of the regression of observed on forecast",
    "slope": "slope of that regression",
    "residual_variance": "variance of its residuals",
    "cases": "training cases",
    "model": "variogram model",
    "nugget": "variance of the errors that neighbours do not share",
    "variance": "variance of the errors that neighbours share",
    "range": "range of the variogram model, in km",
    "common_variance": "variance of the error that the whole field shares",
    "objective": "weighted sum of squares that the variogram model leaves",
    "fit_distance": "distance up to which the model was fitted, in km",
}


class Gop(Rolling):
    """A single forecast made into an ensemble of whole fields, with errors like its past ones."""

    local = param.Boolean(False, readonly=True, precedence=-1)  # a variogram needs a network
    member = param.String(
        "mean", label="Member", doc="Of an ensemble: the member to start from, or mean."
    )
    model: param.Selector = param.Selector(
        objects=list(MODELS), label="Variogram model", doc="The curve to fit.", precedence=1
    )
    variogram: param.Selector = param.Selector(
        objects=["pooled", "time-averaged"],
        label="Variogram",
        doc="Pool the pairs of all days, or pair each station's mean error.",
        precedence=1,
    )
    distance = param.Number(
        0,
        bounds=(0, 20_000),
        label="Distance (km)",
        doc="How far the variogram reaches. At 0, as far as nine pairs in ten.",
        precedence=2,
    )
    bins = param.Integer(
        100, bounds=(FEWEST_BINS, 500), label="Bins", doc="Of distance.", precedence=2
    )
    fit_distance = param.Number(
        0,
        bounds=(0, 20_000),
        label="Fitted distance (km)",
        doc="How far the model is fitted. At 0, over the first 35% of the variogram.",
        precedence=2,
    )
    sectors = param.Integer(
        1,
        bounds=(1, 12),
        label="Sectors",
        doc="Also keep a variogram for each of so many directions, the first north to south.",
        precedence=3,
    )
    fit_sector = param.Integer(
        0,
        bounds=(0, 12),
        label="Fitted sector",
        doc="Fit the model to this sector, counted clockwise from 1. At 0, to all directions.",
        precedence=3,
    )
    total_variance: param.Selector = param.Selector(
        objects=["residuals", "sill"],
        label="Total variance",
        doc="That of the regression's residuals, or the model's nugget plus variance.",
        precedence=4,
    )
    members = param.Integer(
        20, bounds=(1, 1000), label="Fields", doc="How many fields to draw.", precedence=5
    )
    seed = param.Integer(
        0, bounds=(0, 2**31), label="Seed", doc="Another one gives other fields.", precedence=5
    )

    def objection(self, variable: Variable, ensemble: bool) -> str | None:
        if variable.circular or variable.family == "gamma0":
            return f"needs errors that are roughly normal, which those of {variable.name} are not"
        if self.member != "mean" and not ensemble:
            return f"finds no member {self.member!r}, since this forecast is no ensemble"
        if self.fit_sector > self.sectors:
            return f"cannot fit sector {self.fit_sector} of {self.sectors}. Set more sectors"
        return None

    def fit(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        forecast = self._single(task.forecasts[task.variable.name])
        observed = self.observed_at(task, valid_hours(forecast))
        pairs = Pairs.of(task.stations, self.distance, self.bins, self.sectors)
        fit, window = self._blank(task, pairs), self.window(task.variable)
        tables = {str(name): table.values for name, table in fit.items()}
        issued, leads = to_hours(forecast["cycle"].values), forecast["lead"].values

        def work(job: tuple[int, int]) -> None:
            hour, lead = job
            runs = np.flatnonzero(issued % 24 == hour)
            f, y = (a[:, runs, lead].T.astype(float) for a in (forecast.values, observed))
            cycles = runs[runs >= task.first]
            # A date counts once every station's value is known, and never for its own forecast.
            lag = hindsight.days_until_known(leads[lead], task.delays, self.cutoff).max(initial=1)
            known, counts = issued[runs] // 24 + lag, np.isfinite(y - f).sum(axis=1)
            trained, dates, windows = choose(window, known, counts, issued[cycles] // 24)
            if trained.any():
                found = self._train(f[dates], (y - f)[dates], windows, pairs)
                for name, table in tables.items():
                    table[cycles[trained] - task.first, lead] = found[name]

        hours = np.unique(issued[task.first :] % 24)
        in_parallel(work, [(hour, lead) for hour in hours for lead in range(len(leads))], progress)
        return fit

    def predict(self, fit: xr.Dataset, forecasts: xr.Dataset) -> Distribution:
        raw = subject_of(forecasts)
        fit = matched(parameters(fit), raw, *_NEEDED)
        variance = fit["nugget"] + fit["variance"] + fit["common_variance"]
        return NormalMixture(1.0, self._regressed(fit, raw), variance**0.5, raw=raw)

    def curve(self, fit: xr.Dataset) -> Curve | None:
        if "gamma" not in fit or fit["range"].isnull():
            return None
        km = np.linspace(0, float(fit["fit_distance"]), 100)
        measured = (fit["distance"].values, fit["gamma"].values)
        labels = ("Distance (km)", "Variogram of errors ({}²)")
        return Curve(*labels, measured, (km, fitted_curve(fit, km).values))

    def fields(self, fit: xr.Dataset, grid: xr.DataArray) -> Ensemble:
        """Members on (lead, member, y, x), from one cycle's grid or some of its leads.

        A field depends on the seed, its cycle, lead and number, and not on what else is drawn.
        """
        from trueplume.engine.methods.gop.fields import perturbed  # SciPy's FFT is slow to import

        if not {"lead", "y", "x"} <= set(grid.dims):
            raise TrueplumeError("Fields need a grid on (lead, y, x).")
        fit = matched(parameters(fit), grid, *_NEEDED, "model", "range")
        fields = perturbed(self._regressed(fit, grid), fit, self.members, self.seed)
        return Ensemble(fields.copy(deep=False, data=variable_of(grid).confine(fields.values)))

    def _single(self, forecast: xr.DataArray) -> xr.DataArray:
        if self.member == "mean" or "member" not in forecast.dims:
            return member_mean(forecast)
        names = forecast["member"].values.tolist()
        for name in names:
            if name.lower() == self.member.lower():
                return forecast.sel(member=name, drop=True)
        raise unknown("member", self.member, ["mean", *names])

    def _regressed(self, fit: xr.Dataset, raw: xr.DataArray) -> xr.DataArray:
        single = self._single(raw)
        return like(single, (single * fit["slope"] + fit["intercept"]).astype(np.float32))

    def _train(
        self, forecast: np.ndarray, error: np.ndarray, windows: Windows, pairs: Pairs
    ) -> dict[str, np.ndarray]:
        found = regression(forecast, error, windows)
        squares, counts = variograms(
            forecast, error, windows, found["slope"], pairs, averaged=self.variogram != "pooled"
        )
        found |= {"sector_gamma": semivariance(squares, counts), "sector_pairs": counts}
        found |= {"gamma": semivariance(squares.sum(1), counts.sum(1)), "pairs": counts.sum(1)}
        if self.fit_sector:
            curve = found["sector_gamma"][:, self.fit_sector - 1], counts[:, self.fit_sector - 1]
        else:
            curve = found["gamma"], found["pairs"]
        return found | self._modelled(*curve, pairs, found["residual_variance"])

    def _modelled(
        self, gamma: np.ndarray, counts: np.ndarray, pairs: Pairs, total: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Without enough of a variogram to fit, the whole field shares all of the error."""
        bins = max((pairs.distances <= (self.fit_distance or _USUAL_FIT * pairs.farthest)).sum(), 1)
        gamma, counts = gamma[:, :bins], counts[:, :bins]
        able = ((gamma > 0).sum(axis=1) >= FEWEST_BINS) & (total > 0)
        capped = self.total_variance == "residuals"
        ceiling = total if capped else np.full(len(total), np.inf)
        fitted = fit_model(
            MODELS[self.model], pairs.distances[:bins], gamma[able], counts[able], ceiling[able]
        )
        found = {}
        for name, values in fitted.items():
            found[name] = np.full(len(total), 0.0 if name in ("nugget", "variance") else np.nan)
            found[name][able] = values
        rest = np.maximum(total - found["nugget"] - found["variance"], 0)
        return found | {
            "common_variance": rest * (capped | ~able),
            "fit_distance": np.full(len(total), pairs.farthest * bins / self.bins),
            "model": np.full(len(total), list(MODELS).index(self.model)),
        }

    def _blank(self, task: Task, pairs: Pairs) -> xr.Dataset:
        axes = {dim: task.wanted[dim].values for dim in ("cycle", "lead")}
        shapes = {shape.name: shape.description for shape in MODELS[self.model].shapes}
        fit = xr.Dataset(attrs={"variable": task.variable.name, "units": task.variable.units})

        def add(descriptions: dict[str, str], **further: np.ndarray) -> None:
            whole = axes | further
            for name, text in descriptions.items():
                fit[name] = xr.DataArray(np.nan, whole, tuple(whole), attrs={"long_name": text})

        add(_DESCRIPTIONS | shapes)
        empirical = {"gamma": "empirical semivariance", "pairs": "pairs of errors"}
        add(empirical, distance=pairs.distances)
        if self.sectors > 1:
            by_sector = {f"sector_{name}": f"{text} by sector" for name, text in empirical.items()}
            add(by_sector, direction=pairs.directions, distance=pairs.distances)
            fit["direction"].attrs = {"long_name": "middle of the sector", "units": "degree"}
        fit["distance"].attrs = {"long_name": "middle of the bin", "units": "km"}
        codes = np.arange(len(MODELS), dtype=float)
        fit["model"].attrs |= {"flag_values": codes, "flag_meanings": " ".join(MODELS)}
        return fit
