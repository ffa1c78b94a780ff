import numpy as np
import pytest
from scipy import stats

from vi_helpers.inference.normal_wishart import NormalWishart

Q = NormalWishart(np.array([1.0, -2.0]), 3.0, 7.5, np.array([[4.0, 1.5], [1.5, 9.0]]))
P = NormalWishart(np.array([0.5, 0.0]), 0.4, 2.2, np.array([[1.0, -0.3], [-0.3, 2.0]]))
POINTS = np.array([[0.3, 1.0], [2.0, -4.0], [1.1, -0.5]])


@pytest.fixture(scope="module")
def draws():
    rng = np.random.default_rng(0)
    precisions = stats.wishart(Q.nu, np.linalg.inv(Q.scatter)).rvs(5000, random_state=rng)
    roots = np.linalg.cholesky(np.linalg.inv(Q.kappa * precisions))
    return Q.mean + (roots @ rng.standard_normal((5000, 2, 1)))[..., 0], precisions


def log_normal(x, means, precisions):
    distances = np.einsum("si,sij,sj->s", x - means, precisions, x - means)
    return (np.log(np.linalg.det(precisions / (2 * np.pi))) - distances) / 2


def log_density(of, means, precisions):
    wishart = stats.wishart(of.nu, np.linalg.inv(of.scatter)).logpdf(precisions.T)
    return wishart + log_normal(of.mean, means, of.kappa * precisions)


def near_the_mean_of(terms):
    return pytest.approx(terms.mean(), abs=4 * stats.sem(terms))


def test_expected_log_density_is_the_average_over_draws(draws):
    for point, expected in zip(POINTS, Q.expected_log_density(POINTS), strict=True):
        assert expected == near_the_mean_of(log_normal(point, *draws))


def test_kl_is_the_average_over_draws(draws):
    assert Q.kl(P) == near_the_mean_of(log_density(Q, *draws) - log_density(P, *draws))


def test_update_and_evidence_obey_bayes_rule_at_every_draw(draws):
    some = [each[:20] for each in draws]
    joint = log_density(P, *some) + sum(log_normal(point, *some) for point in POINTS)
    posterior = log_density(P.update(POINTS, np.ones(3)), *some)
    assert joint - posterior == pytest.approx(P.log_evidence(POINTS), abs=1e-9)


def test_a_weight_counts_how_often_a_point_was_seen():
    weighted = P.update(POINTS, np.array([2.0, 0.0, 1.0]))
    assert weighted.kl(P.update(POINTS[[0, 0, 2]], np.ones(3))) == pytest.approx(0, abs=1e-12)
    assert P.update(POINTS, np.zeros(3)).kl(P) == pytest.approx(0, abs=1e-12)


def test_many_points_give_what_they_give_a_few_at_a_time():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(10_000, 2)), rng.random(10_000)
    in_turn, distances = P, []
    for rows in np.split(np.arange(10_000), 20):
        in_turn = in_turn.update(points[rows], weights[rows])
        distances.extend(Q.expected_distance(points[rows]))
    assert P.update(points, weights).scatter == pytest.approx(in_turn.scatter)
    assert Q.expected_distance(points) == pytest.approx(distances)
