import numpy as np
import pytest
from scipy import stats

from vi_helpers.inference.black_box import fit
from vi_helpers.inference.reporting import FitWarning
from vi_helpers.models import two_unknowns

FIRST, SECOND = stats.loggamma(5), stats.norm(30, 0.01)


def skewed(z):
    return FIRST.logpdf(z[:, 0]) + SECOND.logpdf(z[:, 1])


def test_summary_and_draws_match_a_known_posterior():
    exact = two_unknowns.exact(skewed, around=fit(skewed, 2))
    draws = exact.sample(50_000)
    for row, column, truth in zip(exact.summary().values, draws.T, (FIRST, SECOND), strict=True):
        wanted = [truth.mean(), truth.std(), *truth.ppf([0.025, 0.975])]
        assert row == pytest.approx(wanted, abs=0.02 * truth.std())
        assert stats.kstest(column, truth.cdf).statistic < 0.01


def test_warns_when_the_grid_cuts_off_a_tail():
    around = fit(lambda z: -np.sum(z**2, axis=1) / 2, 2)
    with pytest.warns(FitWarning, match="edge"):
        exact = two_unknowns.exact(lambda z: stats.cauchy.logpdf(z).sum(axis=1), around=around)
    assert not exact.converged


def test_refuses_other_dimensions():
    with pytest.raises(ValueError, match="around has 1"):
        two_unknowns.exact(skewed, around=fit(lambda z: -(z[:, 0] ** 2), 1))
