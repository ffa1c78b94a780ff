import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from vi_helpers.inference import FitWarning, Gaussian, coordinate_ascent, kl, update_on_grid
from vi_helpers.models import noisy_sum, two_scales


def random_target(dim, seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(dim, dim))
    return Gaussian(rng.normal(0, 3, dim), root @ root.T + np.eye(dim))


@given(st.integers(1, 6), st.integers(0, 1000))
def test_the_elbo_rises_to_the_exact_means_and_stays_under_the_evidence(dim, seed):
    target = random_target(dim, seed)
    fit = coordinate_ascent(target, log_evidence=-3)
    assert fit.converged and fit.q.mean == pytest.approx(target.mean, abs=1e-7)
    assert np.diff(fit.elbo).min() > -1e-12 and fit.elbo.max() < -3 + 1e-12


def test_no_factorised_gaussian_is_closer():
    target = random_target(3, 0)
    best = optimize.minimize(
        lambda p: kl(Gaussian(p[:3], np.diag(np.exp(p[3:]))), target), np.zeros(6)
    )
    assert coordinate_ascent(target).q.sd == pytest.approx(np.exp(best.x[3:] / 2), rel=1e-4)


def test_running_out_of_sweeps_warns():
    with pytest.warns(FitWarning, match="max_sweeps"):
        assert not coordinate_ascent(random_target(3, 0), max_sweeps=2).converged


def test_a_factor_on_a_grid_turns_gaussian_in_one_update():
    grid = np.linspace(-8, 8, 801)
    table = noisy_sum.posterior(3).log_density(np.stack(np.meshgrid(grid, grid, indexing="ij"), -1))
    block = (abs(grid + 1) < 0.505).astype(float)
    expected = stats.norm((3 + 1) / 2, 0.5**0.5).pdf(grid)
    assert update_on_grid(table, block, grid) == pytest.approx(expected, abs=1e-9)


def test_the_noisy_sums_evidence_is_a_normal_density():
    assert noisy_sum.log_evidence(1.5, noise_var=0.25) == pytest.approx(
        stats.norm(0, 1.5).logpdf(1.5)
    )


@pytest.mark.parametrize("forward", [False, True])
def test_the_best_round_q_minimises_its_kl(forward):
    p = two_scales.posterior(0.7, 2.5)

    def divergence(sd):
        q = two_scales.approximation(sd)
        return kl(p, q) if forward else kl(q, p)

    best = optimize.minimize_scalar(divergence, bounds=(0.1, 5)).x
    assert two_scales.best_sd(p, forward=forward) == pytest.approx(best, rel=1e-4)


def test_tiny_steps_far_along_a_ridge_are_not_taken_for_the_end():
    ridge = Gaussian([1e9 + 0.3, 1e9 + 0.3], [[1, 1 - 1e-7], [1 - 1e-7, 1]])
    with pytest.warns(FitWarning, match="Raise max_sweeps"):
        assert not coordinate_ascent(ridge, start=[1e9, 1e9], max_sweeps=50).converged
