"""Holding back any change to a notebook that could alter its marks.

Grading finds a written answer by the cells around it, and runs the code from top to bottom. So
even a cell that is only inserted could cut an answer in two, or take over a student's variable.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from vi_helpers.course.editions import Editions, source_of
from vi_helpers.course.names import names_in
from vi_helpers.course.recognising import Cell
from vi_helpers.course.updating.changes import Added, Change, Kept, Replaced, applied
from vi_helpers.course.updating.matching import CHECKED, parts_of
from vi_helpers.course.updating.notebook import Notebook
from vi_helpers.course.written_answers import FIRST_LINE, find_written


def harmless(changes: list[Change], notebook: Notebook) -> list[Change]:
    """The changes, with a milder one in the place of each that could alter a mark."""
    if not changes or _is_harmless(changes, notebook):
        return changes
    chosen: list[Change] = []
    for change in changes:
        is_harmless = _is_harmless([*chosen, change], notebook)
        chosen.append(change if is_harmless else _milder(change, notebook))
    return chosen


def _milder(change: Change, notebook: Notebook) -> Change:
    match change:
        case Added():
            return replace(change, place=len(notebook.cells))
        case Replaced(place, old, new):
            return Kept(place, old, new, is_edited=False)
        case Kept():
            return replace(change, copy_at=None)


def _is_harmless(changes: Sequence[Change], notebook: Notebook) -> bool:
    before, ours = notebook.cells, notebook.ours
    after = tuple(
        Cell(source_of(cell), cell["cell_type"] == "code") for cell in applied(notebook, changes)
    )
    keys = {key.replace("\\", "") for cell in before for key in FIRST_LINE.findall(cell.source)}
    if any(find_written(key, before, ours) != find_written(key, after, ours) for key in keys):
        return False
    return Counter(_needs(before, ours)) <= Counter(_needs(after, ours))


def _needs(cells: Sequence[Cell], ours: Editions) -> Iterator[tuple[str, str]]:
    """Each name that a student's code or a check needs, with the student's code that made it.

    That code is empty if the course made the name.
    """
    makers = dict.fromkeys(names_in(ours.set_up).binds, "")  # grading always runs the set-up
    for cell in cells:
        if not cell.is_code:
            continue
        names = names_in(cell.source)
        own = "" if parts_of(cell, ours)[0] in ours.sources else cell.source
        for name in names.needs & makers.keys():
            if own or (makers[name] and CHECKED.search(cell.source)):
                yield name, makers[name]
        makers |= dict.fromkeys(names.binds, own)
