"""Spare components empty, real clusters stay, and joined ones are split."""

import numpy as np
import pytest
from seeds import some

from vi_helpers import datasets
from vi_helpers.inference import FitWarning
from vi_helpers.models import mixture

pytestmark = pytest.mark.slow

FAITHFUL = datasets.load("old_faithful").to_numpy()
ONE_GAUSSIAN = np.random.default_rng(0).normal(size=(200, 10))


def sizes(fit):
    return sorted(size for size in fit.responsibilities.sum(axis=0).round() if size)


@pytest.mark.parametrize("seed", some(range(6)))
@pytest.mark.parametrize(("n", "dim"), [(200, 10), (50, 10), (200, 20)])
def test_one_gaussian_ends_in_one_component(n, dim, seed):
    points = np.random.default_rng(seed).normal(size=(n, dim))
    fit = mixture.cavi(points, 6, rng=seed)
    log_p_of_one_label = sum(np.log((0.01 + i) / (0.06 + i)) for i in range(n))  # Pólya's urn
    assert fit.converged and sizes(fit) == [n]
    assert fit.elbo[-1] == pytest.approx(mixture.exact(points, 1).log_evidence + log_p_of_one_label)
    assert np.diff(fit.elbo).min() > -1e-9


@pytest.mark.parametrize("seed", some(range(5)))
@pytest.mark.parametrize("dim", [2, 10])
def test_real_clusters_stay_even_if_small(dim, seed):
    rng, true_sizes = np.random.default_rng(seed), [20, 80, 200]
    centres = np.repeat(10 * np.eye(3, dim), true_sizes, axis=0)
    assert sizes(mixture.cavi(rng.normal(centres), 8, rng=seed)) == true_sizes


@pytest.mark.parametrize("seed", some(range(3)))
def test_a_chance_cluster_of_old_faithful_goes(seed):
    plain, pruned = (
        mixture.cavi(FAITHFUL, 6, kappa0=0.01, prune=p, rng=seed) for p in (False, True)
    )
    assert len(sizes(plain)) == 3 and sizes(pruned) == [97, 175]
    np.testing.assert_array_equal(pruned.elbo[: len(plain.elbo)], plain.elbo)


def test_clusters_are_not_joined_only_because_the_prior_is_wide():
    points = np.vstack([FAITHFUL, [360, 79]])
    assert sizes(mixture.cavi(points, 6)) == pytest.approx([1, 97, 175], abs=2)


@pytest.mark.parametrize("seed", some(range(6)))
@pytest.mark.parametrize(
    "centres",
    [[(0, 0), (7, 0), (0, 7), (7, 7), (20, 3)], [(0, 0), (7, 0), (14, 0), (21, 0), (0, 300)]],
    ids=["square", "row"],
)
def test_a_random_start_finds_every_cluster(centres, seed):
    points = np.random.default_rng(seed).normal(np.repeat(centres, 50, axis=0))
    assert sizes(mixture.cavi(points, 5, rng=seed)) == pytest.approx([50] * 5, abs=1)


def test_a_start_of_ones_own_is_pruned_only_on_request():
    start = mixture.cavi(ONE_GAUSSIAN, 6, prune=False).responsibilities
    assert len(sizes(mixture.cavi(ONE_GAUSSIAN, 6, start=start))) == 6
    assert sizes(mixture.cavi(ONE_GAUSSIAN, 6, start=start, prune=True)) == [200]


def test_a_fit_that_runs_out_of_sweeps_while_pruning_says_so():
    plain = mixture.cavi(ONE_GAUSSIAN, 6, prune=False)
    with pytest.warns(FitWarning, match="Raise max_sweeps"):
        fit = mixture.cavi(ONE_GAUSSIAN, 6, max_sweeps=len(plain.elbo))
    assert not fit.converged
    np.testing.assert_array_equal(fit.responsibilities, plain.responsibilities)
