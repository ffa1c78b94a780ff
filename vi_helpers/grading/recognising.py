"""Reading a notebook, and telling from its content which of the course's it is."""

import json
import re
import sys
from dataclasses import dataclass
from functools import cache
from typing import Any

from vi_helpers.checking import CourseError
from vi_helpers.course.folder import students_notebooks
from vi_helpers.exercises._catalogue import sheets

ENOUGH_LIKENESS = 3


@dataclass(frozen=True, slots=True)
class Cell:
    source: str
    is_code: bool
    passed: bool = False  # whether its saved output is a verdict of correct


def read_cells(content: bytes) -> tuple[Cell, ...]:
    """Only the cells count: metadata, ids and the kernel's name may be anything."""
    try:
        return tuple(map(_cell, json.loads(content)["cells"]))
    except (ValueError, RecursionError):
        why = "it is cut short or damaged" if b"{" in content[:20] else "it is not a notebook"
    except (KeyError, TypeError, AttributeError):
        why = "it is JSON, but not a notebook"
    start = content[:500].lower()
    if not start.strip():
        why = "it is empty"
    elif start.startswith(b"%pdf"):
        why = "it is a PDF, not a notebook"
    elif b"<html" in start or b"<!doctype html" in start:
        why = "it is a web page (HTML), not a notebook"
    raise CourseError(why)


def _cell(cell: dict[str, Any]) -> Cell:
    source = "".join(cell.get("source", "")).replace("\r\n", "\n").strip("\n").rstrip()
    shown = [
        "".join(out.get("data", {}).get("text/plain", "")) for out in cell.get("outputs") or []
    ]
    passed = any(text.startswith("✓") for text in shown)
    # Interned, since a class shares most of its cells.
    return Cell(sys.intern(source), cell["cell_type"] == "code", passed)


@cache
def course_cells() -> dict[str, tuple[Cell, ...]]:
    """The students' copies, by name."""
    paths = sorted(students_notebooks().glob("*.ipynb"))
    return {path.stem: read_cells(path.read_bytes()) for path in paths}


def recognise(cells: tuple[Cell, ...]) -> list[str]:
    """The notebooks with exercises that this is: none, one, or several pasted into one file."""
    sources = {cell.source for cell in cells}
    text = "\n".join(sources)
    ids = set(re.findall(r"[\"'(](\w+\.\w+)[\"')]", text))
    names = set(re.findall(r"^(?:def +)?(\w+) *[=(]", text, re.M))
    likeness = {
        name: len(sources & {cell.source for cell in theirs})
        for name, theirs in course_cells().items()
    }
    whole = []
    for name, sheet in sheets().items():
        checked = len(ids & set(sheet.exercises))
        answered = len(names & {exercise.name for exercise in sheet.exercises.values()})
        likeness[name] = likeness.get(name, 0) + ENOUGH_LIKENESS * checked + answered
        if 2 * checked > len(sheet.exercises):
            whole.append(name)
    best = max(likeness, key=likeness.__getitem__)
    return whole or ([best] if likeness[best] >= ENOUGH_LIKENESS and best in sheets() else [])
