"""Problems for 19_linear_regression: one sweep of coordinate ascent, with two weights."""

import sympy as sp

from vi_helpers.checking import Answer, Draw, Problem, ProblemText

TEXT = ProblemText(__file__, "one_sweep.md")


def one_sweep(draw: Draw) -> Problem:
    first = [draw.number(1, -1), draw.number(0, 1, -1)]
    second = [draw.number(0, 1, -1), draw.number(1, -1)]
    third = [draw.number(1, 0, -1, 2), draw.number(1, 0, -1)]
    X = sp.Matrix([first, second, third])
    gram = X.T * X
    draw.require(X[:2, :].det() != 0 and gram[0, 1] != 0)
    beta = draw.number(1, 2, "1/2")
    alpha = beta * draw.number(1, 2, 3)
    a0, b0 = draw.number(2, 1, 3, 4), draw.number(1, 2, "1/2")
    c0, d0 = draw.number(2, 1, 3, 4), draw.number(1, 2, "1/2")
    precision = alpha * sp.eye(2) + beta * gram
    det = precision.det()
    S = precision.adjugate() / det

    # Choose an m that is simple but cannot be guessed, and then a y that leads to it.
    m = sp.Matrix([draw.number(1, -1, 2, "1/2", "3/2"), draw.number(-2, 1, -1, "-1/2", "1/2")])
    Xy = precision * m / beta
    last = draw.number(-2, -1, 0, 1, 2)
    y = sp.Matrix([*X[:2, :].T.LUsolve(Xy - last * X[2, :].T), last])
    draw.require(m[0] != m[1] and m.dot(m) != 2 and all(each.is_integer for each in y))

    def q_alpha(S: sp.Matrix, m: sp.Matrix) -> list[sp.Expr]:
        return [a0 + 1, b0 + (m.dot(m) + S.trace()) / 2]

    def q_beta(S: sp.Matrix, m: sp.Matrix) -> list[sp.Expr]:
        residual = y - X * m
        return [c0 + sp.Rational(3, 2), d0 + (residual.dot(residual) + (gram * S).trace()) / 2]

    (a, b), (c, d) = q_alpha(S, m), q_beta(S, m)
    draw.keep_small(S, b, d, most=99)
    no_spread = sp.zeros(2)
    answers = [
        Answer(
            S,
            mistakes={"precision": precision, "no prior": (beta * gram).pinv()},
            positive=lambda S: [S[0, 0], S.det()],
        ),
        Answer(
            list(m),
            mistakes={"no beta": list(S * Xy), "linear term": list(beta * Xy)},
            follows=[lambda a: list(beta * a * Xy)],
        ),
        Answer(
            [a, b],
            mistakes={"no trace": q_alpha(no_spread, m), "rows": [a0 + sp.Rational(3, 2), b]},
            follows=[lambda a, b: q_alpha(a, sp.Matrix(b))],
            positive=lambda pair: pair,
        ),
        Answer(
            [c, d],
            mistakes={"no trace": q_beta(no_spread, m), "weights": [c0 + 1, d]},
            follows=[lambda a, b: q_beta(a, sp.Matrix(b))],
            positive=lambda pair: pair,
        ),
        Answer(
            _factorised(S),
            mistakes={"marginal": list(S.diagonal()), "precision": list(precision.diagonal())},
            follows=[lambda a: _factorised(a)],
            positive=lambda pair: pair,
        ),
    ]
    return TEXT.filled(
        answers,
        X=X, y=y, alpha=alpha, beta=beta, a0=a0, b0=b0, c0=c0, d0=d0,
        gram=gram, Xy=Xy, precision=precision, det=det, S=S, m=m, residual=y - X * m,
    )  # fmt: skip


def _factorised(S: sp.Matrix) -> list[sp.Expr]:
    """1/Λⱼⱼ, where Λ is the inverse of S."""
    return [S.det() / S[1, 1], S.det() / S[0, 0]]


FAMILIES = [one_sweep]
