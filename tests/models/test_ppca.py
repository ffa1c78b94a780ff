from itertools import pairwise

import numpy as np
import pytest
from autograd import grad
from autograd import numpy as anp
from scipy import stats

from vi_helpers.chapters.vae import digits
from vi_helpers.inference import Gaussian
from vi_helpers.models import ppca


def centred(x):
    return x - x.mean(axis=0)


def made_up(seed):
    rng = np.random.default_rng(seed)
    return centred(rng.normal(size=(40, 6)) * [6, 4, 2.5, 1.5, 1, 0.5] @ rng.normal(size=(6, 6)))


def covariance(theta):
    return theta.W @ theta.W.T + theta.variance * np.eye(len(theta.W))


X = made_up(0)
THETA = ppca.Theta(np.random.default_rng(1).normal(size=(6, 2)), 1.7)


def test_the_likelihood_is_scipys():
    expected = stats.multivariate_normal(cov=covariance(THETA)).logpdf(X).mean()
    assert ppca.log_likelihood(THETA, X) == pytest.approx(expected)


def test_the_e_step_conditions_the_joint_and_closes_the_gap():
    cov = np.block([[np.eye(2), THETA.W.T], [THETA.W, covariance(THETA)]])
    posterior = Gaussian(np.zeros(8), cov).condition(dict(enumerate(X[3], start=2)))
    q = ppca.e_step(THETA, X)
    assert q.means[3] == pytest.approx(posterior.mean) and q.cov == pytest.approx(posterior.cov)
    assert ppca.elbo(THETA, q, X) == pytest.approx(ppca.log_likelihood(THETA, X))


def test_autograd_finds_no_slope_where_the_m_step_lands():
    q = ppca.e_step(THETA, X)
    # Four points with q's mean and covariance average any quadratic exactly.
    offsets = np.sqrt(2) * np.vstack([np.eye(2), -np.eye(2)]) @ np.linalg.cholesky(q.cov).T
    z = q.means + offsets[:, None]

    def expected_log_likelihood(parameters):
        W, variance = parameters
        return -anp.mean((X - anp.dot(z, W.T)) ** 2 / variance + anp.log(variance)) / 2

    theta = ppca.m_step(q, X)
    slopes = grad(expected_log_likelihood)((theta.W, theta.variance))
    assert all(np.abs(slope).max() < 1e-12 for slope in slopes)


@pytest.mark.parametrize("dim", [1, 2, 5])
@pytest.mark.parametrize("seed", range(4))
def test_em_never_lowers_the_likelihood_and_the_elbo_lies_between(seed, dim):
    x = made_up(seed)
    for old, new in pairwise(ppca.em(x, dim, 30, rng=seed)):
        bound = ppca.elbo(new, ppca.e_step(old, x), x)
        assert ppca.log_likelihood(old, x) - 1e-10 <= bound <= ppca.log_likelihood(new, x) + 1e-10


@pytest.mark.long
@pytest.mark.parametrize("dim", [1, 2, 3])
def test_on_the_digits_em_climbs_to_the_closed_form(dim):
    x = centred(digits.training())
    path, best = ppca.em(x, dim, 250, rng=dim), ppca.closed_form(x, dim)
    likelihoods = [ppca.log_likelihood(theta, x) for theta in path]
    assert np.diff(likelihoods).min() > -1e-10
    assert likelihoods[-1] == pytest.approx(ppca.log_likelihood(best, x), abs=1e-9)
    assert covariance(path[-1]) == pytest.approx(covariance(best), abs=1e-6)


def test_the_closed_form_is_scikit_learns():
    peer = pytest.importorskip("sklearn.decomposition").PCA(2).fit(X)
    n = len(X)  # it divides by n − 1, which does not maximise the likelihood
    assert covariance(ppca.closed_form(X, 2)) == pytest.approx(peer.get_covariance() * (n - 1) / n)


@pytest.mark.parametrize(
    ("x", "dim", "message"),
    [
        (X + 1, 2, "not centred"),
        (X, 6, "only 6 directions"),
        (np.zeros((5, 3)), 1, "only 0 directions"),
        (X, 0, "dim = 0"),
        (X[0], 1, "table of rows"),
        (X * np.nan, 1, "not finite"),
    ],
)
def test_bad_input_is_refused_by_name(x, dim, message):
    for fit in (lambda: ppca.em(x, dim, 5), lambda: ppca.closed_form(x, dim)):
        with pytest.raises(ValueError, match=message):
            fit()


@pytest.mark.parametrize("function", [ppca.e_step, ppca.log_likelihood])
def test_rows_of_another_length_are_refused(function):
    with pytest.raises(ValueError, match="5 columns, and the model has 6"):
        function(THETA, X[:, :5])
