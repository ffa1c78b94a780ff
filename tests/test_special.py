"""The special functions, against SciPy's and against mpmath at 40 digits."""

import itertools
import math
import subprocess
import sys
from functools import partial

import mpmath
import numpy as np
import pytest
import scipy.special
import sympy as sp

from vi_helpers import special

INF, NAN = np.inf, np.nan
EDGES = [0.0, -0.0, 0.5, 1, 2, 3, -1, -2, -2.5, 171, 172, -200.5, 800, -800, INF, -INF, NAN]
EDGES += [1e-300, -1e-300, 1e300, -1e300, 1e308]
OF_ONE = ["gammaln", "loggamma", "gamma", "factorial", "digamma", "psi", "erf", "erfc", "ndtr"]
OF_ONE += ["expit", "log_expit", "logit"]
OF_TWO = ["betaln", "binom", "xlogy", "polygamma"]
OF_ARRAYS = ["logsumexp", "softmax", "log_softmax"]
OF_COMPLEX = ["loggamma", "gamma", "digamma", "erf", "erfc", "ndtr"]
WITH_ZEROS = ["gammaln", "loggamma", "digamma", "psi"]  # near which the error is absolute


def reals(size, seed=0):
    """Of both signs: tiny, huge, moderate, and close to whole numbers."""
    rng = np.random.default_rng(seed)
    small = rng.choice([-1, 1], size) * 10 ** rng.uniform(-12, 0, size)
    wide = rng.choice([-1, 1], size) * 10 ** rng.uniform(-300, 300, size)
    moderate = [rng.uniform(-reach, reach, size) for reach in (1, 4, 25, 170)]
    return np.concatenate([small, wide, *moderate, rng.integers(-20, 20, size) + small])


def complexes(size):
    rng = np.random.default_rng(1)
    around = 10 ** rng.uniform(-3, 1.1, size) * np.exp(2j * np.pi * rng.random(size))
    line = rng.uniform(-12, 12, size) + 0j
    return np.concatenate([around, line, line.conj(), line + 1e-9j, line - 1e-9j, line * 1j])


def exactly(function, *arrays):
    with mpmath.workdps(40):
        rows = zip(*(array.tolist() for array in arrays), strict=True)
        return np.array([complex(function(*map(mpmath.mpmathify, row))) for row in rows])


def theirs(name, *arguments, **options):
    with np.errstate(all="ignore"):
        return getattr(scipy.special, name)(*arguments, **options)


def assert_close(ours, expected, rtol=1e-13, floor=1e-290):
    np.testing.assert_allclose(ours, expected, rtol=rtol, atol=rtol * floor)


def floor_of(name):
    return 1 if name in WITH_ZEROS else 1e-290


@pytest.mark.parametrize("name", OF_ONE)
def test_real_arguments_agree_with_scipy(name):
    x = np.concatenate([EDGES, reals(2000)])
    if name in ("digamma", "psi"):  # SciPy's loses digits near the poles, so mpmath judges there
        x = x[~((x < 0) & (abs(x - np.rint(np.nan_to_num(x))) < 0.1) & (x != np.rint(x)))]
    rtol = 3e-13 if name == "ndtr" else 1e-13  # far out, rounding x² alone moves it by 1e-13
    assert_close(getattr(special, name)(x), theirs(name, x), rtol, floor_of(name))


@pytest.mark.parametrize("name", OF_COMPLEX)
def test_complex_arguments_agree_with_scipy(name):
    z = complexes(1000)
    ours = getattr(special, name)(z)
    assert ours.dtype == complex
    assert_close(ours, theirs(name, z), 1e-12, floor_of(name))  # SciPy's own error is above 1e-13


@pytest.mark.parametrize("name", ["loggamma", "erf", "erfc"])
def test_complex_edges_have_a_value_only_where_scipys_have(name):
    z = np.array([complex(x, y) for x in EDGES[:-1] for y in (0.0, -0.0, 1, -40, NAN)])
    ours, expected = getattr(special, name)(z), theirs(name, z)
    is_finite = np.isfinite(expected)
    assert (np.isfinite(ours) == is_finite).all(), z[np.isfinite(ours) != is_finite]
    assert_close(ours[is_finite], expected[is_finite], 1e-12, floor_of(name))


@pytest.mark.parametrize("name", ["loggamma", "digamma", "erf", "erfc"])
def test_the_error_is_within_what_the_checker_allows_for(name):
    """That is 50 roundings, and how far the function moves if its argument is rounded."""
    function, true = getattr(special, name), getattr(mpmath, name)
    x = reals(40)
    x = x[(abs(x) < 1e9) & ((x > 0) | (name != "loggamma"))]
    z = complexes(40)
    for at in x, z[~((z.imag == 0) & np.signbit(z.imag))]:  # mpmath has no −0
        expected = exactly(true, at)
        moved = abs(exactly(lambda t: true(t * (1 + mpmath.eps * 2**84)), at) - expected)
        allowed = 50 * 2.0**-52 * (abs(expected) + floor_of(name)) + moved
        assert (abs(function(at) - expected) <= allowed).all()


@pytest.mark.parametrize("order", [*range(10), 30])
def test_polygamma(order):
    x = np.concatenate([abs(reals(300)), [0, -1, -7, INF, NAN] if order else []])
    assert_close(
        special.polygamma(order, x), theirs("polygamma", order, x), floor=order == 0 or 1e-250
    )
    x = np.random.default_rng(order).uniform(-12, 30, 25)
    assert_close(
        special.polygamma(order, x), exactly(partial(mpmath.psi, order), x), floor=order == 0
    )


