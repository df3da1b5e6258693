"""The five variogram models: nugget + variance · (1 − correlation(h / range))."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Shape:
    name: str
    description: str
    start: float
    bounds: tuple[float, float]


@dataclass(frozen=True)
class Model:
    correlation: Callable[..., np.ndarray]  # of distance over range, and then of its shapes
    shapes: tuple[Shape, ...] = ()


def _spherical(lag: np.ndarray) -> np.ndarray:
    within = np.minimum(lag, 1)
    return 1 - within * (1.5 - 0.5 * within**2)


def _cauchy(lag: np.ndarray, power: np.ndarray, decay: np.ndarray) -> np.ndarray:
    return (1 + lag**power) ** (-decay / power)


def _matern(lag: np.ndarray, smoothness: np.ndarray) -> np.ndarray:
    from scipy.special import gamma, kv  # slow to import, and only this model needs it

    apart = np.maximum(lag, 1e-12)  # the Bessel function has a pole at 0
    falling = 2 * (apart / 2) ** smoothness * kv(smoothness, apart) / gamma(smoothness)
    return np.where(lag == 0, 1, falling)


# A fit names its model by the position in this table.
MODELS = {
    "exponential": Model(lambda lag: np.exp(-lag)),
    "spherical": Model(_spherical),
    "gaussian": Model(lambda lag: np.exp(-(lag**2))),
    "cauchy": Model(
        _cauchy,
        (
            Shape("power", "power of the distance in the Cauchy model", 1, (0.1, 2)),
            Shape("decay", "rate of the Cauchy model's decay at long distances", 1, (0.05, 50)),
        ),
    ),
    "matern": Model(_matern, (Shape("smoothness", "of the Matérn model", 0.5, (0.05, 10)),)),
}


def correlation(fit: xr.Dataset, distance: xr.DataArray) -> xr.DataArray:
    """Of the part of the error that `variance` measures, at distances in km."""
    code = fit["model"].fillna(0).values.max(initial=0)
    model = list(MODELS.values())[int(code)]
    shapes = [fit[shape.name] for shape in model.shapes]
    return xr.apply_ufunc(model.correlation, distance / fit["range"], *shapes)


def parameters(fit: xr.Dataset) -> xr.Dataset:
    """Without the empirical variogram's axes, along which a flat table repeats the rest."""
    return fit.isel(distance=0, direction=0, missing_dims="ignore", drop=True)


def fitted_curve(fit: xr.Dataset, distances: ArrayLike | None = None) -> xr.DataArray:
    """The model's semivariance along `distance`: at the bins' middles, or at the given km."""
    km = np.atleast_1d(np.asarray(fit["distance"] if distances is None else distances, float))
    fit, distance = parameters(fit), xr.DataArray(km, {"distance": km})
    curve = fit["nugget"] + fit["variance"] * (1 - correlation(fit, distance))
    return curve.transpose(..., "distance").rename("gamma").drop_attrs(deep=False)
