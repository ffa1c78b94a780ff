"""The cells of 16, 17 and 18 that train a model with the student's own function."""

import re
from importlib import import_module

import autograd.numpy as anp
import nbformat
import numpy as np
import pytest
from autograd.tracer import getval

from vi_helpers.chapters.flows.exercises import EXERCISES
from vi_helpers.course.note import Note
from vi_helpers.course.notebook.dependencies import Dependencies
from vi_helpers.course.session.attempts import attempts
from vi_helpers.grading.run.events import Step
from vi_helpers.grading.run.shell import needed
from vi_helpers.plots import own_objective

ANSWERS = {
    "vae": ("16_autoencoders", "vae_elbo"),
    "flows": ("17_flows", "flow_elbo"),
    "diffusion": ("18_diffusion", "noise_loss"),
}
every_chapter = pytest.mark.parametrize("chapter", ANSWERS)


def code_in(folder, chapter):
    cells = nbformat.read(folder / f"{ANSWERS[chapter][0]}.ipynb", 4).cells
    return [cell.source for cell in cells if cell.cell_type == "code"]


def answer_in(folder, chapter):
    """The notebook's own function, for which `np` is plain NumPy."""
    name, names = ANSWERS[chapter][1], {"np": np}
    exec(next(each for each in code_in(folder, chapter) if each.startswith(f"def {name}")), names)
    return names[name]


def train_with(chapter, answer):
    return import_module(f"vi_helpers.chapters.{chapter}.training").train_with(answer)


@pytest.mark.slow
@every_chapter
def test_the_solution_trains_its_model_most_of_the_way_to_the_target(checkout, chapter):
    answer = answer_in(checkout / "solutions", chapter)
    target, curve = (line.get_ydata() for line in train_with(chapter, answer).axes[0].lines)
    assert 0 < (target[0] - curve[-1]) / (target[0] - curve[0]) < 0.15
    assert answer.__globals__["np"] is np


@every_chapter
def test_a_blank_or_wrong_answer_trains_nothing_and_is_not_recorded(checkout, chapter):
    before = repr(attempts)
    right = answer_in(checkout / "solutions", chapter)
    for answer, words in [
        (answer_in(checkout / "notebooks", chapter), "first, and then run this cell again"),
        (lambda *given: 2 * right(*given), "is not right yet"),
        (lambda *given: 1 / 0, "is not right yet"),
    ]:
        note = train_with(chapter, answer)
        assert isinstance(note, Note) and words in note.text
        assert not re.search(r"\d", note.text)  # so it shows none of the right values
    assert repr(attempts) == before


def assigning_into_an_array(layers, log_joint, eps):
    u = eps.copy()
    log_q = -np.sum(eps**2, axis=1) / 2 - np.log(2 * np.pi)
    for i, layer in enumerate(layers):
        keep, move = i % 2, 1 - i % 2
        m, log_s = layer(u[:, keep])
        u[:, move] = m + np.exp(log_s) * u[:, move]
        log_q = log_q - log_s
    return np.mean(log_joint(u) - log_q)


def test_an_answer_that_assigns_into_an_array_is_right_and_is_told_why_it_cannot_train():
    [exercise] = [each for each in EXERCISES if each.name == "flow_elbo"]
    assert exercise.judge(exercise.observe(assigning_into_an_array)).status == "correct"
    note = train_with("flows", assigning_into_an_array).text
    assert "gives the right values" in note and "It came from `u[:, move] = m" in note


def test_a_gradient_that_silently_loses_a_term_is_refused(checkout):
    right = answer_in(checkout / "solutions", "flows")
    right.__globals__["np"] = anp

    def answer(layers, log_joint, eps):
        return right(layers, lambda z: log_joint(getval(z)), eps)

    assert "does not agree with a finite difference" in train_with("flows", answer).text


def test_an_answer_that_is_too_slow_is_stopped(checkout, monkeypatch):
    monkeypatch.setattr(own_objective, "MOST_SECONDS", -1)
    assert "too slow" in train_with("flows", answer_in(checkout / "solutions", "flows")).text


@every_chapter
def test_no_cell_depends_on_the_training_and_the_grader_leaves_it_out(checkout, chapter):
    sources = code_in(checkout / "solutions", chapter)
    [place] = [i for i, source in enumerate(sources) if "train_with(" in source]
    others = set(range(len(sources))) - {place}
    assert place not in Dependencies(sources).closure(others, even_if_rebound=True)
    steps = [Step(str(i), source, ours=True) for i, source in enumerate(sources)]
    assert steps[place] not in needed(steps, {ANSWERS[chapter][1]})