def test_polygamma_of_several_orders():
    orders, x = [[0], [1], [4]], [0.5, 3.0]
    assert_close(special.polygamma(orders, x), theirs("polygamma", orders, x))
    assert np.isnan(special.polygamma([-1, 0.5, NAN], 2.0)).all()


def test_betaln_keeps_its_digits_when_one_argument_is_huge():
    rng = np.random.default_rng(2)
    a, b = np.hstack([10 ** rng.uniform(-8, 14, (2, 200)), rng.uniform(-15, 25, (2, 200))])
    expected = exactly(lambda a, b: mpmath.log(abs(mpmath.beta(a, b))), a, b)
    assert_close(special.betaln(a, b), expected, floor=1)
    assert_close(special.betaln(1e300, [1, 1e300]), [-math.log(1e300), -1e300 * math.log(4)])


def test_binom():
    n, k = np.mgrid[0:70, -3:75]
    counted = np.vectorize(lambda n, k: float(math.comb(n, k)) if k >= 0 else 0.0)(n, k)
    assert (special.binom(n, k) == counted).all()
    # With few binary digits, n − k is not rounded, which would matter near a pole.
    n, k = np.random.default_rng(3).integers(-20 * 2**30, 40 * 2**30, (2, 200)) / 2**30
    for each in k, np.rint(k):
        assert_close(special.binom(n, each), exactly(mpmath.binomial, n, each))
    assert special.binom([1e15, 1e15], [2, 5e14]).tolist() == [float(math.comb(10**15, 2)), INF]


@pytest.mark.parametrize(
    ("name", "edges"),
    [
        ("xlogy", EDGES),
        ("xlogy", [0, 2, -3, 1j]),
        ("binom", [0, 1, 4, -1, -3, 0.5, -2.5, NAN]),
        ("betaln", [0, 1, 4, -1, -3, 0.5, -2.5, 1e-300, NAN]),
    ],
)
def test_pairs_of_edges_agree_with_scipy(name, edges):
    a, b = np.array(list(itertools.product(edges, repeat=2))).T
    assert_close(getattr(special, name)(a, b), theirs(name, a, b), floor=0.01)


@pytest.mark.parametrize("n", [0, 5, -2, 25, [3, -1, 20], [[21], [2]]])
def test_exact_factorials(n):
    ours, expected = special.factorial(n, exact=True), theirs("factorial", n, exact=True)
    assert type(ours) is type(expected)
    assert np.array_equal(ours, expected)


@pytest.mark.parametrize("axis", [None, 0, 1, -1, (0, 2)])
@pytest.mark.parametrize("scale", [1, 1000])
def test_sums_of_exponentials(axis, scale):
    rng = np.random.default_rng(4)
    a = scale * rng.standard_normal((3, 4, 5))
    for name in OF_ARRAYS:
        assert_close(
            getattr(special, name)(a, axis), theirs(name, a, axis), floor=name != "softmax"
        )
    for b, keepdims in itertools.product([2, [4, 1, 2, 5, 3], rng.normal(size=a.shape)], (0, 1)):
        options = {"axis": axis, "b": b, "keepdims": bool(keepdims)}
        ours, expected = special.logsumexp(a, **options), theirs("logsumexp", a, **options)
        assert ours.shape == expected.shape
        assert_close(ours, expected, floor=1)


@pytest.mark.parametrize("name", OF_ARRAYS)
def test_sums_of_exponentials_at_the_edges(name):
    for a in itertools.product([0, -50, 1e308, INF, -INF, NAN], repeat=2):
        assert_close(getattr(special, name)(a), theirs(name, a))


def test_an_empty_sum_and_a_term_of_no_weight():
    assert special.logsumexp([]) == special.logsumexp([1000, 1], b=0) == -INF
    assert special.logsumexp([INF, 3], b=[0, 1]) == 3


@pytest.mark.parametrize("name", OF_ONE + OF_TWO + OF_ARRAYS)
@pytest.mark.parametrize("x", [1, 0.5, np.float64(0.5), [1, 2], [[0.5], [3.0]]])
def test_results_have_scipys_types(name, x):
    arguments = [2, x] if name in OF_TWO else [x]
    ours, expected = getattr(special, name)(*arguments), theirs(name, *arguments)
    assert (type(ours), ours.dtype, ours.shape) == (type(expected), expected.dtype, expected.shape)


@pytest.mark.parametrize("name", OF_ONE)
def test_what_is_no_number_is_refused(name):
    function = getattr(special, name)
    assert function([]).shape == (0,)
    for bad in [None, ..., "1", sp.Symbol("x"), *([] if name in [*OF_COMPLEX, "psi"] else [1j])]:
        with pytest.raises(TypeError):
            function(bad)


@pytest.mark.parametrize("n", [1, 4, 8, 16, 32, 64, 128, 300])
def test_hermite_nodes(n):
    nodes, weights = special.roots_hermitenorm(n)
    assert_close(nodes, theirs("roots_hermitenorm", n)[0], floor=1)
    for k in range(min(n, 12)):
        moment = math.sqrt(2 * math.pi) * math.prod(range(1, 2 * k, 2))
        assert_close(weights @ nodes ** (2 * k), moment, 1e-14)


@pytest.mark.parametrize("n", [1, 2, 3, 6])
@pytest.mark.parametrize("alpha", [-0.5, 0, 0.5, 4])
def test_laguerre_nodes(n, alpha):
    assert_close(special.roots_genlaguerre(n, alpha), theirs("roots_genlaguerre", n, alpha))


@pytest.mark.slow
def test_the_checker_works_without_scipy():
    code = """
import sys
sys.modules["scipy"] = None
from vi_helpers.checking import check_steps
print(check_steps("E[log(z)] = digamma(a) - log(b)", given="z ~ Gamma(a, b)").status)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "correct"
