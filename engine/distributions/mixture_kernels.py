"""The arithmetic of mixtures.

A mixture's `parts` are rows of (weight, location, scale): the mean and standard deviation of a
normal or gamma variable T. The forecast is T**power, censored at the bounds. A part without scale
is a point mass. Every operation takes a (case, part, 3) table and (case, point) arguments.
"""

from math import exp, inf, isnan, lgamma, log, nan, sqrt
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from trueplume.engine.distributions.special import (
    FAR,
    gamma_cdf,
    mean_distance,
    normal_cdf,
    normal_pdf,
)
from trueplume.engine.kernels import kernel

NODES, NODE_WEIGHTS = legendre.leggauss(8)
# Turns a function's values at the nodes into its integrals from −1 to each of them.
RUNNING_INTEGRAL = np.ascontiguousarray(
    legendre.legval(NODES, legendre.legint(np.linalg.inv(legendre.legvander(NODES, 7)), lbnd=-1)).T
)


class Form(NamedTuple):
    gamma: bool
    power: int
    lower: float
    upper: float


@kernel
def moments(form: Form, table: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """The mean for order 1, and the standard deviation for order 2."""
    found = np.empty(orders.shape)
    for case in range(len(table)):
        parts = _present(table[case])
        value = _moment(form, parts, 1, form.lower, form.upper)
        if orders[case, 0] == 2:
            value = sqrt(max(_moment(form, parts, 2, form.lower, form.upper) - value**2, 0))
        found[case, 0] = value if len(parts) else nan
    return found


@kernel
def cdf(form: Form, table: np.ndarray, values: np.ndarray, strictly: bool) -> np.ndarray:
    found = np.empty(values.shape)
    for case in range(len(table)):
        parts, x = _present(table[case]), values[case, 0]
        if isnan(x) or not len(parts):
            found[case, 0] = nan
        elif x < form.lower or (strictly and x == form.lower):
            found[case, 0] = 0
        elif x > form.upper or (not strictly and x == form.upper):
            found[case, 0] = 1
        else:
            found[case, 0] = _cdf(form, parts, _root(form, x), strictly)
    return found


@kernel
def density(form: Form, table: np.ndarray, values: np.ndarray) -> np.ndarray:
    found = np.zeros(values.shape)
    for case in range(len(table)):
        parts = _present(table[case])
        for point, x in enumerate(values[case]):
            if isnan(x) or not len(parts):
                found[case, point] = nan
            elif form.lower <= x <= form.upper and (x > 0 or not form.gamma):
                t = _root(form, x)
                found[case, point] = _pdf(form, parts, t) / (form.power * t ** (form.power - 1))
    return found


@kernel
def quantile(form: Form, table: np.ndarray, levels: np.ndarray) -> np.ndarray:
    found = np.full(levels.shape, nan)
    for case in range(len(table)):
        parts = _present(table[case])
        at_bound = _cdf(form, parts, _root(form, form.lower), False)
        for point, level in enumerate(levels[case]):
            if len(parts) and not isnan(level):
                tolerance = 3e-4 * min(level - at_bound, 1 - level)
                x = (
                    _invert(form, parts, level, tolerance) ** form.power
                    if level > at_bound
                    else -inf
                )
                found[case, point] = min(max(x, form.lower), form.upper)
    return found


@kernel
def crps(form: Form, table: np.ndarray, observed: np.ndarray) -> np.ndarray:
    found = np.full(observed.shape, nan)
    for case in range(len(table)):
        parts, y = _present(table[case]), observed[case, 0]
        if len(parts) and not isnan(y):
            inside = min(max(y, form.lower), form.upper)
            # |X − y| is 2·max(X, y) − X − y.
            distance = 2 * _moment(form, parts, 1, inside, form.upper) - inside
            distance -= _moment(form, parts, 1, form.lower, form.upper)
            found[case, 0] = max(distance - _half_spread(form, parts), 0) + abs(y - inside)
    return found


@kernel
def _present(parts: np.ndarray) -> np.ndarray:
    """The parts that count, moved to the front, with weights that sum to 1."""
    count, total = 0, 0.0
    for k in range(len(parts)):
        weight, location, scale = parts[k, 0], parts[k, 1], parts[k, 2]
        if weight > 0 and not isnan(location + scale):
            parts[count, 0], parts[count, 1], parts[count, 2] = weight, location, max(scale, 0)
            count, total = count + 1, total + weight
    for k in range(count):
        parts[k, 0] /= total
    return parts[:count]


@kernel
def _root(form: Form, x: float) -> float:
    return x if form.power == 1 else x ** (1 / form.power)


@kernel
def _cdf(form: Form, parts: np.ndarray, t: float, strictly: bool) -> float:
    total = 0.0
    for k in range(len(parts)):
        weight, location, scale = parts[k, 0], parts[k, 1], parts[k, 2]
        if scale == 0:
            total += weight * (location < t if strictly else location <= t)
        elif form.gamma:
            total += weight * gamma_cdf((location / scale) ** 2, t * location / scale**2)
        else:
            total += weight * normal_cdf((t - location) / scale)
    return total


@kernel
def _pdf(form: Form, parts: np.ndarray, t: float) -> float:
    total = 0.0
    for k in range(len(parts)):
        weight, location, scale = parts[k, 0], parts[k, 1], parts[k, 2]
        if scale and form.gamma:
            shape, x = (location / scale) ** 2, t * location / scale**2
            total += weight * exp(shape * log(x) - x - lgamma(shape)) / t
        elif scale:
            total += weight * normal_pdf((t - location) / scale) / scale
    return total


@kernel
def _invert(form: Form, parts: np.ndarray, level: float, tolerance: float) -> float:
    """The quantile of T, by Newton's method within a shrinking bracket."""
    mean = square = 0.0
    low, high, narrowest = inf, -inf, inf
    for k in range(len(parts)):
        weight, location, scale = parts[k, 0], parts[k, 1], parts[k, 2]
        narrowest = min(narrowest, scale or inf)
        mean += weight * location
        square += weight * (location**2 + scale**2)
        tail = 35 * scale**2 / location if form.gamma and scale else 0.0
        low, high = min(low, location - FAR * scale), max(high, location + FAR * scale + tail)
    low = max(low, 0.0) if form.gamma else low
    z = 4.91 * (level**0.14 - (1 - level) ** 0.14)  # Tukey's approximate normal quantile
    std = sqrt(max(square - mean**2, 0))
    t = mean + z * std + ((z * z - 1) * std**2 / (3 * mean) if form.gamma else 0.0)  # with skew
    for _ in range(64):
        if not low < t < high:
            t = (low + high) / 2
        excess = _cdf(form, parts, t, False) - level
        low, high = (t, high) if excess < 0 else (low, t)
        step = excess / _pdf(form, parts, t)
        t -= step
        # A short step has squared that error. A long one, from between two modes, has not.
        if abs(excess) < tolerance and abs(step) < 0.01 * narrowest and low <= t <= high:
            return t
    return high


@kernel
def _moment(form: Form, parts: np.ndarray, order: int, lower: float, upper: float) -> float:
    """E X**order, with X censored at `lower` and `upper`."""
    total, n, low, high = 0.0, order * form.power, _root(form, lower), _root(form, upper)
    for k in range(len(parts)):
        weight, location, scale = parts[k, 0], parts[k, 1], parts[k, 2]
        if scale == 0:
            total += weight * min(max(location**form.power, lower), upper) ** order
            continue
        if form.gamma:
            shape, rate = (location / scale) ** 2, location / scale**2
            below, within = gamma_cdf(shape, rate * low), gamma_cdf(shape, rate * high)
            inner = gamma_cdf(shape + n, rate * high) - gamma_cdf(shape + n, rate * low)
            for i in range(n):
                inner *= (shape + i) / rate
        else:
            a, b = max((low - location) / scale, -40.0), min((high - location) / scale, 40.0)
            below, within, at_a, at_b = normal_cdf(a), normal_cdf(b), normal_pdf(a), normal_pdf(b)
            inner = location * (within - below) + scale * (at_a - at_b)
            if order == 2:
                inner = location * (inner + scale * (at_a - at_b))
                inner += scale**2 * (within - below + a * at_a - b * at_b)
        inner += below * lower**order if below else 0.0
        inner += (1 - within) * upper**order if within < 1 else 0.0
        total += weight * inner
    return total


@kernel
def _half_spread(form: Form, parts: np.ndarray) -> float:
    """E|X − X'|/2, which has a closed form for normal parts clear of the bounds."""
    if form.gamma or not _is_clear(form, parts):
        return _integrated_half_spread(form, parts)
    total = 0.0
    for k in range(len(parts)):
        total += parts[k, 0] ** 2 * parts[k, 2] / sqrt(np.pi)
        for j in range(k):
            scale = sqrt(parts[k, 2] ** 2 + parts[j, 2] ** 2)
            total += parts[k, 0] * parts[j, 0] * mean_distance(parts[k, 1] - parts[j, 1], scale)
    return total


@kernel
def _is_clear(form: Form, parts: np.ndarray) -> bool:
    for k in range(len(parts)):
        if min(parts[k, 1] - form.lower, form.upper - parts[k, 1]) < 5 * parts[k, 2]:
            return False
    return True


@kernel
def _integrated_half_spread(form: Form, parts: np.ndarray) -> float:
    """∫ F(1 − F) dx by Gauss's rule, on panels as narrow as the parts that they cross.

    The axis u is T for normal parts and log T for gamma ones, which makes both smooth bells.
    F comes from integrating the density, which costs a tenth of what a gamma CDF does.
    """
    bells = _bells(form, parts)
    u, end = inf, -inf
    for k in range(len(bells)):
        u, end = min(u, bells[k, 0]), max(end, bells[k, 1])
    if form.gamma:  # what lies further down is too short a stretch of x to matter
        u, end = max(u, end - 3 - 8 / form.power), min(end, log(form.upper) / form.power)
    else:
        u, end = max(u, form.lower), min(end, form.upper)
    if not u < end:
        return 0.0
    t = exp(u) if form.gamma else u
    below = _cdf(form, parts, t, False)
    total = below * (1 - below) * (t**form.power - form.lower) if form.gamma else 0.0
    heights, ts = np.empty(len(NODES)), np.empty(len(NODES))
    while u < end:
        stop = end
        for k in range(len(bells)):
            if bells[k, 1] > u:
                stop = min(stop, max(bells[k, 0], u + bells[k, 2]))
        half = (stop - u) / 2
        for i, node in enumerate(NODES):
            at = u + half * (1 + node)
            ts[i], heights[i] = exp(at) if form.gamma else at, 0.0
            for k in range(len(bells)):
                if bells[k, 0] < stop and bells[k, 1] > u:
                    p, q = bells[k, 4], bells[k, 5]
                    fall = p * at - q * ts[i] if form.gamma else -0.5 * ((at - p) * q) ** 2
                    heights[i] += half * exp(bells[k, 3] + fall)
        for i in range(len(NODES)):
            level = below
            for j in range(len(NODES)):
                level += RUNNING_INTEGRAL[i, j] * heights[j]
            stretch = form.power * ts[i] ** form.power if form.gamma else 1.0
            total += half * NODE_WEIGHTS[i] * level * (1 - level) * stretch
        for i in range(len(NODES)):
            below += NODE_WEIGHTS[i] * heights[i]
        u = stop
    return total


@kernel
def _bells(form: Form, parts: np.ndarray) -> np.ndarray:
    """On the axis u, each part's start, end, widest panel, log height and two coefficients."""
    bells, count = np.empty((len(parts), 6)), 0
    for k in range(len(parts)):
        weight, location, scale = parts[k, 0], parts[k, 1], parts[k, 2]
        if scale == 0 and location <= form.lower:
            continue
        bell, count = bells[count], count + 1
        if form.gamma:
            shape = (location / max(scale, 1e-5 * location)) ** 2
            rate, width = shape / location, 1 / sqrt(shape)
            bell[0] = log(location) - 5.5 * width - 12 / shape
            bell[1] = log(location * (1 + 5.5 * width + (9 + form.power) / shape))
            bell[2], bell[4], bell[5] = 3.5 / sqrt(shape + 2 + form.power), shape, rate
            bell[3] = log(weight) + shape * log(rate) - lgamma(shape)
        else:
            scale = max(scale, 1e-9 * (1 + abs(location)))
            bell[0], bell[1], bell[2] = location - 5.5 * scale, location + 5.5 * scale, 3.5 * scale
            bell[3], bell[4], bell[5] = log(weight / scale / sqrt(2 * np.pi)), location, 1 / scale
    return bells[:count]
