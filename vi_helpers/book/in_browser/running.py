"""Running an answer's cell as in a notebook that is run from the top.

Only what it needs is run. The course's cells are taken apart for that, since most of their
statements draw figures or fit models, with packages that a browser lacks.
"""

import ast
import copy
import io
import linecache
import warnings
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypedDict

from vi_helpers.course.notebook.dependencies import Dependencies

ANSWER_FILE = "<your answer>"


class CellAbove(TypedDict):
    source: str
    isAnswer: bool


@dataclass
class Run:
    """`error` ended the answer's own cell. `lacking` has the modules that could not be imported."""

    names: dict[str, Any] = field(default_factory=lambda: {"__name__": "__main__"})
    printed: io.StringIO = field(default_factory=io.StringIO)
    error: BaseException | None = None
    lacking: list[str] = field(default_factory=list)

    def execute(self, source: str, file: str) -> BaseException | None:
        # Registered, so that a verdict can quote the line that raised.
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(compile(source, file, "exec"), self.names)
        except ImportError as error:
            self.lacking.append(error.name or "")
            return error
        except BaseException as error:
            return error
        return None


def run_answer(source: str, above: Sequence[CellAbove]) -> Run:
    run = Run()
    pieces = [piece for cell in above for piece in _pieces(cell["source"], cell["isAnswer"])]
    with redirect_stdout(io.StringIO()):
        for place in _needed(pieces, source):
            run.execute(pieces[place], f"<above {place}>")
    with redirect_stdout(run.printed):
        run.error = run.execute(source, ANSWER_FILE)
    return run


def _needed(pieces: list[str], source: str) -> list[int]:
    """The places of the pieces that the answer needs, in order."""
    if not pieces:
        return []
    dependencies, end = Dependencies([*pieces, source]), len(pieces)
    found = {place for place, piece in enumerate(pieces) if "import *" in piece}
    waiting = [end, *found]
    while waiting:
        place = waiting.pop()
        for name in dependencies.names[place].needs:
            # A function looks a name up when it is called, which may be much further down.
            makers = {dependencies.maker(name, place), dependencies.maker(name, end)}
            new = {maker for maker in makers if maker is not None} - found
            found |= new
            waiting += new
    return sorted(found)


@lru_cache(maxsize=1024)
def _pieces(cell: str, is_an_answer: bool) -> list[str]:
    if is_an_answer:
        return [cell]
    statements = ast.parse(cell).body
    return [ast.unparse(each) for statement in statements for each in _one_import_each(statement)]


def _one_import_each(statement: ast.stmt) -> Iterator[ast.stmt]:
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        yield statement
        return
    for name in statement.names:
        alone = copy.copy(statement)
        alone.names = [name]
        yield alone
