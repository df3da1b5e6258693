"""The shape of the errors left on days that were held out, and how they run through the leads."""

import numpy as np
from scipy.special import ndtri

from trueplume.engine.methods.blend.cases import Cases

MEMBERS = 50
BANDS = (0, 0.25, 0.5, 0.75, 0.92, 1)  # of the forecast, since errors are skewed near a bound
SHARED = 0.22  # of the variance, at all leads: days ahead drift as held-out days did not
_LEVELS = (np.arange(MEMBERS) + 0.5) / MEMBERS
_LOGISTIC = np.log(_LEVELS / (1 - _LEVELS)) / np.log(4)  # with a mean size of 1


def shapes(errors: np.ndarray, centre: np.ndarray, days: int, banded: bool) -> tuple:
    """Each band's middle, and its errors as equally likely members. Few errors are widened."""
    order = np.argsort(centre, kind="stable")
    bands = np.split(order, np.round(np.multiply(BANDS[1:-1], len(order))).astype(int))
    whole = _leaning(errors, _LOGISTIC, min(len(errors), 20 * days))
    table = np.array([_leaning(errors[b], whole, min(len(b), 20 * days) * banded) for b in bands])
    middles = np.quantile(centre, np.convolve(BANDS, (0.5, 0.5), "valid"))
    # The mean of a few days' errors tells of their weather, not of the next days'.
    return middles, (table - table.mean(1, keepdims=True) * 30 / (days + 30)) * (1.04 + 1.5 / days)


def _leaning(errors: np.ndarray, otherwise: np.ndarray, worth: int) -> np.ndarray:
    own = np.quantile(errors, _LEVELS) if worth else otherwise
    return otherwise + (own - otherwise) * worth / (worth + MEMBERS)


def courses(errors: np.ndarray, cases: Cases, leads: np.ndarray) -> np.ndarray:
    """On (lead, member), each member's rank: a Gaussian copula, with correlations by lag."""
    _, series = np.unique(
        cases.cycle * (cases.station.max() + 1) + cases.station, return_inverse=True
    )
    scores, there = np.zeros((2, series.max() + 1, len(leads)), np.float32)
    scores[series, cases.lead] = ndtri((errors.argsort().argsort() + 0.5) / len(errors))
    there[series, cases.lead] = 1
    lags = np.abs(leads[:, None] - leads)
    total, count = (np.bincount(lags.ravel(), (each.T @ each).ravel()) for each in (scores, there))
    usual = np.exp(-np.arange(len(count)) / 8)
    correlation = (total + 100 * usual) / (count + 100)
    sizes, patterns = np.linalg.eigh(SHARED + (1 - SHARED) * correlation[lags])
    sizes, patterns = sizes[::-1][: MEMBERS - 1].clip(0), patterns[:, ::-1][:, : MEMBERS - 1]
    # Orthogonal draws, so that the few members have those very correlations.
    draws = np.random.default_rng(0).standard_normal((MEMBERS, len(sizes)))
    draws = np.linalg.qr(draws - draws.mean(axis=0))[0]
    return (patterns * np.sign(patterns[0] + 1e-9) * np.sqrt(sizes) @ draws.T).argsort().argsort()


def shape_at(centre: np.ndarray, middles: np.ndarray, table: np.ndarray) -> np.ndarray:
    """On (..., member), between the bands on either side."""
    place = np.interp(centre, middles, np.arange(len(middles)))
    shares = np.maximum(1 - np.abs(place[..., None] - np.arange(len(middles))), 0)
    return shares.astype(np.float32) @ table.astype(np.float32)
