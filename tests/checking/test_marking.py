"""Part marks, follow-through and working, on `mean_field.noisy_sum` number 3, worked by hand.

There x = 2y₁ + y₂ + n, with y₁ ~ N(1, 3), y₂ ~ N(−1, 4) and n ~ N(0, 4).
"""

import pytest
import sympy as sp
from carrying import marked
from drawing import drawn

from vi_helpers.checking import Maximum, Minimum, Part, Problem, coefficients
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.problems.marking import Marking

PROBLEM = drawn("mean_field.noisy_sum", 3)
RIGHT = {
    "a": "[[3, 0, 6], [0, 4, 4], [6, 4, 20]]",
    "b": "(1/4 + 3 (x - m_2)/8, 3/4)",
    "c": "((3x + 7)/10, (x - 6)/5)",
    "d": "[[6/5, -6/5], [-6/5, 16/5]]",
    "e": "5/8",
}
# With 24 for the variance of x.
SLIP = {"a": "[[3, 0, 6], [0, 4, 4], [6, 4, 24]]", "d": "[[3/2, -1], [-1, 10/3]]", "e": "1/2"}
x, s = sp.Symbol("x", real=True), sp.Symbol("s", positive=True)


def verdicts(needs_working=False, **changes):
    return marked(PROBLEM, RIGHT | changes, Marking(PROBLEM, needs_working=needs_working))


def points(**changes):
    return [verdict.points for verdict in verdicts(**changes).values()]


def alone(answer, typed, worth=2):
    problem = Problem(
        "", setting="", parts=[Part("", answer=answer, solution="", hints=[], points=worth)]
    )
    return marked(problem, {"a": typed})["a"]


def test_one_wrong_entry_that_is_carried_on_costs_only_its_share():
    assert points() == [2, 3, 2, 2, 1]
    assert points(**SLIP) == [1.5, 3, 2, 2, 1]
    found = verdicts(**SLIP)
    assert "This follows from your (a)" in found["d"].message and found["e"].follows == ("d",)


@pytest.mark.parametrize(
    "c",
    ["((9x + 1)/22, (x - 6)/11)", "((9x + 1)/10, (7x - 2)/5)"],
    ids=["the other update is right", "it has the same slip"],
)
def test_a_wrong_sign_that_is_carried_on_costs_half_of_its_part(c):
    assert points(b="(1/4 + 3 (x + m_2)/8, 3/4)", c=c) == [2, 1.5, 2, 2, 1]


def test_a_right_mean_beside_the_precision_earns_half():
    assert points(b="(1/4 + 3 (x - m_2)/8, 4/3)") == [2, 1.5, 2, 2, 1]


def test_an_entry_under_another_name_may_be_true_so_a_marker_sees_it():
    found = verdicts(b="m = 1/4 + 3 (x - m_2)/8, s = sqrt(3)/2")["b"]
    assert found.points == 1.5 and found.for_marker


def test_the_true_answer_is_tried_first():
    found = verdicts(a=SLIP["a"])
    assert (found["d"].points, found["d"].follows) == (2, ())


@pytest.mark.parametrize(
    ("letter", "typed", "fits"),
    [
        ("a", "[[3, 0, 7], [0, 9, 9], [7, 9, 99]]", True),
        ("b", "(1/4 + 3 (x - m_2)/7, 3/4)", True),
        ("e", "8/5", True),
        ("a", "[[5, 0, 10], [0, 6, 18], [10, 18, 75]]", False),
    ],
)
def test_an_answer_fits_the_problem_if_it_is_partly_right_or_near(letter, typed, fits):
    marking = Marking(PROBLEM)
    marked(PROBLEM, {letter: typed}, marking)
    assert marking.fits_the_problem() == fits


def test_a_second_slip_leaves_the_entries_that_do_follow():
    found = verdicts(a=SLIP["a"], d="[[3/2, -1], [-1, 7]]")["d"]
    assert (found.status, found.points) == ("wrong", 1) and "your (a)" in found.credit


