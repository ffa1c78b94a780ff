"""Each answer again, from the drawn model's densities, by sums over grids and over every batch."""

from itertools import product

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part, marked
from drawing import answer, drawn, draws
from scipy import special

N = 7
n, B = sp.symbols("n B", positive=True)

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
    model = problem.values["model"]
    v, c, k, noise = (float(model.numbers.get(name, np.nan)) for name in ["v", "c", "k", "noise"])
    return {
        "mu": (Normal, Normal, lambda x, z, g: log_normal(z, g, v) + log_normal(x, c * z, noise)),
        "beta": (Gamma, Gamma, lambda x, z, g: log_gamma(z, k, g) + x * np.log(c * z) - c * z),
        "tau": (
            Gamma,
            Normal,
            lambda x, z, g: log_normal(z, 0, 1 / g) + log_normal(x, c * z, noise),
        ),
        "w": (Normal, Normal, lambda x, z, g: log_normal(z, 0, v) + log_normal(x, g * z, noise)),
    }[str(model.unknown)]


def test_one_step_has_the_answers_that_numerics_give():
    for problem in draws("svi.one_step"):
        compare(problem)


def compare(problem):
    family, local_family, log_row = model_of(problem)
    model, data = problem.values["model"], problem.values["data"]
    log_prior, log_current = (
        family.log_density(family.grid, *map(float, factor.parameters))
        for factor in [model.prior, model.current]
    )
    first, second = data.first, data.second
    share, rho = float(data.share), float(problem.values["rho"])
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
    entries = [natural(family, log_target(each))[model.noisy_entry - 1] for each in batches]
    variance = np.cov(entries, aweights=chances, ddof=0)
    assert answer(problem, "d", n=N, B=3) == pytest.approx(variance, rel=1e-5)


def test_the_usual_draws_have_every_model():
    unknowns = {str(each.values["model"].unknown) for each in draws("svi.one_step")}
    assert unknowns == {"mu", "beta", "tau", "w"}


def added_by(problem, answers, observed):
    """What a row adds to η, by the textbook's update for each model."""
    model = problem.values["model"]
    first, second = (entry.subs(problem.values["x"], observed) for entry in answers["a"])
    v, k, noise = map(model.numbers.get, ["v", "k", "noise"])
    if model.kind == "mean":
        return sp.Matrix([first, 1]) / v
    if model.kind == "rate":
        return sp.Matrix([k, first / second])
    if model.kind == "precision":
        return sp.Matrix([1, first**2 + second]) / 2
    return sp.Matrix([observed * first, first**2 + second]) / noise


def target_from_the_local_factor(problem, answers):
    rows = [added_by(problem, answers, observed) for observed in problem.values["batch"]]
    prior = sp.Matrix(problem.values["model"].prior.natural)
    return list(prior + n * sum(rows, sp.zeros(2, 1)) / len(rows))


def mean_after_the_step(problem, answers):
    eta = sp.Matrix(problem.values["model"].current.natural)
    eta += problem.values["rho"] * (sp.Matrix(answers["b"]) - eta)
    return sp.cancel(eta[0] / eta[1])


def variance_from_the_local_factor(problem, answers):
    data, entry = problem.values["data"], problem.values["model"].noisy_entry - 1
    added = np.array([added_by(problem, answers, x)[entry] for x in (data.first, data.second)])
    chances = np.array([data.share, 1 - data.share])
    return n**2 / B * (chances @ added**2 - (chances @ added) ** 2)


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_one_step_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "svi.one_step",
        steps={
            "b": target_from_the_local_factor,
            "c": mean_after_the_step,
            "d": variance_from_the_local_factor,
        },
    )


@pytest.mark.parametrize(
    ("target", "variance"),
    [
        ((1 + 6 * n, 3 + 8 * n / 3), 8 * n**2 * B / 75),  # the sum is scaled by n
        ((1 + 2 * n, 3 + 2 * n), 54 * n**2 / (25 * B)),  # x stands in for the mean of z
    ],
)
def test_a_slip_in_the_target_is_not_charged_again_in_its_variance(target, variance):
    """Here the batch is 1, 4 and 1, a row adds (2, (2x + 4)/9), and x is 1 in 2 rows of 5."""
    problem = drawn("svi.one_step", 2)
    assert marked(problem, {"d": variance})["d"].points == 0
    assert marked(problem, {"b": target, "d": variance})["d"].follows == ("b",)
