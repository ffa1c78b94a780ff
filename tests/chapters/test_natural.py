"""Each formula of the mark scheme, derived afresh from the densities."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats
from sympy.stats import E, Normal

from vi_helpers.chapters.natural import exercises as scheme
from vi_helpers.chapters.natural.exercises import R, dm, ds, eta1, eta2, g1, g2, lam, lat, m, s
from vi_helpers.plots.globe import RADIUS, Globe, as_map, circle, length, on_sphere

EXERCISE = {exercise.name: exercise for exercise in scheme.EXERCISES}
z, lon, tiny = sp.symbols("z lon tiny", real=True)


def log_normal(z, mean, sd):
    return -sp.log(2 * sp.pi) / 2 - sp.log(sd) - (z - mean) ** 2 / (2 * sd**2)


def under_q(expression):
    return E(sp.expand(expression.subs(z, m + s * Normal("noise", 0, 1))))


def coefficients(expression):
    return [sp.expand(expression).coeff(z, power) for power in (1, 2)]


def is_answer(name, derived):
    exercise = EXERCISE[name]
    return exercise.judge(exercise.observe(derived)).status == "correct"


def test_the_answer_to_globe_metric_is_derived_afresh():
    point = R * sp.Matrix([sp.cos(lat) * sp.cos(lon), sp.cos(lat) * sp.sin(lon), sp.sin(lat)])
    jacobian = point.jacobian([lon, lat])
    assert is_answer("globe_metric", sp.trigsimp(jacobian.T * jacobian))


def test_the_answer_to_local_kl_is_derived_afresh():
    log_ratio = log_normal(z, m, s) - log_normal(z, m + tiny * dm, s + tiny * ds)
    assert is_answer("local_kl", under_q(log_ratio.diff(tiny, 2).subs(tiny, 0) / 2))


def test_the_normal_fisher_matrix_and_its_direction():
    score = sp.Matrix([log_normal(z, m, s).diff(m), s * log_normal(z, m, s).diff(s)])
    fisher = (score * score.T).applyfunc(under_q)
    assert is_answer("fisher_normal", fisher)
    assert is_answer("direction", fisher.solve(sp.Matrix([g1, g2])))


def test_the_poisson_fisher_is_the_curvature_of_the_kl():
    counts = np.arange(80)
    kl = stats.entropy(stats.poisson.pmf(counts, 3), stats.poisson.pmf(counts, 3.001))
    fisher = float(EXERCISE["fisher_poisson"].answer.subs(lam, 3))
    assert kl == pytest.approx(fisher * 0.001**2 / 2, rel=1e-3)


def test_the_answer_to_natural_parameters_is_derived_afresh():
    assert is_answer("natural_parameters", coefficients(log_normal(z, m, s)))


@pytest.mark.parametrize(("first", "second"), [(0, -0.5), (1.5, -2), (-1, -0.2)])
def test_the_answer_to_log_normaliser_is_derived_afresh(first, second):
    area, _ = integrate.quad(lambda z: np.exp(first * z + second * z**2), -np.inf, np.inf)
    answer = EXERCISE["log_normaliser"].answer.subs({eta1: first, eta2: second})
    assert float(answer) == pytest.approx(np.log(area / np.sqrt(2 * np.pi)), abs=1e-7)


def test_the_answer_to_unit_step_is_derived_afresh():
    data = sp.symbols("x1:4", real=True)
    log_joint = log_normal(z, 0, scheme.sigma0) + sum(log_normal(x, z, scheme.sigma) for x in data)
    answer = sp.Matrix(EXERCISE["unit_step"].answer).subs({scheme.n: 3, scheme.xbar: sum(data) / 3})
    assert sp.expand(answer - sp.Matrix(coefficients(log_joint))).is_zero_matrix


@pytest.mark.parametrize(("latitude", "gap"), [(0, 90), (40, 120), (80, 170)])
def test_the_routes_have_the_lengths_of_spherical_trigonometry(latitude, gap):
    scene = Globe()
    scene.show(latitude, gap)
    straight, shortest = (length(on_sphere(*line.get_data())) for line in scene.routes[2:])
    cos_lat, angle = np.cos(np.radians(latitude)), np.radians(gap)
    assert straight == pytest.approx(RADIUS * cos_lat * angle, rel=1e-4)
    assert shortest == pytest.approx(2 * RADIUS * np.arcsin(cos_lat * np.sin(angle / 2)), rel=1e-4)


def test_at_sixty_degrees_the_map_makes_a_circle_twice_as_wide_as_high():
    width, height = np.ptp(as_map(circle(30, 60, 50)), axis=1)
    assert width / height == pytest.approx(2, rel=0.01)
