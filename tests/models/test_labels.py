"""Shuffle the rows and columns of labelled inputs: the result is the same, or they are refused."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import scipy
from hypothesis import given, settings
from hypothesis import strategies as st

from vi_helpers.chapters.mixture.plots import clusters
from vi_helpers.chapters.own_model.plots import forecast
from vi_helpers.inference import (
    Gaussian,
    NormalWishart,
    coordinate_ascent,
    dirichlet,
    kl,
    natural_gradient,
    sweep,
)
from vi_helpers.inference.posterior import GaussianFit
from vi_helpers.models import eight_schools, mixture, o_rings, poisson_lognormal, radon, student_t
from vi_helpers.plots import predictive

# The fits are cut short, since it is their inputs that are tested.
pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::vi_helpers.inference.FitWarning"),
]

N = 12
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "y": RNG.integers(7, size=N),
        "a": RNG.normal(size=N),
        "b": RNG.normal(size=N),
        "s": RNG.uniform(0.5, 2, N),
        "town": pd.Categorical(["Ayr", "Ely", "York"] * (N // 3)),
    }
)
COV = np.cov(RNG.normal(size=(N, 3 * N)))
Z = RNG.normal(size=(3, N + 2))

UNIQUE = {
    "names": pd.Index(list("qwertyuiopas")),
    "ids": pd.Index(range(100, 100 + N)),
    "ids from 0": pd.RangeIndex(N, name="id"),
    "dates": pd.date_range("2020-01-01", periods=N),
    "pairs": pd.MultiIndex.from_product([range(3), range(4)], names=["site", "visit"]),
}
DOUBTFUL = {"row numbers": pd.RangeIndex(N), "repeats": pd.Index(np.arange(N) // 2)}


class Inputs:
    """The table's columns under some labels. With an `rng`, each comes in an order of its own."""

    def __init__(self, labels, rng=None):
        self.labels, self.rng = labels, rng
        self.table = TABLE.set_axis(labels)

    def __getitem__(self, columns):
        return self.shuffled(self.table[columns])

    def shuffled(self, values):
        if self.rng is not None:
            for axis, length in enumerate(values.shape):
                values = values.take(self.rng.permutation(length), axis=axis)
        return values

    @property
    def cov(self):
        return self.shuffled(pd.DataFrame(COV, self.labels, self.labels))

    @property
    def gaussian(self):
        return Gaussian(self.table.a, COV)


@cache
def fitted(method):
    options = {"fit": {}, "mcmc": {"n_draws": 20, "warmup": 0}, "svi": {"n_steps": 3}}[method]
    covariates = TABLE[["a", "b", "town"]]
    return getattr(poisson_lognormal, method)(TABLE.y, covariates=covariates, **options)


def means(posterior):
    return [posterior.marginal(name).mean() for name in sorted(posterior.names)]


def fit_of_a_table(d):
    return means(poisson_lognormal.fit(d["y"], covariates=d[["a", "b", "town"]], offset=d["s"]))


def fit_of_a_dict(d):
    return means(poisson_lognormal.fit(d["y"], covariates={"a": d["a"], "town": d["town"]}))


def fit_of_a_series(d):
    return means(poisson_lognormal.fit(d["y"], covariates=d["a"]))


def fit_of_an_offset(d):
    return means(poisson_lognormal.fit(d["y"], offset=d["s"]))


def svi(d):
    return means(poisson_lognormal.svi(d["y"], covariates=d[["a", "town"]], n_steps=3))


def mcmc(d):
    options = {"covariates": d["a"], "offset": d["s"], "n_draws": 20, "warmup": 0}
    return poisson_lognormal.mcmc(d.table.y, **options).draws


def replicate_of_a_table(d):
    covariates = d.table[d[["a", "b", "town"]].columns]
    return [
        poisson_lognormal.replicate(fitted(method), N, covariates=covariates, offset=d["s"])
        for method in ["fit", "mcmc", "svi"]
    ]


def replicate_of_a_dict(d):
    covariates = {"town": d["town"], "b": d["b"], "a": d.table.a}
    return poisson_lognormal.replicate(fitted("fit"), N, covariates=covariates)


def log_pmf(d):
    return poisson_lognormal.log_pmf(d.table.y, d["a"], d["s"])


def log_pmf_of_tables(d):
    k = pd.DataFrame(np.arange(N * N).reshape(N, N) % 5, d.labels, d.labels)
    return poisson_lognormal.log_pmf(k, d.cov, d["s"])


def schools(d):
    densities = [eight_schools.centred, eight_schools.non_centred]
    draws = eight_schools.exact_draws(d.table.a, d["s"], 3)
    return [*(density(d.table.a, d["s"])(Z) for density in densities), draws[:, -1]]


def rings(d):
    return o_rings.log_density(Z[:, :2], 70 + d["a"], d["y"])


def t_likelihood(d):
    return np.asarray(student_t.log_likelihood(d["y"], d["a"], d["s"], 4)).sum()


def gaussian(d):
    return Gaussian(d.table.a, d.cov).cov


def density_at_points(d):
    points = pd.DataFrame(Z[:, :N], columns=d.labels)
    return [*np.sort(d.gaussian.log_density(d.shuffled(points))), d.gaussian.log_density(d["b"])]


def divergence(d):
    return kl(Gaussian(d["b"], d.cov), d.gaussian)


