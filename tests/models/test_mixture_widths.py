"""When the prior widens a cluster, a warning says so, and its advice works."""

import numpy as np
import pytest
from sklearn.datasets import load_iris

from vi_helpers import datasets
from vi_helpers.inference import FitWarning
from vi_helpers.models import mixture

FAITHFUL = datasets.load("old_faithful")


def blobs(centres, sds=1, n=100, seed=0):
    """A list of clusters, each of shape (n, d)."""
    rng, centres = np.random.default_rng(seed), np.reshape(centres, (len(centres), -1))
    sds = np.broadcast_to(sds, len(centres))
    return [rng.normal(m, sd, (n, len(m))) for m, sd in zip(centres, sds, strict=True)]


def fit_as_advised(points, n_components, **prior):
    """The second fit, with the warning's keywords pasted in. It must not warn again."""
    with pytest.warns(FitWarning, match="The prior makes") as caught:
        mixture.cavi(points, n_components, **prior)
    [warning] = caught
    assert warning.filename == __file__
    keywords = str(warning.message).split("pass ")[-1].removesuffix(".")
    return mixture.cavi(points, n_components, **prior | eval(f"dict({keywords})"))


def assert_own_widths(fit, clusters):
    """Each cluster's sd is within a tenth of its points' own, in every direction."""
    for members in clusters:
        k = np.linalg.norm(fit.means - members.mean(axis=0), axis=1).argmin()
        own = np.atleast_2d(np.cov(members.T))
        ratios = np.sqrt(np.linalg.eigvals(np.linalg.solve(own, fit.covariances[k])).real)
        assert ratios == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("spare", [0, 3])
@pytest.mark.parametrize(
    "clusters",
    [
        blobs([0, 100]),
        blobs([0, 1e5]),
        blobs([0, 100], n=20),
        blobs([0, 100], sds=[0.01, 5]),
        blobs([[0, 0, 0], [0, 100, 0]]),
        blobs([[0] * 10, [100] * 10]),
        [np.linalg.multi_dot([*blobs([[0, 0]]), [[1, 1], [0, 0.01]]])],
    ],
    ids=["far", "very far", "few", "unequal", "one column", "ten columns", "thin and slanted"],
)
def test_the_advice_gives_the_clusters_own_widths(clusters, spare):
    assert_own_widths(fit_as_advised(np.vstack(clusters), len(clusters) + spare), clusters)


@pytest.mark.parametrize("prior", [{"scatter0": [[1]]}, {"kappa0": 1e-6}, {"m0": [1000]}], ids=str)
def test_either_term_of_the_prior_is_enough_for_a_warning(prior):
    clusters = blobs([0, 100])
    assert_own_widths(fit_as_advised(np.vstack(clusters), 2, **prior), clusters)


@pytest.mark.parametrize(("centres", "wild"), [([0, 10, 100, 110], []), ([0, 10], [[[700]]])])
def test_clusters_that_the_prior_joins_are_noticed(centres, wild):
    clusters = blobs(centres)
    assert_own_widths(fit_as_advised(np.vstack(clusters + wild), 6), clusters)


@pytest.mark.parametrize("n_components", [3, 6])
@pytest.mark.parametrize("typo", [360, 36_000])
def test_one_mistyped_eruption(typo, n_components):
    points, rest = FAITHFUL.copy(), FAITHFUL[1:].to_numpy()
    points.loc[0, "eruptions"] = typo
    with pytest.warns(FitWarning, match="in eruptions.*wild values"):
        mixture.cavi(points, n_components)
    is_short = rest[:, 0] < 3
    assert_own_widths(fit_as_advised(points, n_components), [rest[is_short], rest[~is_short]])


def test_no_prior_is_advised_that_would_be_refused():
    with pytest.warns(FitWarning, match="fit the distant groups separately"):
        mixture.cavi(np.vstack(blobs([0, 1e9])), 2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_components", [1, 2, 3, 6])
def test_real_data_raise_no_alarm(n_components):
    for points in (FAITHFUL, FAITHFUL[:12], FAITHFUL["eruptions"], load_iris().data):
        mixture.cavi(points, n_components)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("n", "dim"), [(5, 2), (15, 10), (30, 1), (100, 2), (100, 10)])
def test_ordinary_blobs_raise_no_alarm(n, dim, seed):
    centres = np.random.default_rng(seed).uniform(-5, 5, (3, dim))
    mixture.cavi(np.vstack(blobs(centres, n=n, seed=seed)), 5)
