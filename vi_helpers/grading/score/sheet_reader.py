"""Marking sheets of problems without running them, in a process that can be stopped.

No student's code runs in it. It is a process only because some text takes the checker too long.
It is sent a sheet's cells, names each step as it begins it, and then sends back the marks.
"""

import faulthandler
import gc
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

from vi_helpers.checking import CourseError
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.course.problems.sheet import Sheet
from vi_helpers.grading.run import limits
from vi_helpers.grading.run.events import error_summary
from vi_helpers.grading.run.literals import LiteralAnswers
from vi_helpers.grading.run.notebook import MOST_RERUNS, NotebookRun, steps_of
from vi_helpers.grading.score.problem_sheets import judge_sheet, typed_id_in
from vi_helpers.grading.store.records import NotebookMarks

WHOLE = "the notebook"
TOO_COSTLY = "It could not be read in {:g} s, or ran out of memory."


class SheetReader:
    """The grader's end. If it `can_run` code, a sheet that needs running gives None."""

    def __init__(self, course: Catalogue, timeout: float, can_run: bool) -> None:
        self.arguments = replace(course), timeout, can_run  # a copy, without what it has loaded
        self.why_skipped = TOO_COSTLY.format(timeout)
        self.process: Any = None
        self.retired = False

    def run(self, cells: tuple[Cell, ...]) -> NotebookMarks | None:
        skip: dict[str, str] = {}
        while isinstance(reply := self._try(cells, skip), str):
            if self.retired or not reply or WHOLE in skip:
                raise CourseError("A grading process could not start, or was stopped.")
            skip[reply if len(skip) < MOST_RERUNS else WHOLE] = self.why_skipped
        return reply

    def _try(self, cells: tuple[Cell, ...], skip: dict[str, str]) -> NotebookMarks | str | None:
        """The marks, or else the step at which the process ended."""
        step = ""
        try:
            if not self.process:
                self._start()
            _send((cells, skip), self.process.stdin)
            while isinstance(reply := pickle.load(self.process.stdout), str):
                step = reply
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            return step
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _start(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],  # -P: it imports nothing from this folder
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | limits.ENVIRONMENT,
        )
        _send(self.arguments, self.process.stdin)

    def retire(self) -> None:
        self.retired = True
        if process := self.process:
            process.kill()

    def stop(self) -> None:
        process, self.process = self.process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _send(message: object, stream: IO[bytes]) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    course, timeout, can_run = pickle.load(requests)
    sheet: Sheet = course.sheet
    limits.limit_resources()
    gc.freeze()
    gc.set_threshold(50_000)  # SymPy makes many small objects, and few cycles

    def begin(step: str) -> None:
        _send(step, replies)
        limits.limit_processor_time(timeout)
        faulthandler.dump_traceback_later(limits.PATIENCE * timeout, exit=True)

    def marked(cells: tuple[Cell, ...], skip: dict[str, str]) -> NotebookMarks | None:
        student_id = typed_id_in(sheet, cells).student_id
        try:
            formulas = sheet.formulas(student_id)
        except Exception as error:  # a family may be the instructor's own
            why = f"The problems for the id {student_id!r} cannot be drawn."
            raise CourseError(f"{why} {error_summary(error)}") from None
        if WHOLE in skip:
            return judge_sheet(sheet, cells, NotebookRun([], skip))
        begin(WHOLE)
        literals = LiteralAnswers(steps_of(cells, sheet.editions), formulas)
        if literals.unread and can_run:
            return None
        run = literals.as_run(skip, begin)
        begin(WHOLE)
        return judge_sheet(sheet, cells, run)

    while requests.peek():  # type: ignore[attr-defined]
        try:
            _send(marked(*pickle.load(requests)), replies)
        except CourseError as problem:
            _send(problem, replies)
        limits.limit_processor_time(0)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    replies, sys.stdout = sys.stdout.buffer, sys.stderr  # an instructor's family may print
    _serve(sys.stdin.buffer, replies)
