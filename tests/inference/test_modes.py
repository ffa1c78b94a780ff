import autograd.numpy as anp
import numpy as np
import pytest
from seeds import some

from vi_helpers.inference import FitWarning, fit, hmc

FAMILIES = pytest.mark.parametrize("family", ["full", "diagonal"])
ROUTES = pytest.mark.parametrize("gradient", [None, "auto"])


def two_modes(peak):
    def log_density(z):
        left, right = (-anp.sum((z - sign * peak) ** 2, axis=1) / 2 for sign in (-1, 1))
        return anp.logaddexp(left, right)

    return log_density


@pytest.mark.slow
@FAMILIES
@ROUTES
@pytest.mark.parametrize("peak", some([[0, 6], [6], [4, 0, -4], [3]]), ids=str)
@pytest.mark.filterwarnings("ignore:The posterior seems to have several modes")
def test_q_does_not_stay_in_the_empty_middle(peak, gradient, family):
    peak = np.array(peak)
    for seed in some(range(3)):
        q = fit(two_modes(peak), len(peak), gradient=gradient, family=family, rng=seed).q
        assert min(np.abs(q.mean - peak).max(), np.abs(q.mean + peak).max()) < 0.1
        assert q.sd == pytest.approx(1, abs=0.1)


def test_the_warning_stays_with_the_fit_and_with_its_chains():
    with pytest.warns(FitWarning, match=r"several modes.* near z = \[-?[56]"):
        result = fit(two_modes(6), 1)
    assert "several modes" in repr(result) and "good" not in repr(result)
    with pytest.warns(FitWarning, match="several modes"):
        assert not hmc(result, n_draws=200, warmup=100).converged


@pytest.mark.slow
@ROUTES
@pytest.mark.parametrize(
    "log_density",
    [
        pytest.param(two_modes(np.array([1.5, 0])), id="a shallow dip"),
        pytest.param(lambda z: -anp.sum(z**4, axis=1), id="a flat top"),
        pytest.param(lambda z: -(z[:, 0] ** 2) - (z[:, 1] - z[:, 0] ** 2) ** 2, id="a banana"),
        pytest.param(lambda z: -3 * anp.sum(anp.log1p(z**2 / 5), axis=1), id="heavy tails"),
    ],
)
def test_a_posterior_without_a_valley_raises_no_alarm(log_density, gradient):
    assert fit(log_density, 2, gradient=gradient).caution == ""


@ROUTES
def test_a_far_better_mode_wins_and_an_equal_one_is_named(gradient):
    def lopsided(lead):
        return lambda z: anp.logaddexp(-(z[:, 0] ** 2) / 2, lead - (z[:, 0] - 25) ** 2 / 2)

    assert fit(lopsided(10), 1, gradient=gradient).q.mean == pytest.approx([25], abs=0.05)
    assert fit(lopsided(-10), 1, gradient=gradient).q.mean == pytest.approx([0], abs=0.05)
    with pytest.warns(FitWarning, match=r"several modes.* near z = \[2[45]"):
        fit(lopsided(0), 1, gradient=gradient)
