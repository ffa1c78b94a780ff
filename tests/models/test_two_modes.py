import numpy as np
import pytest
from scipy import integrate, stats

from vi_helpers.models import two_modes


@pytest.mark.parametrize(("m", "s", "d"), [(1, 0.5, 2), (-4, 3, 3), (4, 0.4, 0.6)])
def test_both_divergences_match_adaptive_quadrature(m, s, d):
    def integrands(z):
        log_p = np.logaddexp(*np.log([0.4, 0.6]) + stats.norm.logpdf(z, [-d, d], 0.5))
        log_q = stats.norm.logpdf(z, m, s)
        return np.exp([log_q, log_p]) * [log_q - log_p, log_p - log_q]

    expected, _ = integrate.quad_vec(integrands, -35, 35, points=[-d, m, d])
    assert two_modes.divergences(m, s, d) == pytest.approx(expected)


@pytest.mark.parametrize("d", [0.6, 1.2, 1.4, 2])
@pytest.mark.parametrize("forward", [False, True])
def test_the_best_q_beats_a_search_of_the_whole_family(d, forward):
    means, sds = np.linspace(-3, 3, 61), np.linspace(0.3, 2.5, 45)
    searched = min(two_modes.divergences(means, s, d)[forward].min() for s in sds)
    best = two_modes.divergences(*two_modes.best_q(d, forward=forward), d)[forward]
    assert best <= searched + 1e-7


def test_far_apart_the_best_q_is_the_heavier_peak():
    assert two_modes.best_q(3) == pytest.approx((3, 0.5), abs=1e-3)
    assert two_modes.divergences(3, 0.5, 3)[0] == pytest.approx(-np.log(0.6))