def ascent(d):
    path = coordinate_ascent(d.gaussian, start=d["b"], max_sweeps=1).path
    return [*path, sweep(d["s"], d.gaussian)]


def normal_wishart(d):
    prior = NormalWishart(d.table.a, 1, N + 1, d.cov)
    points = d.shuffled(pd.DataFrame(COV + Z[0, :N], d.labels, d.labels))
    posterior = prior.update(points, d["s"])
    other = NormalWishart(d["b"], 2, N + 2, d.cov)
    return [*posterior.mean, posterior.kl(other), posterior.expected_log_density(points).sum()]


def natural(d):
    return natural_gradient(d["b"], d.table.a)


def dirichlet_kl(d):
    return dirichlet.kl(d.table.s, np.exp(d["a"]))


def radon_model(d):
    homes = d[["y", "a", "b"]].rename(columns={"y": "county", "a": "floor", "b": "log_radon"})
    sds = np.exp(Z[:, 2:4])
    a = Z[:, : TABLE.y.nunique()]
    return radon.model(homes).log_joint(Z[:, 0], Z[:, 1], *sds.T, a)


every_use = pytest.mark.parametrize(
    "use",
    [
        *[fit_of_a_table, fit_of_a_dict, fit_of_a_series, fit_of_an_offset, svi, mcmc],
        *[replicate_of_a_table, replicate_of_a_dict, log_pmf, log_pmf_of_tables],
        *[schools, rings, t_likelihood, gaussian, density_at_points, divergence, ascent],
        *[normal_wishart, natural, dirichlet_kl, radon_model],
    ],
)
seeds = st.integers(0, 2**32)


@cache
def in_order(use):
    return use(Inputs(pd.RangeIndex(N)))


@every_use
@settings(max_examples=10)
@given(kind=st.sampled_from(list(UNIQUE)), seed=seeds)
def test_unique_labels_are_aligned(use, kind, seed):
    shuffled = use(Inputs(UNIQUE[kind], np.random.default_rng(seed)))
    np.testing.assert_allclose(shuffled, in_order(use), rtol=1e-6)


@every_use
@settings(max_examples=6)
@given(kind=st.sampled_from(list(DOUBTFUL)), seed=seeds)
def test_doubtful_labels_give_the_same_result_or_are_refused(use, kind, seed):
    try:
        shuffled = use(Inputs(DOUBTFUL[kind], np.random.default_rng(seed)))
    except ValueError as error:
        assert "label" in str(error) and ".to_numpy()" in str(error)
    else:
        np.testing.assert_allclose(shuffled, in_order(use), rtol=1e-6)


@every_use
def test_repeated_labels_in_one_order_are_paired_as_they_are(use):
    np.testing.assert_allclose(use(Inputs(DOUBTFUL["repeats"])), in_order(use), rtol=1e-6)


def test_aligned_inputs_have_the_density_that_scipy_gives():
    d = Inputs(UNIQUE["names"], np.random.default_rng(0))
    expected = scipy.stats.multivariate_normal(TABLE.a, COV).logpdf(TABLE.b)
    assert Gaussian(d["a"], d.cov).log_density(d["b"]) == pytest.approx(expected)


@pytest.mark.parametrize("labels", [None, ["a", "b"]])
def test_a_start_may_be_an_earlier_fits_summary_in_any_order(labels):
    target = Gaussian(pd.Series([3, -1], labels), [[2, 1], [1, 2]])
    start = coordinate_ascent(target).summary()["mean"].sort_values()
    assert coordinate_ascent(target, start=start).path[0] == pytest.approx([3, -1])


def test_a_series_of_temperatures_gives_a_column_each():
    theta = o_rings.probability(np.array([[0, 1]]), pd.Series({"B": 70, "A": 80}))
    assert theta[0] == pytest.approx([1 / 2, 1 / (1 + np.exp(-1))])


def test_a_forecast_plots_each_flight_at_its_own_temperature():
    q = Gaussian([-3, -1], np.eye(2))
    fit = GaussianFit(names=("alpha", "beta"), q=q, elbo=np.zeros(1), converged=True)
    figure = forecast(fit, fit, pd.Series({"A": 53, "B": 70}), pd.Series({"B": 0, "A": 3}))
    [dots] = [line for line in figure.axes[0].lines if line.get_label() == "earlier flights"]
    assert dots.get_xydata().tolist() == [[53, 0.5], [70, 0]]


def test_clusters_are_drawn_over_the_columns_that_they_were_fitted_to():
    figure = clusters(TABLE[["b", "a"]], {"fit": mixture.cavi(TABLE[["a", "b"]], 1)})
    assert (figure.axes[0].lines[0].get_xydata() == TABLE[["a", "b"]].to_numpy()).all()


def test_a_prediction_that_is_a_series_is_read_by_its_counts():
    shares = pd.Series({2: 0.4, 0: 0.3, 4: 0.15, 1: 0.1, 3: 0.05})
    figure = predictive.counts([0, 1, 2, 3], {"shares": lambda k: shares})
    assert figure.axes[0].lines[0].get_ydata() == pytest.approx([1.2, 0.4, 1.6, 0.2, 0.6])
    with pytest.raises(ValueError, match="labels are not the counts"):
        predictive.counts([0, 1, 2, 3], {"shares": lambda k: shares.drop(1)})
    with pytest.raises(ValueError, match="gives 2 probabilities"):
        predictive.counts([0, 1, 2, 3], {"shares": lambda k: [0.5, 0.5]})
