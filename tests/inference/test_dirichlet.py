import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from vi_helpers.inference import dirichlet


@pytest.mark.parametrize("alpha", [[1.0, 1.0], [0.7, 4.0], [30.0, 2.0, 5.5]])
def test_expected_log_is_the_integral_over_each_beta_marginal(alpha):
    by_quadrature = [stats.beta(a, sum(alpha) - a).expect(np.log) for a in alpha]
    assert dirichlet.expected_log(np.array(alpha)) == pytest.approx(by_quadrature, abs=1e-7)


def test_kl_is_the_integral_for_two_proportions():
    q, p = stats.beta(3.0, 7.5), stats.beta(0.5, 2.0)
    by_quadrature = q.expect(lambda theta: q.logpdf(theta) - p.logpdf(theta))
    assert dirichlet.kl(np.array([3.0, 7.5]), [0.5, 2.0]) == pytest.approx(by_quadrature)


def test_kl_from_the_uniform_is_the_entropy_lost_row_by_row():
    alpha = np.random.default_rng(0).gamma(2, size=(5, 4))
    lost = [stats.dirichlet.entropy(np.ones(4)) - stats.dirichlet.entropy(row) for row in alpha]
    assert dirichlet.kl(alpha, 1.0) == pytest.approx(lost)


def test_tiny_concentrations_stay_finite():
    alpha = np.array([1e-3, 1e-3, 1e6])
    assert np.isfinite([*dirichlet.expected_log(alpha), dirichlet.kl(alpha, 1e-3)]).all()


@pytest.mark.slow
def test_the_module_is_there_without_an_import_of_its_own():
    script = "from vi_helpers import inference; inference.dirichlet.expected_log([1, 2])"
    subprocess.run([sys.executable, "-c", script], check=True)
