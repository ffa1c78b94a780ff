import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from seeds import some
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture

from vi_helpers import datasets
from vi_helpers.inference import FitWarning
from vi_helpers.models import mixture

FAITHFUL = datasets.load("old_faithful")
X = FAITHFUL.to_numpy()
PRIOR = {"m0": [3, 60], "kappa0": 0.3, "nu0": 3.5, "scatter0": [[1, 2], [2, 90]]}


def log_evidence_point_by_point(points, m0, kappa0, nu0, scatter0):
    """Σ log p(xᵢ | the points before it), each a Student t."""
    mean, kappa, nu, scatter, total = np.array(m0), kappa0, nu0, np.array(scatter0), 0
    for x in points:
        df = nu - len(x) + 1
        total += stats.multivariate_t(mean, scatter * (kappa + 1) / (kappa * df), df).logpdf(x)
        scatter = scatter + np.outer(x - mean, x - mean) * kappa / (kappa + 1)
        mean, kappa, nu = mean + (x - mean) / (kappa + 1), kappa + 1, nu + 1
    return total


@pytest.mark.slow
@pytest.mark.parametrize(("n_components", "alpha0"), some([(6, 0.01), (2, 1.0), (6, 10.0)]))
@pytest.mark.parametrize("max_sweeps", [3, 1000])
def test_matches_scikit_learn_from_the_same_start(n_components, alpha0, max_sweeps):
    start = np.random.default_rng(0).dirichlet(np.ones(n_components), len(X))

    class Peer(BayesianGaussianMixture):
        def _initialize_parameters(self, X, *args, **kwargs):
            self._initialize(X, start)

    def fit():
        return mixture.cavi(
            X, n_components, start=start, max_sweeps=max_sweeps, alpha0=alpha0, **PRIOR
        )

    if max_sweeps == 3:
        with pytest.warns(FitWarning, match="after 3 sweeps"):
            ours = fit()
    else:
        ours = fit()
    assert ours.converged == (max_sweeps > 3)
    peer = Peer(
        n_components=n_components,
        weight_concentration_prior_type="dirichlet_distribution",
        weight_concentration_prior=alpha0,
        mean_prior=PRIOR["m0"],
        mean_precision_prior=PRIOR["kappa0"],
        degrees_of_freedom_prior=PRIOR["nu0"],
        covariance_prior=PRIOR["scatter0"],
        reg_covar=0,
        tol=0,
        max_iter=len(ours.elbo) - 1,  # it does not count its first global step
    )
    with pytest.warns(ConvergenceWarning):
        peer.fit(X)
    assert ours.means == pytest.approx(peer.means_, abs=1e-9)
    assert ours.covariances == pytest.approx(peer.covariances_, abs=1e-8)
    assert ours.weights == pytest.approx(peer.weights_, abs=1e-9)
    assert ours.responsibilities == pytest.approx(peer.predict_proba(X), abs=1e-9)


def test_with_one_component_the_elbo_is_the_evidence():
    evidence = log_evidence_point_by_point(X, **PRIOR)
    assert mixture.cavi(X, 1, **PRIOR).elbo == pytest.approx(evidence, abs=1e-8)
    assert mixture.exact(X, 1, **PRIOR).log_evidence == pytest.approx(evidence, abs=1e-8)


@pytest.mark.slow
def test_the_elbo_is_its_definition_with_every_constant():
    x, rng, n_draws = X[:12], np.random.default_rng(0), 2000
    fit = mixture.cavi(x, 3, alpha0=5, **PRIOR)
    r, pi = fit.responsibilities, rng.dirichlet(fit.alpha, n_draws)
    terms = special.entr(r).sum() + np.log(pi) @ r.sum(axis=0)
    terms += stats.dirichlet.logpdf(pi.T, [5] * 3) - stats.dirichlet.logpdf(pi.T, fit.alpha)

    def log_normal(x, mean, precision):
        distance = np.einsum("si,sij,sj->s", x - mean, precision, x - mean)
        return (np.log(np.linalg.det(precision / (2 * np.pi))) - distance) / 2

    for q, weights in zip(fit.components, r.T, strict=True):
        wishart = stats.wishart(q.nu, np.linalg.inv(q.scatter))
        lam = wishart.rvs(n_draws, random_state=rng)
        root = np.linalg.cholesky(np.linalg.inv(q.kappa * lam))
        mu = q.mean + (root @ rng.standard_normal((n_draws, 2, 1)))[..., 0]
        terms += weights @ [log_normal(point, mu, lam) for point in x]
        terms += stats.wishart.logpdf(lam.T, PRIOR["nu0"], np.linalg.inv(PRIOR["scatter0"]))
        terms += log_normal(PRIOR["m0"], mu, PRIOR["kappa0"] * lam)
        terms -= wishart.logpdf(lam.T) + log_normal(q.mean, mu, q.kappa * lam)
    # At the optimum the terms hardly vary, so this is a sharp test.
    assert fit.elbo[-1] == pytest.approx(terms.mean(), abs=4 * stats.sem(terms) + 1e-9)


