"""Vectors and matrices of any size: random identities, and formulas as answers."""

import random

import numpy as np
import pytest
import sympy as sp
from seeds import some

from vi_helpers import check_steps
from vi_helpers.checking import Formula, Mistake, Part, Problem

# An expression is a name, or a tuple: ("+", a, b), ("*", a, b), ("T", a) or ("inverse", a).
SHAPES = {"A": "nn", "B": "nn", "C": "dd", "X": "nd", "Y": "nd", "u": "n1", "v": "d1"}
GIVEN = ["A, B in R^{n x n}", "C in R^{d x d}", "X, Y in R^{n x d}", "u in R^n", "v in R^d"]


def shape(e):
    match e:
        case ("+" | "inverse", a, *_):
            return shape(a)
        case ("*", a, b):
            return shape(a)[0] + shape(b)[1]
        case ("T", a):
            return shape(a)[::-1]
    return SHAPES[e]


def written(e):
    match e:
        case ("+", a, b):
            return f"({written(a)} + {written(b)})"
        case ("*", a, b):
            return f"({written(a)} {written(b)})"
        case (sign, a):
            inside = f"({written(a)})" if a[0] in ("T", "inverse") else written(a)
            return inside + {"T": r"^\top", "inverse": "^{-1}"}[sign]
    return e


def value(e, arrays):
    """By NumPy, which raises where the shapes do not fit."""
    if isinstance(e, str):
        return arrays[e]
    parts = [value(part, arrays) for part in e[1:]]
    if e[0] == "+" and parts[0].shape != parts[1].shape:
        raise ValueError
    return {"+": np.add, "*": np.matmul, "T": np.transpose, "inverse": np.linalg.inv}[e[0]](*parts)


def expression(rng, wanted, depth):
    names = [name for name in SHAPES if SHAPES[name] == wanted]
    names += [("T", name) for name in SHAPES if SHAPES[name] == wanted[::-1]]
    if depth == 0:
        return rng.choice(names)
    inner = rng.choice("nd")
    product = (
        "*",
        *(expression(rng, s, depth - 1) for s in (wanted[0] + inner, inner + wanted[1])),
    )
    choices = [product, product, ("+", rng.choice(names), expression(rng, wanted, depth - 1))]
    choices += [("T", expression(rng, wanted[::-1], depth - 1))]
    return rng.choice(choices + [("inverse", ("*", "A", "B"))] * (wanted == "nn"))


def valid_rules(e):
    yield ("T", ("T", e))
    if shape(e)[0] == "n":
        yield ("*", ("inverse", "A"), ("*", "A", e))
    match e:
        case ("T", ("*", a, b)):
            yield from [("*", ("T", b), ("T", a))] * 5
        case ("T", ("+", a, b)):
            yield from [("+", ("T", a), ("T", b))] * 5
        case ("T", ("inverse", a)):
            yield from [("inverse", ("T", a))] * 5
        case ("inverse", ("*", a, b)) if shape(a) == "nn":
            yield from [("*", ("inverse", b), ("inverse", a))] * 5
        case ("*", a, ("+", b, c)):
            yield from [("+", ("*", a, b), ("*", a, c))] * 5
        case ("*", ("*", a, b), c):
            yield from [("*", a, ("*", b, c)), ("T", ("*", ("T", c), ("T", ("*", a, b))))]
        case ("+", a, b):
            yield ("+", b, a)


def slips(e):
    match e:
        case ("*", a, b):
            yield ("*", b, a)
        case ("T" | "inverse" | "+", a, *_):
            yield a
        case str():
            yield ("T", e)


def everywhere(change, e):
    """Each expression with that change made in one place."""
    yield from change(e)
    for place in range(1, len(e)):
        for part in everywhere(change, e[place]):
            yield (*e[:place], part, *e[place + 1 :])


def differs(slipped, right, arrays):
    try:
        got, want = value(slipped, arrays), value(right, arrays)
    except (ValueError, np.linalg.LinAlgError):
        return True
    return got.shape != want.shape or not np.allclose(got, want)


def verdict_on(lines):
    return check_steps("\n= ".join(map(written, lines)), given=GIVEN)


@pytest.mark.parametrize("seed", some(range(200), 12))
def test_an_identity_rewritten_by_valid_rules_holds_and_one_slip_fails_at_its_line(seed):
    rng, sizes = random.Random(seed), {"n": 6, "d": 7, "1": 1}
    normal = np.random.default_rng(seed).standard_normal
    arrays = {name: normal([sizes[size] for size in SHAPES[name]]) for name in SHAPES}
    lines = [expression(rng, rng.choice(["nn", "nd", "n1", "1d"]), depth=2)]
    for _ in range(4):
        lines.append(rng.choice(list(everywhere(valid_rules, lines[-1]))))
    assert verdict_on(lines).status == "correct", verdict_on(lines)

    place = rng.randrange(1, len(lines))
    false = [each for each in everywhere(slips, lines[place]) if differs(each, lines[0], arrays)]
    verdict = verdict_on([*lines[:place], rng.choice(false), *lines[place + 1 :]])
    assert (verdict.status, verdict.step) == ("wrong", place + 1), verdict