@pytest.mark.parametrize(
    ("a", "d", "why"),
    [
        ("...", SLIP["d"], ""),
        ("[[3, 0], [0, 4]]", SLIP["d"], ""),
        ("[[3, 0, 6], [0, 4, 4], [6, 4, 0]]", SLIP["d"], ""),
        ("[[3, 0, 6], [0, 4, 4], [6, 4, 2]]", "[[-15, -12], [-12, -4]]", "impossible"),
        ("[[-3, 0, 6], [0, 4, 4], [6, 4, -2]]", "[[15, 12], [12, 12]]", "impossible"),
        ("[[1, 0, 0], [0, 1, 0], [0, 0, 1]]", "[[1, 0], [0, 1]]", "much less to do"),
        ("[[3, 0, 0], [0, 4, 0], [0, 0, 20]]", "[[3, 0], [0, 4]]", "much less to do"),
        ("[[u, 0, 1], [0, u, 1], [1, 1, 2]]", "[[u - 1/2, -1/2], [-1/2, u - 1/2]]", "much less"),
    ],
)
def test_nothing_follows_from_what_is_blank_impossible_or_too_easy(a, d, why):
    found = verdicts(a=a, d=d)["d"]
    assert (found.status, found.points, found.for_marker) == ("wrong", 0, "")
    assert why in found.message


def test_a_marker_decides_if_an_unknown_slip_happens_to_make_a_part_easier():
    found = verdicts(d="[[3/4, -6/5], [-6/5, 16/5]]", e="1")["e"]
    assert (found.points, "(d)" in found.for_marker) == (0, True)


@pytest.mark.parametrize(
    "mean",
    [
        "9^9^9^9",
        "exp(exp(exp(m_2)))",
        "(x + m_2 + m_1 + 1)^60",
        "Gamma(10^9) m_2",
        "2^(m_2^9)",
        "exp(190 m_2^3)",
    ],
)
def test_an_answer_that_is_too_hard_to_carry_on_from_goes_to_a_marker(mean):
    found = verdicts(b=f"({mean}, 3/4)", c="(x, 2x)")["c"]
    assert found.points == 0 and "could not tell" in found.for_marker


@pytest.mark.parametrize(
    ("answer", "typed", "worth", "earned"),
    [
        ([2, 3], "(2, 4)", 3, 1.5),
        ([2, 3], "(3, 2)", 3, 0),
        ([2, 3, 4], "(2, 3, 5)", 2, 1),  # two thirds, down to a half point
        ([2, 3, 4], "(2, 7, 5)", 1, 0),
        ([0, 3], "(0, 4)", 2, 0),
        ([1, 3], "(1, 4)", 2, 0),
        ([0, 3], "(5, 3)", 2, 1),
        ([[2, 5], [5, 3]], "[[9, 5], [5, 9]]", 3, 1),
        ([[2, 5], [5, 3]], "[[2, 5], [9, 3]]", 3, 2),
        ([[2, 5], [6, 3]], "[[2, 5], [9, 3]]", 2, 1.5),
        ([[1, 0], [0, 3]], "[[1, 0], [0, 1]]", 4, 0),
        ([2, 3], "(2, 3, 4)", 2, 0),
    ],
)
def test_entries_earn_their_share(answer, typed, worth, earned):
    assert alone(answer, typed, worth).points == earned


def test_an_optimum_follows_only_if_it_is_one_of_the_right_sort():
    objective = sp.log(s) - 3 * s**2 - (x - 2) ** 2
    assert Maximum(objective, over=[x, s**2]).is_at([sp.S(2), sp.S(1) / 6])
    assert not Maximum(objective, over=[x, s**2]).is_at([sp.S(2), sp.S(1) / 3])
    assert not Minimum(objective, over=[x, s**2]).is_at([sp.S(2), sp.S(1) / 6])
    assert not Maximum(sp.S(5), over=[x]).is_at([sp.S(2)])


def test_coefficients_are_found_only_for_the_terms_that_are_named():
    assert coefficients(s * (x - 1) ** 2, x, x**2) == [-2 * s, s, s]
    with pytest.raises(Unchecked):
        coefficients(x**3, x, x**2)


