"""What holds of every family of problems. Each chapter's own test has its numerical route."""

import re

import pytest
import sympy as sp
from drawing import FAMILIES, drawn, draws

from vi_helpers.checking import tex
from vi_helpers.checking.kinds.reading import read
from vi_helpers.course.authoring.displays import displays_among, tally
from vi_helpers.course.problems.statement import on_paper, own_points, statement, whole_solution
from vi_helpers.course.problems.trial import check_form, check_maths
from vi_helpers.pages.markdown import as_html

every_family = pytest.mark.parametrize("name", FAMILIES)


def status(formula, answer):
    verdict = formula.judge(formula.observe(answer))
    return "known" if verdict.known_mistake else verdict.status


@pytest.mark.long
@every_family
def test_there_are_500_problems_with_different_answers(name):
    seen, wanted = set(), 500
    for number in range(2 * wanted):
        seen.add(tuple(tuple(read(part.answer).entries) for part in drawn(name, number).parts))
        if len(seen) == wanted:
            break
    assert len(seen) == wanted


@pytest.mark.slow
@every_family
def test_every_draw_has_the_same_marks_and_friendly_numbers(name):
    points = own_points(drawn(name, 0))
    assert 3 <= len(points) <= 6
    assert sum(points.values()) == 10
    for number, problem in enumerate(draws(name, usually=100)):
        check_form(FAMILIES[name], problem, f"{name} {number}")
        entries = [entry for part in problem.parts for entry in read(part.answer).entries]
        numbers = {number for entry in entries for number in entry.atoms(sp.Rational, sp.Float)}
        assert all(isinstance(each, sp.Rational) for each in numbers)
        assert all(abs(each.p) < 100 and each.q < 100 for each in numbers)


@pytest.mark.slow
@every_family
def test_the_answer_is_accepted_as_printed_and_each_known_mistake_is_told_from_it(name):
    for problem in draws(name, usually=3):
        for part in problem.parts:
            assert len(part.hints) >= 2
            assert len(part.mistakes) >= 2
            assert status(part.formula, tex(part.answer)) == "correct", tex(part.answer)
            statuses = {status(part.formula, mistake.answer) for mistake in part.mistakes}
            assert statuses - {"correct"} == {"known"}, part.question  # some slips do no harm


@pytest.mark.slow
@every_family
def test_every_step_of_the_worked_solution_holds_and_leads_to_the_answer(name):
    for number, problem in enumerate(draws(name, usually=3)):
        assert not check_maths(FAMILIES[name], problem, f"{name} {number}")
        places = {letter: f"{name} {number} ({letter})" for letter in problem.by_letter}
        displays = list(displays_among({places[k]: problem.solution(k) for k in places}))
        for letter, part in problem.by_letter.items():
            own = [display for display in displays if display.place == places[letter]]
            steps = tally(own)
            assert steps.checked, places[letter]
            assert not steps.unchecked, places[letter]
            assert any(tex(part.answer) in each.text for each in own if each.is_a_chain)


@every_family
def test_all_its_maths_is_typeset_and_no_sign_is_doubled(name):
    for problem in draws(name, usually=10):
        text = f"{statement(problem, 'Problem', own_points(problem))}\n\n{whole_solution(problem)}"
        assert not re.search(r"untypeset|merror|&lt;&lt;|&lt;!--|\$", as_html(text)), text
        assert not re.search(r"[-+] *[-+] *[\w\\]", text), text


@pytest.mark.slow
@every_family
def test_on_paper_it_says_nothing_of_typing(name):
    for problem in draws(name, usually=100):
        texts = [problem.introduction, *map(problem.question, problem.by_letter)]
        texts += [mistake.why for part in problem.parts for mistake in part.mistakes]
        for text in map(on_paper, [*texts, whole_solution(problem)]):
            assert not re.search(r"`|\b[Tt]yp(e|ed|ing)\b", text), text
