"""One battery for every mark scheme. Select a notebook's with `-k PREFIX`."""

import json
import re
from dataclasses import replace

import nbformat
import pytest
from seeds import some

from vi_helpers.checking import Checked, Choice, Formula, Function, RandomFunction
from vi_helpers.checking.kinds.function import UNSURE, _outputs, finite
from vi_helpers.course.catalogue import installed

EXERCISES = {
    key: e for chapter in installed().chapters.values() for key, e in chapter.exercises.items()
}
every_chapter = pytest.mark.parametrize(
    "chapter", installed().chapters.values(), ids=installed().chapters
)
SEEDS = [0, 1, 2026]  # students see 0, and grading uses others


def each(kind):
    chosen = {key: exercise for key, exercise in EXERCISES.items() if isinstance(exercise, kind)}
    return pytest.mark.parametrize("exercise", chosen.values(), ids=chosen)


def verdict(exercise, answer, seed):
    """As in grading, the observation passes through JSON."""
    return exercise.judge(json.loads(json.dumps(exercise.observe(answer, seed))), seed)


@each(object)
def test_has_two_hints(exercise):
    assert len(set(exercise.hints)) >= 2


@each(Checked)
def test_dots_are_blank(exercise):
    assert verdict(exercise, ..., 0).status == "blank"


@pytest.mark.slow
@each(Formula | Function)
def test_each_known_mistake_gets_its_own_explanation(exercise):
    assert len({mistake.why for mistake in exercise.mistakes}) >= 2
    if isinstance(exercise, Function):  # a mark scheme may write its mistakes with the library
        exercise = replace(exercise, rebuilds=())
    for seed in some(SEEDS[:2]) if isinstance(exercise, RandomFunction) else some(SEEDS, 2):
        for mistake in exercise.mistakes:
            seen = json.loads(json.dumps(exercise.observe(mistake.answer, seed)))
            judged = exercise.judge(seen, seed)
            assert judged.status == "wrong"
            if all(map(finite, seen.get("outputs", []))):
                assert judged.message == mistake.why
            else:  # a NaN proves no cause
                assert judged.message.endswith(f"\n{UNSURE} {mistake.why}")


@pytest.mark.slow
@each(RandomFunction)
def test_known_mistakes_are_far_beyond_chance(exercise):
    right = _outputs(exercise, exercise.answer, 0)
    for mistake in exercise.mistakes:
        pairs = zip(_outputs(exercise, mistake.answer, 0), right, strict=True)
        assert any(
            got["shape"] != want["shape"]
            or not exercise.standard_errors(got, want) <= 10
            or max(got["sd"]) > 1.5 * exercise.spread * max(want["sd"])
            or max(got["sd"]) < 1e-9
            for got, want in pairs
        ), mistake.why


@each(Choice)
def test_each_option_has_its_own_explanation(exercise):
    verdicts = {letter: verdict(exercise, letter, 0) for letter in exercise.options}
    assert len({judged.message for judged in verdicts.values()}) == len(verdicts) >= 3
    earning = [letter for letter, judged in verdicts.items() if judged.status == "correct"]
    assert earning == ([exercise.answer] if exercise.answer else list(exercise.options))


@every_chapter
def test_each_heading_has_the_number_that_hints_and_feedback_give(checkout, chapter):
    number, found = None, {}
    for cell in nbformat.read(checkout / "notebooks" / f"{chapter.notebook}.ipynb", 4).cells:
        for heading in re.findall(r"^#+ Exercise (\d+)", cell.source, re.M):
            number = int(heading)
        if answer := re.match(r'(?:check\("|\*\*Answer \()(\w+\.\w+)', cell.source):
            found[answer[1]] = number
    numbers = {key: chapter.number(key) for key in chapter.exercises}
    assert {key: found[key] for key in numbers} == numbers


@every_chapter
def test_a_mark_scheme_refers_to_exercises_by_name(chapter):
    source = (chapter.folder / "exercises.py").read_text("utf-8")
    assert not re.findall(r"Exercises?[\s\"]+\d+", source)
