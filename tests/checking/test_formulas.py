import csv
import random

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from seeds import some

from vi_helpers import check
from vi_helpers.checking import Formula
from vi_helpers.checking.kinds.reading import TextFormula, read
from vi_helpers.course.catalogue import installed

x, y = sp.symbols("x y", real=True)
v, b, lam = sp.symbols("v b lambda", positive=True)
FORMULAS = {
    key: exercise
    for chapter in installed().chapters.values()
    for key, exercise in chapter.exercises.items()
    if isinstance(exercise, Formula)
}


def judged(given_answer, right, **options):
    exercise = Formula("f", answer=right, hints=[], **options)
    return exercise.judge(exercise.observe(given_answer))


def test_the_outside_table_of_equivalent_pairs(reference):
    with (reference / "equivalence.csv").open() as stream:
        pairs = list(csv.DictReader(stream))
    misjudged = []
    for pair in pairs:
        letters = "abckmnrstvwxyzABRX"
        symbols = {name: sp.Symbol(name, **{pair["symbols"]: True}) for name in letters}
        answer, right = (sp.parse_expr(pair[side], symbols) for side in ("answer", "reference"))
        if (judged(answer, right).status == "correct") != (pair["equivalent"] == "1"):
            misjudged.append(pair)
    assert len(pairs) > 60 and not misjudged


@pytest.mark.parametrize(
    "answer, right",
    [
        (sp.sqrt(2 * v / b**2), sp.sqrt(2 * v) / b),
        (sp.Mul(sp.Add(x, 0, evaluate=False), sp.Rational(1, 6), evaluate=False), x / 6),
        (-sp.log(lam**2), -2 * sp.log(lam)),
        (0.5 * x, x / 2),
        (((sp.exp(2 * v**2) + 1) ** 2 - sp.exp(4 * v**2) - 1) / 2, sp.exp(2 * v**2)),
        (1 / 3 * x, x / 3),
        (sp.Symbol("x") / 2, x / 2),
        (sp.Symbol("lam") ** 2, lam**2),
        (sp.Symbol("m_2"), sp.Symbol("m2")),
        (sp.sqrt(sp.Symbol("v") ** 2), v),
        (np.log(4 / 3) / 2, sp.log(sp.Rational(4, 3)) / 2),
        (np.array([[1.0], [2.0]]), [1, 2]),
        (sp.Matrix([[x, 2]]), (x, 2)),
        (np.linalg.inv([[2, 1], [1, 2]]), sp.Matrix([[2, -1], [-1, 2]]) / 3),
    ],
    ids=str,
)
def test_right_answers_that_other_checkers_reject(answer, right):
    assert judged(answer, right).status == "correct"


def test_only_terms_without_the_named_symbols_are_free():
    free = {"up_to_constant_in": [x]}
    assert judged(x * y + y**2 + sp.log(sp.pi), x * y, **free).status == "correct"
    assert judged(x * y + sp.log(y), x * y, **free).status == "correct"
    assert judged(x * y + x, x * y, **free).status == "wrong"
    assert judged(sp.log(-v), sp.log(v), up_to_constant_in=[v]).status == "wrong"
    assert judged(x * y + y**2, x * y).status == "wrong"


