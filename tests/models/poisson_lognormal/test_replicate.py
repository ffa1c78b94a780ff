import numpy as np
import pytest

from vi_helpers.models.poisson_lognormal import fit, log_pmf, replicate


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    d = rng.normal(10, 2, 50_000)
    return fit(rng.poisson(np.exp(rng.normal(0.3 * d - 3, 0.7))), covariates=d)


def test_replicates_have_the_models_probabilities_at_each_row(fitted):
    draws = replicate(fitted, 2, covariates=[8, 12], offset=[1, 0], n_draws=40_000)
    intercept, slope, sigma = fitted.summary()["mean"]
    k = np.arange(6)[:, None]
    expected = np.exp(log_pmf(k, intercept + slope * np.array([8, 12]) + [1, 0], sigma))
    assert np.allclose((draws[:, None] == k).mean(axis=0), expected, atol=5 * 0.5 / 200)


def test_replicates_without_covariates_vary_with_the_parameters():
    rng = np.random.default_rng(0)
    plain = fit(rng.poisson(np.exp(rng.normal(3, 0.5, 200))))
    log_means = np.log(replicate(plain, 10_000).mean(axis=1))
    assert log_means.std() == pytest.approx(plain.marginal("mu").std(), rel=0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "columns: column_0"), ({"covariates": [1, 2], "offset": [0]}, "offset has 1 rows")],
)
def test_rows_that_do_not_match_the_fit_are_refused(fitted, options, message):
    with pytest.raises(ValueError, match=message):
        replicate(fitted, 2, **options)