CHAIN = "Var[x] = 4 Var[y_1] + Var[y_2] + Var[n] = {}\ncov((y_1, y_2, x)) = {}"


def test_a_chain_is_checked_with_the_givens_and_its_last_expression_is_the_answer():
    assert verdicts(a=CHAIN.format(20, RIGHT["a"]))["a"].points == 2
    slipped = verdicts(**SLIP | {"a": CHAIN.format(24, SLIP["a"])})
    assert (slipped["a"].points, slipped["a"].step, slipped["d"].points) == (1.5, 3, 2)
    assert "working" in slipped["a"].for_marker


def test_a_false_step_before_a_right_answer_is_pointed_out():
    found = verdicts(e="(3/4)/(6/5) = 15/20 = 5/8")["e"]
    assert found.points == 1 and "look again" in found.message


def test_working_that_follows_from_an_earlier_slip_earns_its_marks():
    assert points(**SLIP | {"e": "(3/4)/(3/2) = 6/12 = 1/2"})[-1] == 1


def test_without_givens_only_arithmetic_is_called_false():
    assert "look again" not in alone(sp.S(5), "2 x + 1 = 4 + 1 = 5").message
    assert "look again" in alone(sp.S(5), "2 + 2 = 4 + 1 = 5").message


@pytest.mark.parametrize(
    ("letter", "typed", "status", "earned"),
    [
        ("a", RIGHT["a"], "incomplete", 0.4),
        ("a", f"Sigma = {RIGHT['a']} = {RIGHT['a']}", "incomplete", 0.4),
        ("a", CHAIN.format(20, RIGHT["a"]), "correct", 2),
        ("a", CHAIN.format(21, RIGHT["a"]), "unchecked", 0),
        ("e", "5/8 = 5/8", "incomplete", 0.2),
        ("e", "(3/4)/(6/5) = 5/8", "unchecked", 0),
        ("e", "1/2", "wrong", 0),
        ("a", SLIP["a"], "wrong", 0.3),
    ],
)
def test_where_working_is_asked_for_the_answer_alone_earns_a_fifth(letter, typed, status, earned):
    found = verdicts(needs_working=True, **{letter: typed})[letter]
    assert (found.status, found.points) == (status, earned)
    assert bool(found.for_marker) == (status == "unchecked")


@pytest.mark.parametrize(
    "typed",
    [
        "10 m_1 = 3x + 7 => m_1 = (3x + 7)/10\n5 m_2 + 6 = x => 5 m_2 = x - 6 => m_2 = (x - 6)/5",
        "10 m_1 = 3x + 7\n((3x + 7)/10, (x - 6)/5)",
        "(u, v) = (3x + 7, x - 6)\n(m_1, m_2) = ((3x + 7)/10, (x - 6)/5)",
        "m_1 = [3x + 7]/10, m_2 = [x - 6]/5",
        "m_1 = (3x + 7)/10, m_2 = max(1, 0) (x - 6)/5",
        r"10 m_1 = 3x + 7 \\ m = \frac1{10} \begin{pmatrix} 3x + 7 \\ 2x - 12 \end{pmatrix}",
    ],
)
def test_the_answer_is_found_at_the_end_of_any_working_and_no_true_step_is_blamed(typed):
    found = verdicts(c=typed)["c"]
    assert (found.points, found.message) == (2, "")


def test_a_step_with_a_name_that_nothing_explains_gets_no_cross():
    found = verdicts(c=f"(u, u) = (3 u, u) = {RIGHT['c']}")["c"]
    assert (found.points, found.message) == (2, "")


@pytest.mark.parametrize("typed", ["(3/4)/(6/5) = 18/20 = 9/10", "(3/4)/(6/5) = 9/10"])
def test_a_wrong_chain_of_arithmetic_is_wrong_and_a_marker_reads_it(typed):
    found = verdicts(e=typed)["e"]
    assert (found.status, found.step, found.points) == ("wrong", 2, 0) and found.for_marker
