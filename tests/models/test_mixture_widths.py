"""The default prior gives each cluster the width of its own points."""

import numpy as np
import pytest

from vi_helpers import datasets
from vi_helpers.inference import FitWarning
from vi_helpers.models import mixture

FAITHFUL = datasets.load("old_faithful")


def blobs(centres, sds=1, n=100, seed=0):
    """A list of clusters, each of shape (n, d)."""
    rng, centres = np.random.default_rng(seed), np.reshape(centres, (len(centres), -1))
    sds = np.broadcast_to(sds, len(centres))
    return [rng.normal(m, sd, (n, len(m))) for m, sd in zip(centres, sds, strict=True)]


def assert_own_widths(fit, clusters):
    """Each cluster's sd is within a tenth of its points' own, in every direction."""
    assert fit.converged
    for members in clusters:
        k = np.linalg.norm(fit.means - members.mean(axis=0), axis=1).argmin()
        own = np.atleast_2d(np.cov(members.T))
        ratios = np.sqrt(np.linalg.eigvals(np.linalg.solve(own, fit.covariances[k])).real)
        assert ratios == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("spare", [0, 3])
@pytest.mark.parametrize(
    "clusters",
    [
        blobs([0, 20]),
        blobs([0, 60]),
        blobs([[0, 0], [1e9, 1e9]]),
        blobs([0, 1e5]),
        blobs([0, 100], n=20),
        blobs([0, 100], sds=[0.01, 5]),
        blobs([[0, 0, 0], [0, 100, 0]]),
        blobs([[0] * 10, [100] * 10]),
        [np.linalg.multi_dot([*blobs([[0, 0]]), [[1, 1], [0, 0.01]]])],
    ],
    ids=[
        "near",
        "far",
        "1e9",
        "very far",
        "few",
        "unequal",
        "one column",
        "ten columns",
        "thin and slanted",
    ],
)
def test_clusters_get_their_own_widths(clusters, spare):
    assert_own_widths(mixture.cavi(np.vstack(clusters), len(clusters) + spare), clusters)


@pytest.mark.parametrize("prior", [{"scatter0": [[1]]}, {"kappa0": 1e-6}, {"m0": [1000]}], ids=str)
def test_what_the_user_leaves_of_the_prior_is_narrowed(prior):
    clusters = blobs([0, 100])
    assert_own_widths(mixture.cavi(np.vstack(clusters), 2, **prior), clusters)


def test_a_prior_that_the_user_passes_is_kept():
    clusters = blobs([0, 100])
    fit = mixture.cavi(np.vstack(clusters), 2, m0=[50], kappa0=1e-9, scatter0=[[1000]])
    expected = [(1000 + 100 * members.var()) / 101 for members in clusters]
    assert sorted(fit.covariances.ravel()) == pytest.approx(sorted(expected))


@pytest.mark.parametrize(("centres", "wild"), [([0, 10, 100, 110], []), ([0, 10], [[[700]]])])
def test_clusters_that_a_wide_prior_would_join_are_found(centres, wild):
    clusters = blobs(centres)
    assert_own_widths(mixture.cavi(np.vstack(clusters + wild), 6), clusters)


@pytest.mark.parametrize("n_components", [3, 6])
@pytest.mark.parametrize("typo", [360, 36_000, 1e20])
def test_one_mistyped_eruption_leaves_the_clusters_their_widths(typo, n_components):
    points, rest = FAITHFUL.copy(), FAITHFUL[1:].to_numpy()
    points.loc[0, "eruptions"] = typo
    is_short = rest[:, 0] < 3
    assert_own_widths(mixture.cavi(points, n_components), [rest[is_short], rest[~is_short]])


def test_the_exact_posterior_has_the_same_prior():
    points = np.vstack(blobs([0, 1000], n=6))
    exact, fit = mixture.exact(points, 2), mixture.cavi(points, 2)
    assert fit.covariances.max() < 4
    assert exact.log_evidence - fit.elbo[-1] == pytest.approx(
        np.log(2), abs=1e-3
    )  # the mirror image


def test_widths_that_no_prior_can_span_fail():
    with pytest.warns(FitWarning, match="The fit failed") as caught:
        fit = mixture.cavi(np.vstack(blobs([0, 1e12], sds=[1, 1e10])), 2)
    assert not fit.converged and caught[0].filename == __file__


@pytest.mark.parametrize(("slope", "intercept"), [(0, 0.1), (0, 1e9), (1.8, 32)])
def test_a_column_that_adds_nothing_changes_nothing(slope, intercept):
    x = np.vstack(blobs([0, 5]))
    alone, both = mixture.cavi(x, 3), mixture.cavi(np.hstack([x, slope * x + intercept]), 3)
    assert np.sum(both.weights > 0.4) == 2
    assert both.responsibilities == pytest.approx(alone.responsibilities)
    assert both.means == pytest.approx(alone.means * [1, slope] + [0, intercept])
    assert both.covariances == pytest.approx(alone.covariances * np.outer([1, slope], [1, slope]))
