import tracemalloc

import autograd.numpy as anp
import numpy as np
import pytest
from scipy import stats
from seeds import some

from benchmarks import _logistic, _posteriordb
from vi_helpers.inference import FitWarning, Gaussian, fit, hmc, kl, positive, real
from vi_helpers.inference.by_gradient import gradient_direction, orthogonal_noise, quick_step
from vi_helpers.inference.safeguarded import State, natural_direction, step

FAMILIES = pytest.mark.parametrize("family", ["full", "diagonal"])
CORRELATED = Gaussian([1, -2, 3], [[1, 1.6, 0], [1.6, 4, 0.3], [0, 0.3, 0.25]])
SCALES = np.logspace(-3, 3, 4)
ROTATION = np.linalg.qr(np.random.default_rng(0).standard_normal((4, 4)))[0]


def fit_to(target, offset=0, **options):
    whitener = np.linalg.inv(target.cholesky)

    def log_density(z):
        return offset - np.sum(((z - target.mean) @ whitener.T) ** 2, axis=1) / 2

    def gradient(z):
        return (target.mean - z) @ whitener.T @ whitener

    return fit(log_density, target.dim, gradient=gradient, **options)


def assert_best(result, target, family):
    """The best diagonal q has the true means, and the variances 1/Λᵢᵢ."""
    sd = target.sd if family == "full" else np.diag(target.precision) ** -0.5
    assert result.converged
    assert np.max(np.abs(result.q.mean - target.mean) / target.sd) < 0.05
    assert result.q.sd == pytest.approx(sd, rel=0.05 if family == "full" else 0.1)


def test_the_direction_has_the_mean_of_the_score_functions():
    state = State(np.array([0.5, -1.0]), np.array([[1.0, 0.3], [-0.4, 0.6]]), shift=np.zeros(2))
    e = np.random.default_rng(0).standard_normal((400_000, 2))
    noise = np.concatenate([e, -e])
    z = state.draws(noise)
    log_p = -np.logaddexp(0, z[:, 0] - 2 * z[:, 1]) - z[:, 1] ** 2
    slopes = np.outer(stats.logistic.cdf(z[:, 0] - 2 * z[:, 1]), [-1, 2]) - z * [0, 2]
    ours = gradient_direction(slopes, e, state.scale)
    for one, other in zip(ours, natural_direction(log_p - state.log_q(noise), noise), strict=True):
        assert one == pytest.approx(other, abs=0.02)


@pytest.mark.parametrize("size", [0, 0.01, 1, 1e9])
def test_the_quick_step_is_close_to_the_plain_one(size):
    rng = np.random.default_rng(0)
    state = State(np.zeros(120), np.eye(120), shift=np.zeros(120))
    shift, noise = rng.normal(size=120), size * rng.normal(size=(120, 120))
    quick = quick_step(state, shift, noise + noise.T, 0.5)
    plain = step(state, shift, noise + noise.T, 0.5, diagonal=False)
    assert quick.capped == plain.capped
    assert np.linalg.norm(quick.mean - plain.mean) <= 0.1 * np.linalg.norm(plain.mean)
    change = np.linalg.norm(plain.scale - state.scale, 2)
    assert np.linalg.norm(quick.scale - plain.scale, 2) <= 0.1 * change + 1e-12


@pytest.mark.parametrize("dim", [1, 3, 120])
def test_orthogonal_noise_is_standard_normal(dim):
    source = orthogonal_noise(dim, np.random.default_rng(0))
    noise = np.array([next(source) for _ in range(6000)])
    for along in (noise[:, 0], noise[:, -1], noise.sum(axis=1) / np.sqrt(dim)):
        assert stats.kstest(along, "norm").pvalue > 0.001
    products = noise[:dim] @ noise[:dim].T
    assert products == pytest.approx(np.diag(np.diag(products)), abs=1e-9)


@pytest.mark.long
@pytest.mark.parametrize("name", _posteriordb.NAMES)
def test_matches_posteriordb_for_twenty_seeds(reference, name):
    model = _posteriordb.load(reference, name)
    for seed in range(20):
        result = fit(model.log_density, model.dim, gradient=model.gradient, rng=seed)
        assert result.converged
        assert max(model.errors(result.q.mean, result.q.sd)) < 0.1


@FAMILIES
@pytest.mark.parametrize(
    ("target", "offset"),
    [
        pytest.param(Gaussian([1], [[1e-6]]), 0, id="narrow"),
        pytest.param(Gaussian([1], [[1e6]]), 0, id="wide"),
        pytest.param(Gaussian(np.ones(4), np.diag(SCALES**2)), 0, id="all scales"),
        pytest.param(Gaussian(np.ones(4), ROTATION * SCALES @ ROTATION.T), 0, id="rotated"),
        pytest.param(Gaussian(1000 * CORRELATED.sd, CORRELATED.cov), 0, id="far"),
        pytest.param(Gaussian([1e6], [[1e6]]), 0, id="far and wide"),
        pytest.param(Gaussian([299850], [[1 / 3]]), 0, id="the speed of light"),
        pytest.param(CORRELATED, -1e6, id="offset"),
    ],
)
def test_a_gaussian_of_any_scale_or_position_is_found_without_tuning(target, offset, family):
    for seed in some(range(3)):
        assert_best(fit_to(target, offset, family=family, rng=seed), target, family)


