"""The process in which a student's code runs. It observes the answers, and judges nothing."""

import ast
import inspect
import os
import random
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import sympy.core.random

import vi_helpers
from vi_helpers.checking import Checked, Exercise, Verdict
from vi_helpers.checking.kinds.exercise import Observation, Unusable, undefined_name
from vi_helpers.course.assignments.terms import terms_in
from vi_helpers.course.catalogue import installed
from vi_helpers.course.chapter import copy_beside, load
from vi_helpers.course.notebook.cells import checked_id, seems_to_define
from vi_helpers.course.notebook.names import names_in
from vi_helpers.course.session.advice import about_caret, about_lost_symbols, about_quotes
from vi_helpers.course.session.current_course import current
from vi_helpers.grading.run import shell
from vi_helpers.grading.run.events import (
    SEED,
    AnswerChecked,
    AnswerHeld,
    Began,
    CellFailed,
    Ended,
    Event,
    Job,
    Obstructed,
    Step,
    error_summary,
    to_line,
)
from vi_helpers.grading.run.limits import limit_processor_time, limit_resources

MOST_VALUES = 4  # of one name, observed at the end
NOTHING = object()  # unlike None, no student's answer can be this


def run_job(job_file: Path, events_file: Path) -> None:
    job = Job.from_json(job_file.read_text())
    exercises = {
        key: exercise
        for key, exercise in _mark_scheme(job).items()
        if key in job.exercises and isinstance(exercise, Checked)
    }
    _confine()
    _seed_everything()
    with events_file.open("w", buffering=1) as events:
        CellRunner(exercises, job, events).run(job.steps)
        os._exit(0)  # without waiting for threads that the notebook left running


def _mark_scheme(job: Job) -> Mapping[str, Exercise]:
    """From the instructor's folders. A copy of each goes beside the notebook, as a student has."""
    if job.own or job.terms:
        own = list(map(Path, job.own))
        course = current.assigned = replace(installed().with_own(own), terms=terms_in([job.terms]))
        for folder in own:
            copy_beside(folder, Path.cwd())
        if course.sheet:
            return course.sheet.formulas(job.student_id)
    return load(Path(job.chapter)).exercises


def _confine() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    limit_resources()
    warnings.simplefilter("ignore")


def _seed_everything() -> None:
    """So that the same work gets the same mark, even from a generator that was given no seed."""
    random.seed(SEED)
    sympy.core.random.seed(SEED)
    np.random.seed(SEED)  # noqa: NPY002
    vars(np.random.bit_generator)["randbits"] = random.Random(SEED).getrandbits


class CellRunner:
    """One run, top to bottom. A step is a cell, or the observing of one exercise's answer."""

    def __init__(self, exercises: dict[str, Checked], job: Job, events: TextIO) -> None:
        self.exercises, self.events = exercises, events
        self.skip, self.timeout = job.skip, job.timeout
        self.step = ""
        self.lost: set[str] = set()  # the names that obstructed statements would have bound
        self.checked: dict[str, object] = {}
        self.held: dict[str, list[object]] = {key: [] for key in exercises}
        self.names = shell.main_namespace()
        self.names["_check"] = self.check
        vi_helpers.check = self.check  # for calls that `_route_checks` cannot see

    def run(self, cells: list[Step]) -> None:
        self.begin("the notebook")
        wanted = {exercise.name for exercise in self.exercises.values()}
        for cell in shell.needed(cells, wanted):
            self.begin(cell.name)
            self.execute(cell)
            self.remember_answers()
        for key, values in self.held.items():
            for value in values[-MOST_VALUES:]:
                if value is not self.checked.get(key, NOTHING):
                    self.emit(AnswerHeld(key, self.observe(key, value), _source(value)))
        self.emit(Ended())

    def execute(self, cell: Step) -> None:
        if cell.name in self.skip:
            self.report_failure(cell, self.skip[cell.name])
            return
        try:
            tree = _route_checks(shell.parse(cell.source, cell.name))
            for statement in tree.body:
                self.execute_statement(statement, cell, is_last=statement is tree.body[-1])
        except MemoryError:
            os._exit(1)  # what it filled the memory with would fail the cells after it
        except BaseException as error:
            message = error_summary(error)
            if caret := about_caret(cell.source):
                message = f"{message}\n{caret}"
            self.report_failure(cell, message, undefined_name(error))

    def execute_statement(self, statement: ast.stmt, cell: Step, is_last: bool) -> None:
        """What fails here may have worked on the student's machine, so their cell goes on."""
        try:
            shell.execute(statement, cell.name, self.names, is_last)
        except (ImportError, OSError, NameError, RuntimeError) as error:
            if isinstance(error, NameError) and error.name not in self.lost:
                raise
            if isinstance(
                error, NotImplementedError | RecursionError
            ):  # not for want of LaTeX, say
                raise
            source = ast.unparse(statement)
            lost = {"*"} if source.endswith("import *") else names_in(source).binds
            self.lost.update(lost)
            self.emit(Obstructed(cell.name, error_summary(error), " ".join(sorted(lost))))
            self.report_failure(replace(cell, source=source), error_summary(error))

    def report_failure(self, cell: Step, error: str, undefined: str = "") -> None:
        for key, exercise in self.exercises.items():
            if seems_to_define(exercise.name, cell.source):
                advice = about_quotes(cell.source, exercise)
                self.emit(CellFailed(key, f"{error}\n{advice}".strip(), undefined))

    def remember_answers(self) -> None:
        """Note each new value under an exercise's usual name, in case its check is gone."""
        for key, values in self.held.items():
            value = self.names.get(self.exercises[key].name, NOTHING)
            is_new = not values or values[-1] is not value
            if value is not NOTHING and is_new:
                values.append(value)

    def check(self, exercise_id: str, answer: object = ...) -> Verdict:
        if exercise_id in self.exercises:
            self.checked[exercise_id] = answer
            self.emit(
                AnswerChecked(exercise_id, self.observe(exercise_id, answer), _source(answer))
            )
        return Verdict("correct", "")  # so that a student's `assert` on it costs nothing

    def observe(self, key: str, answer: object) -> Observation:
        cell = self.step
        self.begin(key)
        if key in self.skip:
            seen = Unusable(self.skip[key], "error").observation()
        else:
            seen = self.exercises[key].observe(answer, SEED)
            if lost := about_lost_symbols(self.exercises[key], answer, self.names):
                seen = seen | {"lost_symbols": lost}
        if seen.get("out_of_memory"):
            os._exit(1)
        self.begin(cell)
        return seen

    def begin(self, step: str) -> None:
        self.step = step
        self.emit(Began(step))
        limit_processor_time(self.timeout)

    def emit(self, event: Event) -> None:
        self.events.write(to_line(event))


def _source(answer: Any) -> str:
    if inspect.isfunction(answer):
        with suppress(Exception):
            return inspect.getsource(answer)
    return ""


def _route_checks(tree: ast.Module) -> ast.Module:
    """Sends `check("id", ...)` to the session, whatever the notebook has made of `check`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and "." in (checked_id(node) or ""):
            node.func = ast.copy_location(ast.Name("_check", ast.Load()), node.func)
    return tree
