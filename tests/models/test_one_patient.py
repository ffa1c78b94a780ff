import numpy as np
import pytest
from scipy import integrate, stats

from vi_helpers.models import one_patient


def log_joint(z):
    return stats.poisson.logpmf(3, np.exp(z)) + stats.norm.logpdf(z, 0.4, 1.2)


def closed_form_elbo(m, s):
    log_likelihood = 3 * m - np.exp(m + s**2 / 2) - np.log(6)
    log_prior = stats.norm.logpdf(m, 0.4, 1.2) - s**2 / (2 * 1.2**2)
    return log_likelihood + log_prior + stats.norm(m, s).entropy()


def test_the_joint_is_scipys_and_the_evidence_is_its_integral():
    z = np.linspace(-3, 3, 7)
    assert one_patient.log_joint(z[:, None]) == pytest.approx(log_joint(z))
    evidence, _ = integrate.quad(lambda z: np.exp(log_joint(z)), -12, 6)
    assert one_patient.log_evidence() == pytest.approx(np.log(evidence))


@pytest.mark.parametrize("m", [-1, 0.8, 2])
@pytest.mark.parametrize("s", [0.1, 0.5, 1.6])
def test_the_elbo_and_the_kl_sum_to_the_evidence_across_the_sliders(m, s):
    assert one_patient.elbo(m, s) == pytest.approx(closed_form_elbo(m, s))
    assert one_patient.kl(m, s) > 0
    assert closed_form_elbo(m, s) + one_patient.kl(m, s) == pytest.approx(
        one_patient.log_evidence()
    )


def test_no_nudge_improves_the_best_q():
    best = np.array(one_patient.best_q())
    for nudge in 1e-3 * np.vstack([np.eye(2), -np.eye(2)]):
        assert closed_form_elbo(*best + nudge) < closed_form_elbo(*best)
