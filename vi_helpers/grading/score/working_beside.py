"""The words and photos that a student put beside each part of a problem sheet.

A cell that names its part, as in "(d) …", is that part's. Any other is shown with every part that
it might be about: the two that it is between, or else the whole problem.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from vi_helpers.course.notebook.editions import Editions
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.course.problems.sheet import PREFIX, number_and_letter
from vi_helpers.grading.score.answer_cells import AnswerCells

COMMENT = re.compile(r"(?:^|\s)#+ *(.*\S)", re.M)
PROBLEM = re.compile(r"^(?:#+ Problem |problem_)(\d+)\b", re.M)
NAMES_A_PART = re.compile(r"^[#*_\s]{0,9}(?:[Pp]art |Working for )?\d{0,2} ?\(([a-z])\)", re.M)


def working_beside(keys: Sequence[str], cells: tuple[Cell, ...], ours: Editions) -> dict[str, str]:
    """As Markdown, by each part's id."""
    places = {key: _places(key, cells, ours) for key in keys}
    found = defaultdict(list)
    for index, cell in enumerate(cells):
        if text := _own_words(cell, ours):
            for key in _parts_near(index, cells, places):
                found[key].append(text)
    return {key: "\n\n".join(texts) for key, texts in found.items()}


def _places(key: str, cells: tuple[Cell, ...], ours: Editions) -> list[int]:
    """The indices of the cells that set or check a part."""
    answer_cells = AnswerCells(key, key.removeprefix(f"{PREFIX}."), cells, ours)
    return [number - 1 for number in answer_cells.setting_or_checking]


def _own_words(cell: Cell, ours: Editions) -> str:
    """In a cell of code, those are its comments."""
    if cell.source in ours.sources:
        return ""
    lines = [line for line in cell.source.split("\n") if line not in ours.lines or not line]
    text = "\n".join(lines).strip()
    return "\n\n".join(COMMENT.findall(text)) if cell.is_code else text


def _parts_near(index: int, cells: Sequence[Cell], places: dict[str, list[int]]) -> Iterator[str]:
    headings = [found[1] for cell in cells[: index + 1] if (found := PROBLEM.search(cell.source))]
    is_after_all = all(place < index for each in places.values() for place in each)
    if not headings:  # a name at the top is no working, but a photo may be
        yield from places if "![" in cells[index].source else ()
        return
    keys = [key for key in places if number_and_letter(key)[0] == int(headings[-1])]
    keys = list(places) if is_after_all else keys
    letters = NAMES_A_PART.findall(cells[index].source)
    named = [key for key in keys if key[-1] in letters]
    within = [key for key in keys if places[key] and places[key][0] <= index <= places[key][-1]]
    above = [key for key in keys if places[key] and places[key][-1] < index]
    below = [key for key in keys if places[key] and places[key][0] > index]
    yield from named or within or ([above[-1], below[0]] if above and below else keys)
