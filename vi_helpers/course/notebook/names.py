"""Which global names a cell of code reads, and which it binds, worked out without running it."""

import ast
import dis
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType

from vi_helpers.course.notebook.cells import as_python

LOADS = ("LOAD_NAME", "LOAD_GLOBAL")
STORES = ("STORE_NAME", "STORE_GLOBAL")
SEEMS_TO_BIND = re.compile(r"^(?:def +|(?=\w+ *=[^=]))(\w+)", re.M)  # `def name`, or `name =`


@dataclass(frozen=True)
class Names:
    """`needs` are those of the `reads` that the cell has not first bound for itself."""

    reads: frozenset[str] = frozenset()
    binds: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()


@lru_cache(maxsize=1024)
def names_in(source: str) -> Names:
    """Of a cell that Python cannot compile, this knows only the names that it seems to bind."""
    try:
        with warnings.catch_warnings(action="ignore"):  # running the cell will give them
            cell = _compiled(source)
    except Exception:  # IPython's transformer raises several kinds, besides Python's own
        return Names(binds=frozenset(SEEMS_TO_BIND.findall(source)))
    reads, binds, needs = set(), set(), set()
    for step in _instructions(cell):
        if step.opname in STORES:
            binds.add(step.argval)
        elif step.opname in LOADS:
            reads.add(step.argval)
            if step.argval not in binds:
                needs.add(step.argval)
    return Names(frozenset(reads), frozenset(binds), frozenset(needs))


def _compiled(source: str) -> CodeType:
    """Plain Python needs no IPython, and a browser has none."""
    try:
        return compile(source, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError:
        return compile(as_python(source), "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Its own first, and then those of the functions that it defines."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
