"""Each answer again, from the drawn chain and data, by sums over a grid."""

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part
from drawing import answer, draws
from scipy import stats

GRID = np.linspace(-25, 25, 501)
X, Z = 0.7, -0.4


def moments(values, weights):
    mean = np.average(values, weights=weights)
    return [mean, np.average((values - mean) ** 2, weights=weights)]


class Drawn:
    """The problem's two steps as densities, and its data as weighted points."""

    def __init__(self, problem):
        q, data = problem.values["q"], problem.values["data"]
        self.a1, self.b1, self.a2, self.b2 = map(float, [q.a1, q.b1, q.a2, q.b2])
        self.question = problem.question("c")
        centre, sd = float(data.mean), float(sp.sqrt(data.variance))
        if "equal probability" in problem.introduction:
            self.data, self.prior = np.array([-sd, sd]), np.ones(2)
        else:
            self.data, self.prior = GRID, stats.norm.pdf(GRID, centre, sd)

    def path(self, x, z):
        """q(z₁, z₂ = z | x), with z₁ along the last axis."""
        first = stats.norm.pdf(GRID, self.a1 * x, np.sqrt(self.b1))
        return first * stats.norm.pdf(z, self.a2 * GRID, np.sqrt(self.b2))

    def jump(self, x):
        return moments(GRID, self.path(x, GRID[:, None]).sum(axis=1))

    def target(self, x, z):
        signal, variance = self.jump(1)
        if "noise" in self.question:
            return (z - signal * x) / np.sqrt(variance)
        if "score" in self.question:
            above, below = (stats.norm.logpdf(z + h, signal * x, variance**0.5) for h in (1, -1))
            return (above - below) / 2  # exact, for a quadratic
        return x

    def kl(self, x, guessed_x, z):
        mean, variance = moments(GRID, self.path(guessed_x, z))
        sd = np.sqrt(variance if "found in (b)" in self.question else self.b2)
        q = self.path(x, z) / self.path(x, z).sum()
        return -stats.entropy(q) - q @ stats.norm.logpdf(GRID, mean, sd)

    def joint(self, z):
        """Of x, down the rows, and z₁."""
        return self.prior[:, None] * self.path(self.data[:, None], z)


def check_every_part(problem):
    q, point = Drawn(problem), {"x": X, "z_2": Z}
    weight = (q.kl(X, 1.5, Z) - q.kl(X, X, Z)) / (q.target(X, Z) - q.target(1.5, Z)) ** 2
    expected = {
        "a": q.jump(X),
        "b": moments(GRID, q.path(X, Z)),
        "c": weight,
        "d": np.average(q.target(q.data, Z), weights=q.joint(Z).sum(axis=1)),
        "e": moments(GRID, q.joint(0).sum(axis=0))[1],
    }
    for letter, value in expected.items():
        assert answer(problem, letter, **point) == pytest.approx(value, rel=1e-6, abs=1e-6), letter


def test_two_steps_has_the_answers_that_numerics_give():
    for problem in draws("diffusion.two_steps"):
        check_every_part(problem)


x, z2 = sp.symbols("x z_2", real=True)


def own_target(problem, answers):
    mean, variance = answers["a"]
    score = (-((z2 - mean) ** 2) / (2 * variance)).diff(z2)
    targets = {"noise": (z2 - mean) / sp.sqrt(variance), "data": x, "score": score}
    return targets[problem.values["guessed"]]


def conditioned_on_z2(problem, answers):
    q, (mean, variance) = problem.values["q"], answers["a"]
    covariance = q.a2 * q.b1
    return [q.a1 * x + covariance * (z2 - mean) / variance, q.b1 - covariance**2 / variance]


def weight_of_a_unit_error(problem, answers):
    (mean, variance), y = answers["b"], own_target(problem, answers)
    if problem.values["decoder_copies"] == "encoder":
        variance = problem.values["q"].b2
    gap, error = (sp.expand(each.subs(x, 1) - each.subs(x, 0)) for each in (mean, y))
    return gap**2 / (2 * variance) / error**2


def posterior_of_x(problem, answers):
    """Its mean and its variance, given z₂."""
    data, (mean, noise) = problem.values["data"], answers["a"]
    if data.kind == "normal":
        covariance = mean.diff(x) * data.variance
        gain = covariance / (mean.diff(x) * covariance + noise)
        return data.mean + gain * (z2 - mean.subs(x, data.mean)), data.variance - gain * covariance
    up, down = (-((z2 - mean.subs(x, c)) ** 2) / (2 * noise) for c in (data.c, -data.c))
    guess = data.c * (2 / (1 + sp.exp(sp.expand(down - up))) - 1)
    return guess, data.c**2 - guess**2


def mean_of_the_target(problem, answers):
    return own_target(problem, answers).subs(x, posterior_of_x(problem, answers)[0])


def total_variance(problem, answers):
    mean, variance = answers["b"]
    return variance + mean.diff(x) ** 2 * posterior_of_x(problem, answers)[1].subs(z2, 0)


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_two_steps_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "diffusion.two_steps",
        steps={
            "b": conditioned_on_z2,
            "c": weight_of_a_unit_error,
            "d": mean_of_the_target,
            "e": total_variance,
        },
        may_be_refused=[
            "The first step's noise",  # with too little noise, conditioning leaves a variance < 0
            "The second entry is an sd",  # likewise
            "This uses z₂ alone",  # with no x in the mean, the weight is 0
        ],
    )
