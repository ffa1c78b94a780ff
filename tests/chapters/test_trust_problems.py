"""Each answer again, from the drawn model's densities: tilt and refit on a grid, and sum out y₂."""

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part, marked
from drawing import answer, drawn, draws, floats
from scipy import special

from vi_helpers.chapters.trust.problems import t

REAL = np.linspace(-20, 20, 281)
LOGS = np.linspace(-25, 5, 281)


def normal(y, mean, variance):
    return -((y - mean) ** 2) / (2 * variance)


def gamma(y, shape, rate):
    return shape * np.log(rate) + (shape - 1) * np.log(y) - rate * y


def poisson(x, mean):
    return x * np.log(mean) - mean


def normal_chain(problem, y1, y2):
    mean, v1, c, v2, noise, x = floats(problem, "mean v1 c v2 noise x")
    return normal(y1, mean, v1) + normal(y2, c * y1, v2) + normal(x, y2, noise)


def straight_line(problem, y1, y2):
    v1, v2, noise, d1, d2, x1, x2 = floats(problem, "v1 v2 noise d1 d2 x1 x2")
    readings = normal(x1, y1 + d1 * y2, noise) + normal(x2, y1 + d2 * y2, noise)
    return normal(y1, 0, v1) + normal(y2, 0, v2) + readings


def product_of_rates(problem, y1, y2):
    a1, b1, a2, b2, c, x = floats(problem, "a1 b1 a2 b2 c x")
    return gamma(y1, a1, b1) + gamma(y2, a2, b2) + poisson(x, c * y1 * y2)


def gamma_chain(problem, y1, y2):
    a, b, k, c, exposure, x = floats(problem, "a b k c exposure x")
    return gamma(y1, a, b) + gamma(y2, k, c * y1) + poisson(x, exposure * y2)


# By title: the log joint, a grid for either unknown, and the logs of that grid's widths.
MODELS = {
    "trusting a fit to a chain of normals": (normal_chain, REAL, 0),
    "trusting a fit to a straight line": (straight_line, REAL, 0),
    "trusting a fit to a product of rates": (product_of_rates, np.exp(LOGS), LOGS),
    "trusting a fit to a chain of gammas": (gamma_chain, np.exp(LOGS), LOGS),
}


class Fit:
    """Free-form factors on a grid, fitted to a posterior that is tilted by `tilt` · y₁."""

    def __init__(self, problem, tilt):
        log_joint, self.grid, self.log_widths = MODELS[problem.title]
        self.log_joint = lambda y1, y2: log_joint(problem, y1, y2) + tilt * y1
        self.table = self.log_joint(self.grid[:, None], self.grid)
        self.q2 = self.factor(self.log_joint(1.0, self.grid))
        for _ in range(2000):
            before = self.q2
            self.q1 = self.factor(self.table @ self.q2)
            self.q2 = self.factor(self.q1 @ self.table)
            if np.abs(self.q2 - before).max() < 1e-13:
                break
        self.means = np.array([self.q1 @ self.grid, self.q2 @ self.grid])

    def factor(self, log_q):
        return special.softmax(log_q + self.log_widths)

    def log_q1(self, y1):
        return self.log_joint(y1[:, None], self.grid) @ self.q2

    def log_ratio(self, y1):
        joint = self.log_joint(y1[:, None], self.grid) + self.log_widths
        return special.logsumexp(joint, axis=1) - self.log_q1(y1)


def compare(problem):
    fit, up, down = Fit(problem, 0), Fit(problem, 1e-4), Fit(problem, -1e-4)
    assert list(map(float, problem.values["p"].means)) == pytest.approx(fit.means, abs=1e-6)

    tilted, other = fit.table + 0.3 * fit.grid[:, None], fit.factor(fit.log_joint(0.7, fit.grid))
    updates = [fit.factor(tilted @ other), fit.factor(other @ tilted)] @ fit.grid
    mean = other @ fit.grid
    assert answer(problem, "a", t=0.3, m1=mean, m2=mean) == pytest.approx(updates, abs=1e-6)

    slopes = (up.means - down.means) / 2e-4
    assert answer(problem, "b") == pytest.approx(slopes, rel=1e-5)

    variance = fit.q1 @ (fit.grid - fit.means[0]) ** 2
    assert answer(problem, "c") == pytest.approx(variance / slopes[0], rel=1e-5)

    points = np.array([0.3, 1.1, 2.5])
    ours = [answer(problem, "d", y1=point) for point in points]
    assert np.diff(ours) == pytest.approx(np.diff(fit.log_ratio(points)), abs=1e-6)

    # Far out, the moment's integrand falls just below the threshold, and rises just above it.
    far = np.array([1e5, 2e5])
    log_ratios = np.array([answer(problem, "d", y1=point) for point in far])
    for power, sign in [(0.99 * answer(problem, "e"), -1), (1.01 * answer(problem, "e"), 1)]:
        assert np.sign(np.diff(fit.log_q1(far) + power * log_ratios)) == sign


