"""The weights and spread that make the observations most likely.

The unknowns are one weight for each group of members, then the spread: σ for all or for each
group, or the two coefficients of a gamma's standard deviation or variance. A quasi-Newton search
takes some twenty passes over the cases, where EM takes several hundred.
"""

from math import exp, inf, isnan, lgamma, log, pi, sqrt
from typing import NamedTuple

import numpy as np

from trueplume.engine.distributions.special import digamma, gamma_cdf
from trueplume.engine.kernels import kernel
from trueplume.engine.methods.optimise import minimise

NORMAL, GAMMA, GAMMA0 = range(3)
LEAST_WEIGHT = 1e-7  # so that a member can still stand in when the better ones are missing
LEAST_SPREAD = 0.03  # of the errors' root mean square; a component must not collapse on one case


class Sample(NamedTuple):
    family: int
    groups: np.ndarray  # (member)
    own_sigma: bool
    calm: float
    forecasts: np.ndarray  # (case, member)
    means: np.ndarray  # (case, member), NaN for a missing member
    offsets: np.ndarray  # (case, member): the log chance of being dry or wet, as observed
    observed: np.ndarray  # (case), on the scale of the means


@kernel
def maximise(sample: Sample) -> tuple[np.ndarray, np.ndarray, float]:
    """Each group's weight for one member, the spread's parameters, and the log-likelihood."""
    count, square, pairs = sample.groups.max() + 1, 0.0, 0
    for member in range(len(sample.groups)):
        for case, y in enumerate(sample.observed):
            if not isnan(sample.means[case, member]) and (y > 0 or sample.family != GAMMA0):
                square, pairs = square + (y - sample.means[case, member]) ** 2, pairs + 1
    error = max(sqrt(square / max(pairs, 1)), 1e-4)
    power = 2 if sample.family == GAMMA0 else 1
    spreads = 2 if sample.family != NORMAL else count if sample.own_sigma else 1
    x, lower = np.zeros(count + spreads), np.zeros(count + spreads)
    for i in range(count):
        x[i], lower[i] = 1 / len(sample.groups), LEAST_WEIGHT
    for i in range(count, len(x) if sample.family == NORMAL else count + 1):
        x[i], lower[i] = error**power, (LEAST_SPREAD * error) ** power
    cases = len(sample.observed)
    value = minimise(_loss, (sample, count), x, lower, cases)
    total = 0.0
    for group in sample.groups:
        total += float(x[group])
    for i in range(count):
        x[i] /= total
    return x[:count], x[count:], cases * (total - log(total) - 1) - value


@kernel
def _loss(x: np.ndarray, data: tuple, gradient: np.ndarray, rows: np.ndarray) -> float:
    """Minus the log-likelihood, plus a term that is least, at zero, when the weights sum to 1."""
    sample, count = data
    family, groups, own_sigma, calm, forecasts, means, offsets, observed = sample
    cases, members = means.shape
    logs, slopes, spread = np.empty(members), np.empty(members), np.empty(members, np.int64)
    total, log_sigmas = 0.0, np.empty(members)
    for k in range(members):
        total += x[groups[k]]
        spread[k] = count + groups[k] * own_sigma
        log_sigmas[k] = log(x[spread[k]] * sqrt(2 * pi))
    loss = cases * (total - log(total) - 1)
    for i in range(len(x)):
        gradient[i] = 0.0
    for k in range(members):
        gradient[groups[k]] += cases * (1 - 1 / total)

    for case in range(cases):
        y, top, present = observed[case], -inf, 0.0
        for k in range(members):
            mean = means[case, k]
            if isnan(mean):
                continue
            if family == NORMAL:
                precision = 1 / x[spread[k]]
                square = ((y - mean) * precision) ** 2
                logs[k], slopes[k] = -square / 2 - log_sigmas[k], (square - 1) * precision
            else:
                width = x[count] + x[count + 1] * forecasts[case, k]
                logs[k], slopes[k] = _gamma_term(family, y, mean, width, calm)
                logs[k] += offsets[case, k]
            top, present = max(top, logs[k]), present + x[groups[k]]
        for i in range(len(x)):
            rows[case, i] = 0.0
        if not present:
            continue
        mixed = 0.0
        for k in range(members):
            if not isnan(means[case, k]):
                logs[k] = exp(logs[k] - top)
                mixed += x[groups[k]] * logs[k]
        loss -= top + log(mixed / present)
        for k in range(members):
            if not isnan(means[case, k]):
                share = logs[k] / mixed
                pull = x[groups[k]] * share * slopes[k]
                gradient[groups[k]] += 1 / present
                rows[case, groups[k]] += share
                rows[case, spread[k]] += pull
                if family != NORMAL:
                    rows[case, count + 1] += pull * forecasts[case, k]
        for i in range(len(x)):
            gradient[i] -= rows[case, i]
    return loss


@kernel
def _gamma_term(
    family: int, y: float, mean: float, width: float, calm: float
) -> tuple[float, float]:
    """The log density, and its derivative by the standard deviation or, for rain, the variance."""
    if family == GAMMA0 and y <= 0:
        return 0.0, 0.0
    variance, by_width = (width, 1 / width) if family == GAMMA0 else (width**2, 2 / width)
    shape, rate = mean**2 / variance, mean / variance
    if y < calm:
        here = log(gamma_cdf(shape, rate * calm) + 1e-300)
        wider = log(gamma_cdf(shape / (1 + 1e-6), rate * calm / (1 + 1e-6)) + 1e-300)
        return here, (wider - here) * 1e6 * by_width
    scaled = rate * y
    log_scaled = log(scaled)
    slope = scaled - shape - shape * (log_scaled - digamma(shape))
    return shape * log_scaled - scaled - lgamma(shape) - log(y), slope * by_width
