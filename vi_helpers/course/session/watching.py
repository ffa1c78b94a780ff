"""Watching the cells that a student runs, to help one who starts in the middle or meets an error.

It acts only in one of the course's notebooks, and never hides an error.
"""

import os
from functools import lru_cache
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult
from IPython.display import display

from vi_helpers.checking import CourseError, Exercise
from vi_helpers.checking.kinds.exercise import undefined_name
from vi_helpers.course.assignments.terms import without_call
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.note import Note
from vi_helpers.course.notebook.cells import has_check
from vi_helpers.course.notebook.editions import source_of
from vi_helpers.course.notebook.names import names_in
from vi_helpers.course.notebook.recognise import copied_from
from vi_helpers.course.session.advice import about_caret, about_quotes, about_text
from vi_helpers.course.session.attempts import attempts
from vi_helpers.course.session.catch_up import CatchUp
from vi_helpers.course.session.current_course import current
from vi_helpers.course.session.directions import how_to_check, run_above
from vi_helpers.course.session.outline import Outline
from vi_helpers.course.session.saved import SavedNotebook, saved_notebook

UNSET = object()
RUN_ALL_STOPS = (
    "Run All stops at an error, before it reaches your progress table. Grading carries on past "
    "one, and you lose only the answers that depend on it."
)


def watch() -> None:
    """Start watching, if this is IPython and a person may be using it."""
    shell = get_ipython()
    if shell is not None and not os.environ.get("NBGRADER_EXECUTION"):
        watcher = Watcher(shell.user_ns)
        shell.events.register("pre_run_cell", watcher.before)
        shell.events.register("post_run_cell", watcher.after)


class Watcher:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.catch_up = CatchUp(namespace)
        self.outline: Outline | None = None
        self.held: dict[str, object] = {}  # the answers, before the running cell began
        self.has_met_an_error = False

    def before(self, cell: ExecutionInfo) -> None:
        source = _source(cell)
        if not (outline := self._find_outline(source)):
            return
        self.held = {name: self.namespace.get(name, UNSET) for name in outline.answers}
        place = outline.place(source, cell.cell_id)
        if place is not None and (missing := self.catch_up.missing(source, place, outline)):
            names = ", ".join(f"`{name}`" for name in missing)
            display(Note.aside(f"First running the course's own code above, to make {names}."))
            try:
                for name, maker in missing.items():
                    self.catch_up.supply(name, maker, outline)
            except (Exception, KeyboardInterrupt) as error:
                display(Note.aside(f"That did not finish: {type(error).__name__}."))

    def after(self, result: ExecutionResult | None) -> None:
        cell: ExecutionInfo | None = result.info if result else None
        source = _source(cell) if cell else ""
        if not (result and cell and source and (outline := self._find_outline(source))):
            return
        self.catch_up.has_run.add(source)
        place = outline.place(source, cell.cell_id)
        error = result.error_before_exec or result.error_in_exec
        if not outline.is_ours(source):
            for name in outline.answers:
                self._follow_answer(name, source, place, outline, failed=error is not None)
        if isinstance(error, Exception):
            self._advise(error, source, place, outline)

    def _find_outline(self, source: str) -> Outline | None:
        """From the saved file if there is one, or else from the set-up cell once that has run."""
        try:
            self.outline = _outline_of(saved_notebook(), current.course)
        except CourseError:
            self.outline = self.outline or _outline_set_up_by(source)
        return self.outline

    def _follow_answer(
        self, name: str, source: str, place: int | None, outline: Outline, failed: bool
    ) -> None:
        key, value = outline.answers[name], self.namespace.get(name, UNSET)
        is_new = value is not self.held.get(name, value)
        if not is_new and name not in names_in(source).binds:
            return
        attempt = attempts[key]
        is_right = attempt.verdict is not None and attempt.verdict.status == "correct"
        if is_right and place is not None and outline.is_checked_above(key, place):
            return  # the name is being reused further down, which grading ignores too
        attempt.source, attempt.failed = source, failed and not is_new
        attempt.changed = attempt.verdict is not None and value is not attempt.answer

    def _advise(self, error: Exception, source: str, place: int | None, outline: Outline) -> None:
        lines = [_about_error(error, source, place, outline)]
        is_an_answer = any(name in outline.answers for name in names_in(source).binds)
        # The error that stops Restart and Run All is always the kernel's first.
        if is_an_answer or not self.has_met_an_error:
            lines.append(f"{RUN_ALL_STOPS} To see what you would score, {how_to_check()}.")
        self.has_met_an_error = True
        if any(lines):
            display(Note.boxed("About this error", [line for line in lines if line]))


def _about_error(error: Exception, source: str, place: int | None, outline: Outline) -> str:
    if quotes := _about_quotes(source, outline):
        return quotes
    if not (name := undefined_name(error)):
        return about_caret(source)
    advice = [about_text(name, exercise) for exercise in _answered_in(source, outline)]
    return _about_undefined(name, place, outline) or "".join(advice[:1])


def _about_quotes(source: str, outline: Outline) -> str:
    return "".join(about_quotes(source, exercise) for exercise in _answered_in(source, outline))


def _answered_in(source: str, outline: Outline) -> list[Exercise]:
    """The exercises that this code answers or checks."""
    binds = names_in(source).binds
    keys = [key for name, key in outline.answers.items() if name in binds or has_check(key, source)]
    return list(map(current.course.exercise, keys))


def _about_undefined(name: str, place: int | None, outline: Outline) -> str:
    attempt = attempts.get(outline.answers.get(name, ""))
    if attempt and attempt.failed:
        why = f"`{name}` has no value, because its cell raised an error. Fix that cell and run it."
        advice = _about_quotes(attempt.source, outline) or about_caret(attempt.source)
        return f"{why} {advice}".strip()
    end = len(outline.cells)
    maker = outline.dependencies.maker(name, end if place is None else place)
    if maker is not None and name in outline.answers:
        return f"`{name}` has no value yet. Run the cell with your answer first, or {run_above()}."
    if maker is not None:
        return f"`{name}` is made by {_cell_at(maker, outline)}. Run that first, or {run_above()}."
    maker = outline.dependencies.maker(name, end)
    if maker is not None and maker != place:
        order = "Grading runs from top to bottom, so a name must be made above where it is used."
        return f"`{name}` is made further down, by {_cell_at(maker, outline)}. {order}"
    return ""


def _cell_at(place: int, outline: Outline) -> str:
    first_line = outline.cells[place].source.partition("\n")[0]
    return f"the cell that starts `{first_line[:60]}`"


def _source(cell: ExecutionInfo) -> str:
    return source_of({"source": cell.raw_cell or ""})


@lru_cache(maxsize=1)
def _outline_of(saved: SavedNotebook, course: Catalogue) -> Outline | None:
    if name := copied_from(saved.cells, course):
        return Outline(tuple(cell for cell in saved.cells if cell.is_code), course.editions[name])
    return None


def _outline_set_up_by(source: str) -> Outline | None:
    for ours in current.course.editions.values():
        if without_call(source) in ours.set_ups:
            return Outline.as_handed_out(ours)
    return None
