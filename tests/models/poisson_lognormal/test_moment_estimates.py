import numpy as np
import pytest
from scipy import stats

from vi_helpers.models.poisson_lognormal.moment_estimates import mean_and_variance, moment_estimates


@pytest.mark.parametrize("counts", [[0, 0, 0, 1, 2, 5, 14], [1e6, 2e6, 5e5, 4e6]])
def test_the_estimates_reproduce_the_mean_and_the_variance(counts):
    mu, sigma = moment_estimates(counts)
    rate, moments = stats.lognorm(sigma, scale=np.exp(mu)), (np.mean(counts), np.var(counts))
    assert (rate.mean(), rate.mean() + rate.var()) == pytest.approx(moments)
    assert mean_and_variance(mu, sigma) == pytest.approx(moments)


def test_counts_narrower_than_a_poisson_give_a_poisson():
    assert moment_estimates([2, 3, 4]) == pytest.approx((np.log(3), 0))


@pytest.mark.parametrize(("counts", "message"), [([0, 0], "all zero"), ([1, -1], r"counts\[1\]")])
def test_bad_input_is_named(counts, message):
    with pytest.raises(ValueError, match=message):
        moment_estimates(counts)
