"""A student's file, and whether it is a copy of one of the course's that may be updated."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from vi_helpers.checking import CourseError
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.notebook.editions import CourseCell, Editions
from vi_helpers.course.notebook.recognise import Cell, copied_from, read_cells

Json = dict[str, Any]

RECORD = "vi_course"  # the key, in a notebook's metadata, of the edition that it was updated to
FORMAT = 1  # of that record
LEAST_SHARE = 0.25  # of a notebook's cells, for a file to be a copy and not a few pasted cells
CHECK = re.compile(r'check\("(\w+\.(\w+))", \2\)')
CHECK_TAG = "nbval-check-output"


@dataclass(frozen=True, eq=False)
class StudentNotebook:
    """`original` is the course's own file, as it is now."""

    path: Path
    content: bytes
    cells: tuple[Cell, ...]
    ours: Editions
    original: Path

    @cached_property
    def saved(self) -> Json:
        return json.loads(self.content)

    @cached_property
    def published(self) -> Json:
        return json.loads(self.original.read_bytes())

    @cached_property
    def record(self) -> dict[str, str]:
        """What the last update offered: a fingerprint of each cell, by its id. It may be empty."""
        record = _inside(self.saved, "metadata", RECORD, self.original.stem)
        return record if isinstance(record, dict) else {}

    @cached_property
    def current_record(self) -> dict[str, str]:
        return {cell.id: _fingerprint(cell) for cell in self.ours.current}


def read(path: Path, course: Catalogue) -> StudentNotebook | None:
    """None if the file is not the course's. Raises `CourseError` if it must be left alone."""
    if path.name.startswith(".") or path.is_dir():
        return None
    content = path.read_bytes()
    cells = read_cells(content)
    name = copied_from(cells, course)
    if name is None:
        return None
    original = course.notebooks / f"{name}.ipynb"
    notebook = StudentNotebook(path, content, cells, course.editions[name], original)
    if why := _why_not(notebook, course):
        raise CourseError(why)
    return notebook


def _fingerprint(cell: CourseCell) -> str:
    return hashlib.sha256(cell.source.encode()).hexdigest()[:8]


def _why_not(notebook: StudentNotebook, course: Catalogue) -> str:
    sources = {cell.source for cell in notebook.cells}
    copied = [
        name
        for name, ours in course.editions.items()
        if len(sources & ours.sources) >= LEAST_SHARE * len(ours.current)
    ]
    parts = [notebook.saved, *notebook.saved["cells"]]
    if not all(isinstance(part.get("metadata", {}), dict) for part in parts):
        return "its metadata is damaged"
    if not copied:
        return f"it has only a few of the cells of {notebook.original.stem}"
    if len(copied) > 1:
        return f"it has several notebooks in one file ({', '.join(copied)})"
    if any("nbgrader" in part.get("metadata", {}) for part in parts):
        return "it is a worked solution, or was handed out through nbgrader"
    if _has_a_later_record(notebook) or _has_a_later_exercise(notebook, course):
        return "it is from a later edition than the one installed. Upgrade the course"
    return ""


def _has_a_later_record(notebook: StudentNotebook) -> bool:
    known = [
        (cell.id, _fingerprint(cell)) for cell in notebook.ours.current + notebook.ours.earlier
    ]
    return any(entry not in known for entry in notebook.record.items())


def _has_a_later_exercise(notebook: StudentNotebook, course: Catalogue) -> bool:
    """Whether it has a check as the course writes and tags them, of an exercise that we lack."""
    for cell, saved in zip(notebook.cells, notebook.saved["cells"], strict=True):
        check = CHECK.fullmatch(cell.source)
        if check and CHECK_TAG in tags_of(saved) and not _is_known(check[1], course):
            return True
    return False


def _is_known(key: str, course: Catalogue) -> bool:
    return any(f'"{key}"' in text for ours in course.editions.values() for text in ours.sources)


def tags_of(cell: Json) -> list[str]:
    tags = _inside(cell, "metadata", "tags")
    return tags if isinstance(tags, list) else []


def _inside(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
