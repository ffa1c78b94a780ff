"""A student's copy of a notebook: its cells of code in order, and whose each one is."""

import ast
from dataclasses import dataclass
from functools import cached_property

from vi_helpers.course.notebook.cells import as_python, checked_id, has_check
from vi_helpers.course.notebook.dependencies import Dependencies
from vi_helpers.course.notebook.editions import Editions
from vi_helpers.course.notebook.names import names_in
from vi_helpers.course.notebook.recognise import Cell


@dataclass(frozen=True, eq=False)
class Outline:
    """A cell's *place* is its index in `cells`."""

    cells: tuple[Cell, ...]
    ours: Editions

    @classmethod
    def as_handed_out(cls, ours: Editions) -> "Outline":
        code = (cell for cell in ours.current if cell.cell_type == "code")
        return cls(tuple(Cell(cell.source, is_code=True, id=cell.id) for cell in code), ours)

    @cached_property
    def answers(self) -> dict[str, str]:
        """Each exercise's id, by the name of its answer."""
        return {key.partition(".")[2]: key for key in self._answer_cells}

    @cached_property
    def _answer_cells(self) -> dict[str, str]:
        """The id of each exercise's answer cell, which is the one above its check."""
        code = Outline.as_handed_out(self.ours).cells
        return {
            key: above.id
            for above, cell in zip(code, code[1:], strict=False)
            for node in ast.walk(ast.parse(as_python(cell.source)))
            if (key := checked_id(node)) and key.partition(".")[2] in names_in(above.source).binds
        }

    @cached_property
    def _blanks(self) -> set[str]:
        """Every wording of an answer cell that has not been filled in."""
        ids = set(self._answer_cells.values())
        return {cell.source for cell in self.ours.current + self.ours.earlier if cell.id in ids}

    def is_ours(self, source: str) -> bool:
        """Whether this is the course's own code, unedited. An answer cell is the student's."""
        return source in self.ours.sources and source not in self._blanks

    def place(self, source: str, cell_id: str | None) -> int | None:
        """Where a running cell is. None for one that was added since the notebook was saved."""
        ids, sources = [cell.id for cell in self.cells], [cell.source for cell in self.cells]
        if cell_id and cell_id in ids:
            return ids.index(cell_id)
        if source in sources:
            return sources.index(source)
        for name, key in self.answers.items():
            if name in names_in(source).binds and self._answer_cells[key] in ids:
                return ids.index(self._answer_cells[key])
        return None

    @cached_property
    def dependencies(self) -> Dependencies:
        return Dependencies(cell.source for cell in self.cells)

    def is_checked_above(self, key: str, place: int) -> bool:
        return any(has_check(key, cell.source) for cell in self.cells[:place])
