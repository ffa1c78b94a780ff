import numpy as np
import pytest
from scipy import signal, stats

from vi_helpers.inference.draws import from_chain
from vi_helpers.inference.effective_size import effective_sample_size
from vi_helpers.inference.reporting import FitWarning


def autoregression(correlation, shape):
    noise = np.random.default_rng(0).standard_normal(shape)
    return signal.lfilter([1], [1, -correlation], noise)


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9, 0.98])
def test_an_autoregression_is_worth_what_its_closed_form_says(correlation):
    sizes = [effective_sample_size(chain) for chain in autoregression(correlation, (10, 50_001))]
    assert np.mean(sizes) == pytest.approx(50_001 * (1 - correlation) / (1 + correlation), rel=0.1)


def test_the_standard_error_is_the_spread_of_the_mean_over_chains():
    runs = [from_chain(c[:, None], ["z"], 1, "") for c in autoregression(0.7, (400, 4000))]
    spread = np.std([run.marginal("z").mean() for run in runs])
    assert np.mean([run.standard_error for run in runs]) == pytest.approx(spread, rel=0.12)


@pytest.mark.parametrize(
    "chain",
    [np.full(1000, 0.1), np.arange(1000), autoregression(0, 1000) + np.repeat([0, 5], 500)],
    ids=["stuck", "drifting", "jumping once"],
)
def test_a_chain_that_has_not_mixed_is_worth_almost_nothing(chain):
    assert 1 <= effective_sample_size(chain) < 5
    with pytest.warns(FitWarning, match="draws of z are worth only .* Try this."):
        result = from_chain(chain[:, None], ["z"], 0, "Try this.")
    assert not result.converged and "did not converge" in repr(result)


def test_no_chain_is_worth_more_than_its_length():
    assert effective_sample_size([1, -1] * 50) == 100


def test_a_short_chain_is_refused():
    with pytest.raises(ValueError, match="chain has 3 draws"):
        effective_sample_size([1, 2, 3])


def test_draws_stand_in_for_their_distribution():
    truth = stats.gamma(9)
    values = truth.rvs(40_000, random_state=np.random.default_rng(0))
    result = from_chain(np.column_stack([values, -values]), ["up", "down"], 1, "")
    expected = [truth.mean(), truth.std(), *truth.ppf([0.025, 0.975])]
    assert list(result.summary().loc["up"]) == pytest.approx(expected, rel=0.02)
    assert result.marginal("down").pdf([-7, -10]) == pytest.approx(truth.pdf([7, 10]), rel=0.06)
    resampled = result.sample(50, rng=1)
    assert resampled.shape == (50, 2) and np.all(resampled.sum(axis=1) == 0)
    assert not result.draws.flags.writeable
