"""Each answer again, from the drawn model, by SciPy's distributions and sums on a grid."""

import numpy as np
import pytest
from drawing import answer, draws, floats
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
    match problem.values["kind"]:
        case "counts":
            return stats.poisson, {"mu": t * theta}
        case "waits":
            return stats.expon, {"scale": t * theta}
    return stats.norm, {"loc": float(problem.values["new_mean"]), "scale": np.sqrt(t * theta)}


def log_likelihood(problem, theta):
    x, t = (np.array(problem.values[name], float)[:, None] for name in "xt")
    distribution, arguments = law(problem, t, theta)
    log_density = distribution.logpmf if distribution is stats.poisson else distribution.logpdf
    return log_density(x, **arguments).sum(axis=0)


def test_the_draws_have_every_kind_of_observation():
    kinds = {problem.values["kind"] for problem in draws("models.two_priors")}
    assert kinds == {"counts", "waits", "measurements"}


def test_conjugate_prior_has_the_answers_that_numerics_give():
    for problem in draws("models.two_priors"):
        a, new_t = floats(problem, "a new_t")
        prior = PRIORS[problem.values["Prior"]]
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
        mu, variance, now, proposal = floats(problem, "mu variance now proposal")
        z = np.array([now, proposal, -1.3, 0.4, 2.2])
        log_joint = log_likelihood(problem, np.exp(z)) + stats.norm.logpdf(z, mu, np.sqrt(variance))

        assert np.diff([answer(problem, "d", z=each) for each in z]) == pytest.approx(
            np.diff(log_joint)
        )
        assert answer(problem, "e") == pytest.approx(log_joint[1] - log_joint[0])