def test_narrow_fit_has_the_answers_that_numerics_give():
    for problem in draws("trust.narrow_fit"):
        compare(problem)


def test_the_usual_draws_have_every_model():
    assert {problem.title for problem in draws("trust.narrow_fit")} == set(MODELS)


def slopes_of_the_means(problem, answers):
    """Each mean moves by its slope times t, and must equal its update to first order."""
    p, slopes = problem.values["p"], sp.symbols("s1 s2")
    moved = {m: mean + slope * t for m, mean, slope in zip(p.m, p.means, slopes, strict=True)}
    updates = [sp.S(update).subs(moved) for update in answers["a"]]
    if 0 in updates or any(update.subs(t, 0).has(sp.zoo) for update in updates):
        return None  # no gamma has such a mean
    equations = [f.diff(t).subs(t, 0) - slope for f, slope in zip(updates, slopes, strict=True)]
    return next(map(list, sp.linsolve(equations, slopes)), None)


def fraction_of_the_estimate(problem, answers):
    return problem.values["p"].variances[0] / answers["b"][0]


def ratio_with_own_factor(problem, answers):
    """A normal keeps its variance. A gamma's rate is the tilt at which its mean has a pole."""
    p = problem.values["p"]
    y1, update = p.y[0], answers["a"][0].subs(p.m[1], p.means[1])
    if update.diff(t).subs(t, 0) <= 0:
        return problem.by_letter["d"].answer  # the slip is in the tilt alone
    mean = update.subs(t, 0)
    if p.kind == "normal":
        log_q, variance = normal(y1, p.means[0], p.variances[0]), update.coeff(t)
        return problem.by_letter["d"].answer + log_q - normal(y1, mean, variance)
    shape, rate = p.parameters(0, -p.coupling * p.means[1])
    own_rate = sp.denom(update).as_poly(t).root(0)
    if own_rate <= 0:
        return None
    change = (shape - mean * own_rate) * sp.log(y1) - (rate - own_rate) * y1
    return problem.by_letter["d"].answer + change


def last_finite_moment(problem, answers):
    """None if the ratio does not grow as fast as q₁ falls, so that every moment is finite."""
    p = problem.values["p"]
    growth = sp.limit(answers["d"].diff(p.y[0]) / p.tail.diff(p.y[0]), p.y[0], sp.oo)
    return p.decay / growth if growth > 0 else None


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_narrow_fit_costs_only_its_own_part_of_the_linear_response():
    assert_a_mistake_costs_only_its_own_part(
        "trust.narrow_fit",
        steps={"b": slopes_of_the_means, "c": fraction_of_the_estimate},
        may_be_refused=[
            "These are q's own",  # the fraction is then a number over itself
            "The first update leaves out",  # the variance is 0
            "Look at the sign of the tilt",  # each of the rest can make the variance negative
            "Look at the sign of the y₁y₂ term",
            "The tilt has no y₂",
            "In a normal's log",
        ],
    )


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_narrow_fit_costs_only_its_own_part_of_the_importance_ratio():
    steps = {"d": ratio_with_own_factor, "e": last_finite_moment}
    assert_a_mistake_costs_only_its_own_part("trust.narrow_fit", steps)


@pytest.mark.parametrize(
    ("number", "answers"),
    [
        # The rate of y₂ has 4y₁ for 3y₁.
        (1, ["(10/(2 + 4 m_2 - t), 7/(1 + 4 m_1))", "4 y_1 - 7 log(1 + 4 y_1)", "6/4"]),
        # The precision of y₂ is 2, and not 4/3.
        (2, ["(4/5 (m_2 + t - 1/4), (m_1 + 2)/2)", "(y_1 + 2)^2/4 - 27 y_1/8 + 7", "5/2"]),
    ],
)
def test_a_slip_in_the_log_joint_is_carried_to_the_ratio_and_its_tail(number, answers):
    verdicts = marked(drawn("trust.narrow_fit", number), dict(zip("ade", answers, strict=True)))
    assert [verdicts[letter].points for letter in "de"] == [2, 2]


def test_nothing_follows_from_updates_that_leave_no_equations_to_solve():
    verdicts = marked(drawn("trust.narrow_fit", 2), {"a": "(3 t, 2 m_1)", "b": "(3, 6)"})
    assert verdicts["b"].points == 0
