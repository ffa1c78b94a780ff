"""Running one notebook, and running it again without a step that hangs or crashes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from vi_helpers.course.assignment import Assignment
from vi_helpers.course.editions import Editions
from vi_helpers.course.recognising import Cell
from vi_helpers.grading.run.events import (
    Answer,
    Began,
    CellFailed,
    Event,
    Finished,
    Job,
    Obstructed,
    Step,
)
from vi_helpers.grading.run.process import Worker

MOST_RERUNS = 3
Kind = TypeVar("Kind", bound=Answer | CellFailed)


@dataclass(frozen=True)
class Run:
    """The events of a notebook's last run, which are not to be trusted, and the steps left out."""

    events: list[Event]
    skipped: dict[str, str]

    @property
    def finished(self) -> bool:
        return Finished() in self.events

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
    steps = [Step("the set-up", ours.set_up, ours=False)]
    for number, cell in enumerate(cells, start=1):
        if cell.is_code:
            steps.append(Step(f"cell {number}", cell.source, ours=cell.source in ours.sources))
    folder = assignment.chapters[notebook].folder
    return Job(str(folder), list(assignment.exercises_in(notebook)), steps, {}, timeout)


def run_notebook(worker: Worker, job: Job) -> Run:
    while True:
        events, timed_out = worker.run(job)
        run = Run(events, job.skip)
        if run.finished or len(job.skip) == MOST_RERUNS or run.last_step in job.skip:
            return run
        if timed_out:
            why = f"It did not finish in {job.timeout:g} s."
        else:
            why = "It ended the process, or ran out of memory."
        job = replace(job, skip=job.skip | {run.last_step: why})