def test_a_full_q_finds_every_correlation_of_150_unknowns():
    lags = np.abs(np.subtract.outer(np.arange(150), np.arange(150)))
    target = Gaussian(np.arange(150) / 10, 0.95**lags)
    assert kl(fit_to(target, max_steps=300).q, target) < 0.02


@pytest.mark.slow
@pytest.mark.parametrize("correlation", [0.8, 0.99, 0.999, -0.99999, 1 - 1e-7])
@pytest.mark.parametrize("distance", some([300, 3, 0.3]))
def test_a_diagonal_q_goes_all_the_way_along_a_ridge(correlation, distance):
    mean = distance * np.array([1, 2 * np.sign(correlation)])
    target = Gaussian(mean, [[1, 2 * correlation], [2 * correlation, 4]])
    for seed in some(range(3)):
        assert_best(fit_to(target, family="diagonal", rng=seed), target, "diagonal")


@pytest.mark.slow
@pytest.mark.parametrize("gap", some([1e-9, 1e-11, 0]))
@pytest.mark.parametrize("offset", [0, -1e6])
def test_a_ridge_too_flat_to_climb_gives_a_warning(gap, offset):
    """At a gap of 0, only the difference of the two unknowns has a posterior."""

    def log_density(z):
        return offset - (z[:, 0] - z[:, 1]) ** 2 / 2 - gap * (z[:, 0] + z[:, 1] - 1e4) ** 2

    for seed in some(range(3)):
        with pytest.warns(FitWarning, match="all but flat along a ridge|still changing"):
            result = fit(
                log_density, 2, gradient="auto", family="diagonal", max_steps=150, rng=seed
            )
        assert not result.converged


@pytest.mark.long
def test_a_diagonal_q_goes_all_the_way_along_a_ridge_of_a_likelihood():
    """With a covariate far from zero, the intercept and the slope are all but collinear."""
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(200), rng.normal(50, 1, 200)])
    y = rng.binomial(1, stats.logistic.cdf(x @ [-50, 1]))

    def log_density(z):
        return (z @ x.T) @ y - np.logaddexp(0, z @ x.T).sum(axis=1)

    def gradient(z):
        return (y - stats.logistic.cdf(z @ x.T)) @ x

    full = fit(log_density, 2, gradient=gradient).q
    for seed in some(range(5)):
        result = fit(log_density, 2, gradient=gradient, family="diagonal", rng=seed)
        # The two families' best means differ a little, since this posterior is skewed.
        assert result.converged and np.max(np.abs(result.q.mean - full.mean) / full.sd) < 0.15


@pytest.mark.long
def test_a_diagonal_q_finds_one_ridge_among_many_noisy_unknowns():
    ridge = Gaussian([2, 2], [[1, 0.9999], [0.9999, 1]])

    def log_density(z):
        return ridge.log_density(z[:, :2]) + np.sum(8 * z[:, 2:] - np.exp(z[:, 2:]), axis=1)

    def gradient(z):
        return np.hstack([(ridge.mean - z[:, :2]) @ ridge.precision, 8 - np.exp(z[:, 2:])])

    q = fit(log_density, 500, gradient=gradient, family="diagonal").q
    assert q.mean[:2] == pytest.approx(ridge.mean, abs=0.05)
    assert q.mean[2:] == pytest.approx(np.log(8) - 1 / 16, abs=0.1 * 8**-0.5)
    assert q.sd[2:] == pytest.approx(8**-0.5, rel=0.05)


@pytest.mark.long
def test_a_diagonal_q_does_not_overshoot_where_only_a_sum_is_well_known():
    target = Gaussian(np.arange(30), np.linalg.inv(np.eye(30) + 10))
    assert_best(fit_to(target, family="diagonal"), target, "diagonal")


@FAMILIES
def test_a_kink_is_no_obstacle(family):
    """For a Laplace density, the ELBO is log s − s √(2/π)."""
    result = fit(
        lambda z: -np.abs(z - 3).sum(axis=1), 5, gradient=lambda z: np.sign(3 - z), family=family
    )
    assert result.converged and result.q.mean == pytest.approx(3, abs=0.1)
    assert result.q.sd == pytest.approx(np.sqrt(np.pi / 2), rel=0.05)


