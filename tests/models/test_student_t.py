from functools import partial

import numpy as np
import pytest
from scipy import stats

from vi_helpers import datasets
from vi_helpers.inference.black_box import fit
from vi_helpers.models import student_t, two_unknowns

TIMES = datasets.load("newcomb")["time"]


@pytest.mark.parametrize("nu", [1, 4, 100])
def test_log_density_keeps_every_constant(nu):
    likelihood = stats.t.logpdf(TIMES, nu, 27, np.exp(1.5)).sum()
    prior = stats.norm.logpdf(27, 0, 100) + stats.gumbel_l.logpdf(1.5, np.log(10))
    ours = student_t.log_density(np.array([[27, 1.5]]), TIMES, nu=nu)
    assert ours == pytest.approx([likelihood + prior])


def test_replicates_follow_the_t_distribution():
    [x] = student_t.replicate(np.array([[27, 1.5]]), 50_000)
    assert stats.kstest(x, stats.t(4, 27, np.exp(1.5)).cdf).statistic < 0.01


def test_the_fit_to_newcomb_matches_quadrature():
    log_density = partial(student_t.log_density, x=TIMES)
    exact = two_unknowns.exact(log_density, around=fit(log_density, 2)).summary()
    for seed in range(5):
        q = fit(log_density, 2, rng=seed).q
        assert np.all(np.abs(q.mean - exact["mean"]) < 0.05 * exact["sd"])
        assert q.sd == pytest.approx(exact["sd"].to_numpy(), rel=0.05)
