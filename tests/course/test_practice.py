import re

import pytest
import sympy as sp

from vi_helpers import practice
from vi_helpers.checking import CourseError, Draw, Mistake, Part, Problem, tex
from vi_helpers.checking.problems.draw import Redraw
from vi_helpers.checking.problems.latex import plus
from vi_helpers.course.catalogue import installed
from vi_helpers.course.problems.families import Family

x, y = sp.symbols("x y", real=True)


def test_number_0_is_the_original_and_is_shown_as_it_is_made(capsys):
    problem = practice("mean_field", 0)
    assert capsys.readouterr().out.strip() == str(problem)
    assert "$$x = y_{1} + y_{2} + n.$$" in str(problem)
    assert problem.check("a", "[[1, 0, 1], [0, 1, 1], [1, 1, 3]]").status == "correct"
    assert problem.check("(B)", ["(x - m_2)/2", 0.5]).status == "correct"
    assert problem.check("c", [x / 3, x / 3]).status == "correct"
    assert problem.check("d").status == "blank"
    assert "upside down" in problem.check("e", "4/3").message


def test_hints_come_one_at_a_time_and_the_solution_has_no_notes():
    problem = practice("mean_field", 0)
    assert '.hint("b", 2)' in repr(problem.hint("b"))
    assert ".solution()" in repr(problem.hint("b", 9))
    assert r"\frac{3}{4}" in repr(problem.solution("e"))
    assert repr(problem.solution("e")) in repr(problem.solution())
    assert "<!--" not in repr(problem.solution())


@pytest.mark.parametrize("prefix", ["mean_field", "approximation"])
def test_a_chapter_takes_its_families_in_turn(prefix):
    first, second = (family.name for family in installed().families(prefix))
    assert str(practice(prefix, 6)) == str(practice(first, 6)) != str(practice(second, 6))
    assert str(practice(prefix, 7)) == str(practice(second, 7))


def test_with_no_number_the_heading_says_which_it_is():
    text = str(practice("mean_field"))
    assert str(practice("mean_field", int(re.match(r"### Problem (\d+)", text)[1]))) == text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("meanfield", 1), "The closest is 'mean_field'"),
        (("mean_field.noisy", 1), "The closest is 'mean_field.noisy_sum'"),
        (("noisy_sum", 1), "The closest is 'mean_field.noisy_sum'"),
        (("own_model", 1), "has no problems. These do: approximation"),
        (("03", 1), "These do: approximation"),
        (("mean_field", -1), "whole number"),
        (("mean_field", 1.5), "whole number"),
        (("mean_field", "7"), "whole number"),
    ],
)
def test_a_wrong_name_or_number_is_explained(arguments, message):
    with pytest.raises(CourseError, match=message):
        practice(*arguments)


def test_an_answer_without_its_part_is_explained():
    with pytest.raises(CourseError, match='letter comes first, in quotes: one of "a", "b"'):
        practice("mean_field", 0).check("2/7")


@pytest.mark.parametrize(
    "chapter", list(installed().chapters.values())[1:11], ids=lambda c: c.prefix
)
def test_each_of_01_to_10_ends_with_a_problem_of_its_own(chapter):
    last_cells = installed().editions[chapter.notebook].current[-4:]
    assert any(f'practice("{chapter.prefix}", ' in cell.source for cell in last_cells)


def test_a_slip_that_does_no_harm_is_left_out_and_two_that_agree_are_both_named():
    slips = [Mistake(x + x, "harmless"), Mistake(x * x, "squared"), Mistake(x**2, "times itself")]
    formula = Part("?", answer=2 * x, mistakes=slips, hints=[], solution="").formula
    assert formula.judge(formula.observe(x + x)).status == "correct"
    why = formula.judge(formula.observe(x**2)).message
    assert re.search("any of these.*squared.*times itself", why, re.S) and "harmless" not in why


def test_values_are_typeset_and_bracketed_where_they_need_it():
    values = {"a": -2, "b": 3, "c": sp.Rational(1, 2), "d": plus(y, 0, -2 * x)}
    problem = Problem("", setting="<<(a)>> <<(b)>> <<c>> <<(d)>>", parts=[], values=values)
    assert problem.introduction == r"\left(-2\right) 3 \frac{1}{2} \left(y - 2 x\right)"
    assert tex([[1, x]]) == r"\begin{pmatrix} 1 & x \end{pmatrix}"
    with pytest.raises(CourseError, match="<<e>> is not among"):
        _ = Problem("", setting="<<e>>", parts=[], values=values).introduction


def test_a_family_that_refuses_every_draw_is_stopped():
    with pytest.raises(CourseError, match="refused 2,000 draws"):
        Family("own.never", lambda draw: draw.require(False)).numbered(0)
    with pytest.raises(Redraw):
        Draw("").keep_small([1, x / 61])
