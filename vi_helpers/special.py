"""The special functions that the checker needs, in plain NumPy, since a browser has no SciPy.

They have the names and the parameters of `scipy.special`. Like SciPy's, they give NaN or an
infinity where there is no value, and do not warn. They work in double precision, to about 13
digits. Near a zero of log Γ or of ψ, that means 13 decimal places. Most of the formulas are in
chapters 5, 7 and 25 of NIST's Digital Library of Mathematical Functions.
"""

import math
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Axis = int | tuple[int, ...] | None

# The series for log Γ, ψ and ζ are accurate from 8 on, so an argument is first moved up by 8.
SHIFT = 8
BERNOULLI = {
    2: 1 / 6,
    4: -1 / 30,
    6: 1 / 42,
    8: -1 / 30,
    10: 5 / 66,
    12: -691 / 2730,
    14: 7 / 6,
    16: -3617 / 510,
}
DIGAMMA_SERIES = [0] + [B / k for k, B in BERNOULLI.items()]
LOG_TWO_PI = math.log(2 * math.pi)


def _numbers(x: ArrayLike) -> np.ndarray:
    """An array of floats or of complex numbers. Anything that is no number is a TypeError."""
    array = np.asarray(x)
    return array.astype(complex if array.dtype.kind == "c" else float, casting="same_kind")


def _entrywise(function: Callable[..., np.ndarray]) -> Callable[..., Any]:
    """Lets a function of flat arrays take numbers, lists, and arrays of any shape."""

    @wraps(function)
    @np.errstate(all="ignore")
    def of_any(*arguments: ArrayLike) -> Any:
        arrays = [_numbers(argument) for argument in arguments]
        if len(arrays) > 1:
            arrays = list(np.broadcast_arrays(*arrays))
        return function(*map(np.ndarray.ravel, arrays)).reshape(arrays[0].shape)[()]

    return of_any


def _real(x: np.ndarray) -> np.ndarray:
    if x.dtype.kind == "c":
        raise TypeError("This function takes only real numbers.")
    return x


def _each(function: Callable[..., float], *arrays: np.ndarray) -> np.ndarray:
    """Applies a function of real numbers, such as those of `math`, to each entry in turn."""
    return np.fromiter(map(function, *(_real(x).tolist() for x in arrays)), float)


def _cases(x: np.ndarray, is_rare: np.ndarray, rare: Callable, usual: Callable) -> np.ndarray:
    """Like `np.where(is_rare, rare(x), usual(x))`, but each function sees only its own entries."""
    if not is_rare.any():
        return usual(x).astype(x.dtype, copy=False)
    result = np.empty_like(x)
    result[is_rare], result[~is_rare] = rare(x[is_rare]), usual(x[~is_rare])
    return result


def _polynomial(x: np.ndarray, coefficients: Any) -> np.ndarray:
    """c₀ + c₁x + c₂x² + …, by Horner's rule."""
    total = np.zeros_like(x)
    for coefficient in reversed(coefficients):
        total *= x
        total += coefficient
    return total


# The gamma function and its relatives


def _is_pole(x: np.ndarray) -> np.ndarray:
    """Γ has its poles at 0, −1, −2, …"""
    return (x.real <= 0) & (x == np.floor(x.real))


def _beyond_stirling(x: np.ndarray) -> np.ndarray:
    """What log Γ(x) has beyond (x − ½) log x − x + ½ log 2π, for a large x."""
    return _polynomial((1 / x) ** 2, [B / (k * (k - 1)) for k, B in BERNOULLI.items()]) / x


@_entrywise
def gammaln(x: np.ndarray) -> np.ndarray:
    """log |Γ(x)|, for a real x."""
    is_infinite = _is_pole(x) | (x > 2.556348e305)
    finite = _each(math.lgamma, np.where(is_infinite, 1, x))
    return np.where(is_infinite, np.where(x == -np.inf, x, np.inf), finite)


@_entrywise
def loggamma(z: np.ndarray) -> np.ndarray:
    """log Γ(z), on the branch that is cut along the negative numbers. A real z < 0 has none."""
    if z.dtype.kind != "c":
        return np.where(z < 0, np.nan, gammaln(z))
    is_positive = (z.imag == 0) & (z.real > 0)
    value = _cases(z, ~is_positive, _complex_loggamma, lambda x: gammaln(x.real))
    return np.where(_is_pole(z) | ~np.isfinite(z), complex(np.nan, np.nan), value)


