"""The `Derivation` exercise, on the course's own, as students might write them."""

import json

import pytest

from vi_helpers.course.catalogue import installed

RULE = "log q_1(y_1) = -y_1^2 + y_1 (x - m_2) + const"
AVERAGED = "log q_1(y_1) = E_{q_2}[-y_1^2 + y_1 (x - y_2)] + const"
NORMAL = "= log N(y_1; (x - m_2)/2, 1/2) + const"
WITH_A_NAME = "= log N(y_1; (x - m_2)/2, sigma_n^2) + const"
OPTIMUM = "lambda^2 = 2/(1/sigma_1^2 + 1/sigma_2^2)"
SIGMA = "Sigma = [[1, 0, 1], [0, 1, 1], [1, 1, 3]]"
NOISE = "(a m + c)^2/s^2"
VARIANCES, COVARIANCE = "sum_i Var[b_i L_i/r]", "cov(b_i L_i, b_j L_j)/r^2"
THINNED = "= (1 - r)/r sum_i L_i^2"


def judged(key, answer):
    exercise = installed().exercise(key.replace(".", ".derive_"))
    return exercise.judge(json.loads(json.dumps(exercise.observe(answer))))


@pytest.mark.parametrize(
    ("key", "answer"),
    [
        ("mean_field.update", f"{AVERAGED}\n{NORMAL}"),
        ("mean_field.update", f"{AVERAGED}\n{NORMAL}\nm_1 = (x - m_2)/2"),
        ("mean_field.update", f"{AVERAGED}\n{WITH_A_NAME} where sigma_n^2 = 1/(1 + 1) = 1/2"),
        ("mean_field.joint", f"V(x) = V(y_1) + V(y_2) + V(n) = 3\n{SIGMA}"),
        ("mean_field.fixed_point", "2 m1 + m2 = x, m1 + 2 m2 = x => m1 = m2 => x/3 = m1"),
        ("mean_field.fixed_point", "m_1 = x/4 + m_1/4  so  m_1 = x/3, m_2 = x/3"),
        ("elbo.bound", r"\log p(x) = \text{ELBO}(q) + KL(q(z) \| p(z \mid x)) \ge \text{ELBO}(q)"),
        ("elbo.bound", "ELBO = E_q[log(p(x, z)/q(z))] <= log E_q[p(x, z)/q(z)] = log p(x)"),
        ("gradients.score_noise", f"= Var[a eps^2 + (a m + c) eps/s] = 2 a^2 + {NOISE} >= 2 a^2"),
        ("svi.thinning", f"= {VARIANCES} + sum_i sum_{{j != i}} {COVARIANCE}\n{THINNED}"),
    ],
)
def test_any_true_road_to_the_result_passes(key, answer):
    verdict = judged(key, answer)
    assert verdict.status == "correct"


@pytest.mark.parametrize(
    ("key", "answer"),
    [
        ("mean_field.update", f"{RULE}\n{NORMAL}"),
        ("gradients.score_noise", f"= a^2 Var[eps^2] + {NOISE} = 2 a^2 + {NOISE}"),
        ("approximation.minimum", f"2/lam^2 = 1/σ₁² + 1/σ₂²\n{OPTIMUM}\nJ''(lambda) > 0"),
        ("natural.coin", "= r/r^2 + (1 - r)/(1 - r)^2\n= 1/r + 1/(1 - r)"),
        ("natural.coin", "F = r/r^2 + (1 - r)/(1 - r)^2\n= 1/r + 1/(1 - r)"),
        ("mean_field.joint", f"Var[y_i] = 1\n{SIGMA}"),
    ],
)
def test_a_marker_decides_if_all_the_working_could_be_made_from_the_result(key, answer):
    verdict = judged(key, answer)
    assert verdict.status == "unchecked" and "No step is false" in verdict.message
    assert verdict.for_marker


