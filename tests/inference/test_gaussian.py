import json

import numpy as np
import pytest
from scipy import stats

from vi_helpers.inference import Gaussian, kl

GAUSSIAN = Gaussian([1, -2, 0.5], [[2, 0.6, -0.4], [0.6, 1, 0.3], [-0.4, 0.3, 1.5]])


def test_density_and_entropy_match_scipy():
    theirs, points = stats.multivariate_normal(GAUSSIAN.mean, GAUSSIAN.cov), GAUSSIAN.sample(5)
    assert GAUSSIAN.log_density(points) == pytest.approx(theirs.logpdf(points))
    assert GAUSSIAN.entropy() == pytest.approx(theirs.entropy())


def test_a_conditional_is_the_joint_over_the_marginal():
    points = GAUSSIAN.sample(5)
    points[:, 1] = 0.7
    expected = GAUSSIAN.log_density(points) - stats.norm(-2, 1).logpdf(0.7)
    assert GAUSSIAN.condition({1: 0.7}).log_density(points[:, [0, 2]]) == pytest.approx(expected)


def test_kl_matches_monte_carlo():
    p = Gaussian([0, 0, 0], np.diag([1, 4, 2]) + 0.5)
    draws = GAUSSIAN.sample(100_000)
    terms = GAUSSIAN.log_density(draws) - p.log_density(draws)
    assert abs(kl(GAUSSIAN, p) - terms.mean()) < 4 * stats.sem(terms)


def test_kl_matches_published_values(reference):
    published = json.loads((reference / "published_values.json").read_text())["kl_diagonal_normal"]
    for case in published["cases"]:
        q, p = (Gaussian(case[f"{n}_mean"], np.diag(case[f"{n}_sd"]) ** 2) for n in "qp")
        assert kl(q, p) == pytest.approx(case["kl"], rel=published["rel_tol"])


@pytest.mark.parametrize(
    "mean, cov, why",
    [
        ([0, np.nan], np.eye(2), r"mean\[1\] = nan"),
        ([0, "a"], np.eye(2), r"mean\[1\] = 'a'"),
        ([0, 0], np.eye(3), "cov has shape"),
        ([0, 0], [[1, 2], [2, 1]], "not positive definite"),
        ([0, 0], [[1, 0.5], [0, 1]], "symmetric"),
    ],
)
def test_bad_input_is_named(mean, cov, why):
    with pytest.raises(ValueError, match=why):
        Gaussian(mean, cov)
