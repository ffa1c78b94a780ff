"""Reading a notebook, and telling from its content which of the course's it is."""

import json
import re
import sys
from dataclasses import dataclass
from typing import Any

from vi_helpers.checking import CourseError
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.notebook.editions import source_of
from vi_helpers.course.problems.sheet import DRAWN_FOR

ENOUGH_SIMILARITY = 3


@dataclass(frozen=True, slots=True)
class Cell:
    source: str
    is_code: bool
    passed: bool = False  # whether its saved output is a verdict of correct
    id: str = ""  # which grading ignores
    attachments: tuple[tuple[str, str], ...] = ()  # each pasted picture's name, and its base64
    drawn_for: str = ""  # the student's id, if its saved output is an assigned problem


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
    shown = [
        "".join(out.get("data", {}).get("text/plain", "")) for out in cell.get("outputs") or []
    ]
    passed = any(text.startswith("✓") for text in shown)
    ids = [found[1] for text in shown if (found := re.match(rf"{DRAWN_FOR} `(.*)`\.\n", text))]
    # Interned, since a class shares most of its cells.
    source, cell_id = sys.intern(source_of(cell)), sys.intern(str(cell.get("id", "")))
    attachments = tuple(
        (name, "".join(next(iter(bundle.values()), "")))
        for name, bundle in (cell.get("attachments") or {}).items()
    )
    return Cell(source, cell["cell_type"] == "code", passed, cell_id, attachments, "".join(ids[:1]))


def copied_from(cells: tuple[Cell, ...], course: Catalogue) -> str | None:
    """The notebook that these cells began as. Unlike `recognise`, this loads no mark scheme."""
    sources = {cell.source for cell in cells}
    shared = {name: len(sources & ours.sources) for name, ours in course.editions.items()}
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best and shared[best] >= ENOUGH_SIMILARITY else None


def recognise(cells: tuple[Cell, ...], course: Catalogue) -> list[str]:
    """The notebooks with exercises that this is: none, one, or several pasted into one file."""
    sources = {cell.source for cell in cells}
    text = "\n".join(sources)
    ids = set(re.findall(r"[\"'(](\w+\.\w+)[\"')]", text))
    names = set(re.findall(r"^(?:def +)?(\w+) *[=(]", text, re.M))
    similarity = {name: len(sources & ours.sources) for name, ours in course.editions.items()}
    whole = []
    for name in sorted(course.chapters.keys() & course.editions.keys()):
        exercises = course.chapters[name].required
        checked = len(ids & set(exercises))
        answered = len(names & {exercise.name for exercise in exercises.values()})
        similarity[name] += ENOUGH_SIMILARITY * checked + answered
        if 2 * checked > len(exercises):
            whole.append(name)
    if whole:
        return whole
    best = max(similarity, key=similarity.__getitem__)
    return [best] if similarity[best] >= ENOUGH_SIMILARITY and best in course.chapters else []