@pytest.mark.parametrize(
    ("key", "answer"),
    [
        ("mean_field.fixed_point", "x/3"),
        ("mean_field.fixed_point", "m_1 = x/3"),
        ("elbo.gap", "KL(q || p(z|x)) = log p(x) - ELBO\nlog p(x) = KL(q || p(z|x)) + ELBO"),
    ],
)
def test_the_result_alone_is_incomplete(key, answer):
    assert judged(key, answer).status == "incomplete"


@pytest.mark.parametrize(
    ("key", "answer", "words"),
    [
        ("mean_field.fixed_point", "m_1 = (x - m_2)/2", "Line 1 still has `m_2`"),
        ("mean_field.fixed_point", "c = (x - m_2)/2\nm_1 = c", "still has `m_2`"),
        ("mean_field.fixed_point", "c = m_1 = c\nm_1 = c", "not finished"),
        ("mean_field.fixed_point", "m_1 = m_1", "still has `m_1`"),
        ("mean_field.fixed_point", "3 m_1 = x", "should end with the value of `m_1`"),
        ("mean_field.joint", "Var[x] = 3", "should end with the value of `Sigma`"),
        ("mean_field.joint", "Sigma = [[1, 0, 1], [0, 1, 1], [1, 1, Var[x]]]", "`Var[x]`"),
        ("mean_field.update", RULE, "does not yet name a density"),
        ("mean_field.update", "log q_1(y_1) = log q_1(y_1) + const", "still has `q_1(y_1)`"),
        ("approximation.objective", "J(lambda) = KL(q || p)", "still has `KL(q || p)`"),
        ("elbo.bound", "ELBO = ELBO + 0", "no inequality"),
        ("elbo.bound", "log p(x) >= ELBO - 1", "should end with the bound on `log p(x)`"),
    ],
)
def test_true_steps_that_stop_short_do_not_pass(key, answer, words):
    verdict = judged(key, answer)
    assert verdict.status == "wrong" and verdict.step is None
    assert verdict.message.startswith("No step is false") and words in verdict.message


@pytest.mark.parametrize(
    ("key", "answer", "step"),
    [
        ("mean_field.fixed_point", "m_1 = x/2 + m_1/4 = x/3", 2),
        ("mean_field.fixed_point", "m_2 = 0 => m_1 = x/2 => m_1 = x/3", 2),
        ("mean_field.update", f"{RULE}\n= log N(y_1; x - m_2, 1/2) + const", 3),
        ("mean_field.update", f"E_{{q_2}}[y_2^2] = m_2^2\n{RULE}\n{NORMAL}", 2),
        ("mean_field.update", "E_{q_2}[y_2^2] = m_2^2\nlog q_1(y_1) = -y_1^2 + y_1 (x - m_2)", 2),
        ("mean_field.update", f"{RULE}\n{NORMAL}\nm_1 = x - m_2", 5),
        ("natural.coin", "F = 1/r\nE_q[h(z)^2] = 1/(r (1 - r))", 2),
        ("approximation.minimum", f"1/lam = 1/sigma_1 + 1/sigma_2\n{OPTIMUM}", 2),
        ("elbo.bound", "log p(x) = log E_q[p(x, z)/q(z)] = E_q[log(p(x, z)/q(z))] >= ELBO", 3),
    ],
)
def test_a_right_result_does_not_excuse_a_false_step(key, answer, step):
    verdict = judged(key, answer)
    assert (verdict.status, verdict.step) == ("wrong", step)


@pytest.mark.parametrize(
    ("key", "answer", "words"),
    [
        ("mean_field.update", f"E_{{q_2}}[y_2^2] = m_2^2 + v\n{RULE}\n{NORMAL}", "At `v`"),
        ("mean_field.update", "log q_1(y_1) ∝ -y_1^2 + y_1 (x - m_2)", "`= … + const`"),
        ("mean_field.fixed_point", "m_l = x/7\nm_1 = x/3", "Did you mean `m_1`?"),
        ("elbo.gap", "log p(x) = ELBO + KL(q || p)", "which distribution"),
        (
            "approximation.minimum",
            f"J'(lambda) = -1/lambda + lambda/(2 sigma_1^2) + lambda/(2 sigma_2^2) = 0\n{OPTIMUM}",
            "only because both sides are 0",
        ),
    ],
)
def test_a_step_that_may_have_been_meant_otherwise_gets_no_tick_and_no_cross(key, answer, words):
    verdict = judged(key, answer)
    assert verdict.status == "unchecked" and words in verdict.message


