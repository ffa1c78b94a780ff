import numpy as np
import pytest

from vi_helpers.chapters.svi.switches import fisher_matrix
from vi_helpers.inference import Gaussian, kl
from vi_helpers.models.poisson_lognormal import by_hand, updates
from vi_helpers.models.poisson_lognormal._batches import sum_over_rows
from vi_helpers.models.poisson_lognormal._covariates import Sample, read_data
from vi_helpers.models.poisson_lognormal._quadrature import nodes_for
from vi_helpers.models.poisson_lognormal.cavi import sweep
from vi_helpers.models.poisson_lognormal.local import free_factors
from vi_helpers.models.poisson_lognormal.prior import Prior

COUNTS = np.array([0, 0, 1, 2, 5, 14])
N, A = 6, 4.0
ETA = np.array([1.5, 3.0, 2.0])  # M/V, 1/V and b


def factors(eta):
    return updates.Globals(np.array([eta[0] / eta[1]]), np.array([[1 / eta[1]]]), A, eta[2])


def as_eta(q):
    return [q.M.item() / q.V.item(), 1 / q.V.item(), q.b]


def sums(eta, rows=None):
    q = factors(eta)
    return sum_over_rows(Sample(read_data(COUNTS), rows), q.M, q.tau)


def elbo_gradient(prior, h):
    def elbo(eta):
        return updates.batch_elbo(factors(eta), sums(eta), N, prior)

    return np.array([elbo(ETA + e) - elbo(ETA - e) for e in h * np.eye(3)]) / (2 * h)


@pytest.mark.parametrize("sigma", [0.1, 1, 1.24, 1.26, 2.9, 3.1, 8])
def test_the_nodes_that_a_fit_takes_give_the_plain_local_step(sigma):
    x, tau = np.array([0.0, 1, 3, 20, 500]), sigma**-2
    m, v = updates.local_step(x, 0.4, tau, np.linspace(-80, 10, 90_001))
    tuned = free_factors(x, 0.4, tau, nodes_for(tau))
    assert 0.4 + tuned.m1 == pytest.approx(m, abs=1e-4)
    assert tuned.var == pytest.approx(v, rel=1e-4)


def test_a_step_is_the_inverse_fisher_matrix_times_the_gradient():
    prior, h, q = Prior(m0=1, s0=2), 1e-4, factors(ETA)

    def divergence(step):
        p = factors(ETA + step)
        return kl(Gaussian(q.M, q.V), Gaussian(p.M, p.V)) + A * (p.b / q.b - 1 - np.log(p.b / q.b))

    steps = h * np.eye(3)
    fisher = [[(divergence(e + f) - divergence(e - f)) / (2 * h**2) for e in steps] for f in steps]
    for rho in (1, 0.3):
        wanted = ETA + rho * np.linalg.solve(fisher, elbo_gradient(prior, h))
        stepped = updates.global_step(q, sums(ETA), N, rho, prior)
        assert as_eta(stepped) == pytest.approx(wanted, rel=2e-3)
    unit, coordinate = updates.global_step(q, sums(ETA), N, 1, prior), sweep(q, sums(ETA), prior)
    assert np.allclose(unit.M, coordinate.M) and np.allclose(unit.V, coordinate.V)


def test_the_elbos_of_all_batches_average_to_the_elbo():
    def elbo(rows):
        return updates.batch_elbo(factors(ETA), sums(ETA, rows), N, Prior())

    estimates = [elbo(np.array([i, j])) for i in range(N) for j in range(N)]
    assert np.mean(estimates) == pytest.approx(elbo(None)) and np.std(estimates) > 1


def test_a_step_by_hand_is_the_same_step():
    rows = np.array([5, 0, 1, 3])
    stepped = updates.global_step(factors(ETA), sums(ETA, rows), N, 0.3, Prior())
    m, v = by_hand.local_step(COUNTS[rows], 0.5, 2.0)
    assert by_hand.global_step(ETA, m, v, N, 0.3) == pytest.approx(as_eta(stepped))


def test_the_fisher_matrix_turns_a_unit_step_into_the_gradient():
    step = by_hand.global_step(ETA, *by_hand.local_step(COUNTS, 0.5, 2.0), N, 1) - ETA
    assert fisher_matrix(ETA, N) @ step == pytest.approx(elbo_gradient(Prior(), 1e-5), rel=1e-5)
