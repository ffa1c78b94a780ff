"""Training a model with a function that a student wrote, and drawing how the training went."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import autograd.numpy
import numpy as np
from autograd import grad
from autograd.misc import flatten

from vi_helpers.checking import Checked
from vi_helpers.course.note import Note
from vi_helpers.inference import adam
from vi_helpers.inference.adam import Parameters
from vi_helpers.plots.style import APPROXIMATION, TRUTH, Picture, legend, panels

N_STEPS = 500
EVERY = 20  # steps between two points of the curve
BATCH = 100  # draws in each step
TEST_BATCH = 2000  # draws in each point of the curve, and they are the same for every point
MOST_SECONDS = 30.0  # of processor time

OPTIONAL = "This cell is optional. It changes no mark, and no later cell needs it."
TO_DIFFERENTIATE = (
    "Make new arrays, and do not assign into one, as `a[i] = b` and `a += b` do. Use the functions "
    "of `np`, and not those of SciPy or `math`. Do not call `float` or `.dot`."
)


@dataclass(frozen=True)
class Training:
    """What to train, by minimising or maximising the answer to an `exercise`.

    `objective(answer, weights, n, rng)` calls the answer on n random draws, and returns one number.
    `target(n, rng)` is the value to compare that with, and `target_label` names it.
    """

    exercise: Checked
    objective: Callable[[Any, Parameters, int, np.random.Generator], float]
    start: Parameters
    learning_rate: float
    label: str
    target: Callable[[int, np.random.Generator], float]
    target_label: str
    is_a_loss: bool = False


def train_with(answer: Any, training: Training) -> Picture | Note:
    """The learning curve, or a note that says why there is none. No verdict is recorded."""
    exercise = training.exercise
    name = f"`{exercise.name}`"
    status = exercise.judge(exercise.observe(answer)).status
    if status == "blank":
        return _not_trained(f"Write {name} first, and then run this cell again.")
    if status != "correct":
        return _not_trained(f"{name} is not right yet. Its check says why. Then try this again.")

    is_right = f"{name} gives the right values, and that is all that the exercise asks."
    try:
        with _using_autograd(answer):
            _check_gradient(answer, training)
            curve = list(_learning_curve(answer, training))
    except TimeoutError:
        advice = "But it is too slow for training. Use whole arrays in place of loops over rows."
        return _not_trained(is_right, advice)
    except Exception as error:
        advice = f"But `autograd` could not train with it. {TO_DIFFERENTIATE}"
        return _not_trained(is_right, advice, _cause(error, answer))
    return _draw(curve, training)


def _not_trained(*lines: str) -> Note:
    return Note.boxed("Nothing was trained", [*lines, OPTIONAL])


@contextmanager
def _using_autograd(answer: Any) -> Iterator[None]:
    """Meanwhile, the notebook's names for NumPy mean `autograd.numpy`."""
    names = getattr(answer, "__globals__", {})
    aliases = [name for name, value in names.items() if value is np]
    names.update(dict.fromkeys(aliases, autograd.numpy))
    try:
        yield
    finally:
        names.update(dict.fromkeys(aliases, np))


def _check_gradient(answer: Any, training: Training) -> None:
    """Compare it with a finite difference, since autograd can miss a term and raise nothing."""
    start, unflatten = flatten(training.start)
    offset, direction = np.random.default_rng(0).normal(size=(2, len(start)))

    def along(distance: float) -> float:
        weights = unflatten(start + 0.1 * offset + distance * direction)
        return training.objective(answer, weights, BATCH, np.random.default_rng(0))

    if not np.isclose(grad(along)(0.0), (along(1e-6) - along(-1e-6)) / 2e-6, rtol=1e-4):
        raise ValueError("The gradient from autograd does not agree with a finite difference.")


def _learning_curve(answer: Any, training: Training) -> Iterator[float]:
    sign = -1 if training.is_a_loss else 1
    deadline = time.process_time() + MOST_SECONDS

    def gradient(weights: Parameters, rng: np.random.Generator) -> Parameters:
        if time.process_time() > deadline:
            raise TimeoutError
        return grad(lambda each: sign * training.objective(answer, each, BATCH, rng))(weights)

    def value(weights: Parameters) -> float:
        return float(training.objective(answer, weights, TEST_BATCH, np.random.default_rng(1)))

    yield value(training.start)
    rates = np.linspace(training.learning_rate, 0, N_STEPS, endpoint=False)
    steps = adam.iterates(gradient, training.start, rates, label="Training")
    for step, weights in enumerate(steps, start=1):
        if step % EVERY == 0:
            yield value(weights)


def _cause(error: Exception, answer: Any) -> str:
    """The error, with the last line of the student's own code on the way to it."""
    file = getattr(getattr(answer, "__code__", None), "co_filename", None)
    own = [each.line for each in traceback.extract_tb(error.__traceback__) if each.filename == file]
    where = f"\nIt came from `{own[-1]}`." if own and own[-1] else ""
    return f"The error was `{type(error).__name__}: {str(error)[:200]}`{where}"


def _draw(curve: list[float], training: Training) -> Picture:
    target = training.target(TEST_BATCH, np.random.default_rng(1))
    figure, [ax] = panels(width=6.5, height=3.2)
    ax.axhline(target, label=training.target_label, **TRUTH)
    ax.plot(EVERY * np.arange(len(curve)), curve, label="trained by your function", **APPROXIMATION)
    summary = f"From {curve[0]:.2f} to {curve[-1]:.2f}. The blue line is at {target:.2f}."
    ax.set(xlabel="steps of Adam", ylabel=training.label, xlim=(0, N_STEPS), title=summary)
    legend(figure)
    figure.description = (
        f"The {training.label} goes from {curve[0]:.2f} to {curve[-1]:.2f} in {N_STEPS} steps of "
        f"Adam. A horizontal line at {target:.2f} marks {training.target_label}."
    )
    return figure
