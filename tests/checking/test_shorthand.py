"""What may be left out in an exercise: a star, and one of the two sums over pairs."""

import pytest

from vi_helpers import check
from vi_helpers.checking import Derivation

UPDATE = """{} = E_{{q_{{-i}}}}[h_i z_i + {} z_i sum_{{j != i}} J_ij z_j] + const
= z_i (h_i + sum_j J_ij m_j) + const"""
PAIRS = """F = -h^T E_q[z] - E_q[z^T J z]/2 - H[q]
= -h^T m - {} J_ij m_i m_j - sum_i H[q_i]"""


@pytest.mark.parametrize("left", ["log q_i(z_i)", "log q(z_i)", "log q^*(z_i)"])
def test_the_best_factor_needs_no_star(left):
    assert check("ising.derive_update", UPDATE.format(left, "")).status == "correct"
    assert check("ising.derive_update", UPDATE.format(left, "1/2")).status == "wrong"


def test_what_is_true_of_the_factor_before_its_update_gets_no_cross():
    update = UPDATE.format("log q_i(z_i)", "")
    exact, loose = "q_i(z_i) = (1 + m_i z_i)/2", "log q_i(z_i) = z_i atanh(m_i) + const"
    assert check("ising.derive_update", f"{exact}\n{update}").status == "correct"
    assert "before the update" in check("ising.derive_update", f"{loose}\n{update}").message


@pytest.mark.parametrize("last", ["m_i = tanh(a)", "q_i(z_i) = exp(a z_i)/(2 cosh(a))"])
def test_an_update_under_the_old_name_gets_a_question(last):
    text = f"{UPDATE.format('log q_i(z_i)', '')}\na = h_i + sum_j J_ij m_j\n{last}"
    verdict = check("ising.derive_update", text)
    assert verdict.status == "unchecked" and "use a new name" in verdict.message
    renamed = text.replace(last, "r" + last[1:])
    assert check("ising.derive_update", renamed).status == "correct"


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("sum_{i<j}", "1/2 sum_{i<j}"),
        (r"\frac12 \sum_{i \ne j}", r"\sum_{i \ne j}"),
        ("sum_j sum_{i<j}", "sum_j sum_{i != j}"),
    ],
)
def test_one_sign_may_sum_over_pairs(right, wrong):
    assert check("ising.derive_free_energy", PAIRS.format(right)).status == "correct"
    assert check("ising.derive_free_energy", PAIRS.format(wrong)).status == "wrong"


@pytest.mark.parametrize(
    ("start", "end", "text"),
    [
        ("(A x)_i", "sum_j A_ij x_j", "(A x)_i = sum_{j != i} A_ij x_j"),
        ("x^T A x", "x^T A^T x", "a = sum_{j != i} A_ij x_j = (A x)_i"),
    ],
)
def test_an_index_that_may_have_a_value_is_not_summed_over(start, end, text):
    given = ["i, j = 1..n", "x in R^n", "A in R^{n x n}", "A symmetric with zero diagonal"]
    exercise = Derivation("row", given=given, start=start, end=end, hints=["Sum."])
    assert "No step is false" in exercise.judge(exercise.observe(text)).message


def test_a_side_calculation_may_sum_over_pairs():
    verdict = check("svi.derive_thinning", "(sum_i L_i)^2 = sum_i L_i^2 + sum_{i != j} L_i L_j")
    assert verdict.message.startswith("No step is false, but it is not finished.")