n, d = sp.symbols("n d", integer=True, positive=True)
alpha, beta = sp.symbols("alpha beta", positive=True)
X, y = sp.MatrixSymbol("X", n, d), sp.MatrixSymbol("y", n, 1)
PRECISION = alpha * sp.Identity(d) + beta * X.T * X
IN_TEXT = {"answer": "(αI + βXᵀX)⁻¹", "mistakes": [Mistake("αI + βXᵀX", "That is the precision.")]}
COVARIANCES = {
    "sympy": Formula(
        "S", answer=PRECISION.I, mistakes=[Mistake(PRECISION, "That is the precision.")], hints=[]
    ),
    "text": Formula("S", **IN_TEXT, hints=[]),
    "part": Part("Find $S$.", **IN_TEXT, given=["X in R^{n x d}"], hints=[], solution="").formula,
}


def judged(formula, answer):
    return formula.judge(formula.observe(answer))


@pytest.mark.parametrize("formula", COVARIANCES.values(), ids=COVARIANCES)
@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (PRECISION.I, "correct", ""),
        (r"(\alpha \mathbf I + \beta \mathbf X^\top \mathbf X)^{-1}", "correct", ""),
        ("(I - X^T (alpha/beta I + X X^T)^-1 X)/alpha", "correct", ""),  # by Woodbury's identity
        (PRECISION, "wrong", "That is the precision."),
        ("beta X^T X + alpha I", "wrong", "That is the precision."),
        ("(alpha I - beta X^T X)^-1", "wrong", "the sign of `- beta X^T X`"),
        ("(alpha I + beta X X^T)^-1", "wrong", "it should be a matrix"),
        ("(alpha I + beta X X)^-1", "wrong", "This multiplies a matrix"),
        ("(alpha + beta X^T X)^-1", "wrong", "This adds a number and a matrix"),
        ("(X^T X)^-1 X^T y", "wrong", "it should be a matrix"),
        ("1/(alpha + beta)", "wrong", "This is a single value"),
    ],
    ids=str,
)
def test_an_answer_can_be_a_matrix_of_any_size(formula, answer, status, words):
    verdict = judged(formula, answer)
    assert verdict.status == status and words in verdict.message, verdict
    if verdict.latex and "boxed" not in verdict.latex:
        assert judged(formula, verdict.latex).status == status


def test_a_part_takes_a_density_at_its_variable():
    part = Part("Find the mean and variance of $q_1$.", answer="(m, v)", hints=[], solution="")
    assert judged(part.formula, "q_1 = N(y_1; m, v)").status == "correct"


def test_an_answer_in_text_is_typeset_in_the_solution():
    part = Part("Find $S$.", answer="(alpha I + X^T X)^-1", hints=[], solution="<<answer>>")
    shown = Problem("ridge", setting="", parts=[part]).solution("a")
    assert r"\alpha" in shown and judged(part.formula, shown).status == "correct"


def test_a_part_takes_its_label_and_a_sum_over_data():
    given = ["i = 1..n", "x_i in R^d", "S positive definite"]
    part = Part("Find $m$.", answer="S sum_i x_i / n", given=given, hints=[], solution="")
    assert judged(part.formula, r"m = \frac1n \sum_{j=1}^n S^T x_j").status == "correct"
    assert judged(part.formula, "sum_i x_i^T S / n").status == "wrong"
    assert judged(part.formula, "S x_1").status == "wrong"


@pytest.mark.parametrize(
    ("before", "right", "wrong"),
    [
        ((X.T * y).T, y.T * X, X.T * y),
        (sp.Trace(X.T * X), sp.Trace(X * X.T), sp.Trace(X.T * X * X.T * X)),
        (sp.Determinant(2 * X.T * X), 2**d * sp.Determinant(X.T * X), 2 * sp.Determinant(X.T * X)),
        ((y.T * y)[0, 0], sp.Trace(y * y.T), y[0, 0] ** 2),
    ],
    ids=str,
)
def test_sympys_matrix_symbols_can_be_the_lines_of_a_derivation(before, right, wrong):
    assert check_steps([before, right]).status == "correct"
    assert check_steps([before, wrong]).status == "wrong"


@pytest.mark.parametrize("answer", ["sum_n x_n^T x_n + a I", "a I + tr(X^T X)", "a + I"])
def test_an_identity_that_is_added_to_a_number_is_a_slip_among_several_sizes(answer):
    given = ["n = 1..N", "X in R^{N x D}", "x_n in R^D", "a > 0"]
    verdict = judged(Formula("A", answer="sum_n x_n x_n^T + a I", given=given, hints=[]), answer)
    assert verdict.status == "wrong"
    assert "a number" in verdict.message and "D × D" in verdict.message
