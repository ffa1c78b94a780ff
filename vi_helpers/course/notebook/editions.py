"""The cells that a students' notebook has now, and those that its earlier editions had.

Grading must tell the course's words from a student's, in a copy of any age. So whenever a build
rewords or removes a cell, it keeps the old one in earlier/NAME.json, beside the notebooks.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from vi_helpers.checking import CourseError
from vi_helpers.course.formats import refuse_later_release

FORMAT = 1  # of earlier/NAME.json


@dataclass(frozen=True)
class CourseCell:
    """One wording of a cell. Its `id` is the same in every edition."""

    id: str
    cell_type: str
    source: str


@dataclass(frozen=True, eq=False)
class Editions:
    current: tuple[CourseCell, ...]
    earlier: tuple[CourseCell, ...]

    @property
    def set_up(self) -> str:
        """The first cell of code, as it is now."""
        return next(cell.source for cell in self.current if cell.cell_type == "code")

    @cached_property
    def set_ups(self) -> frozenset[str]:
        """Every wording of the set-up cell."""
        first = next((cell.id for cell in self.current if cell.cell_type == "code"), None)
        return frozenset(cell.source for cell in self.current + self.earlier if cell.id == first)

    @cached_property
    def sources(self) -> frozenset[str]:
        """Every wording of every cell."""
        return frozenset(cell.source for cell in self.current + self.earlier)

    @cached_property
    def lines(self) -> frozenset[str]:
        return frozenset(line for source in self.sources for line in source.split("\n"))

    @cached_property
    def first_lines(self) -> frozenset[str]:
        return frozenset(source.partition("\n")[0] for source in self.sources)


def source_of(cell: Mapping[str, Any]) -> str:
    """A saved cell's text, without the differences that editors and systems introduce."""
    return "".join(cell.get("source", "")).replace("\r\n", "\n").strip("\n").rstrip()


def read(notebook: Path) -> Editions:
    current = _course_cells(_load(notebook)["cells"])
    path = _earlier_path(notebook)
    if not path.exists():
        return Editions(current, ())
    stored = _load(path)
    refuse_later_release(path, stored["format"], FORMAT)
    return Editions(current, _course_cells(stored["cells"]))


def keep_earlier_cells(notebook: Path, new_cells: Iterable[Mapping[str, Any]]) -> None:
    """Store whatever `notebook` is about to lose by being rewritten with `new_cells`."""
    from vi_helpers.course.saving import save  # which needs locks, and a browser has none

    if not notebook.exists():
        return
    known, staying = read(notebook), _course_cells(new_cells)
    cells = [
        asdict(cell) for cell in dict.fromkeys(known.earlier + known.current) if cell not in staying
    ]
    path = _earlier_path(notebook)
    if cells:
        text = json.dumps({"format": FORMAT, "cells": cells}, indent=1, ensure_ascii=False)
        save(path, f"{text}\n".encode())
    else:
        path.unlink(missing_ok=True)


def _load(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as problem:
        why = "Put it back as it was last handed out, and build again."
        raise CourseError(f"{path} is damaged ({problem}). {why}") from None


def _course_cells(cells: Iterable[Mapping[str, Any]]) -> tuple[CourseCell, ...]:
    return tuple(
        CourseCell(cell.get("id", ""), cell["cell_type"], source_of(cell)) for cell in cells
    )


def _earlier_path(notebook: Path) -> Path:
    return notebook.parent / "earlier" / f"{notebook.stem}.json"
