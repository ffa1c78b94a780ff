"""Finding the written answers in a notebook."""

import re
from itertools import takewhile

from vi_helpers.course.editions import Editions
from vi_helpers.grading.collect.recognising import Cell

# The visible first line, even if its bold was lost or its cell became code.
FIRST_LINE = re.compile(r"^[#*_ ]*Answer \(([\w.\\]+)\)[:*_]*(?: +|$)", re.M)
MARKER = re.compile(r"<!-- ### (BEGIN|END) SOLUTION -->")


def written_answers(cells: tuple[Cell, ...], ours: Editions) -> dict[str, str]:
    """Each answer's text by id, from its first line up to the next course cell."""
    text = MARKER.sub("", "\n\n".join(cell.source for cell in cells))
    pieces = FIRST_LINE.split(text)
    found: dict[str, list[str]] = {}
    for key, rest in zip(pieces[1::2], pieces[2::2], strict=True):
        lines = takewhile(lambda line: line not in ours.first_lines, rest.split("\n"))
        found.setdefault(key.replace("\\", ""), []).append("\n".join(lines).strip())
    return {key: "\n\n".join(dict.fromkeys(filter(None, texts))) for key, texts in found.items()}


def typed_above(key: str, cells: tuple[Cell, ...], ours: Editions) -> str:
    """A student's own lines in the Markdown cell before an answer's, where some write."""
    for above, cell in zip(cells, cells[1:], strict=False):
        if f"Answer ({key})" in cell.source and not above.is_code:
            theirs = [line for line in above.source.split("\n") if line not in ours.lines]
            return "\n".join(theirs).strip()
    return ""