def _complex_loggamma(z: np.ndarray) -> np.ndarray:
    def on_the_right(z: np.ndarray) -> np.ndarray:
        """From Stirling's series and Γ(z + 1) = z Γ(z)."""
        far = z + SHIFT
        stirling = (far - 0.5) * np.log(far) - far + LOG_TWO_PI / 2 + _beyond_stirling(far)
        return stirling - sum(np.log(z + k) for k in range(SHIFT))

    def on_the_left(z: np.ndarray) -> np.ndarray:
        """From Γ(z) Γ(1 − z) = π / sin πz, with a log of the sine that has no jumps."""
        turn = np.copysign(np.pi, z.imag) * 1j
        log_twice_sine = turn * (0.5 - z) + np.log(-np.expm1(2 * turn * (z - np.rint(z.real))))
        return LOG_TWO_PI - log_twice_sine - on_the_right(1 - z)

    return _cases(z, z.real < 0, on_the_left, on_the_right)


@_entrywise
def gamma(x: np.ndarray) -> np.ndarray:
    """Γ(x), which is (x − 1)! for a whole number."""
    return np.exp(loggamma(x)) if x.dtype.kind == "c" else _each(_gamma, x)


def _gamma(x: float) -> float:
    try:
        return math.gamma(x)
    except (OverflowError, ValueError):
        return math.nan if x <= -1 else math.copysign(math.inf, x)


def factorial(n: ArrayLike, exact: bool = False) -> Any:
    """n!, or 0 if n is negative. If it is `exact`, it takes and gives integers."""
    if not exact:
        x = _real(_numbers(n))
        return np.where(x < 0, 0.0, gamma(x + 1))[()]
    counts = np.asarray(n)
    if counts.dtype.kind not in "iu":
        raise ValueError("An exact factorial takes only integers.")
    products = [math.factorial(k) if k >= 0 else 0 for k in counts.ravel().tolist()]
    if counts.ndim == 0:
        return products[0]
    return np.array(products, int if (counts <= 20).all() else object).reshape(counts.shape)


