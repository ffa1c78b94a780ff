"""Problems for 20_logistic_regression: a Newton step, and the start of two other methods."""

import sympy as sp

from vi_helpers.checking import Answer, Draw, Problem, ProblemText

TEXT = ProblemText(__file__, "first_steps.md")
HALF, TAU = sp.Rational(1, 2), sp.Rational(1, 4)
GUESS = [1, 1]  # a gradient from which nothing follows, unless it is right


def first_steps(draw: Draw) -> Problem:
    alpha = draw.number(1, 2, "1/2", 3)
    inputs = [draw.number(first, *range(-4, 5)) for first in (2, 2, -1, 3)]
    y = sp.Matrix([draw.number(first, 1 - first) for first in (1, 0, 1, 1)])
    draw.require(inputs[0] != 0 and sum(inputs) != 0 and len(set(inputs)) > 2)
    X = sp.Matrix([[1, each] for each in inputs])
    x, h = X[0, :].T, y[0] - HALF
    gradient = X.T * (y - HALF * sp.ones(4, 1))
    draw.require(GUESS not in [list(-gradient), list(X.T * y)])
    prior, curvature = alpha * sp.eye(2), TAU * X.T * X
    A = prior + curvature

    def step(a: list[sp.Expr], b: sp.Matrix) -> list[sp.Expr]:
        return list(b.adjugate() * sp.Matrix(a) / b.det())

    def log_odds(b: sp.Matrix, c: list[sp.Expr]) -> list[sp.Expr]:
        return [x.dot(c), x.dot(step(list(x), b))]

    def cavity(d: list[sp.Expr], tau: sp.Expr = TAU, h: sp.Expr = h) -> list[sp.Expr]:
        return [(d[0] - h * d[1]) / (1 - tau * d[1]), d[1] / (1 - tau * d[1])]

    m = step(list(gradient), A)
    mu, v = log_odds(A, m)
    draw.require(0 not in [*m, mu] and v != 1)
    draw.keep_small(m, [mu, v, mu**2 + v], cavity([mu, v]), most=99)
    S = A.inv()
    answers = [
        Answer(list(gradient), mistakes={"sign": list(-gradient), "no half": list(X.T * y)}),
        Answer(
            A,
            mistakes={"no prior": curvature, "half": prior + 2 * curvature, "hessian": -A},
            positive=lambda b: [b[0, 0], b.det()],
        ),
        Answer(
            m,
            mistakes={"sign": [-each for each in m], "no inverse": list(A * gradient)},
            follows=[lambda a, b: None if a == GUESS != list(gradient) else step(a, b)],
        ),
        Answer(
            [mu, v],
            mistakes={"precision": [mu, x.dot(A * x)], "diagonal": [mu, v - 2 * x[1] * S[0, 1]]},
            follows=[log_odds],
            positive=lambda d: d[1],
        ),
        Answer(
            mu**2 + v,
            mistakes={"no variance": mu**2, "no mean": v},
            follows=[lambda d: d[0] ** 2 + d[1]],
            positive=lambda e: e,
        ),
        Answer(
            cavity([mu, v]),
            mistakes={
                "multiplied": cavity([mu, v], -TAU, -h),
                "natural": [mu / v - h, 1 / v - TAU],
            },
            follows=[lambda d: cavity(d)],
            positive=lambda f: f[1],
        ),
    ]
    return TEXT.filled(answers, alpha=alpha, X=X, y=y, x=x, h=h, S=S, half=HALF, tau=TAU)


FAMILIES = [first_steps]