def test_a_known_quantity_is_not_taken_for_a_new_name():
    verdict = judged("mean_field.joint", f"V(x) = 2\n{SIGMA}")
    assert (verdict.status, verdict.step) == ("wrong", 2)


def test_a_wrong_value_is_not_blamed_on_the_left_side():
    """Var[y₁²] happens to be 2."""
    verdict = judged("mean_field.joint", f"Var[y_1] = 2\n{SIGMA}")
    assert verdict.status == "wrong" and "power" not in verdict.message


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("\nm_1 = ...\n", "blank"),
        ("  ", "blank"),
        (3, "wrong"),
        (r"m_1 = \third x = x/3", "unchecked"),
        ("m_1 = x/3" + " " * 20_000 + "= x", "unchecked"),
    ],
    ids=["as handed out", "empty", "not text", "unread", "too long"],
)
def test_answers_that_are_no_derivation(answer, status):
    assert judged("mean_field.fixed_point", answer).status == status


SQUARE = "-(w - Lambda^-1 h)^T Lambda (w - Lambda^-1 h)/2 + const"
QUADRATIC = "E[z^T A z] = E[tr(A z z^T)] = tr(A (S + m m^T))"
GAUSSIAN = "log N(w; Lambda^-1 h, Lambda^-1)"


@pytest.mark.parametrize(
    ("between", "status"),
    [(SQUARE, "correct"), ("-w^T Lambda w/2 + h^T w/2 + w^T h/2", "unchecked")],
)
def test_a_completed_square_is_working_and_a_split_term_is_not(between, status):
    assert judged("regression.square", f"= {between} = {GAUSSIAN} + const").status == status


@pytest.mark.parametrize(
    ("last", "status"), [("w^T h - 1/2 w^T Lambda w + const", "correct"), (SQUARE, "wrong")]
)
def test_a_derivation_may_run_back_to_its_start_in_any_spelling(last, status):
    assert judged("regression.square", f"{GAUSSIAN} = {SQUARE} = {last}").status == status


@pytest.mark.parametrize(
    ("definition", "last", "status"),
    [
        ("", "m^T A m + tr(A S I_D)", "correct"),
        ("I = E[(z - m)^T A (z - m)]", "m^T A m + I", "wrong"),
    ],
)
def test_a_result_may_have_an_identity_but_no_other_i(definition, last, status):
    text = f"{definition}\n{QUADRATIC} = {last}"
    assert judged("regression.quadratic", text).status == status


@pytest.mark.parametrize("typed", ["z.T @ A @ z", "z^T A @ z"])
def test_numpy_gets_the_notation_to_use_in_its_place(typed):
    verdict = judged("regression.quadratic", f"E[z^T A z] = E[{typed}]")
    assert verdict.status == "unchecked" and "`A^T B` for `A.T @ B`" in verdict.message


@pytest.mark.parametrize(
    ("typed", "status"),
    [
        ("tr(inv(inv(S)) A)", "correct"),
        ("tr(A inv(S)^T S S)", "correct"),
        ("tr(A inv(S))", "wrong"),
        ("tr(A inv(S", "unchecked"),
    ],
)
def test_inv_is_an_inverse(typed, status):
    text = f"{QUADRATIC} = m^T A m + {typed}"
    assert judged("regression.quadratic", text).status == status


@pytest.mark.parametrize("identity", ["I", "I_D"])
def test_to_multiply_the_result_by_an_identity_is_no_working(identity):
    assert judged("regression.quadratic", f"= m^T A m + tr(A S {identity})").status == "incomplete"
