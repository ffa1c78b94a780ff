"""Making the values that a cell needs from the course's earlier cells, when those were not run.

Each such cell runs in a namespace of its own, so it overwrites nothing of the student's. A cell
that they have edited is never run from here, and nor is one that uses something of theirs.
"""

import ast
from typing import Any

from IPython.utils.capture import capture_output

from vi_helpers.course.notebook.cells import as_python
from vi_helpers.course.notebook.names import names_in
from vi_helpers.course.session.outline import Outline


class CatchUp:
    """`namespace` is the student's."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.has_run: set[str] = set()  # the sources of the cells that the student has run
        self.made: dict[str, dict[str, Any]] = {}  # each of our own runs' names, by its source
        self.supplied: dict[str, str] = {}  # for each name that we supplied, its cell's source

    def missing(self, source: str, place: int, outline: Outline) -> dict[str, int]:
        """The names to supply before this cell runs, each with the place of its maker."""
        return {
            name: maker
            for name, maker in outline.dependencies.makers(place, source).items()
            if self._lacks(name, outline.cells[maker].source) and self._can_run(maker, outline)
        }

    def supply(self, name: str, maker: int, outline: Outline) -> None:
        self.namespace[name] = self._run(maker, outline)[name]
        self.supplied[name] = outline.cells[maker].source

    def _lacks(self, name: str, makers_source: str) -> bool:
        if name not in self.namespace:
            return makers_source not in self.has_run
        # Notebooks reuse names, so what we supplied for one cell may not suit another.
        supplier = self.supplied.get(name, makers_source)
        return supplier != makers_source and self.namespace[name] is self.made[supplier][name]

    def _can_run(self, place: int, outline: Outline) -> bool:
        source = outline.cells[place].source
        return outline.is_ours(source) and all(
            self._can_run(maker, outline) or self._is_set_up(name, maker, outline)
            for name, maker in outline.dependencies.makers(place).items()
        )

    def _is_set_up(self, name: str, maker: int, outline: Outline) -> bool:
        """Whether this is one of our imports or symbols, from a set-up cell that was added to."""
        return maker == 0 and name in self.namespace and name in names_in(outline.ours.set_up).binds

    def _run(self, place: int, outline: Outline) -> dict[str, Any]:
        source = outline.cells[place].source
        if source not in self.made:
            names: dict[str, Any] = {"__name__": "__main__"}
            for name, maker in outline.dependencies.makers(place).items():
                if self._can_run(maker, outline):
                    names[name] = self._run(maker, outline)[name]
                else:
                    names[name] = self.namespace[name]
            _run_quietly(source, names)
            self.made[source] = names
        return self.made[source]


def _run_quietly(source: str, names: dict[str, Any]) -> None:
    tree = ast.parse(as_python(source))
    if isinstance(tree.body[-1], ast.Expr):  # it is only there to be shown
        tree.body.pop()
    with capture_output():
        exec(compile(tree, "<an earlier cell>", "exec"), names)
