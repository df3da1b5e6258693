"""Special functions for kernels, which cannot call SciPy's."""

from math import erfc, exp, lgamma, log, pi, sqrt

from trueplume.engine.kernels import kernel

FAR = 8.5  # standard deviations beyond which a normal tail is below double precision
NEARLY_NORMAL = 1e4  # the gamma shape from which Wilson and Hilferty's cube root is good to 1e-6


@kernel
def normal_pdf(z: float) -> float:
    return 0.0 if abs(z) > FAR else exp(-0.5 * z * z) / sqrt(2 * pi)


@kernel
def normal_cdf(z: float) -> float:
    return 1.0 * (z > 0) if abs(z) > FAR else 0.5 * erfc(-z / sqrt(2))


@kernel
def mean_distance(location: float, scale: float) -> float:
    """E|X| of a normal X."""
    if scale == 0:
        return abs(location)
    z = location / scale
    return location * (2 * normal_cdf(z) - 1) + 2 * scale * normal_pdf(z)


@kernel
def gamma_cdf(shape: float, x: float) -> float:
    """Of a gamma distribution with unit rate."""
    if x <= 0 or x > shape + FAR * sqrt(shape) + 35:
        return 1.0 * (x > 0)
    if shape > NEARLY_NORMAL:
        return normal_cdf(((x / shape) ** (1 / 3) - 1 + 1 / (9 * shape)) * sqrt(9 * shape))
    term = total = 1.0
    divisor = shape
    while term > 1e-13 * total:
        divisor += 1
        term *= x / divisor
        total += term
    return min(total * exp(shape * log(x) - x - lgamma(shape + 1)), 1.0)


@kernel
def digamma(x: float) -> float:
    shift = 0.0
    while x < 6:
        shift += 1 / x
        x += 1
    t = 1 / (x * x)
    return log(x) - 0.5 / x - t * (1 / 12 - t * (1 / 120 - t * (1 / 252 - t / 240))) - shift
