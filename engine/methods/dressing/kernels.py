"""EASe and PAKEM (Peroutka 2006): ensembles around the MOS, with a kernel on each member."""

from functools import partial

import numpy as np
import param
import xarray as xr

from trueplume.engine.distributions import Ensemble, NormalMixture, average, member_mean
from trueplume.engine.distributions.blocks import by_blocks
from trueplume.engine.distributions.ensemble import bandwidth
from trueplume.engine.methods.base import Task
from trueplume.engine.methods.calibration import Curve
from trueplume.engine.methods.dressing import regression
from trueplume.engine.methods.dressing.mos import Mos
from trueplume.engine.methods.fits import Layout, as_components, like, subject_of
from trueplume.engine.schema.progress import Progress, silent

WIDTH = "standard deviation of each kernel"


class Dressing(Mos):
    needs_members = True

    width = param.Number(
        0.0,
        bounds=(0, 10_000),
        label="Kernel width",
        doc="Each kernel's standard deviation, in the variable's units. 0 means fitted.",
        precedence=4,
    )

    def with_width(self, fit: xr.Dataset, fitted: xr.DataArray) -> xr.Dataset:
        width = 0 * fitted + self.width if self.width else fitted
        return fit.assign(width=width.assign_attrs(long_name=WIDTH))


class Ease(Dressing):
    """Kernels on the ensemble MOS, which is given back the raw ensemble's spread."""

    def fit(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        fit = self.regress(task, regression.solve_ease, {"width": (WIDTH, None)}, progress)
        return self.with_width(fit, fit["width"])

    def predict(self, fit: xr.Dataset, forecasts: xr.Dataset) -> NormalMixture:
        raw, at = subject_of(forecasts), self.matched(fit, forecasts, "width")
        # SDm is |slope|·SDe, so scaling by SDe/SDm leaves the slope's sign, and never gives 0/0.
        deviations = (raw - member_mean(raw)) * xr.where(at["slope"] < 0, -1, 1)
        members = like(raw, average(self.ensemble_mos(at, forecasts)) + deviations)
        return NormalMixture(1.0, as_components(members), at["width"], raw=raw)


class Pakem(Dressing):
    """Kernels on the raw members, centred on the MOS and scaled to its expected error."""

    knee = param.Number(
        92.5,
        bounds=(50, 100),
        label="Knee (percentile)",
        doc="The percentile of the spread beyond which the expected error stops growing.",
        precedence=5,
    )

    def fit(self, task: Task, progress: Progress = silent) -> xr.Dataset:
        bins = xr.DataArray(np.arange(1, regression.BINS + 1), dims="bin", name="bin")
        more: Layout = {
            "mean_error": ("mean absolute error of the MOS", None),
            "error_intercept": ("intercept of the MOS's absolute error", None),
            "error_slope": ("slope of the MOS's absolute error on the spread", None),
            "knee": ("spread beyond which the error is flat", None),
            "bin_spread": ("mean spread in each tenth of the training cases, by spread", bins),
            "bin_error": ("mean absolute error of the MOS in that tenth", bins),
        }
        fit = self.regress(task, partial(regression.solve_pakem, float(self.knee)), more, progress)
        # Silverman's rule, for members and kernels that together have the mean error.
        ratio = bandwidth(task.wanted.sizes["member"])
        sigma = fit["mean_error"] * np.sqrt(np.pi / 2)
        return self.with_width(fit, sigma * ratio / (1 + ratio**2) ** 0.5)

    def predict(self, fit: xr.Dataset, forecasts: xr.Dataset) -> NormalMixture:
        once = fit.isel(bin=0, drop=True, missing_dims="ignore")  # a flat table repeats the rest
        at = self.matched(once, forecasts, "error_intercept", "error_slope", "knee", "width")
        raw = subject_of(forecasts)
        deviations, error = raw - member_mean(raw), expected_error(at, Ensemble(raw).std())
        found = xr.apply_ufunc(
            lambda d, e, h: by_blocks(_stretch_and_width, d, e[..., None], h[..., None]),
            deviations,
            error,
            at["width"],
            input_core_dims=[["member"], [], []],
            output_core_dims=[["part"]],
        )
        members = like(raw, self.mos(at, forecasts) + found.isel(part=0) * deviations)
        return NormalMixture(1.0, as_components(members), found.isel(part=1), raw=raw)

    def curve(self, fit: xr.Dataset) -> Curve | None:
        if "bin" not in fit.dims:
            return None
        fit, measured = fit.isel(bin=0), (fit["bin_spread"].values, fit["bin_error"].values)
        spreads = xr.DataArray(np.linspace(0, 1.2 * max(measured[0].max(), float(fit["knee"])), 50))
        line = (spreads.values, expected_error(fit, spreads).values)
        return Curve("Raw spread ({})", "Absolute error of the MOS ({})", measured, line)


def expected_error(fit: xr.Dataset, spread: xr.DataArray) -> xr.DataArray:
    """The MOS's absolute error at a raw standard deviation, by a `pakem` fit."""
    capped = xr.apply_ufunc(np.minimum, spread, fit["knee"])
    return fit["error_intercept"] + fit["error_slope"] * capped


def _stretch_and_width(*block: np.ndarray) -> np.ndarray:
    return regression.stretch_and_width(*(np.array(part, float, order="C") for part in block))
