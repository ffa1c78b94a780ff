import numpy as np
import pytest

from vi_helpers.models.poisson_lognormal import by_hand, shared, stochastic
from vi_helpers.models.poisson_lognormal.covariates import read_data
from vi_helpers.models.poisson_lognormal.inputs import Prior

COUNTS = np.array([0, 0, 1, 2, 5, 14])
ETA = np.array([1.5, 3.0, 2.0])


def factors_and_sums(eta, rows=None):
    q = shared.Shared(eta[:1] / eta[1], np.array([[1 / eta[1]]]), 4.0, eta[2])
    return q, stochastic.local_step(read_data(COUNTS), rows, q.M, q.tau), Prior()


def test_a_step_is_the_librarys():
    rows = np.array([5, 0, 1, 3])
    [M], [[V]], _, b = stochastic.natural_step(*factors_and_sums(ETA, rows), 0.3)
    stepped = by_hand.global_step(ETA, *by_hand.local_step(COUNTS[rows], 0.5, 2.0), 6, 0.3)
    assert stepped == pytest.approx([M / V, 1 / V, b])


def test_the_fisher_matrix_turns_a_unit_step_into_the_gradient():
    up, down = (
        np.array([shared.elbo(*factors_and_sums(ETA + e)) for e in h * np.eye(3)])
        for h in (1e-5, -1e-5)
    )
    step = by_hand.global_step(ETA, *by_hand.local_step(COUNTS, 0.5, 2.0), 6, 1) - ETA
    assert by_hand.fisher_matrix(ETA, 6) @ step == pytest.approx((up - down) / 2e-5, rel=1e-5)
