"""Problems for 10_trusting_the_fit: correct and check a mean-field fit to a model from pairs.py."""

import sympy as sp

from vi_helpers.chapters.trust.pairs import MODELS, Pair, Posterior
from vi_helpers.checking import Answer, Draw, Problem, ProblemText, coefficients

TEXT = ProblemText(__file__, "narrow_fit.md")
t, s1, s2 = sp.symbols("t s1 s2", real=True)
alpha = sp.Symbol("alpha", positive=True)


def narrow_fit(draw: Draw) -> Problem:
    model = draw.one_of(MODELS)(draw)
    p = model.posterior
    draw.require(p.means[0] not in (0, p.means[1]) and all(mean.q <= 9 for mean in p.means))

    v1, v2 = p.variances
    narrowing = 1 - p.coupling**2 * v1 * v2
    response = v1 / narrowing, -p.coupling * v2 * v1 / narrowing
    threshold = p.decay / p.growth
    draw.require(threshold <= 12 and threshold != 2)  # at 2, Pareto k is on the edge of its table
    draw.keep_small(response, narrowing, threshold, p.growth, most=48)

    pushes = t - p.coupling * p.m[1], -p.coupling * p.m[0]
    answers = [
        _tilted_updates(p, pushes),
        _response(p, response, narrowing),
        _narrowing(p, narrowing),
        _log_ratio(p),
        _threshold(p, threshold),
    ]
    draw.keep_small(*(answer.value for answer in answers), most=48)
    symbols = {"t": t, "s1": s1, "s2": s2, "alpha": alpha}
    return TEXT.filled(answers, model=model.kind, p=p, pushes=pushes, **model.numbers, **symbols)


FAMILIES = [narrow_fit]


def _tilted_updates(p: Posterior, pushes: Pair) -> Answer:
    def updates(first: sp.Expr, second: sp.Expr) -> Pair:
        return p.update(0, first), p.update(1, second)

    first, second = pushes
    return Answer(
        updates(first, second),
        mistakes={
            "no tilt": updates(first - t, second),
            "sign of the tilt": updates(first - 2 * t, second),
            "both tilted": updates(first, second + t),
            "sign of the coupling": updates(2 * t - first, -second),
            "misread": [p.misread_update(0, first), p.misread_update(1, second)],
        },
    )


def _at_the_optimum(formula: sp.Expr, p: Posterior) -> sp.Expr:
    """With no tilt, and the means that the problem states."""
    return formula.xreplace({t: sp.S.Zero, p.m[0]: p.means[0], p.m[1]: p.means[1]})


def _moments_of_q1(updates: Pair, p: Posterior) -> Pair:
    """Its mean and its variance, which is the slope of that mean in the tilt."""
    return _at_the_optimum(updates[0], p), _at_the_optimum(updates[0].diff(t), p)


def _response(p: Posterior, response: Pair, narrowing: sp.Rational) -> Answer:
    def by_differentiating(a: Pair) -> list[sp.Expr] | None:
        if not (a[0].has(p.m[1]) and a[1].has(p.m[0])):
            return None  # such updates leave no equations to solve
        slopes = _at_the_optimum(sp.Matrix(a).jacobian([*p.m, t]), p)
        system = sp.eye(2) - slopes[:, :2]
        determinant = system[0, 0] * system[1, 1] - system[0, 1] * system[1, 0]
        return list(system.adjugate() * slopes[:, 2] / determinant) if determinant else None

    (v1, v2), (variance, covariance) = p.variances, response
    return Answer(
        response,
        mistakes={
            "of q": [v1, 0],
            "one sweep": [v1, -p.coupling * v2 * v1],
            "sign": [variance, -covariance],
            "signs in the equations": [entry * narrowing / (2 - narrowing) for entry in response],
        },
        follows=[by_differentiating],
        positive=lambda b: b[0],
    )


def _narrowing(p: Posterior, narrowing: sp.Rational) -> Answer:
    variance = p.variances[0]
    return Answer(
        narrowing,
        mistakes={"upside down": 1 / narrowing, "root": sp.sqrt(narrowing), "of q": variance},
        follows=[lambda b: variance / b[0], lambda a, b: _moments_of_q1(a, p)[1] / b[0]],
        positive=lambda c: c,
    )


def _log_ratio(p: Posterior) -> Answer:
    y1, m2 = p.y[0], p.means[1]
    log_marginal = sum(p.terms(0, 0)) + p.log_integral

    def with_own_factor(a: Pair) -> sp.Expr | None:
        mean, variance = _moments_of_q1(a, p)
        return log_marginal - p.log_q1(mean, variance) if variance.is_positive else None

    def with_own_joint(a: Pair) -> sp.Expr | None:
        """The slope of log w is the coupling times m₂ − E[y₂ | y₁], and (a) gives both."""
        coupling = -_at_the_optimum(a[0].diff(p.m[1]) / a[0].diff(t), p)
        log_ratio = coupling * (m2 * y1 - p.integral_of(a[1].subs(t, 0)))
        return None if log_ratio.has(sp.nan, sp.zoo) else log_ratio

    return Answer(
        p.log_ratio,
        up_to_constant_in=[y1],
        mistakes={
            "upside down": -p.log_ratio,
            "marginal": log_marginal,
            "no integral": p.coupling * m2 * y1,
        },
        follows=[with_own_factor, with_own_joint],
    )


def _threshold(p: Posterior, threshold: sp.Rational) -> Answer:
    def rise(log_density: sp.Expr) -> sp.Expr:
        """Its coefficient of the tail, which grows faster than any log."""
        polynomial = sp.expand_log(log_density).replace(sp.log, lambda *_: sp.S.Zero)
        return coefficients(polynomial, p.tail, p.y[0])[0]

    def with_own_ratio(d: sp.Expr) -> sp.Expr | None:
        return p.decay / rise(d) if rise(d) else None

    def with_own_factor_too(a: Pair, d: sp.Expr) -> sp.Expr | None:
        mean, variance = _moments_of_q1(a, p)
        if not (variance.is_positive and rise(d)):
            return None
        return -rise(p.log_q1(mean, variance)) / rise(d)

    return Answer(
        threshold,
        mistakes={
            "pareto k": 1 / threshold,
            "under the posterior": threshold - 1,
            "tail of the posterior": threshold / (threshold - 1),
        },
        follows=[with_own_ratio, with_own_factor_too],
        positive=lambda e: e,
    )
