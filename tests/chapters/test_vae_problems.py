"""Each answer again, from the drawn densities, by sums on a grid and numerical searches."""

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part, marked
from drawing import answer, drawn, draws, floats
from scipy import optimize, special

from vi_helpers.chapters.vae import latent_models
from vi_helpers.chapters.vae.latent_models import Normals

BETA = 1.7


class OnAGrid:
    """`widths` has the length of line that each point of `z` stands for."""

    def __init__(self, model):
        self.model, self.is_normal = model, isinstance(model, Normals)
        steps = np.linspace(-30, 30, 3001)
        self.z = steps if self.is_normal else np.exp(steps / 2 - 8)
        self.widths = np.full(3001, 0.02) if self.is_normal else self.z * 0.01

    def numbers(self, theta, names):
        model = self.model
        return [theta if n == model.unknown else float(getattr(model, n)) for n in names.split()]

    def log_prior(self, theta):
        if self.is_normal:
            return self.log_q(*self.numbers(theta, "centre spread"))
        return self.log_q(*self.numbers(theta, "shape rate"))

    def log_likelihood(self, theta, x):
        if self.is_normal:
            slope, noise = self.numbers(theta, "slope noise")
            return -((x - slope * self.z) ** 2 / noise + np.log(2 * np.pi * noise)) / 2
        [exposure] = self.numbers(theta, "exposure")
        return x * np.log(exposure * self.z) - exposure * self.z - special.gammaln(x + 1)

    def log_joint(self, theta, x):
        return self.log_prior(theta) + self.log_likelihood(theta, x)

    def log_q(self, a, b):
        if self.is_normal:
            return -((self.z - a) ** 2 / b + np.log(2 * np.pi * b)) / 2
        return a * np.log(b) + (a - 1) * np.log(self.z) - b * self.z - special.gammaln(a)

    def log_evidence(self, theta, x):
        return np.log(np.exp(self.log_joint(theta, x)) @ self.widths)

    def average(self, log_q, values):
        return np.exp(log_q) * values @ self.widths

    def best_q(self, objective):
        """The two parameters of the q whose log density maximises this, and the maximum."""

        def parameters(at):
            return np.array([at[0] if self.is_normal else np.exp(at[0]), np.exp(at[1])])

        def loss(at):
            log_q = self.log_q(*parameters(at))  # a trial q may lie partly off the grid
            return -objective(log_q - special.logsumexp(log_q, b=self.widths))

        limits = [(-8, 8) if self.is_normal else (-0.2, 4), (-4, 3)]
        search = optimize.minimize(loss, [0.5, 0], bounds=limits, tol=1e-13)
        return parameters(search.x), -search.fun


def peak(function):
    search = optimize.minimize_scalar(lambda log: -function(np.exp(log)), bounds=(-4, 3.7))
    return np.exp(search.x)


def close(value):
    return pytest.approx(value, rel=1e-3, abs=1e-4)


def check_every_part(problem):
    grid, [start] = OnAGrid(problem.values["model"]), floats(problem, "start")
    data = list(map(float, problem.values["data"]))
    posteriors = {x: grid.log_joint(start, x) - grid.log_evidence(start, x) for x in data}

    def elbo(log_q, theta, x):
        return grid.average(log_q, grid.log_joint(theta, x) - log_q)

    def weighted(log_q):
        kl = grid.average(log_q, log_q - grid.log_prior(start))
        return grid.average(log_q, grid.log_likelihood(start, data[1])) - BETA * kl

    _, shared = grid.best_q(lambda log_q: np.mean([elbo(log_q, start, x) for x in data]))
    evidence = np.mean([grid.log_evidence(start, x) for x in data])

    for x in data:
        assert grid.log_q(*answer(problem, "a", x=x)) == close(posteriors[x])
    assert answer(problem, "b") == close(
        peak(lambda t: sum(elbo(posteriors[x], t, x) for x in data))
    )
    assert answer(problem, "c") == close(peak(lambda t: sum(grid.log_evidence(t, x) for x in data)))
    assert answer(problem, "d") == close(evidence - shared)
    assert answer(problem, "e", x=data[1], beta=BETA) == close(grid.best_q(weighted)[0])


def test_em_and_encoder_has_the_answers_that_numerics_give():
    for problem in draws("vae.em_and_encoder", usually=3):
        check_every_part(problem)


@pytest.mark.parametrize("unknown", ["slope", "centre", "spread", "noise", "rate", "exposure"])
def test_each_model_is_drawn_and_its_answers_hold(unknown):
    problems = (drawn("vae.em_and_encoder", number) for number in range(3, 100))
    check_every_part(next(each for each in problems if each.values["model"].unknown == unknown))


def own_posteriors(problem, answers):
    """At the two observations, or None if a gamma's shape is 0."""
    pairs = [
        [sp.S(each).subs(latent_models.x, x) for each in answers["a"]]
        for x in problem.values["data"]
    ]
    return None if problem.values["model"].kind == "gamma" and pairs[0][0] == 0 else pairs


def peak_of_the_expected_log_joint(problem, answers):
    model, total = problem.values["model"], 0
    if not (posteriors := own_posteriors(problem, answers)):
        return None
    for x, (a, b) in zip(problem.values["data"], posteriors, strict=True):
        if model.kind == "normal":
            total -= ((a - model.centre) ** 2 + b) / model.spread + sp.log(model.spread)
            total -= ((x - model.slope * a) ** 2 + model.slope**2 * b) / model.noise
            total -= sp.log(model.noise)
        else:
            total += model.shape * sp.log(model.rate) + x * sp.log(model.exposure)
            total -= (model.rate + model.exposure) * a / b
    return next(iter(sp.solve(total.diff(latent_models.theta))), None)


def mean_gap(problem, answers):
    """In each known mistake, the two posteriors differ only in their first parameter."""
    if not (posteriors := own_posteriors(problem, answers)):
        return None
    (first, other), (second, _) = posteriors
    if problem.values["model"].kind == "normal":
        return (first - second) ** 2 / (8 * other)
    return (sp.loggamma(first) + sp.loggamma(second)) / 2 - sp.loggamma((first + second) / 2)


def weighted_pair(problem, answers):
    """A misreading is repeated. Otherwise q ∝ posterior^(1/β) · prior^(1 − 1/β)."""
    now, weight, (a, b) = problem.values["now"], 1 / latent_models.beta, answers["a"]
    if answers["a"] == problem.by_letter["a"].mistakes[0].answer != problem.by_letter["a"].answer:
        return problem.by_letter["e"].mistakes[-1].answer
    if answers["a"] == now.prior():
        return None  # there is no likelihood to weigh
    if now.kind == "gamma":
        return [weight * a + (1 - weight) * now.shape, weight * b + (1 - weight) * now.rate]
    precision = weight / b + (1 - weight) / now.spread
    return [(weight * a / b + (1 - weight) * now.centre / now.spread) / precision, 1 / precision]


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_em_and_encoder_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "vae.em_and_encoder",
        steps={"b": peak_of_the_expected_log_joint, "d": mean_gap, "e": weighted_pair},
        may_be_refused=["This is the prior"],  # it leaves no gap, and an M step that stays put
    )


def test_the_prior_earns_nothing_for_being_given_twice():
    assert marked(drawn("vae.em_and_encoder", 1), {"a": "(4, 3)", "e": "(4, 3)"})["e"].points == 0


def test_a_huge_shape_is_marked_without_its_factorial():
    answers = {"a": "(10^9 + x, 7/2)", "d": "log(2)"}
    assert marked(drawn("vae.em_and_encoder", 1), answers)["d"].points == 0
