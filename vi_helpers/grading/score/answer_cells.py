"""Which of a notebook's cells an answer comes from, worked out without running them."""

import re
from dataclasses import dataclass
from functools import cached_property

from vi_helpers.course.notebook.cells import has_check, seems_to_define
from vi_helpers.course.notebook.dependencies import Dependencies
from vi_helpers.course.notebook.editions import Editions
from vi_helpers.course.notebook.names import names_in
from vi_helpers.course.notebook.recognise import Cell

LONGEST_CELL = 100_000  # characters, past which a cell's names are not worked out


@dataclass(frozen=True)
class AnswerCells:
    """The cells of one notebook, as they bear on the exercise `key`, whose answer is `name`."""

    key: str
    name: str
    cells: tuple[Cell, ...]
    ours: Editions

    @cached_property
    def code(self) -> dict[int, str]:
        """By the cell's number, counted from 1."""
        numbered = enumerate(self.cells, start=1)
        return {number: cell.source[:LONGEST_CELL] for number, cell in numbered if cell.is_code}

    @cached_property
    def answering(self) -> list[int]:
        """The cells that set the answer, or else those that check it."""
        naming = {number: code for number, code in self.code.items() if self.name in code}
        setting = [number for number, code in naming.items() if seems_to_define(self.name, code)]
        return setting or [number for number, code in naming.items() if has_check(self.key, code)]

    @property
    def setting_or_checking(self) -> list[int]:
        return sorted({*self.answering, *self._checking})

    @cached_property
    def needed_cells(self) -> list[int]:
        """Those, the checks, and every cell that makes a name which any of them needs."""
        numbers = range(len(self.cells) + 1)  # so that each cell's place is its number
        dependencies = Dependencies(self.code.get(number, "") for number in numbers)
        return dependencies.closure(self.setting_or_checking)

    @cached_property
    def needs(self) -> set[str]:
        return {name for number in self.needed_cells for name in names_in(self.code[number]).needs}

    @cached_property
    def reads(self) -> set[str]:
        read = {name for number in self.needed_cells for name in names_in(self.code[number]).reads}
        return read | {self.name}

    @property
    def was_ticked(self) -> bool:
        """Whether the saved notebook shows its check passing."""
        return any(self.cells[number - 1].passed for number in self._checking)

    def binds(self, name: str) -> bool:
        return any(name in names_in(code).binds for code in self.code.values())

    def touching(self, undefined: str) -> list[int]:
        """The cells that so much as mention a name of the student's own that the answer needs."""
        own = [code for code in self.code.values() if code not in self.ours.sources]
        names = {undefined} | self.needs & {name for code in own for name in names_in(code).binds}
        return [n for n, code in self.code.items() if names & set(re.findall(r"\w+", code))]

    def own(self, numbers: list[int]) -> str:
        """The text of those of these cells that are not the course's."""
        return own_text([self.cells[number - 1] for number in numbers], self.ours)

    @cached_property
    def _checking(self) -> list[int]:
        naming = {number: code for number, code in self.code.items() if self.key in code}
        return [number for number, code in naming.items() if has_check(self.key, code)]


def own_text(cells: list[Cell], ours: Editions) -> str:
    return "\n\n".join(cell.source for cell in cells if cell.source not in ours.sources)
