"""A sheet of problems, read and not run: its answers are text or numbers, typed in full."""

import ast
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache

from vi_helpers.checking import Formula
from vi_helpers.checking.kinds.exercise import Observation, Unusable
from vi_helpers.course.notebook.cells import as_python, checked_id, seems_to_define
from vi_helpers.course.problems.sheet import part_id
from vi_helpers.grading.run.events import (
    SEED,
    AnswerChecked,
    AnswerHeld,
    CellFailed,
    Ended,
    Event,
    Step,
    error_summary,
)
from vi_helpers.grading.run.notebook import NotebookRun

CAN_SET_ANY_NAME = {"exec", "eval", "globals", "locals", "vars", "setattr"}


class LiteralAnswers:
    """What each part's name holds, and what each check is given, from the top of the sheet.

    All other code is passed over. A part that such code may set or check is `unread`.
    """

    def __init__(self, steps: list[Step], formulas: Mapping[str, Formula]) -> None:
        self.formulas = formulas
        self.keys = {formula.name: key for key, formula in formulas.items()}
        self.held: dict[str, list[object]] = {key: [] for key in formulas}
        self.checked: dict[str, list[object]] = {key: [] for key in formulas}
        self.failures: list[CellFailed] = []
        self.unread: set[str] = set()
        for step in steps:
            self._read_cell(step)

    def as_run(self, skip: dict[str, str], begin: Callable[[str], None]) -> NotebookRun:
        """The events that running it would give. `begin` is told which part is observed next."""

        def observed(key: str, value: object) -> Observation:
            if key in skip:
                return Unusable(skip[key], "error").observation()
            return self.formulas[key].observe(value, SEED)

        events: list[Event] = [*self.failures]
        for key, checked in self.checked.items():
            begin(key)
            unchecked = [value for value in self.held[key] if [value] != checked[-1:]]
            events += [AnswerChecked(key, observed(key, value), "") for value in checked]
            events += [AnswerHeld(key, observed(key, value), "") for value in unchecked]
        return NotebookRun([*events, Ended()], skip, frozenset(self.unread))

    def _read_cell(self, step: Step) -> None:
        try:
            statements = _parsed(step.source, step.name)
        except Exception as error:  # IPython's transformer raises several kinds, besides Python's
            lost = [key for name, key in self.keys.items() if seems_to_define(name, step.source)]
            self.failures += [CellFailed(key, error_summary(error), undefined="") for key in lost]
            return
        may_have_failed = False  # and so have ended the cell
        for statement in statements:
            if may_have_failed or not self._read_statement(statement):
                self.unread |= self._parts_touched(statement)
                may_have_failed = True

    def _read_statement(self, statement: ast.stmt) -> bool:
        """Whether it sets or checks a part with a literal."""
        with suppress(ValueError, TypeError):
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)]) if name in self.keys:
                    self.held[self.keys[name]].append(ast.literal_eval(statement.value))
                    return True
                case ast.Expr(value=ast.Call(args=[_, answer]) as call):
                    if (key := _part_checked(call)) and key in self.checked:
                        self.checked[key] += self._values_of(answer)
                        return True
        return False

    def _values_of(self, answer: ast.expr) -> list[object]:
        """None at all for a part's name that has not been set."""
        if (
            isinstance(answer, ast.Name)
            and self.keys.get(answer.id) in self.held.keys() - self.unread
        ):
            return self.held[self.keys[answer.id]][-1:]
        return [ast.literal_eval(answer)]

    def _parts_touched(self, statement: ast.stmt) -> set[str]:
        touched = set()
        for node in ast.walk(statement):
            match node:
                case ast.Name(id=name) if name in CAN_SET_ANY_NAME:
                    return set(self.formulas)
                case ast.Call(func=ast.Name(id="check") | ast.Attribute(attr="check")):
                    key = _part_checked(node)
                    touched |= {key} if key else set(self.formulas)
                case ast.Name(id=name) if name in self.keys and not self._is_only_looked_at(node):
                    touched.add(self.keys[name])
                case ast.Call(func=ast.Attribute(attr="run_line_magic" | "run_cell_magic")):
                    touched |= {key for name, key in self.keys.items() if name in ast.unparse(node)}
        return touched & self.formulas.keys()

    def _is_only_looked_at(self, name: ast.Name) -> bool:
        """Text cannot be changed in place, as a list can."""
        values = self.held[self.keys[name.id]]
        return isinstance(name.ctx, ast.Load) and all(isinstance(each, str) for each in values)


@lru_cache(maxsize=256)  # a class shares most of its cells
def _parsed(source: str, cell_name: str) -> list[ast.stmt]:
    with warnings.catch_warnings(action="ignore"):  # of a backslash in text, for one
        return ast.parse(as_python(source), cell_name).body


def _part_checked(call: ast.Call) -> str | None:
    """The part's id, from `check("problems.part_1a", ...)` or `problem_1.check("a", ...)`."""
    given = checked_id(call)
    problem = re.fullmatch(r"problem_(\d+)\.check", ast.unparse(call.func))
    if given and problem:
        return part_id(int(problem[1]), given.strip(" ().").lower())
    return given if given and "." in given else None
