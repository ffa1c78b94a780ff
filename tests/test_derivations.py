"""The solutions' and the lecture's own derivations, read from their Markdown."""

import random
import re
from dataclasses import replace
from functools import cache

import pytest
from displays import SOLUTIONS, displays_in
from planting import equal_rewritings, slips_planted_in, sure_slips
from seeds import some

from vi_helpers.checking.explain.report import verdict_on
from vi_helpers.course.authoring.displays import tally

every_notebook = pytest.mark.parametrize("path", SOLUTIONS, ids=lambda path: path.name)
CHECKED_IN_FULL = ("02", "03", "04", "19", "20", "21")


@cache
def steps_in(path):
    return tally(displays_in(path))


def chains_in(path):
    """Displays that have a step which holds, each with a seeded choice of one such step."""
    chains = [each for each in displays_in(path) if each.is_a_chain]
    random.Random(path.name).shuffle(chains)
    for display in some(chains, 3):
        working, rng = display.checked(), random.Random(display.text)
        steps = [line for line in working.marked("holds") if line.number not in display.excused]
        if steps and not working.marked("wrong"):
            yield display, working, rng.choice(steps), rng


@pytest.mark.slow
@every_notebook
def test_no_step_is_false_or_unchecked_without_a_note(path):
    faults = steps_in(path).faults + steps_in(path).doubts
    assert not faults, "\n\n".join(faults)


@pytest.mark.slow
def test_every_step_of_six_notebooks_is_checked_and_all_but_fifteen_of_the_rest():
    in_full = [steps_in(path) for path in SOLUTIONS if path.name.startswith(CHECKED_IN_FULL)]
    others = [steps_in(path) for path in SOLUTIONS if not path.name.startswith(CHECKED_IN_FULL)]
    assert all(steps.checked >= 25 and not steps.unchecked for steps in in_full)
    assert sum(steps.checked for steps in others) >= 400
    assert sum(steps.unchecked for steps in others) <= 15


def test_a_slip_in_the_middle_of_a_solution_is_reported_with_its_place(checkout, tmp_path):
    name, right = "03_gaussian_mean_field.ipynb", "&= -y_1^2 - y_1 m_2 + y_1 x"
    text = (checkout / "solutions" / name).read_text("utf-8")
    (tmp_path / name).write_text(text.replace(right, f"{right} + 7 y_1 m_2"), "utf-8")
    [fault] = tally(displays_in(tmp_path / name)).faults
    assert re.match(rf"{name}, cell 28, line 4,", fault)
    assert "the term `7 y_1 m_2` should not be there" in fault


@pytest.mark.long
@every_notebook
def test_a_slip_that_changes_the_value_is_caught_at_its_line(path):
    for display, working, line, rng in chains_in(path):
        text = rng.choice(sure_slips(working, line, display.const))
        slipped = replace(display, text=text).checked()
        verdict = verdict_on(slipped)
        if verdict.status == "unchecked" and verdict.step < line.number:
            # It might follow from that earlier line, so it only loses its tick.
            assert slipped.lines[line.number - 1].mark == "unchecked", f"{text}\n{verdict!r}"
        else:
            assert (verdict.status, verdict.step) == ("wrong", line.number), f"{text}\n{verdict!r}"


@pytest.mark.long
@every_notebook
def test_any_single_slip_is_never_blamed_on_another_line(path):
    """Not all of these change the value: a term may be zero, or be part of the constant."""
    for display, _, line, rng in chains_in(path):
        if slips := list(slips_planted_in(display.text, line.node)):
            slipped = replace(display, text=rng.choice(slips).text).checked()
            blamed = [each.number for each in slipped.marked("wrong")]
            is_still_a_bound = (
                line.relation != "=" and slipped.lines[line.number - 1].mark == "holds"
            )
            assert blamed in ([], [line.number]) or is_still_a_bound, repr(verdict_on(slipped))


@pytest.mark.long
@every_notebook
def test_an_equal_rewriting_changes_no_mark(path):
    for display, working, line, rng in chains_in(path):
        text = rng.choice(equal_rewritings(display.text, line.node))
        rewritten = replace(display, text=text).checked()
        marks = [[each.mark for each in found.lines] for found in (working, rewritten)]
        assert marks[0] == marks[1], f"{text}\n{verdict_on(rewritten)!r}"
