"""One run of a notebook: what it is given, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from vi_helpers.course.assignments.assignment import Assignment
from vi_helpers.course.assignments.terms import without_call
from vi_helpers.course.notebook.editions import Editions
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.grading.run.events import (
    AnswerObserved,
    Began,
    CellFailed,
    Ended,
    Event,
    Job,
    Obstructed,
    Step,
)

MOST_RERUNS = 3
Kind = TypeVar("Kind", bound=AnswerObserved | CellFailed)


@dataclass(frozen=True)
class NotebookRun:
    """The events of a notebook's last run, which are not to be trusted, and the steps left out."""

    events: list[Event]
    skipped: dict[str, str]
    unread: frozenset[str] = frozenset()  # the answers that need code, if none could be run

    @property
    def finished(self) -> bool:
        return Ended() in self.events

    @property
    def last_step(self) -> str:
        steps = [event.step for event in self.events if isinstance(event, Began)]
        return steps[-1][:80] if steps else "the notebook"

    @property
    def obstructions(self) -> list[Obstructed]:
        return [event for event in self.events if isinstance(event, Obstructed)]

    def about(self, exercise_id: str, kind: type[Kind]) -> list[Kind]:
        """The events of one kind that concern one exercise, in order."""
        of_kind: list[Kind] = [event for event in self.events if isinstance(event, kind)]
        return [event for event in of_kind if event.exercise == exercise_id]


def job_for(
    notebook: str, cells: Sequence[Cell], ours: Editions, assignment: Assignment, timeout: float
) -> Job:
    """The student's cells of code, after the course's set-up cell in case theirs is gone."""
    steps = [Step("the set-up", ours.set_up, ours=False), *steps_of(cells, ours)]
    folder = assignment.chapters[notebook].folder
    return Job(str(folder), list(assignment.exercises_in(notebook)), steps, {}, timeout)


def steps_of(cells: Sequence[Cell], ours: Editions) -> list[Step]:
    return [
        Step(f"cell {number}", cell.source, ours=cell.source in ours.sources)
        for number, cell in enumerate(without_terms(cells), start=1)
        if cell.is_code
    ]


def without_terms(cells: Sequence[Cell]) -> tuple[Cell, ...]:
    """The terms that count are those of the instructor's file, whatever a set-up cell says."""
    return tuple(replace(cell, source=without_call(cell.source)) for cell in cells)
