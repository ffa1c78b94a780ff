"""Each answer again, from the drawn model's densities, by sums over grids and over every batch."""

from itertools import product

import numpy as np
import pytest
from drawing import answer, draws, floats
from scipy import special

N = 7

REAL = np.linspace(-16, 16, 321)
POSITIVE = np.exp(np.linspace(-30, 5, 281))


def log_normal(y, mean, variance):
    return -np.log(2 * np.pi * variance) / 2 - (y - mean) ** 2 / (2 * variance)


def log_gamma(y, shape, rate):
    return shape * np.log(rate) - special.gammaln(shape) + (shape - 1) * np.log(y) - rate * y


class Normal:
    grid, widths, log_density = REAL, 1, staticmethod(log_normal)
    statistics = np.array([REAL, -(REAL**2) / 2])
    shift = np.zeros(2)  # η, less the coefficients of the statistics

    @staticmethod
    def parameters(eta):
        return [eta[0] / eta[1], 1 / eta[1]]


class Gamma:
    grid, widths, log_density = POSITIVE, POSITIVE, staticmethod(log_gamma)
    statistics = np.array([np.log(POSITIVE), -POSITIVE])
    shift = np.array([1, 0])
    parameters = list


def weights(family, log_q):
    return special.softmax(log_q + np.log(family.widths))


def natural(family, log_q):
    """Read η off a log density, which must be in the family."""
    design = np.column_stack([*family.statistics, np.ones_like(log_q)])
    coefficients = np.linalg.lstsq(design, log_q, rcond=None)[0]
    assert np.allclose(design @ coefficients, log_q)
    return coefficients[:2] + family.shift


def model_of(problem):
    """The global family, the local one, and a row's log density at (x, z, the global unknown)."""
    v, c, k, noise = (float(problem.values.get(name, np.nan)) for name in ["v", "c", "k", "noise"])
    return {
        "mu": (Normal, Normal, lambda x, z, g: log_normal(z, g, v) + log_normal(x, c * z, noise)),
        "beta": (Gamma, Gamma, lambda x, z, g: log_gamma(z, k, g) + x * np.log(c * z) - c * z),
        "tau": (
            Gamma,
            Normal,
            lambda x, z, g: log_normal(z, 0, 1 / g) + log_normal(x, c * z, noise),
        ),
        "w": (Normal, Normal, lambda x, z, g: log_normal(z, 0, v) + log_normal(x, g * z, noise)),
    }[str(problem.values["g"])]


def test_one_step_has_the_answers_that_numerics_give():
    for problem in draws("svi.one_step"):
        compare(problem)


def compare(problem):
    family, local_family, log_row = model_of(problem)
    log_prior, log_current = (
        family.log_density(family.grid, *map(float, problem.values[name]))
        for name in ["prior_parameters", "current_parameters"]
    )
    first, second, share, rho = floats(problem, "first second share rho")
    tables = {x: log_row(x, local_family.grid[:, None], family.grid) for x in (first, second)}
    log_local = {x: table @ weights(family, log_current) for x, table in tables.items()}
    row_terms = {x: weights(local_family, log_local[x]) @ tables[x] for x in tables}

    def log_target(batch):
        return log_prior + N * np.mean([row_terms[x] for x in batch], axis=0)

    for x, log_q in log_local.items():
        expected = local_family.parameters(natural(local_family, log_q))
        assert answer(problem, "a", x=x) == pytest.approx(expected, abs=1e-6)

    target = log_target(problem.values["batch"])
    assert answer(problem, "b", n=N) == pytest.approx(natural(family, target), abs=1e-5)

    moved = weights(family, (1 - rho) * log_current + rho * target)
    assert answer(problem, "c", n=N) == pytest.approx(moved @ family.grid, abs=1e-5)

    batches = list(product([first, second], repeat=3))
    chances = np.prod(list(product([share, 1 - share], repeat=3)), axis=1)
    entries = [natural(family, log_target(each))[problem.values["entry"] - 1] for each in batches]
    variance = np.cov(entries, aweights=chances, ddof=0)
    assert answer(problem, "d", n=N, B=3) == pytest.approx(variance, rel=1e-5)


def test_the_usual_draws_have_every_model():
    assert {str(each.values["g"]) for each in draws("svi.one_step")} == {"mu", "beta", "tau", "w"}
