"""One battery for every mark scheme. Select a notebook's with `-k PREFIX`."""

import json
from dataclasses import replace

import pytest

from vi_helpers.checking import Checked, Choice, Formula, Function, RandomFunction
from vi_helpers.checking.function import _outputs
from vi_helpers.exercises._catalogue import sheets

EXERCISES = {key: e for sheet in sheets().values() for key, e in sheet.exercises.items()}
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


@each(Formula | Function)
def test_each_known_mistake_gets_its_own_explanation(exercise):
    assert len({mistake.why for mistake in exercise.mistakes}) >= 2
    if isinstance(exercise, Function):  # a mark scheme may write its mistakes with the library
        exercise = replace(exercise, rebuilds=())
    for seed in SEEDS[:2] if isinstance(exercise, RandomFunction) else SEEDS:
        for mistake in exercise.mistakes:
            judged = verdict(exercise, mistake.answer, seed)
            assert (judged.status, judged.message) == ("wrong", mistake.why)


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


@pytest.mark.parametrize("sheet", sheets().values(), ids=sheets())
def test_a_notebook_holds_a_sittings_worth_of_mixed_exercises(sheet):
    if sheet.notebook != "00_start_here":
        assert 6 <= len(sheet.exercises) <= 14
    assert len({type(exercise) for exercise in sheet.exercises.values()}) >= 3
