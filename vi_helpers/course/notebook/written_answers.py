"""Finding the written answers in a notebook."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from vi_helpers.course.notebook.cells import without_notes
from vi_helpers.course.notebook.editions import CourseCell, Editions
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.course.notebook.rewording import added_words, is_a_wording_of

# The visible first line, even if its bold was lost or its cell became code.
FIRST_LINE = re.compile(r"^[#*_ ]*Answer \(([\w.\\]+)\)(?:[:*_]*(?: +|$)|:\*\*)", re.M)
MARKER = re.compile(r"<!-- ### (BEGIN|END) SOLUTION -->")
# Lines that may follow an empty answer, in cells that the student was told to add.
NO_ANSWER = re.compile(
    r"""\s*((hint|check|progress)\(["'].*|!.*vi-course.*|YOUR ANSWER HERE)?\s*"""
)
FEWEST_ADDED_WORDS = 5  # outside its own cell, for them to look like an answer


@dataclass(frozen=True)
class WrittenAnswer:
    """Where a written answer is, and what its student should do if that is the wrong place."""

    place: Literal["in its cell", "empty", "above", "below", "elsewhere", "nowhere"]
    text: str = ""
    remedy: str = ""
    before: str = ""  # more of the answer, typed above its first line


def find_written(key: str, cells: tuple[Cell, ...], ours: Editions) -> WrittenAnswer:
    cells = tuple(_without_our_notes(cell, ours) for cell in cells)
    cells, added = _without_rewording(key, cells, ours)
    text, label = _written_answers(cells, ours).get(key), f"`**Answer ({key}):**`"
    if text is None:
        remedy = f"Put {label} on a line of its own, above your written answer."
        return WrittenAnswer("nowhere", "", remedy)
    if not all(map(NO_ANSWER.fullmatch, text.split("\n"))):
        parts = [_own_cell_above(key, cells, ours), _typed_before(key, cells, ours)]
        return WrittenAnswer("in its cell", text, before="\n\n".join(filter(None, parts)))
    if before := _typed_before(key, cells, ours):
        return WrittenAnswer("in its cell", before)
    move = f"Move your written answer to just below the line {label}."
    if above := _typed_above(key, cells, ours):
        return WrittenAnswer("above", above, move)
    if len(added.split()) >= FEWEST_ADDED_WORDS or "![" in added:
        return WrittenAnswer("below", added, move)
    if later := _own_prose_after(key, cells, ours):
        return WrittenAnswer("elsewhere", later, move)
    return WrittenAnswer("empty")


def label_cell(key: str, cells: Sequence[Cell | CourseCell]) -> int | None:
    """The index of the first cell with this answer's first line."""
    for index, cell in enumerate(cells):
        if any(label.replace("\\", "") == key for label in FIRST_LINE.findall(cell.source)):
            return index
    return None


def opening(text: str, length: int) -> str:
    """The start of an answer, on one line, for its student to know it by."""
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[: length - 1].rstrip()}…"


def _without_our_notes(cell: Cell, ours: Editions) -> Cell:
    """nbgrader hands the course's prose out with the notes that the solution has for the tests."""
    plain = without_notes(cell.source).rstrip()
    return replace(cell, source=plain) if plain and plain in ours.sources else cell


def _without_rewording(
    key: str, cells: tuple[Cell, ...], ours: Editions
) -> tuple[tuple[Cell, ...], str]:
    """The cells, with the course's next after this answer as we know it, and any words it gained.

    An instructor may have reworded that cell, or a student typed into it.
    """
    start, our_start = label_cell(key, cells), label_cell(key, ours.current)
    if start is None or our_start is None:
        return cells, ""
    for index, cell in enumerate(cells[start + 1 :], start + 1):
        if cell.source in ours.sources and cell.source:
            break
        for following in ours.current[our_start + 1 : our_start + 4]:
            if is_a_wording_of(following, cell):
                added = added_words(following.source, cell.source)
                if following.source.partition("\n")[0] not in cell.source.split("\n"):
                    cell = replace(cell, source=following.source)
                return (*cells[:index], cell, *cells[index + 1 :]), added
    return cells, ""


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


def _own_cell_above(key: str, cells: tuple[Cell, ...], ours: Editions) -> str:
    start = label_cell(key, cells)
    return cells[start - 1].source if start and _is_own_prose(cells[start - 1], ours) else ""


def _own_prose_after(key: str, cells: tuple[Cell, ...], ours: Editions) -> str:
    later = cells[(label_cell(key, cells) or 0) + 1 :]
    return "\n\n".join(cell.source for cell in later if _is_own_prose(cell, ours))


def _is_own_prose(cell: Cell, ours: Editions) -> bool:
    """Whether a student added it, and it is enough to be an answer or a part of one."""
    if cell.is_code or cell.source in ours.sources or FIRST_LINE.search(cell.source):
        return False
    is_enough = len(cell.source.split()) >= FEWEST_ADDED_WORDS or "![" in cell.source
    is_ours = cell.source.partition("\n")[0] in ours.first_lines or MARKER.search(cell.source)
    return (
        is_enough and not is_ours and not any(is_a_wording_of(each, cell) for each in ours.current)
    )


def _theirs(text: str, ours: Editions) -> str:
    lines = [line for line in text.split("\n") if line not in ours.lines]
    return "\n".join(lines).strip()
