import numpy as np
import pytest

from vi_helpers.inference import FitWarning, fit, hmc


@pytest.mark.slow
def test_a_fit_whose_data_were_replaced_is_not_judged_by_the_new_ones():
    def log_density(z):
        return -((z[:, 0] - x) ** 2)

    x = 0
    first = fit(log_density, 1)
    x = 0.1
    second = fit(log_density, 1)
    with pytest.warns(FitWarning, match="data have probably been replaced"):
        assert np.isnan(first.pareto_k)
    assert "unknown, since the data have changed" in repr(first) and "good" in repr(second)
    with pytest.raises(ValueError, match="data have probably been replaced"):
        hmc(first)
    assert hmc(log_density, 1, start=first).draws.mean() == pytest.approx(0.1, abs=0.05)


def test_a_random_log_density_is_not_taken_for_a_changed_one():
    rng = np.random.default_rng(0)
    result = fit(lambda z: -((z[:, 0] - rng.normal(0, 0.05)) ** 2), 1)
    assert not np.isnan(result.pareto_k)