@pytest.mark.parametrize(
    "answer, right, words",
    [
        (-x, x, "sign is wrong"),
        (3 * x, x, "constant factor"),
        (1 / v, v, "reciprocal"),
        (v**2, v, "the square of"),
        (sp.sqrt(v), v, "square root"),
        (x + 2, x, "the term `2`"),
        (x + sp.sqrt(2) + 1, x, "constant term"),
        (0.33, sp.Rational(1, 3), "close, but not exact"),
        (x + y, x, "does not depend on `y`"),
        (x, x * y, "depends on `y`"),
        (x, lam * sp.Symbol("E_log"), "only `E_log`, `lam`"),
        ([[1, 2], [5, 4]], [[1, 2], [3, 4]], "row 2, column 1"),
        ([1, 2], [[1, 2], [3, 4]], "should be a 2 × 2 matrix"),
        ({x: 1}, 1, "dictionary"),
        (sp.Eq(y, x), x, "equation"),
        (x ^ y, x, "`^` is not a power"),
        ([[1, 2], [3]], [[1, 2], [3, 4]], "different lengths"),
        (len, x, "not a number"),
        (float("nan"), 1, "undefined"),
        (sp.zoo, 1, "undefined"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_answer_is_told_why(answer, right, words):
    verdict = judged(answer, right)
    assert verdict.status == "wrong" and words in verdict.message


def monsters():
    deep = x
    for _ in range(600):
        deep = sp.sin(deep, evaluate=False)
    doubling = x
    for _ in range(60):
        doubling = sp.Pow(doubling, doubling, evaluate=False)
    cyclic = []
    cyclic.append(cyclic)
    return {
        "tower": sp.exp(sp.exp(sp.exp(sp.exp(sp.exp(x))))),
        "constant tower": sp.exp(sp.exp(sp.exp(sp.exp(sp.exp(sp.Integer(9)))))),
        "huge power": (x + 1) ** 10**30,
        "huge integer": sp.Integer(10) ** 10**5 * x,
        "huge argument": sp.sin(sp.exp(x**8)) + sp.gamma(sp.exp(x**8)),
        "deep": deep,
        "doubling": doubling,
        "huge array": np.zeros(10**6),
        "cyclic list": cyclic,
        "nested constant": x + sp.sin(sp.exp(sp.exp(sp.Integer(30)))),
        "factorials": "x" + "!" * 35,
    }


def test_a_monstrous_answer_gets_a_verdict():
    for name, monster in monsters().items():
        verdict = judged(monster, x)
        assert verdict.status == "wrong" and verdict.message, name


REWRITES = [
    sp.expand,
    sp.together,
    sp.factor_terms,
    sp.expand_log,
    lambda e: e * (sp.sin(y) ** 2 + sp.cos(y) ** 2),
    lambda e: sp.expand((e + 1) ** 2 - e**2 - 1, deep=False) / 2,
    lambda e: sp.Mul(7, e / 7, evaluate=False),
    lambda e: e.xreplace({s: sp.Symbol(s.name) for s in e.free_symbols}),
]


IN_TEXT = [key for key, exercise in FORMULAS.items() if isinstance(exercise.right, TextFormula)]


@pytest.mark.slow
@pytest.mark.parametrize("key", IN_TEXT)
def test_equal_texts_pass_and_perturbed_ones_fail(key):
    exercise, right = FORMULAS[key], FORMULAS[key].right.written
    statuses = {
        f"7 * ({right})/7": "correct",
        f"2 * ({right}) - ({right})": "correct",
        f"1.01 * ({right})": "wrong",
        f"0.99999 * ({right})": "wrong",
    }
    assert {text: exercise.judge(exercise.observe(text)).status for text in statuses} == statuses


@pytest.mark.slow
@pytest.mark.parametrize("key", [key for key in FORMULAS if key not in IN_TEXT])
def test_equal_forms_pass_and_perturbed_ones_fail(key):
    exercise, rng = FORMULAS[key], random.Random(key)
    right, term = read(exercise.answer), next(iter(exercise.up_to_constant_in), 1)

    def status(entries):
        answer = np.array(entries, dtype=object).reshape(right.shape).tolist()
        return exercise.judge(exercise.observe(answer)).status

    for _ in some(range(3)):
        first, second = rng.sample(REWRITES, 2)
        entries = [second(first(entry)) for entry in right.entries]
        assert status(entries) == "correct", entries
        size = sp.Rational(rng.choice([1, -1]), 10 ** rng.randint(1, 7))
        k = rng.randrange(len(entries))
        entries[k] += size * (entries[k] + sp.sqrt(7) * term)
        assert status(entries) == "wrong", entries


k = sp.Symbol("k", integer=True)
n = sp.Symbol("n", integer=True, positive=True)


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        (sp.Sum(k * x, (k, 1, 3)), 6 * x),
        (sp.Sum(x / 2**k, (k, 0, sp.oo)), 2 * x),
        (sp.Product(1 - 1 / (k + 1), (k, 1, 4)), sp.Rational(1, 5)),
        (sp.Derivative(x * sp.log(v), v), x / v),
        (sp.Piecewise((x, x > 0), (-x, True)), abs(x)),
        (pd.Series([x, y]), [x, y]),
        (pd.Series([0.5]), sp.Rational(1, 2)),
        (pd.DataFrame([[1, 2], [3, 4]]), sp.Matrix([[1, 2], [3, 4]])),
        ("(x, 2y)", [x, 2 * y]),
        (["x", 2 * y], [x, 2 * y]),
        (r"\begin{pmatrix} 1 & x \\ 0 & 1 \end{pmatrix}", sp.Matrix([[1, x], [0, 1]])),
    ],
    ids=lambda each: type(each).__name__,
)
def test_an_answer_in_any_container_passes_if_its_value_is_right(answer, right):
    assert judged(answer, right).status == "correct"
    assert (
        judged(answer, 2 * sp.Matrix([right]) if isinstance(right, list) else 2 * right).status
        == "wrong"
    )


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        (sp.sqrt((x - 12) ** 2), 12 - x),
        (12 - x, sp.sqrt((x - 12) ** 2)),
        (abs(x + 500), x + 500),
        (sp.exp(-((x - 20) ** 2) / 2), sp.exp(-((x - 20) ** 2))),
        (x / 10**30, 2 * x / 10**30),
    ],
    ids=str,
)
def test_a_difference_that_is_tiny_or_far_out_is_a_difference(answer, right):
    assert judged(answer, right).status == "wrong"


