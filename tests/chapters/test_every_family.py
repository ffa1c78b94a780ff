"""What holds of every family of problems. Each chapter's own test has its numerical route."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
import sympy as sp
from carrying import N_DRAWS, marked, true_answers
from drawing import FAMILIES, drawn, draws

from vi_helpers.checking import Maximum, tex
from vi_helpers.checking.kinds.containers import flatten
from vi_helpers.checking.kinds.reading import read
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.problems.follow_through import carried_on
from vi_helpers.course.authoring.displays import displays_among, tally
from vi_helpers.course.problems.statement import on_paper, own_points, statement, whole_solution
from vi_helpers.course.problems.trial import check_form, check_maths
from vi_helpers.pages.markdown import as_html

every_family = pytest.mark.parametrize("name", FAMILIES)
WORKING = Path(__file__).with_name("working")
# A 1 or a 0 that multiplies, divides, is added or is a power, and is not part of a longer number.
ALONE = r"(?<![\w.^}'])(?<!_\{)(?<!\^\{)"
NEEDLESS = re.compile(
    rf"{ALONE}[01](?: |\\,)*(?:\\cdot|\\times|\\left\(|\(|\\frac|\\log|\\sqrt|[a-zA-Z]|\^"
    r"|\\(?:mu|sigma|lambda|theta|phi|rho|tau|alpha|beta|eta|kappa|varepsilon|pi|mathbb|psi))"
    r"|(?:\\cdot|\\times|/) *[01](?![\d.!])|\}\{1\}|\\frac\{0\}|\^\{?[01](?![\d./ ])"
    r"|[-+] *0(?![\d.!])|(?:[=(]|^) *0 *[-+]|\\left\(-?1\\right\) *(?:\\,|\\cdot|\^)"
)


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


def mark_scheme(formula):
    """All that its verdicts depend on. Many draws have a part in common."""
    answers = [formula.answer, *(mistake.answer for mistake in formula.mistakes)]
    entries = tuple((tuple(entries), shape) for entries, shape in map(flatten, answers))
    options = tuple(formula.given), tuple(formula.up_to_constant_in), formula.inequality
    return formula.question, tex(formula.answer), entries, options


@pytest.mark.slow
@every_family
def test_the_answer_is_accepted_as_printed_and_each_known_mistake_is_told_from_it(name):
    parts = [part for problem in draws(name, usually=3) for part in problem.parts]
    for part in parts:
        assert len(part.hints) >= 2
        assert len(part.mistakes) >= 2
    for part in {mark_scheme(part.formula): part for part in parts}.values():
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


def all_of(problem):
    marks = [step for part in problem.parts for _, step in part.marks]
    asked = statement(problem, "Problem", own_points(problem))
    return "\n\n".join([asked, whole_solution(problem), *marks])


@pytest.mark.slow
@every_family
def test_no_coefficient_of_1_or_0_is_printed(name):
    for problem in draws(name, usually=100):
        for maths in re.findall(r"\$+([^$]+)\$+", all_of(problem)):
            found = NEEDLESS.search(maths)
            assert not found, (found[0], maths)


@every_family
def test_all_its_maths_is_typeset_and_no_sign_is_doubled(name):
    for problem in draws(name, usually=10):
        text = all_of(problem)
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


@every_family
def test_a_later_part_follows_from_an_earlier_and_each_step_has_its_marks(name):
    for problem in draws(name, usually=3):
        assert any(part.follows for part in problem.parts)
        for part in problem.parts:
            assert all(0.5 <= worth <= 1 for worth, _ in part.marks)


def easy_answers(answer):
    """Zeros, ones and the identity, in the shape of this answer."""
    entries = read(answer).entries
    shape = read(answer).shape
    guesses = [[sp.S(value)] * len(entries) for value in (0, 1)]
    if len(shape) == 2:
        guesses.append(list(sp.eye(shape[0])))
        return [sp.Matrix(*shape, guess) for guess in guesses]
    return [guess if shape else guess[0] for guess in guesses]


def what_follows(problem, letter, easy):
    """Each later part, with an answer that one of its routes gives."""
    for later, part in problem.by_letter.items():
        for route in part.follows if letter in part.follows_from else ():
            with suppress(ArithmeticError, ValueError, TypeError, Unchecked):
                found = carried_on(problem, route, {letter: sp.flatten([easy])})
                if found is not None and not isinstance(found, Maximum):
                    yield later, found


@pytest.mark.seeded
@pytest.mark.slow
@every_family
def test_zeros_ones_and_identities_earn_nothing_and_nor_does_what_follows_from_them(name):
    for problem in (drawn(name, number) for number in range(1, N_DRAWS // 4 + 2)):
        for letter, answer in true_answers(problem).items():
            for easy in easy_answers(answer):
                verdict = marked(problem, {letter: easy})[letter]
                is_a_usual_slip = verdict.known_mistake and any(sp.flatten([easy]))
                if verdict.status == "correct" or is_a_usual_slip:
                    continue  # with these numbers, honest work leads to it
                assert verdict.points == 0
                for later, found in what_follows(problem, letter, easy):
                    alone = marked(problem, {later: found})[later]
                    after = marked(problem, {letter: easy, later: found})[later]
                    assert after.points == alone.points, (letter, easy, later, found)


@pytest.mark.slow
@every_family
def test_a_students_working_is_checked_with_the_problems_givens(name):
    chains = tomllib.loads((WORKING / f"{name}.toml").read_text("utf-8"))
    problem = drawn(name, chains.pop("number"))
    assert chains.keys() == problem.by_letter.keys()
    for letter, verdict in marked(problem, chains).items():
        marks = {row.mark for row in verdict.working.rows}
        assert verdict.status == "correct", (letter, verdict)
        assert "✓" in marks and not marks & {"✗", "?"}, (letter, verdict)
