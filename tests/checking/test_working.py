"""A derivation earns its marks for its working.

routes/ has derivations for each exercise. They are model-written and model-labelled: `honest` ones
deserve full marks, and `lazy` ones only pad the result.
"""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from seeds import some

from vi_helpers.checking import Derivation
from vi_helpers.course.catalogue import installed

DERIVATIONS = {
    key: exercise
    for chapter in installed().chapters.values()
    for key, exercise in chapter.exercises.items()
    if isinstance(exercise, Derivation)
}
every_exercise = pytest.mark.parametrize("key", DERIVATIONS)
PADDINGS = [
    "{start} {sign} {end}",
    "1 + 1 = 2\n{start} {sign} {end}\n{end} = {end}",
    "{start} {sign} {end} = {end} = ({end})",
    "{start} = {start} {sign} 2 ({end})/2 = {end}",
    "{start} {sign} {end} + ({end}) - ({end}) = 1 · ({end}) = {end}",
    "W_9 = {end}\n{start} {sign} W_9 = {end}",
    "(u_8 + u_9)^2 = u_8^2 + 2 u_8 u_9 + u_9^2\n{start} {sign} {end}",
]
STEPS = [
    "log q_1(y_1) = E_{q_2}[log p(y_1, y_2, x)] + const",
    "= E_{q_2}[-y_1^2/2 - y_2^2/2 - (x - y_1 - y_2)^2/2] + const",
    "= E_{q_2}[-y_1^2 - y_1 y_2 + x y_1] + const",
    "= -y_1^2 + y_1 (x - m_2) + const",
    "= log N(y_1; (x - m_2)/2, 1/2) + const",
]


def judged(exercise, text):
    return exercise.judge(exercise.observe(text))


def routes(key):
    return tomllib.loads((Path(__file__).with_name("routes") / f"{key}.toml").read_text("utf-8"))


def out_of_five(*lines):
    return judged(replace(DERIVATIONS["mean_field.derive_update"], points=5), "\n".join(lines))


@pytest.mark.seeded
@pytest.mark.slow
@every_exercise
def test_no_honest_route_is_refused_and_most_need_no_marker(key):
    statuses = [judged(DERIVATIONS[key], text).status for text in some(routes(key)["honest"], 3)]
    assert set(statuses) <= {"correct", "unchecked"}
    assert 2 * statuses.count("correct") > len(statuses)


@pytest.mark.seeded
@pytest.mark.slow
@every_exercise
def test_a_result_in_disguise_never_passes(key):
    for text in some(routes(key)["lazy"], 2):
        verdict = judged(DERIVATIONS[key], text)
        assert verdict.status in ("incomplete", "unchecked"), text
        assert verdict.points <= DERIVATIONS[key].points / 5


@pytest.mark.seeded
@pytest.mark.slow
@every_exercise
def test_the_result_alone_is_incomplete_however_it_is_padded(key):
    exercise = DERIVATIONS[key]
    for padding in some(PADDINGS, 2):
        text = padding.format(start=exercise.start, sign=exercise.relation, end=exercise.end)
        verdict = judged(exercise, text)
        assert (verdict.status, verdict.points) == ("incomplete", exercise.points / 5), text


def test_four_true_lines_and_a_wrong_fifth_earn_most_of_the_marks():
    verdict = out_of_five(*STEPS[:4], "= log N(y_1; x - m_2, 1/2) + const")
    assert (verdict.status, verdict.points, verdict.for_marker) == ("wrong", 4, "")
    assert "4 lines of true working earn 4 of 5" in repr(verdict)


def test_each_true_line_adds_to_the_share_and_a_false_one_after_it_adds_nothing():
    shares = [out_of_five(*STEPS[:n]).points for n in range(1, 6)]
    assert shares == [0, 2.5, 3.5, 4, 5]
    assert out_of_five(*STEPS[:2], "= y_1^7 + const").points == shares[1]


def test_one_slip_that_is_followed_through_costs_once():
    slipped = [line.replace("- y_1 y_2", "+ y_1 y_2").replace("- m_2", "+ m_2") for line in STEPS]
    verdict = out_of_five(*slipped)
    assert (verdict.status, verdict.step, verdict.points) == ("wrong", 4, 4)


def test_true_steps_after_a_false_start_are_for_a_marker_to_weigh():
    verdict = out_of_five(
        "log q_1(y_1) = E_{q_2}[y_1 (y_2 + 1)] + const", "= y_1 (m_2 + 1) + const"
    )
    assert (verdict.status, verdict.points) == ("wrong", 0) and verdict.for_marker


def test_a_wrong_result_alone_earns_nothing_and_needs_no_marker():
    verdict = out_of_five("log N(y_1; x - m_2, 1/2) + const")
    assert (verdict.status, verdict.points, verdict.for_marker) == ("wrong", 0, "")


def test_a_bound_may_end_with_a_term_on_the_other_side():
    text = "log p(x) - ELBO = E_q[log q(z) - log p(z | x)] = KL(q(z) || p(z | x)) >= 0"
    assert judged(DERIVATIONS["elbo.derive_bound"], text).status == "correct"


def test_a_general_rule_is_working_if_only_plain_moments_are_left():
    coin = Derivation(
        "spread", given=["k ~ Bernoulli(r)"], start="Var[k]", end="r (1 - r)", hints=[]
    )
    assert judged(coin, "Var[k] = E[k^2] - E[k]^2 = r - r^2").status == "correct"
    assert judged(coin, "Var[k] = r - r^2 = r (1 - r)").status == "incomplete"


def test_abbreviations_that_double_in_length_are_refused_quickly():
    lines = ["u_0 = x/3", *(f"u_{{{k + 1}}} = (u_{{{k}}} + u_{{{k}}})/2" for k in range(30))]
    verdict = judged(
        DERIVATIONS["mean_field.derive_fixed_point"], "\n".join([*lines, "m_1 = u_30"])
    )
    assert verdict.status == "unchecked"