@_entrywise
def betaln(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """log |Γ(a) Γ(b) / Γ(a + b)|."""
    poles_cancel = _is_pole(a + b) & (a % 1 == 0) & (np.maximum(a, b) >= 1)
    a, b = (np.where(poles_cancel & (x <= 0), 1 - a - b, x) for x in (a, b))
    small, large, total = np.minimum(a, b), np.maximum(a, b), a + b
    # Two large values of log Γ would cancel, so their difference comes from Stirling's series.
    leading = small * (1 - np.log(total)) - (large - 0.5) * np.log1p(small / large)
    by_series = leading + _beyond_stirling(large) - _beyond_stirling(total)
    directly = gammaln(large) - gammaln(total)
    value = gammaln(small) + np.where(np.minimum(large, total) > SHIFT, by_series, directly)
    return np.where(_is_pole(a) | _is_pole(b), np.inf, value)


@_entrywise
def binom(n: np.ndarray, k: np.ndarray) -> np.ndarray:
    """n choose k, which is Γ(n + 1) / (Γ(k + 1) Γ(n − k + 1)) for any real numbers."""

    def sign_of_gamma(x: np.ndarray) -> np.ndarray:
        return np.where(x > 0, 1, (-1) ** np.floor(x))

    sign = sign_of_gamma(n + 1) * sign_of_gamma(k + 1) * sign_of_gamma(n - k + 1)
    value = sign * np.exp(-np.log(abs(n + 1)) - betaln(k + 1, n - k + 1))
    are_counts = (n % 1 == 0) & (k % 1 == 0) & (k >= 0) & (k <= n) & (value < 1e308)
    value[are_counts] = _each(lambda n, k: math.comb(int(n), int(k)), n[are_counts], k[are_counts])
    value[_is_pole(k + 1) | _is_pole(n - k + 1)] = 0
    return np.where(_is_pole(n + 1) | np.isnan(n + k), np.nan, value)


@_entrywise
def digamma(x: np.ndarray) -> np.ndarray:
    """ψ(x), the derivative of log Γ(x)."""

    def on_the_right(x: np.ndarray) -> np.ndarray:
        """From the derivative of Stirling's series, and ψ(x + 1) = ψ(x) + 1/x."""
        far = x + SHIFT
        series = _polynomial((1 / far) ** 2, DIGAMMA_SERIES)
        steps = np.arange(1, SHIFT)[:, None] + x
        return np.log(far) - 0.5 / far - series - np.reciprocal(steps, steps).sum(axis=0) - 1 / x

    def on_the_left(x: np.ndarray) -> np.ndarray:
        reflected = on_the_right(1 - x) - np.pi / np.tan(np.pi * (x - np.rint(x.real)))
        return np.where(_is_pole(x), np.nan, reflected)

    return _cases(x, x.real < 0, on_the_left, on_the_right)


psi = digamma


@np.errstate(all="ignore")
def polygamma(n: ArrayLike, x: ArrayLike) -> np.ndarray:
    """The nth derivative of ψ at a real x, for n = 0, 1, 2, … It is always an array."""
    orders, points = _real(_numbers(n)), _real(_numbers(x))
    if orders.ndim > 0:
        return np.vectorize(polygamma, otypes=[float])(orders, points)
    order = float(orders)
    if order == 0:
        return np.asarray(digamma(points))
    if order < 0 or not order.is_integer():
        return np.full(points.shape, np.nan)
    derivative = _entrywise(lambda x: (-1) ** (order + 1) * _gamma(order + 1) * _zeta(order + 1, x))
    return np.asarray(derivative(points))


def _zeta(s: float, x: np.ndarray) -> np.ndarray:
    """Hurwitz's ζ(s, x) = Σₖ (x + k)⁻ˢ over k = 0, 1, 2, …, for s = 2, 3, 4, …"""

    def on_the_right(x: np.ndarray) -> np.ndarray:
        """The first terms are added up, and the Euler–Maclaurin formula gives the rest."""
        step = 1 / (x + SHIFT)
        terms = [B * math.comb(int(s) + k - 2, k) for k, B in BERNOULLI.items()]
        rest = step ** (s - 1) * (_polynomial(step**2, [1, *terms]) / (s - 1) + step / 2)
        return rest + sum((1 / (x + k)) ** s for k in range(SHIFT))

    def on_the_left(x: np.ndarray) -> np.ndarray:
        """The terms with x + k < 0 are a difference of two sums over positive numbers."""
        negative_terms = on_the_right(np.ceil(x) - x) - on_the_right(1 - x)
        total = (-1) ** s * negative_terms + on_the_right(x - np.floor(x))
        return np.where(_is_pole(x), np.inf, total)

    return _cases(x, x <= 0, on_the_left, on_the_right)


# The error function


@_entrywise
def erf(z: np.ndarray) -> np.ndarray:
    """2/√π times the integral of exp(−t²) from 0 to z."""

    def near_zero(z: np.ndarray) -> np.ndarray:
        taylor = [1 / (math.factorial(k) * (2 * k + 1)) for k in range(20)]
        return 2 / np.sqrt(np.pi) * z * _polynomial(-(z**2), taylor)

    def off_the_line(z: np.ndarray) -> np.ndarray:
        return _cases(z, abs(z) < 1, near_zero, lambda z: 1 - erfc(z))

    return _cases(z, z.imag != 0, off_the_line, lambda x: _each(math.erf, x.real))


@_entrywise
def erfc(z: np.ndarray) -> np.ndarray:
    """1 − erf(z), which keeps its digits where it is tiny."""

    def off_the_line(z: np.ndarray) -> np.ndarray:
        return _cases(z, z.real < 0, lambda z: 2 - _weideman_erfc(-z), _weideman_erfc)

    return _cases(z, z.imag != 0, off_the_line, lambda x: _each(math.erfc, x.real))


def _weideman_erfc(z: np.ndarray) -> np.ndarray:
    """For Re z ≥ 0, by Weideman's "Computation of the complex error function" (1994)."""
    L, coefficients = _weideman_series()
    series = _polynomial((L - z) / (L + z), coefficients)
    x, y = z.real, z.imag
    log_size = (y - x) * (y + x)  # the real part of −z², without cancellation
    value = np.exp(log_size - 2j * x * y) * (2 * series / (L + z) + 1 / np.sqrt(np.pi)) / (L + z)
    return np.where(log_size == -np.inf, 0, value)


@cache
def _weideman_series(terms: int = 48) -> tuple[float, np.ndarray]:
    """A scale L, and the Fourier coefficients of (L² + t²) exp(−t²), where t = L tan(θ/2)."""
    L = math.sqrt(terms / math.sqrt(2))
    t = L * np.tan(np.pi * np.fft.fftfreq(4 * terms))
    return L, np.fft.fft((L**2 + t**2) * np.exp(-(t**2)), norm="forward").real[1 : terms + 1]


@_entrywise
def ndtr(x: np.ndarray) -> np.ndarray:
    """Φ(x), the probability that a standard normal is below x."""
    return erfc(-x * np.sqrt(0.5)) / 2


# Probabilities and their logs


@_entrywise
def expit(x: np.ndarray) -> np.ndarray:
    """The logistic function, which turns log odds into a probability."""
    return 1 / (1 + np.exp(-_real(x)))


@_entrywise
def log_expit(x: np.ndarray) -> np.ndarray:
    """The log of `expit`, even where that would round to 0 or 1."""
    return -np.logaddexp(0, -x)


@_entrywise
def logit(p: np.ndarray) -> np.ndarray:
    """The log odds, log(p / (1 − p)). Near p = ½, another form keeps more digits."""
    return np.where(abs(_real(p) - 0.5) < 0.25, 2 * np.arctanh(2 * p - 1), np.log(p / (1 - p)))


@_entrywise
def xlogy(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """x log y, where 0 log 0 is 0."""
    return np.where((x == 0) & ~np.isnan(y), 0, x * np.log(y.astype(np.result_type(x, y))))


def _largest(x: np.ndarray, axis: Axis) -> np.ndarray:
    """What to subtract from x so that its exponential cannot overflow."""
    largest = x.real.max(axis, keepdims=True, initial=-np.inf)
    return np.where(np.isfinite(largest), largest, 0)


@np.errstate(all="ignore")
def logsumexp(
    a: ArrayLike, axis: Axis = None, b: ArrayLike | None = None, keepdims: bool = False
) -> Any:
    """log Σ b exp(a), without overflow."""
    logs, weights = np.broadcast_arrays(np.atleast_1d(_numbers(a)), _numbers(1 if b is None else b))
    logs = np.where(weights == 0, -np.inf, logs)
    largest = _largest(logs, axis)
    # The largest terms are added apart, so that log(1 + a tiny rest) keeps its digits.
    terms, is_largest = weights * np.exp(logs - largest), logs == largest
    most = np.where(is_largest, terms, 0).sum(axis, keepdims=True)
    rest = np.where(is_largest, 0, terms).sum(axis, keepdims=True)
    total = largest + np.where(most == 1, np.log1p(rest), np.log(most + rest))
    return total if keepdims else total.squeeze(axis)[()]


@np.errstate(all="ignore")
def softmax(x: ArrayLike, axis: Axis = None) -> Any:
    """exp(x), scaled to sum to 1."""
    logs = _numbers(x)
    weights = np.exp(logs - logs.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


@np.errstate(all="ignore")
def log_softmax(x: ArrayLike, axis: Axis = None) -> Any:
    """The log of `softmax`, even where that would round to 0."""
    logs = _numbers(x)
    logs = logs - _largest(logs, axis)
    return logs - np.log(np.exp(logs).sum(axis, keepdims=True))


# Gaussian quadrature: nodes and weights whose sum is exact for polynomials of degree below 2n


def roots_hermitenorm(n: int) -> tuple[np.ndarray, np.ndarray]:
    """For integrals against exp(−x²/2), with up to 300 nodes."""
    if n > 300:
        raise ValueError("The weights of more than 300 nodes would underflow.")
    return np.polynomial.hermite_e.hermegauss(n)


def roots_genlaguerre(n: int, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """For integrals against xᵅ exp(−x) over x > 0, by the method of Golub and Welsch (1969)."""
    k = np.arange(n)
    recurrence = np.diag(2 * k + alpha + 1) + np.diag(np.sqrt(k * (k + alpha))[1:], -1)
    nodes, vectors = np.linalg.eigh(recurrence, UPLO="L")
    return nodes, math.gamma(alpha + 1) * vectors[0] ** 2
