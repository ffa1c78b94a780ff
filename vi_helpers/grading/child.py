"""The process in which a student's code runs. It observes the answers, and judges nothing.

It writes a line of JSON for each event, so that what came before a hang or a crash is not lost.
"""

import ast
import inspect
import json
import os
import random
import re
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import numpy as np

import vi_helpers
from vi_helpers.checking import Checked, Verdict
from vi_helpers.course.cells import checked_id
from vi_helpers.exercises._catalogue import sheets
from vi_helpers.grading import shell

SEED = 2026  # students' checks use 0, so these points and inputs are new to them
MOST_BYTES = 16 * 10**6  # of events, or of any one file
MOST_MEMORY = 3 * 2**30
MOST_PROCESSES = 32
MOST_VALUES = 4  # of one name, observed at the end


def run_job(job_file: Path, events_file: Path) -> None:
    job = json.loads(job_file.read_bytes())
    sheet = sheets()[job["notebook"]]
    exercises = {key: e for key, e in sheet.exercises.items() if isinstance(e, Checked)}
    _confine()
    with events_file.open("w", buffering=1) as events:
        Session(exercises, job["skip"], events).run(job["cells"])
        os._exit(0)  # without waiting for threads that the notebook left running


def _confine() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    if sys.platform == "linux":
        import resource

        for limit, most in [
            (resource.RLIMIT_AS, MOST_MEMORY),
            (resource.RLIMIT_FSIZE, MOST_BYTES),
            (resource.RLIMIT_NPROC, MOST_PROCESSES),
            (resource.RLIMIT_CORE, 0),
        ]:
            with suppress(ValueError):  # the limit is lower already
                resource.setrlimit(limit, (most, most))
    warnings.simplefilter("ignore")
    random.seed(SEED)  # so that a regrade gives the same marks, forked or not
    np.random.seed(SEED)  # noqa: NPY002


class Session:
    """One run, top to bottom. A step is a cell, or the observing of one exercise's answer.

    `skip` holds the steps that ended earlier runs, each with what to tell the student.
    """

    def __init__(self, exercises: dict[str, Checked], skip: dict[str, str], events: TextIO) -> None:
        self.exercises, self.skip, self.events = exercises, skip, events
        self.step = ""
        self.checked: dict[str, object] = {}
        self.held: dict[str, list[object]] = {key: [] for key in exercises}
        self.names = shell.main_namespace()
        self.names["_check"] = self.check
        vi_helpers.check = self.check  # for calls that `_route_checks` cannot see

    def run(self, cells: list[dict[str, Any]]) -> None:
        self.begin("the notebook")
        wanted = {exercise.name for exercise in self.exercises.values()}
        for cell in shell.needed(cells, wanted):
            self.begin(cell["step"])
            if error := self.skip.get(cell["step"]) or self.execute(cell):
                for key, exercise in self.exercises.items():
                    if re.search(rf"^\s*(def\s+)?{exercise.name}\s*[=(]", cell["source"], re.M):
                        self.emit(failed=key, error=error)
            for key, values in self.held.items():
                value = self.names.get(self.exercises[key].name, self)
                if value is not self and not (values and values[-1] is value):
                    values.append(value)
        for key, values in self.held.items():
            for value in values[-MOST_VALUES:]:
                if value is not self.checked.get(key, self):
                    self.emit(held=key, seen=self.observe(key, value))
        self.emit(finished=True)

    def execute(self, cell: dict[str, Any]) -> str:
        """What the cell raised, if anything."""
        try:
            tree = _route_checks(shell.parse(cell["source"], cell["step"]))
            exec(compile(tree, cell["step"], "exec"), self.names)
        except MemoryError:
            os._exit(1)  # what it filled the memory with would fail the cells after it
        except BaseException as error:
            return f"{type(error).__name__}: {str(error)[:300]}"
        return ""

    def check(self, exercise_id: str, answer: object = ...) -> Verdict:
        if exercise_id in self.exercises:
            self.checked[exercise_id] = answer
            self.emit(checked=exercise_id, seen=self.observe(exercise_id, answer))
        return Verdict("correct", "")  # so that a student's `assert` on it costs nothing

    def observe(self, key: str, answer: Any) -> dict[str, Any]:
        cell = self.step
        self.begin(key)
        if key in self.skip:
            seen = {"unusable": "error", "message": self.skip[key]}
        else:
            seen = self.exercises[key].observe(answer, SEED)
        if "MemoryError" in seen.get("message", ""):
            os._exit(1)
        if inspect.isfunction(answer):
            with suppress(Exception):
                seen["source"] = inspect.getsource(answer)
        self.begin(cell)
        return seen

    def begin(self, step: str) -> None:
        self.step = step
        self.emit(step=step)

    def emit(self, **event: object) -> None:
        self.events.write(json.dumps(event) + "\n")


def _route_checks(tree: ast.Module) -> ast.Module:
    """Sends `check("id", ...)` to the session, whatever the notebook has made of `check`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and "." in (checked_id(node) or ""):
            node.func = ast.copy_location(ast.Name("_check", ast.Load()), node.func)
    return tree
