"""As much of IPython as a student's cells need, and which of those cells need to run."""

import ast
import asyncio
import inspect
import linecache
import sys
from types import ModuleType
from typing import Any

from vi_helpers.course.notebook.cells import RUNS_ITS_CODE, as_python
from vi_helpers.course.notebook.dependencies import Dependencies
from vi_helpers.grading.run.events import Step


def main_namespace() -> dict[str, Any]:
    """The globals of a new `__main__`, in which IPython's extras do nothing."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(dict.fromkeys(["display", "exit", "quit", "input"], _nothing))
    vars(main)["get_ipython"] = _Magics
    return vars(main)


def _nothing(*arguments: object, **keywords: object) -> str:
    return ""


class _Magics:
    """`%time` runs its code. Shell escapes, `%pip` and all the rest do nothing."""

    def run_line_magic(self, magic: str, line: str) -> Any:
        if magic not in RUNS_ITS_CODE:
            return None
        names = vars(sys.modules["__main__"])
        is_expression = [type(statement) for statement in ast.parse(line).body] == [ast.Expr]
        return (eval if is_expression else exec)(line, names)

    def __getattr__(self, name: str) -> Any:
        return _nothing


def parse(source: str, file_name: str) -> ast.Module:
    python = as_python(source)
    # Registered, so that a verdict can quote the line that raised.
    linecache.cache[file_name] = (len(python), None, python.splitlines(keepends=True), file_name)
    return ast.parse(python, file_name)


def execute(statement: ast.stmt, file_name: str, names: dict[str, Any], is_last: bool) -> None:
    """As in IPython, a statement may `await`, and the value that ends a cell is kept as `_`."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    if is_last and isinstance(statement, ast.Expr):
        code = compile(ast.Expression(statement.value), file_name, "eval", flags)
    else:
        code = compile(ast.Module([statement], []), file_name, "exec", flags)
    value = eval(code, names)
    if code.co_flags & inspect.CO_COROUTINE:
        value = asyncio.run(value)
    if value is not None:
        names.update(_=value, __=names.get("_", ""), ___=names.get("__", ""))


def needed(cells: list[Step], wanted: set[str]) -> list[Step]:
    """Leaves out the course's own demonstrations, unless other cells use a name that they make.

    Those are the slow cells, and no answer depends on them.
    """
    dependencies = Dependencies(cell.source for cell in cells)
    essential = [
        place
        for place, names in enumerate(dependencies.names)
        if not cells[place].ours or "check" in names.reads or names.binds & wanted
    ]
    return [cells[place] for place in dependencies.closure(essential, even_if_rebound=True)]
