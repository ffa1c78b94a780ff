"""Each answer again, from the drawn densities, by sums on a grid and numerical searches."""

import numpy as np
import pytest
from drawing import answer, drawn, draws, floats
from scipy import optimize, special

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
    grid, (start, *data) = OnAGrid(problem.values["model"]), floats(problem, "start x1 x2")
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
