"""The versions of a problem on an exam paper."""

import re
from fractions import Fraction
from itertools import islice

import pytest
import sympy as sp
from drawing import FAMILIES

from vi_helpers.checking import Part, Problem
from vi_helpers.course.problems.families import Family
from vi_helpers.course.problems.statement import own_points, statement
from vi_helpers.course.problems.versions import answers_of, with_any_model, with_one_model
from vi_helpers.pages.markdown import CODE_OR_MATHS


def versions(function, n_versions, seed="1", recipe=with_one_model):
    return list(islice(recipe(Family("made.up", function), seed), n_versions))


def problem(title, *answers):
    parts = [Part("?", answer=answer, solution="", hints=[]) for answer in answers]
    return Problem(title, setting="", parts=parts)


def wording(drawn):
    """Its title and statement, without their formulas and numerals."""
    text = CODE_OR_MATHS.sub("…", statement(drawn, "Problem", own_points(drawn)))
    return re.sub(r"\d+", "…", " ".join(text.split()))


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_versions_have_the_same_wording_and_different_answers(name):
    for seed in "123456":
        drawn = list(islice(with_one_model(FAMILIES[name], seed), 3))
        assert [wording(each) for each in drawn[1:]] == [wording(drawn[0])] * 2
        assert len(set(map(answers_of, drawn))) == 3


@pytest.mark.parametrize(
    ("options", "n_in_one_exam"),
    [
        ([1, 2.5, Fraction(1, 3), sp.sqrt(2)], 4),
        ([(1, 2), [3, sp.S.Half]], 2),
        ([(1, 2), (3, 4), (1, 2, 3), (4, 5, 6)], 2),
        ([True, False], 1),
        (["1", "2"], 1),
        ([1, sp.Symbol("x")], 1),
        ([(1, sp.exp), (2, sp.log)], 1),
    ],
)
def test_only_a_choice_among_numbers_differs_between_versions(options, n_in_one_exam):
    def family(draw):
        return problem(str(draw.one_of(options)), draw.one_of(range(1000)))

    exams = [{each.title for each in versions(family, 30, seed)} for seed in "123456"]
    assert {len(titles) for titles in exams} == {n_in_one_exam}
    assert len(set.union(*exams)) == len(options)


def test_a_model_that_is_always_refused_is_never_chosen():
    def family(draw):
        model = draw.one_of(["refused"] * 20 + ["accepted"])
        draw.require(model == "accepted")
        return problem(model, draw.number(1, "1/2", "1/3"))

    assert len(set(map(answers_of, versions(family, 3)))) == 3


def test_a_number_may_not_lead_a_version_into_another_model():
    def family(draw):
        title = draw.one_of(["bent", "worn"]) if draw.number(0, 1) else "fair"
        return problem(title, draw.one_of(range(1000)))

    for seed in "123456":
        assert len({each.title for each in versions(family, 10, seed)}) == 1


def test_a_small_model_is_used_up_before_any_problem_comes_again():
    drawn = versions(lambda draw: problem("", draw.number(1, 2, 3, 4)), 8)
    answers = [each.parts[0].answer for each in drawn]
    assert sorted(answers[:4]) == [1, 2, 3, 4] and answers[4:] == answers[:4]


def test_two_versions_seldom_share_the_answer_to_a_part():
    def family(draw):
        return problem("", draw.number(1, 2, 3), draw.one_of(range(1000)))

    pairs = [versions(family, 2, str(seed)) for seed in range(150)]
    assert sum(one.parts[0].answer == two.parts[0].answer for one, two in pairs) < 20  # 50 if blind


def test_without_one_model_the_models_differ():
    def family(draw):
        return problem(draw.one_of(["bent", "worn"]), draw.one_of(range(1000)))

    assert len({each.title for each in versions(family, 10, recipe=with_any_model)}) == 2
