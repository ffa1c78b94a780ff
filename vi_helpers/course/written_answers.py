"""Finding the written answers in a notebook."""

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from vi_helpers.course.editions import Editions
from vi_helpers.course.recognising import Cell

# The visible first line, even if its bold was lost or its cell became code.
FIRST_LINE = re.compile(r"^[#*_ ]*Answer \(([\w.\\]+)\)(?:[:*_]*(?: +|$)|:\*\*)", re.M)
MARKER = re.compile(r"<!-- ### (BEGIN|END) SOLUTION -->")
# Lines that may follow an empty answer, in cells that the student was told to add.
NO_ANSWER = re.compile(
    r"""\s*((hint|check|progress)\(["'].*|!.*vi-course.*|YOUR ANSWER HERE)?\s*"""
)


@dataclass(frozen=True)
class Found:
    """Where a written answer is, and what its student should do if that is the wrong place."""

    place: Literal["in its cell", "empty", "above", "nowhere"]
    text: str = ""
    remedy: str = ""


def find_written(key: str, cells: tuple[Cell, ...], ours: Editions) -> Found:
    text, label = _written_answers(cells, ours).get(key), f"`**Answer ({key}):**`"
    if text is None:
        return Found("nowhere", "", f"Put {label} on a line of its own, above your written answer.")
    if not all(map(NO_ANSWER.fullmatch, text.split("\n"))):
        return Found("in its cell", text)
    if before := _typed_before(key, cells, ours):
        return Found("in its cell", before)
    if above := _typed_above(key, cells, ours):
        return Found("above", above, f"Move your written answer to below the line {label}.")
    return Found("empty")


def opening(text: str, length: int) -> str:
    """The start of an answer, on one line, for its student to know it by."""
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[: length - 1].rstrip()}…"


def _written_answers(cells: tuple[Cell, ...], ours: Editions) -> dict[str, str]:
    """Each answer's text by id, from its first line up to the next course cell."""
    text = MARKER.sub("", "\n\n".join(cell.source for cell in cells))
    pieces = FIRST_LINE.split(text)
    found: dict[str, list[str]] = {}
    for key, rest in zip(pieces[1::2], pieces[2::2], strict=True):
        lines = takewhile(lambda line: line not in ours.first_lines, rest.split("\n"))
        found.setdefault(key.replace("\\", ""), []).append("\n".join(lines).strip())
    return {key: "\n\n".join(dict.fromkeys(filter(None, texts))) for key, texts in found.items()}


def _typed_before(key: str, cells: tuple[Cell, ...], ours: Editions) -> str:
    """A student's own lines above an answer's first line, in its cell. The cursor starts there."""
    for cell in cells:
        label = FIRST_LINE.search(cell.source)
        if label and label[1] == key and not cell.is_code:
            return _theirs(cell.source[: label.start()], ours)
    return ""


def _typed_above(key: str, cells: tuple[Cell, ...], ours: Editions) -> str:
    """A student's own lines in the Markdown cell before an answer's, where some write."""
    for above, cell in zip(cells, cells[1:], strict=False):
        if f"Answer ({key})" in cell.source and not above.is_code:
            return _theirs(above.source, ours)
    return ""


def _theirs(text: str, ours: Editions) -> str:
    lines = [line for line in text.split("\n") if line not in ours.lines]
    return "\n".join(lines).strip()