@pytest.mark.parametrize(
    ("answer", "right", "status"),
    [
        (sp.Sum(1 / k**2, (k, 1, sp.oo)), sp.pi**2 / 6, "correct"),
        (sp.Sum(1 / k**2, (k, 1, sp.oo)), sp.Rational("1.644934"), "wrong"),
        (sp.Product(1 - 1 / k**2, (k, 2, sp.oo)), sp.Rational(1, 2), "correct"),
        (sp.Sum(1 / k, (k, 1, sp.oo)), 1, "unchecked"),
        (sp.Sum((-1) ** k, (k, 0, sp.oo)), 0, "unchecked"),
        (sp.Sum(k, (k, 1, n)), n * (n + 1) / 2, "correct"),
        (sp.Sum(k, (k, 1, v)), v * (v + 1) / 2, "unchecked"),
        ("int_0^x 1 dy", x, "unchecked"),
        ("sum_{i=1}^3 x", 3 * x, "unchecked"),
    ],
    ids=str,
)
def test_a_series_is_summed_if_it_can_be_but_typed_text_must_be_worked_out(answer, right, status):
    assert judged(answer, right).status == status


@pytest.mark.parametrize(
    ("answer", "right", "status"),
    [
        ("log x - log y", sp.log(x / y), "correct"),
        ("log x + log y", sp.log(x * y), "wrong"),
        ("log(x y)", sp.log(x) + sp.log(y), "correct"),
        ("Gamma(x + 1)/Gamma(x)", x, "correct"),
        ("Gamma(-1/2)", -2 * sp.sqrt(sp.pi), "correct"),
        ("binom(3, 5)", 0, "correct"),
        ("n cos(2 pi n)", n, "correct"),
        ("min(n, 20)", n, "wrong"),
        ("x + 0 psi(x - 50)", x, "unchecked"),
        ("infty", x, "wrong"),
    ],
    ids=str,
)
def test_an_answer_must_match_wherever_the_right_one_is_real(answer, right, status):
    assert judged(answer, right).status == status


def test_the_noise_that_floats_leave_is_allowed_for_and_no_more():
    assert judged([5.551115123125783e-17, 1.0000000000000002], [0, 1]).status == "correct"
    assert judged([5.551115123125783e-11, 1.0], [0, 1]).status == "wrong"
    assert judged("1.4142135623731", sp.sqrt(2)).status == "correct"
    assert judged("1.41421356", sp.sqrt(2)).status == "wrong"