def test_exact_is_the_sum_over_assignments():
    x, log_joint = X[:4], []
    for z in map(np.array, itertools.product(range(3), repeat=4)):
        urn = [(0.7 + np.sum(z[:i] == z[i])) / (3 * 0.7 + i) for i in range(4)]
        clusters = [log_evidence_point_by_point(x[z == k], **PRIOR) for k in range(3)]
        log_joint.append(np.log(urn).sum() + sum(clusters))
    exact = mixture.exact(x, 3, alpha0=0.7, **PRIOR)
    assert exact.log_evidence == pytest.approx(special.logsumexp(log_joint))
    assert exact.probabilities == pytest.approx(special.softmax(log_joint))
    assert mixture.cavi(x, 3, alpha0=0.7, **PRIOR).elbo[-1] < exact.log_evidence


@pytest.mark.slow
@given(
    n=st.integers(2, 40),
    dim=st.integers(1, 5),
    n_components=st.integers(1, 7),
    alpha0=st.sampled_from([1e-3, 1, 30]),
    repeats=st.sampled_from([1, 5]),
    seed=st.integers(0, 1000),
)
def test_the_elbo_never_falls(n, dim, n_components, alpha0, repeats, seed):
    points = np.random.default_rng(seed).standard_cauchy((n, dim)).repeat(repeats, axis=0)
    fit = mixture.cavi(points, n_components, alpha0=alpha0, rng=seed)
    assert np.diff(fit.elbo).min() > -1e-8
    assert fit.responsibilities.sum(axis=1) == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_spare_components_empty_on_old_faithful(seed):
    fit = mixture.cavi(FAITHFUL, 6, rng=seed)
    short = np.sum(X[:, 0] < 3)
    assert sorted(fit.summary()["points"]) == pytest.approx([0] * 4 + [short, 272 - short], abs=0.5)
    assert np.diff(fit.elbo).min() > -1e-9
    assert "mean of waiting" in repr(fit) and "mean of waiting" in fit._repr_html_()


@pytest.mark.parametrize(("scale", "shift"), [([1e-9, 1e9], 0), ([1, 1], 1e8)])
def test_units_do_not_matter(scale, shift):
    plain, moved = mixture.cavi(X, 2), mixture.cavi(X * scale + shift, 2)
    assert moved.responsibilities == pytest.approx(plain.responsibilities, abs=1e-5)
    assert moved.elbo[-1] == pytest.approx(plain.elbo[-1] - len(X) * np.log(scale).sum())


@pytest.mark.parametrize(
    ("points", "n_components", "prior"),
    [
        ([[0, 0], [1, 2]] * 50, 5, {}),
        (X[:3], 10, {}),
        (X[:, [0, 0]], 3, {}),
        (np.column_stack([X, np.full(len(X), 0.1)]), 3, {"scatter0": np.eye(3)}),
        ([[1, 2]] * 9, 3, {"scatter0": np.eye(2)}),
        ([[1, 2]], 2, {"scatter0": np.eye(2)}),
        ([*X, [1e6, -1e6]], 3, {}),
        ([1, 2, 2, 50], 2, {}),
        (FAITHFUL["waiting"], 2, {}),
    ],
    ids=[
        "duplicates",
        "few",
        "collinear",
        "constant",
        "identical",
        "one",
        "outlier",
        "flat",
        "series",
    ],
)
def test_degenerate_points_give_a_finite_fit(points, n_components, prior):
    fit = mixture.cavi(points, n_components, **prior)
    assert fit.converged and fit.means.shape[0] == n_components
    for values in (fit.elbo, fit.means, fit.covariances, fit.weights, fit.responsibilities):
        assert np.isfinite(values).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"points": [[1, 0.1]] * 3}, "do not vary.*scatter0"),
        ({"points": [[1, 2], [3, np.nan]]}, r"points\[1, 1\] = nan"),
        ({"points": [[1, 2], [3, 1e200]]}, "too large"),
        ({"points": [[1, 2], [3]]}, "different lengths"),
        ({"points": []}, "empty"),
        ({"points": ["a", "b"]}, "not a number"),
        ({"n_components": 0}, "n_components"),
        ({"alpha0": 0}, "alpha0"),
        ({"m0": [1]}, "m0 has length 1"),
        ({"nu0": 1}, "more than 1"),
        ({"scatter0": np.eye(3)}, "2 by 2"),
        ({"scatter0": [[1, 2], [2, 1]]}, "positive definite"),
        ({"scatter0": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"points": X[:, [0, 0]], "scatter0": 1e-30 * np.eye(2)}, "scatter0"),
        ({"start": np.ones((272, 3)) / 3}, "start has shape"),
        ({"start": np.ones((272, 2))}, "is not 1"),
        ({"start": [[2, -1]] * 272}, "negative"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        mixture.cavi(**{"points": X, "n_components": 2} | change)


def test_exact_refuses_too_many_assignments():
    with pytest.raises(ValueError, match=r"2\^272 ways"):
        mixture.exact(X, 2)


def test_a_fit_is_repeatable_and_read_only():
    fit = mixture.cavi(X, 3, rng=5)
    assert np.array_equal(fit.elbo, mixture.cavi(X, 3, rng=np.random.default_rng(5)).elbo)
    for array in (fit.responsibilities, fit.components[0].scatter):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
