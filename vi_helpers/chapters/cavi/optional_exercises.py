"""Mark scheme for the end of 05_coordinate_ascent: the whole fit of the Poisson-lognormal model."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import scipy

from vi_helpers.checking import Function, Mistake
from vi_helpers.inference.arrays import Array
from vi_helpers.models import poisson_lognormal

PRIOR_VARIANCE, A0, B0 = 100, 1, 0.1
GRID = np.linspace(-24, 8, 321)

Case = tuple[Array, Array, float, int]
Factors = tuple[float, float, float, float]
Fit = tuple[float, float, float, float, int]
GlobalStep = Callable[[Array, Array, float], Factors]


def local_step(x: Array, M: float, tau: float, grid: Array) -> tuple[Array, Array]:
    """The mean and the variance of each count's free-form factor."""
    log_q = x[:, None] * grid - np.exp(grid) - tau * (grid - M) ** 2 / 2
    weights = scipy.special.softmax(log_q, axis=1)
    m = weights @ grid
    return m, weights @ grid**2 - m**2


def factor_of_mu(m: Array, tau: float) -> tuple[float, float]:
    V = 1 / (1 / PRIOR_VARIANCE + len(m) * tau)
    return V * tau * m.sum(), V


def factor_of_variance(m: Array, v: Array, M: float, V: float) -> tuple[float, float]:
    return A0 + len(m) / 2, B0 + np.sum((m - M) ** 2 + v + V) / 2


def global_step(m: Array, v: Array, tau: float) -> Factors:
    M, V = factor_of_mu(m, tau)
    return M, V, *factor_of_variance(m, v, M, V)


def repeat(step: GlobalStep, x: Array, grid: Array, tolerance: float, max_sweeps: int) -> Fit:
    path = [(0.0, 1.0)]  # of (M, τ)
    for _ in range(max_sweeps):
        M, tau = path[-1]
        M, V, a, b = step(*local_step(x, M, tau, grid), tau)
        path.append((M, a / b))
        if np.abs(np.subtract(path[-1], path[-2])).max() < tolerance:
            break
    return M, V, a, b, len(path) - 1


def fit_counts(x: Array, grid: Array, tolerance: float, max_sweeps: int) -> Fit:
    return repeat(global_step, x, grid, tolerance, max_sweeps)


def as_if_observed(m: Array, v: Array, tau: float) -> Factors:
    return global_step(m, np.zeros_like(v), tau)


def as_if_mu_were_known(m: Array, v: Array, tau: float) -> Factors:
    M, V = factor_of_mu(m, tau)
    return M, V, *factor_of_variance(m, v, M, 0)


def with_the_normal_models_shape(m: Array, v: Array, tau: float) -> Factors:
    M, V, a, b = global_step(m, v, tau)
    return M, V, a + 1 / 2, b


def without_the_prior_of_mu(m: Array, v: Array, tau: float) -> Factors:
    M, V = m.mean(), 1 / (len(m) * tau)
    return M, V, *factor_of_variance(m, v, M, V)


def with_the_priors_sd(m: Array, v: Array, tau: float) -> Factors:
    V = 1 / (1 / PRIOR_VARIANCE**0.5 + len(m) * tau)
    M = V * tau * m.sum()
    return M, V, *factor_of_variance(m, v, M, V)


def stopping_at_once(x: Array, grid: Array, _: float, max_sweeps: int) -> Fit:
    return fit_counts(x, grid, np.inf, max_sweeps)


def counting_from_zero(*case: *Case) -> Fit:
    M, V, a, b, n_sweeps = fit_counts(*case)
    return M, V, a, b, n_sweeps - 1


def counts(rng: np.random.Generator) -> Iterator[Case]:
    """A single sweep comes first, so that a wrong update shows before a wrong loop does."""
    yield np.array([0, 2, 9]), GRID, 0.01, 1
    yield np.array([0, 2, 9]), GRID, 0.01, 100
    yield np.append(rng.poisson(rng.lognormal(1.5, 0.7, 18)), [0, 30]), GRID, 1e-4, 100
    yield np.array([8, 150, 20, 1]), GRID, 0.05, 100  # τ settles before M does
    yield np.array([0, 0, 0, 0, 1, 6]), GRID, 0.05, 100  # both fall, so a change needs its abs


FURTHER = [
    Function(
        "fit_counts",
        optional=True,
        answer=fit_counts,
        inputs=counts,
        keeps={"x": "the data", "grid": "the grid"},
        rebuilds=[poisson_lognormal.cavi],
        mistakes=[
            Mistake(
                partial(repeat, as_if_observed),
                "This treats each zᵢ as if it had been observed. Its factor has a variance too.",
            ),
            Mistake(
                partial(repeat, as_if_mu_were_known),
                "The squares leave out the variance of q(μ): see Exercise #expected_square.",
            ),
            Mistake(
                partial(repeat, with_the_normal_models_shape),
                "The shape a is the normal model's. There, σ² was in the prior of μ as well.",
            ),
            Mistake(
                partial(repeat, without_the_prior_of_mu),
                "The prior of μ is missing. It is weak, but it has a term in μ².",
            ),
            Mistake(
                partial(repeat, with_the_priors_sd),
                "The prior of μ is too strong. Its sd is 10, and a precision is 1 over a variance.",
            ),
            Mistake(
                stopping_at_once,
                "This always stops after one sweep. Are the old M and τ saved before they change?",
            ),
            Mistake(
                counting_from_zero,
                "The factors are right, and the number of sweeps is too small by one.",
            ),
        ],
        hints=[
            "For the local factors, put your answer to Exercise #log_local in an array with a row "
            "for each count and a column for each point of the grid. Exponentiate, and scale each "
            "row to add up to 1. Its entries are then weights for the mean and the variance.",
            "For the global ones, repeat Exercises #update_mu and #update_variance with the zᵢ as "
            "the measurements. The prior of μ now adds −μ²/200 to the log joint, with no σ² in it.",
        ],
    ),
]
