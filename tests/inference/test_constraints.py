import autograd.numpy as anp
import numpy as np
import pytest
from scipy import integrate, special, stats

from vi_helpers.inference import fit, hmc, interval, positive, real, simplex

EVERY_KIND = pytest.mark.parametrize(
    "constraint", [real(3), positive(2, 2), interval(-2, 5, 3), simplex(2), simplex(5)], ids=repr
)
ROUTES = pytest.mark.parametrize("gradient", [None, "auto"])
COUNTS = np.array([60.0, 25, 115])


def points(constraint):
    return np.random.default_rng(0).normal(0, 2, (6, constraint.dim))


def differences(function, u):
    """Of shape (draws, entries of u, ...)."""
    nudges = 1e-6 * np.eye(u.shape[1])
    return np.stack([function(u + each) - function(u - each) for each in nudges], axis=1) / 2e-6


@EVERY_KIND
def test_unconstrain_undoes_constrain(constraint):
    u = points(constraint)
    assert constraint.unconstrain(constraint.constrain(u)) == pytest.approx(u)


@EVERY_KIND
def test_the_log_jacobian_is_that_of_differences(constraint):
    u = points(constraint)
    jacobian = differences(constraint.constrain, u)[:, :, : constraint.dim]
    expected = np.linalg.slogdet(jacobian).logabsdet
    assert constraint.log_jacobian(u) == pytest.approx(expected, abs=1e-5)


@EVERY_KIND
def test_the_chain_rule_is_that_of_differences(constraint):
    def total(u):
        return np.sin(constraint.constrain(u)).sum(axis=1) + constraint.log_jacobian(u)

    u = points(constraint) / 2
    slopes = constraint.chain_rule(u, np.cos(constraint.constrain(u)))
    assert slopes == pytest.approx(differences(total, u), abs=1e-6)


@pytest.mark.parametrize("constraint", [interval(0, 1, 2), simplex(3)], ids=repr)
def test_far_values_stay_finite(constraint):
    u = np.array([[800.0, -800], [-800, 800]])
    assert np.isfinite(constraint.log_jacobian(u)).all()
    assert np.isfinite(constraint.chain_rule(u, np.ones((2, constraint.size)))).all()


@ROUTES
def test_a_positive_parameter_gets_the_best_lognormal(gradient):
    """For Gamma(a, b), it has the variance 1/a, and the gamma's own mean a/b."""
    result = fit(lambda x: 3 * anp.log(x) - 2 * x, parameters={"x": positive()}, gradient=gradient)
    assert result.q.sd == pytest.approx([0.5], rel=0.03)
    assert result.marginal("x").mean() == pytest.approx(2, rel=0.02)


@ROUTES
def test_an_interval_gives_a_stretched_beta(gradient):
    def log_joint(x):
        return 11 * anp.log(x + 2) + 29 * anp.log(5 - x)

    result = fit(log_joint, parameters={"x": interval(-2, 5)}, gradient=gradient)
    exact = stats.beta(12, 30, loc=-2, scale=7)
    expected = [exact.mean(), exact.std(), *exact.ppf([0.025, 0.975])]
    assert list(result.summary().loc["x"]) == pytest.approx(expected, abs=0.1 * exact.std())


@ROUTES
@pytest.mark.parametrize("family", ["full", "diagonal"])
def test_a_simplex_gives_a_dirichlet_and_its_evidence(gradient, family):
    result = fit(
        lambda w: anp.log(w) @ COUNTS,
        parameters={"w": simplex(3)},
        gradient=gradient,
        family=family,
    )
    exact, table = stats.dirichlet(COUNTS + 1), result.summary()
    assert list(table.index) == ["w[0]", "w[1]", "w[2]"]
    assert list(table["mean"]) == pytest.approx(exact.mean(), abs=0.05 * exact.var().min() ** 0.5)
    assert list(table["sd"]) == pytest.approx(exact.var() ** 0.5, rel=0.04)
    assert result.sample(9).sum(axis=1) == pytest.approx(1)
    log_evidence = special.gammaln(COUNTS + 1).sum() - special.gammaln(np.sum(COUNTS + 1))
    assert result.elbo[-20:].mean() == pytest.approx(log_evidence, abs=0.05)


@pytest.mark.long
def test_hmc_samples_flat_densities_where_only_the_jacobians_matter():
    def log_joint(x, p, w):
        return -x

    parameters = {"x": positive(), "p": interval(2, 3), "w": simplex(3)}
    chains = hmc(log_joint, parameters=parameters)
    exact = [stats.expon(), stats.uniform(2), *[stats.beta(1, 2)] * 3]
    errors = chains.draws.mean(axis=0) - [each.mean() for each in exact]
    assert np.all(np.abs(errors) < 4 * chains.standard_error)
    assert chains.draws.std(axis=0) == pytest.approx([each.std() for each in exact], rel=0.1)


def test_each_marginal_is_the_density_of_the_fits_own_draws():
    def log_joint(a, x, p, w):
        return -(a**2) - x + np.log(x * p**3 * (1 - p)) + np.log(w) @ [2, 3, 4]

    parameters = {"a": real(), "x": positive(), "p": interval(0, 1), "w": simplex(3)}
    result = fit(log_joint, parameters=parameters)
    for name, draws in zip(result.names, result.sample(100_000, rng=1).T, strict=True):
        marginal, (low, high) = result.marginal(name), np.quantile(draws, [0.2, 0.8])
        assert marginal.mean() == pytest.approx(draws.mean(), abs=0.03 * draws.std())
        grid = np.linspace(low, high, 50)
        assert integrate.trapezoid(marginal.pdf(grid), grid) == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: interval(1, 0), "low = 1 is not below high = 0"),
        (lambda: interval(0, np.inf), "high"),
        (lambda: simplex(1), "size = 1"),
        (lambda: real(0), "length of the shape"),
        (lambda: positive(2.5), "length of the shape"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
