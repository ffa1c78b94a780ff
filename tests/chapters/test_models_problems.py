"""Each answer again, from the drawn model, by SciPy's distributions and sums on a grid."""

from dataclasses import astuple

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part, marked
from drawing import answer, drawn, draws, floats
from scipy import stats

B = 1.7
LOG_THETA = np.linspace(-25, 35, 1201)
THETA = np.exp(LOG_THETA)
D_THETA = THETA * (LOG_THETA[1] - LOG_THETA[0])

PRIORS = {
    "Gamma": lambda shape, rate: stats.gamma.pdf(THETA, shape, scale=1 / rate),
    "InvGamma": lambda shape, scale: stats.invgamma.pdf(THETA, shape, scale=scale),
}


def law(problem, t, theta):
    """SciPy's distribution of one observation, and the arguments for it."""
    data = problem.values["data"]
    match data.kind:
        case "counts":
            return stats.poisson, {"mu": t * theta}
        case "waits":
            return stats.expon, {"scale": t * theta}
    return stats.norm, {"loc": float(data.mean(None)), "scale": np.sqrt(t * theta)}


def log_likelihood(problem, theta):
    x, t = (np.array(getattr(problem.values["data"], name), float)[:, None] for name in "xt")
    distribution, arguments = law(problem, t, theta)
    log_density = distribution.logpmf if distribution is stats.poisson else distribution.logpdf
    return log_density(x, **arguments).sum(axis=0)


def test_the_draws_have_every_kind_of_observation():
    kinds = {problem.values["data"].kind for problem in draws("models.two_priors")}
    assert kinds == {"counts", "waits", "measurements"}


def test_conjugate_prior_has_the_answers_that_numerics_give():
    for problem in draws("models.two_priors"):
        a, new_t = floats(problem, "prior_shape new_t")
        prior = PRIORS[problem.values["data"].prior.name]
        joint = prior(a, B) * np.exp(log_likelihood(problem, THETA))
        evidence = joint @ D_THETA
        weights = joint * D_THETA / evidence
        distribution, arguments = law(problem, new_t, THETA)
        means, variances = distribution.stats(**arguments)
        mean, mean_square = weights @ means, weights @ (variances + means**2)

        np.testing.assert_allclose(prior(*answer(problem, "a", b=B)), joint / evidence, atol=1e-12)
        assert answer(problem, "b", b=B) == pytest.approx(evidence, abs=0, rel=1e-6)
        assert answer(problem, "c", b=B) == pytest.approx([mean, mean_square - mean**2])


def test_lognormal_prior_has_the_answers_that_numerics_give():
    for problem in draws("models.two_priors"):
        mu, variance = map(float, astuple(problem.values["lognormal"]))
        now, proposal = floats(problem, "now proposal")
        z = np.array([now, proposal, -1.3, 0.4, 2.2])
        log_joint = log_likelihood(problem, np.exp(z)) + stats.norm.logpdf(z, mu, np.sqrt(variance))

        assert np.diff([answer(problem, "d", z=each) for each in z]) == pytest.approx(
            np.diff(log_joint)
        )
        assert answer(problem, "e") == pytest.approx(log_joint[1] - log_joint[0])


def ratio_of_normalisers(problem, answers):
    (shape, second), prior_shape = answers["a"], problem.values["prior_shape"]
    b = sp.Symbol("b", positive=True)
    ratio = sp.gamma(shape) / sp.gamma(prior_shape) * b**prior_shape / second**shape
    return problem.values["data"].constant * ratio


def predictive_moments(problem, answers):
    """Those of the negative binomial, the Lomax and Student's t."""
    (shape, second), data, t = answers["a"], problem.values["data"], problem.values["new_t"]
    if data.kind == "counts":
        success = second / (second + t)
        return [shape * t / second, shape * t / (second * success)]
    mean = t * second / (shape - 1)
    if data.kind == "waits":
        return [mean, mean**2 * shape / (shape - 2)]
    return [data.mean(None), mean]


def log_joint_with_own_likelihood(problem, answers):
    """The posterior over the prior, unless the prior was left out of it."""
    (shape, second), z = answers["a"], problem.values["z"]
    if not second.free_symbols:
        return problem.by_letter["d"].answer
    log_u = z if problem.values["data"].kind == "counts" else -z
    power, total = shape - problem.values["prior_shape"], second.as_coeff_Add()[0]
    if power == 0:  # it was the shape that was misread, since no likelihood is without θ
        return problem.by_letter["d"].answer
    mu, variance = astuple(problem.values["lognormal"])
    return power * log_u - total * sp.exp(log_u) - (z**2 - 2 * mu * z) / (2 * variance)


def difference_of_log_joints(problem, answers):
    log_joint = sp.Lambda(problem.values["z"], answers["d"])
    return log_joint(problem.values["proposal"]) - log_joint(problem.values["now"])


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_two_priors_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "models.two_priors",
        steps={
            "b": ratio_of_normalisers,
            "c": predictive_moments,
            "d": log_joint_with_own_likelihood,
            "e": difference_of_log_joints,
        },
    )


@pytest.mark.parametrize(
    "answers",
    [{"a": "(2, b)", "d": "-z^2/4"}, {"d": "5 z", "e": "5"}, {"a": "(10^15, 7)", "b": "2"}],
)
def test_a_made_up_answer_earns_nothing_later(answers):
    verdicts = marked(drawn("models.two_priors", 0), answers)
    assert not any(verdict.points for verdict in verdicts.values())
