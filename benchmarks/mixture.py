"""`mixture.cavi` against scikit-learn's `BayesianGaussianMixture`, on 100,000 simulated points.

Both start from the same responsibilities, with the same finite Dirichlet prior and `reg_covar=0`,
so they do the same arithmetic and neither pays for its initialisation. Ours runs until it
converges, computing its complete ELBO at every sweep; scikit-learn is given as many sweeps. It is
timed on the points stored by rows and by columns, and the faster counts. Times are medians of 3.
"""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture

from benchmarks._measure import report, timed
from vi_helpers.inference.arrays import Array
from vi_helpers.models import mixture

N = 100_000


def simulate(dim: int, n_components: int) -> tuple[Array, Array]:
    """Overlapping clusters, and a start that has about half of the labels right."""
    rng = np.random.default_rng(0)
    labels = rng.integers(n_components, size=N)
    centres = rng.normal(0, 6 / np.sqrt(dim), (n_components, dim))
    shapes = np.eye(dim) + rng.normal(0, 0.3 / np.sqrt(dim), (n_components, dim, dim))
    points = centres[labels] + np.einsum("nij,nj->ni", shapes[labels], rng.normal(size=(N, dim)))
    guesses = np.where(rng.random(N) < 0.5, labels, rng.integers(n_components, size=N))
    return points, np.eye(n_components)[guesses]


def peer_means(points: Array, start: Array, sweeps: int) -> Array:
    class FromStart(BayesianGaussianMixture):
        def _initialize_parameters(self, points: Array, *args: Any, **kwargs: Any) -> None:
            self._initialize(points, start)

    peer = FromStart(
        n_components=start.shape[1],
        weight_concentration_prior_type="dirichlet_distribution",
        weight_concentration_prior=0.01,
        mean_precision_prior=0.1,
        covariance_prior=np.diag(points.var(axis=0)),
        reg_covar=0,
        tol=0,
        max_iter=sweeps - 1,  # it does not count its first global step
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return peer.fit(points).means_


def compare(dim: int, n_components: int) -> tuple[float, float]:
    """How many times faster ours is, and the largest difference between the means."""
    points, start = simulate(dim, n_components)
    ours, fit = timed(lambda: mixture.cavi(points, n_components, start=start, tolerance=0.01), 3)
    sweeps, by_columns = len(fit.elbo), np.asfortranarray(points)
    theirs, means = timed(lambda: peer_means(points, start, sweeps), 3)
    theirs = min(theirs, timed(lambda: peer_means(by_columns, start, sweeps), 3)[0])
    difference = np.abs(fit.means - means).max()
    print(
        f"{dim} columns, {n_components} components, {sweeps} sweeps: ours {ours:.2f} s, "
        f"scikit-learn {theirs:.2f} s; the means differ by {difference:.1e}"
    )
    return theirs / ours, difference


def main() -> None:
    ratios, differences = zip(compare(2, 3), compare(2, 6), compare(10, 6), strict=True)
    report("mixture, times faster than scikit-learn, at worst", min(ratios), at_least=1.5)
    report("mixture, largest difference in the means", max(differences), at_most=1e-6)


if __name__ == "__main__":
    main()