@pytest.mark.parametrize(
    "name",
    ["pi", "e", "E", "N", "B", "d", "f", "T", "gamma", "log_p", "θ_ML", "é", "x'", r"\hat{\mu}"],
)
def test_a_symbol_may_have_any_name(name):
    symbol = sp.Symbol(name)
    right = symbol * (v + sp.pi) + sp.E * sp.beta(v, b) + v**symbol
    assert judged(sp.expand(right), right).status == "correct"
    assert judged(right.subs(symbol, sp.pi), right).status == "wrong"
    assert judged(right.subs(symbol, sp.E), right).status == "wrong"


def test_a_subscript_may_be_typed_or_left_out_and_may_be_an_index():
    assert judged("N_k + a_n", sp.Symbol("Nk") + sp.Symbol("a_n")).status == "correct"
    data = sp.IndexedBase("x")
    assert judged(sp.Sum(data[k], (k, 1, 2)), data[1] + data[2]).status == "correct"
    assert judged(data[1], x).status == "wrong"


def test_a_prior_mean_is_a_constant_although_its_name_starts_alike():
    mu, mu0 = sp.symbols("mu mu_0", real=True)
    assert judged("mu^2 - 2 mu mu_0", (mu - mu0) ** 2, up_to_constant_in=[mu]).status == "correct"


def test_the_values_that_show_copying_are_alike_for_equal_answers_to_any_problem():
    mine, theirs = (Formula("f", answer=x * v / each + 500, hints=[]) for each in (3, 7))
    copied = mine.observe("(v x + 3500)/7")
    assert mine.samples(1, copied) == pytest.approx(theirs.samples(1), rel=1e-12)
    assert len(set(theirs.samples(1))) == 6
    assert mine.samples(1) != pytest.approx(theirs.samples(1), rel=1e-5)


rho, a = sp.symbols("rho a", positive=True)


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (rho < 2 / a, "correct"),
        (2 / a > rho, "correct"),
        ("0 < rho < 2/a", "correct"),
        (r"\rho \lt \frac2a", "correct"),
        (rho > 2 / a, "wrong"),
        (rho < 1 / a, "wrong"),
    ],
    ids=str,
)
def test_a_threshold_may_be_given_as_its_inequality(answer, status):
    key = next(
        key
        for key in FORMULAS
        if key.startswith("robbins") and FORMULAS[key].inequality is not None
    )
    assert check(key, answer).status == status


@pytest.mark.parametrize("answer", [2 / 3, "2/3", sp.Rational(2, 3)], ids=repr)
def test_a_fraction_is_shown_as_it_was_typed(answer):
    verdict = check("mean_field.variance", answer)
    assert (verdict.text, verdict.latex) == ("2/3", r"\frac{2}{3}")


def test_a_covariance_with_one_wrong_entry_has_that_entry_named():
    verdict = check("mean_field.covariance", [[1, 0, 1], [0, 1, 1], [1, 1, sp.sqrt(3)]])
    assert "row 3, column 3" in verdict.message and "square root" not in verdict.message


@pytest.mark.slow
@pytest.mark.parametrize("key", FORMULAS)
def test_what_a_verdict_shows_of_an_answer_can_be_pasted_back_in(key):
    verdict = check(key, FORMULAS[key].answer)
    assert [check(key, shown).status for shown in (verdict.latex, verdict.text)] == ["correct"] * 2


def test_a_dropped_half_is_called_a_factor_in_sympy_too():
    sigma1, sigma2 = sp.symbols("sigma1 sigma2", positive=True)
    answer = lam**2 / sigma1**2 + lam**2 / (2 * sigma2**2) - 2 * sp.log(lam)
    verdict = check("approximation.objective", answer)
    assert "`lambda**2/sigma1**2` is off by a constant factor" in verdict.message


def test_an_answer_that_is_right_on_another_reading_gets_a_question():
    verdict = judged("x/2v", x / (2 * v))
    assert verdict.status == "unchecked" and "below the bar" in verdict.message