@FAMILIES
def test_recovers_from_overflow_with_years_as_a_covariate(family):
    x, counts = np.vander(np.arange(2015, 2023), 2), np.array([2, 3, 6, 7, 8, 9, 12, 15])

    def log_density(z):
        return np.sum(counts * (z @ x.T) - np.exp(z @ x.T), axis=1)

    without = fit(log_density, 2).q
    result = fit(log_density, 2, gradient=lambda z: (counts - np.exp(z @ x.T)) @ x, family=family)
    assert result.converged and np.max(np.abs(result.q.mean - without.mean) / without.sd) < 0.1


@pytest.mark.slow
@FAMILIES
@pytest.mark.parametrize(
    "log_density",
    some(
        [
            pytest.param(lambda z: -(z[:, 0] ** 2), id="a parameter left out"),
            pytest.param(lambda z: z[:, 0] - z[:, 1] ** 2, id="no maximum"),
            pytest.param(lambda z: z[:, 0] ** 2 + z[:, 1] ** 2, id="the sign flipped"),
        ]
    ),
)
def test_an_improper_posterior_is_not_called_converged(log_density, family):
    with pytest.warns(FitWarning, match="proper prior"):
        result = fit(log_density, 2, gradient="auto", family=family, max_steps=300)
    assert not result.converged and np.isfinite(result.sample(5)).all()


def test_a_boundary_that_the_gradient_does_not_show_is_reported():
    with pytest.raises(ValueError, match="-inf at z = .*transform"):
        fit(lambda z: stats.expon.logpdf(z[:, 0]), 1, gradient=lambda z: -np.ones_like(z))


@pytest.mark.long
def test_two_hundred_unknowns_agree_with_hmc():
    model = _logistic.simulate(200)
    result = fit(model.log_joint, parameters=model.parameters, gradient=model.gradient)
    sampled, table = hmc(result), result.summary()
    sd = sampled.draws.std(axis=0)
    error = np.abs(table["mean"] - sampled.draws.mean(axis=0))
    assert np.all(error < 0.03 * sd + 4 * sampled.standard_error)
    assert list(table["sd"]) == pytest.approx(sd, rel=0.15)


@pytest.mark.long
def test_two_starts_agree_despite_a_slow_drift():
    """For a random walk seen through noise, the sd of its steps and its path move together."""
    rng = np.random.default_rng(0)
    y = rng.normal(0, 0.3, 100).cumsum() + rng.normal(size=100)

    def log_joint(tau, z):
        squares = anp.sum((z[:, 1:] - z[:, :-1]) ** 2, axis=1)
        return -squares / (2 * tau**2) - 99 * anp.log(tau) - tau - anp.sum((y - z) ** 2, axis=1) / 2

    parameters = {"tau": positive(), "z": real(100)}
    one, other = (
        fit(log_joint, parameters=parameters, gradient="auto", start={"tau": tau}, max_steps=700)
        for tau in (0.2, 1)
    )
    # The differences of y are normal, which gives the posterior sd of log τ.
    log_tau = np.linspace(-4, 1, 60)
    from_noise = 2 * np.eye(99) - np.eye(99, k=1) - np.eye(99, k=-1)
    mass = [
        stats.multivariate_normal.pdf(np.diff(y), cov=from_noise + tau**2 * np.eye(99))
        * (tau * np.exp(-tau))
        for tau in np.exp(log_tau)
    ]
    sd = np.cov(log_tau, aweights=mass, ddof=0) ** 0.5
    assert one.q.mean[0] == pytest.approx(other.q.mean[0], abs=0.1 * sd)


@pytest.mark.long
def test_a_large_diagonal_fit_builds_no_matrix():
    dim = 5000
    tracemalloc.start()
    result = fit(
        lambda z: -np.sum((z - 1) ** 2, 1), dim, gradient=lambda z: 2 - 2 * z, family="diagonal"
    )
    shown = repr(result), repr(result.q), result.sample(3), result.q.entropy()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * dim**2 * 0.6 and "first 10 of the 5,000" in shown[0]
    assert result.q.sd == pytest.approx(0.5**0.5, rel=0.01)


def test_a_diagonal_q_is_a_gaussian_like_any_other():
    q = fit_to(CORRELATED, family="diagonal").q
    plain, z = Gaussian(q.mean, np.diag(q.sd**2)), CORRELATED.sample(4)
    assert q.cov == pytest.approx(plain.cov) and kl(q, plain) == pytest.approx(0, abs=1e-12)
    assert q.log_density(z) == pytest.approx(plain.log_density(z))
    assert q.sample(4) == pytest.approx(plain.sample(4))
    assert q.condition({0: 1}).cov == pytest.approx(plain.cov[1:, 1:])


def test_a_size_that_would_take_hours_is_refused_and_a_slow_one_is_announced():
    with pytest.raises(ValueError, match='dim = 10,000 .* family="diagonal"'):
        fit(lambda z: 1 / 0, 10_000, gradient=lambda z: -z)
    with pytest.raises(FitWarning, match="Without a gradient, 200 unknowns"):
        fit(lambda z: 1 / 0, 200)
