"""Cressie's weighted least squares, Σ pairs · (empirical / model − 1)², for many at once.

A run has a variogram for each cycle and lead, too many to hand to SciPy one by one.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from trueplume.engine.methods.gop.models import Model

# Of (fit, parameter) values and the positions of those fits, the (fit, bin) residuals.
Residuals = Callable[[np.ndarray, np.ndarray], np.ndarray]

_MOST_STEPS = 200
_NUDGE = 1e-6  # for derivatives
_SETTLED = 1e-9  # a relative gain this small ends a fit


def fit_model(
    model: Model, distances: np.ndarray, gamma: np.ndarray, pairs: np.ndarray, ceiling: np.ndarray
) -> dict[str, np.ndarray]:
    """Parameters for (fit, bin) variograms, of which nugget + variance keeps under `ceiling`."""
    gamma = np.where(pairs > 0, gamma, 0)

    def sill_and_ratios(x: np.ndarray, fits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`x` is the nugget's share and the logarithms of the rest. The sill has a formula."""
        share, (reach, *shapes) = x[:, :1], np.exp(x[:, 1:].T[..., None])
        form = 1 - (1 - share) * model.correlation(distances / reach, *shapes)
        ratios, counts = gamma[fits] / np.maximum(form, 1e-9), pairs[fits]
        sill = np.minimum((counts * ratios**2).sum(1) / (counts * ratios).sum(1), ceiling[fits])
        return sill, ratios / sill[:, None]

    def residuals(x: np.ndarray, fits: np.ndarray) -> np.ndarray:
        return np.sqrt(pairs[fits]) * (sill_and_ratios(x, fits)[1] - 1)

    ranges = (distances[0] / 5, distances[-1] * 20)
    bounds = np.array([(0, 1), *np.log([ranges, *(shape.bounds for shape in model.shapes)])]).T
    usual = [[np.log(shape.start)] for shape in model.shapes]
    starts = np.array(
        list(product((0.1, 0.5), np.linspace(bounds[0, 1], bounds[1, 1], 14)[1:-1], *usual))
    )
    every = np.arange(len(gamma))
    costs = [(residuals(start[None], every) ** 2).sum(1) for start in starts]
    x, objective = _levenberg_marquardt(residuals, starts[np.argmin(costs, axis=0)], *bounds)

    sill = sill_and_ratios(x, every)[0]
    names = ("range", *(shape.name for shape in model.shapes))
    found = {"nugget": sill * x[:, 0], "variance": sill * (1 - x[:, 0]), "objective": objective}
    return found | dict(zip(names, np.exp(x[:, 1:].T), strict=True))


def _levenberg_marquardt(
    residuals: Residuals, x: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each fit takes its own steps and stops by itself, whatever the others do."""
    fits, unit = np.arange(len(x)), np.eye(x.shape[1])
    misfit, damping = residuals(x, fits), np.full(len(x), 1e-3)
    for _ in range(_MOST_STEPS):
        if not len(fits):
            break
        here, now = x[fits], misfit[fits]
        slopes = np.stack([residuals(here + _NUDGE * way, fits) - now for way in unit], 1) / _NUDGE
        gradient = (slopes * now[:, None]).sum(-1)
        free = np.where(gradient > 0, here > lower, here < upper)
        slopes, gradient = slopes * free[..., None], gradient * free
        curvature = (slopes[:, None] * slopes[:, :, None]).sum(-1)
        scale = np.trace(curvature, axis1=1, axis2=2) + 1e-12
        curvature += (damping[fits] * scale)[:, None, None] * unit
        trial = (here - np.linalg.solve(curvature, gradient[..., None])[..., 0]).clip(lower, upper)

        then, cost = residuals(trial, fits), (now**2).sum(1)
        gain = cost - (then**2).sum(1)
        better = gain > 0
        x[fits[better]], misfit[fits[better]] = trial[better], then[better]
        damping[fits] = np.maximum(damping[fits] * np.where(better, 0.1, 10), 1e-12)
        fits = fits[abs(gain) > _SETTLED * cost]
    return x, (misfit**2).sum(1)
