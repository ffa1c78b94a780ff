"""Finding the course's cells in a student's notebook, by their text and then by their ids."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from vi_helpers.course.notebook.editions import CourseCell, Editions
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.course.notebook.rewording import is_a_wording_of

ASSIGNED = "\n\nfrom vi_helpers import assigned"  # starts what an assignment adds to the set-up
BLANK = re.compile(r'def (\w+)\(|(\w+) = (?:r""".*)?\.\.\.', re.S)
CHECKED = re.compile(r"""check\(\s*["'](\w+\.\w+)["']""")


@dataclass(frozen=True)
class Matches:
    """The ids of the course's cells, by their places in the notebook.

    An edited cell has several ids if cells were merged. Any other cell is the student's own.
    """

    untouched: dict[int, str]
    edited: dict[int, list[str]]

    @property
    def ids(self) -> set[str]:
        return {*self.untouched.values(), *(id for ids in self.edited.values() for id in ids)}


def match(cells: Sequence[Cell], ours: Editions) -> Matches:
    untouched = {
        place: id for place, cell in enumerate(cells) if (id := _id_if_untouched(cell, ours))
    }
    sought = [each for each in ours.current + ours.earlier if each.id not in untouched.values()]
    ids_hold = 2 * sum(cells[place].id == id for place, id in untouched.items()) > len(untouched)
    others = [cell.source for place, cell in enumerate(cells) if place not in untouched]
    lines = lines_of("\n".join(others))
    split = [each for each in sought if lines_of(each.source) <= lines]
    edited = {}
    for place, cell in enumerate(cells):
        if place not in untouched:
            ids = [each.id for each in sought if _began_as(each, cell, ids_hold)]
            ids += [each.id for each in split if cell.source and cell.source in each.source]
            edited[place] = list(dict.fromkeys(ids))
    return Matches(untouched, {place: ids for place, ids in edited.items() if ids})


def parts_of(cell: Cell, ours: Editions) -> tuple[str, str]:
    """The cell's text, and apart from it any lines that an assignment added to the set-up."""
    start, added, rest = cell.source.partition(ASSIGNED)
    return (start, added + rest) if start in ours.set_ups else (cell.source, "")


def lines_of(text: str) -> set[str]:
    return set(text.split("\n")) - {""}


def cells_in_order(matches: Matches, ours: Editions) -> dict[int, int]:
    """The most cells that are still in the course's order: each one's rank in it, by its place."""
    rank_of = {cell.id: rank for rank, cell in enumerate(ours.current)}
    ids_at = {place: [id] for place, id in matches.untouched.items()} | matches.edited
    ranks = {
        place: min(known)
        for place in sorted(ids_at)
        if (known := [rank_of[id] for id in ids_at[place] if id in rank_of])
    }
    chains: list[list[int]] = [[]]  # for each length, the chain that ends at the lowest rank
    for place, rank in ranks.items():
        length = bisect_right([ranks[chain[-1]] for chain in chains[1:]], rank)
        chains[length + 1 : length + 2] = [[*chains[length], place]]
    return {place: ranks[place] for place in chains[-1]}


def similarity(wording: CourseCell, text: str) -> int:
    """How many of the wording's words are in the text, less how many are not."""
    words = wording.source.split()
    blocks = SequenceMatcher(None, words, text.split(), autojunk=False).get_matching_blocks()
    return 2 * sum(block.size for block in blocks) - len(words)


def _id_if_untouched(cell: Cell, ours: Editions) -> str | None:
    source, _ = parts_of(cell, ours)
    ids = [
        each.id
        for each in ours.current + ours.earlier
        if each.source == source and (each.cell_type == "code") == cell.is_code
    ]
    return cell.id if cell.id in ids else next(iter(ids), None)


def _began_as(wording: CourseCell, cell: Cell, ids_hold: bool) -> bool:
    if ids_hold and cell.id == wording.id:
        return True
    if f"\n{wording.source}\n" in f"\n{cell.source}\n":
        return True
    if (wording.cell_type == "code") != cell.is_code:
        return False
    if not cell.is_code:
        return cell.source.startswith(wording.source.split("\n")[0]) or _is_near(wording, cell)
    if blank := BLANK.match(wording.source):
        return bool(re.search(rf"^(def +)?{blank[1] or blank[2]} *[=(]", cell.source, re.M))
    if check := CHECKED.match(wording.source):
        return check[1] in CHECKED.findall(cell.source)
    return _is_near(wording, cell)


def _is_near(wording: CourseCell, cell: Cell) -> bool:
    """The first test only saves time: most pairs of cells share too few words to be compared."""
    words, theirs = wording.source.split(), set(cell.source.split())
    shared = sum(word in theirs for word in words)
    return 2 * shared > len(words) and is_a_wording_of(wording, cell)
