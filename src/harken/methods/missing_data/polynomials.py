"""Stand-ins for functions of `exp` and `log`, so that the loops that call them vectorise."""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from harken.jit import jit

Float = np.float32
ZERO, HALF, ONE = Float(0), Float(0.5), Float(1)
_FAR, _NEAR = Float(8), Float(4)


def _fit(function: Callable[[float], float], end: Float) -> tuple[Float, ...]:
    """Coefficients, highest first, of a polynomial in `end - x` that is near function(x)."""
    fitted = Chebyshev.interpolate(np.vectorize(lambda u: function(float(end) - u)), 8, (0, end))
    return tuple(fitted.convert(kind=Polynomial).coef[::-1].astype(Float))


_BELOW = _fit(lambda x: math.log(math.erfc(x / math.sqrt(2)) / 2) + x * x / 2, _FAR)
_ABOVE = _fit(lambda x: math.log(math.erfc(-x / math.sqrt(2)) / 2), _NEAR)
_SOFTPLUS = _fit(lambda x: math.log1p(math.exp(-x)), _FAR)
_SIGMOID = _fit(lambda x: 1 / (1 + math.exp(x)), _FAR)


@jit
def _polynomial(c: tuple[Float, ...], distance: Float) -> Float:
    u = max(distance, ZERO)
    high = (((c[0] * u + c[1]) * u + c[2]) * u + c[3]) * u + c[4]
    return (((high * u + c[5]) * u + c[6]) * u + c[7]) * u + c[8]


@jit
def log_cdf(z: Float) -> Float:
    """ln F of the standard normal: within 0.0001 above -8, and within 0.6% below."""
    below, above = _polynomial(_BELOW, _FAR + z) - HALF * z * z, _polynomial(_ABOVE, _NEAR - z)
    return below if z < ZERO else above


@jit
def log_add(a: Float, b: Float) -> Float:
    """ln(exp(a) + exp(b)), within 0.0004."""
    return max(a, b) + _polynomial(_SOFTPLUS, _FAR - abs(a - b))


@jit
def sigmoid(x: Float) -> Float:
    """1 / (1 + exp(-x)), within 0.0004."""
    less = _polynomial(_SIGMOID, _FAR - abs(x))
    return less if x < ZERO else ONE - less
