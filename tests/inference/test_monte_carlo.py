import numpy as np
import pytest
from scipy import stats

from vi_helpers.inference.gaussian import Gaussian, kl
from vi_helpers.inference.monte_carlo import monte_carlo_elbo

POSTERIOR, LOG_EVIDENCE = Gaussian([1, -2], [[2, 0.9], [0.9, 1]]), -7.5
Q = Gaussian([0.5, -1], [[1, -0.2], [-0.2, 0.6]])


def log_joint(z):
    return LOG_EVIDENCE + stats.multivariate_normal(POSTERIOR.mean, POSTERIOR.cov).logpdf(z)


def test_it_is_unbiased_and_its_standard_error_is_its_spread():
    rng = np.random.default_rng(0)
    runs = [monte_carlo_elbo(log_joint, Q, n_draws=20, rng=rng) for _ in range(1000)]
    values, errors = np.transpose(runs)
    assert abs(values.mean() - (LOG_EVIDENCE - kl(Q, POSTERIOR))) < 4 * stats.sem(values)
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(values.std(), rel=0.1)


def test_at_the_posterior_every_draw_gives_the_evidence():
    assert monte_carlo_elbo(log_joint, POSTERIOR) == pytest.approx((LOG_EVIDENCE, 0), abs=1e-12)


@pytest.mark.parametrize(
    ("log_density", "message"),
    [
        (lambda z: -(z**2), r"gave shape \(1000, 2\)"),
        (lambda z: -np.sum(z**2), r"gave shape \(\)"),
        (lambda z: np.log(z[:, 0]), r"nan at z = \[-.*transform"),
        (lambda z: stats.expon.logpdf(z[:, 0]), r"-inf at z = \[-.*transform"),
    ],
)
def test_a_faulty_log_density_is_told_where_and_what_to_do(log_density, message):
    with pytest.raises(ValueError, match=message):
        monte_carlo_elbo(log_density, Q)


def test_one_draw_has_no_standard_error():
    with pytest.raises(ValueError, match="n_draws = 1"):
        monte_carlo_elbo(log_joint, Q, n_draws=1)
