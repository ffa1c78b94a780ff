"""Holding back any change to a notebook that could alter its marks.

Grading finds a written answer by the cells around it, and runs the code from top to bottom. So
even a cell that is only inserted could cut an answer in two, or take over a student's variable.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from vi_helpers.course.notebook.dependencies import Dependencies
from vi_helpers.course.notebook.editions import CourseCell, Editions, source_of
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.course.notebook.written_answers import FIRST_LINE, find_written
from vi_helpers.course.update.changes import Added, Change, Kept, Replaced, applied, place_for_copy
from vi_helpers.course.update.matching import CHECKED, parts_of
from vi_helpers.course.update.notebook import StudentNotebook


def harmless(
    changes: list[Change], notebook: StudentNotebook, staying: frozenset[str] = frozenset()
) -> list[Change]:
    """The changes, with a milder one in the place of each that could alter a mark.

    `staying` has old cells of the course's that a student's code needs. So it needs what they do.
    """
    if not changes or _is_harmless(changes, notebook, staying):
        return changes
    chosen: list[Change] = []
    for change in changes:
        *preferred, last_resort = _alternatives(change, notebook)
        safe = (each for each in preferred if _is_harmless([*chosen, each], notebook, staying))
        chosen.append(next(safe, last_resort))
    needed = {each.old for each in chosen if isinstance(each, Kept) and not each.is_edited}
    return chosen if needed <= staying else harmless(changes, notebook, staying | needed)


def _alternatives(change: Change, notebook: StudentNotebook) -> Iterator[Change]:
    """New code always goes somewhere, because the course's new prose and code speak of it."""
    yield change
    match change:
        case Added():
            yield replace(change, place=len(notebook.cells))
        case Replaced(place, old, new):
            is_code = new is not None and new.cell_type == "code"
            copy_at = place_for_copy(new, place, place + 1, notebook) if new and is_code else None
            yield from _alternatives(Kept(place, old, new, False, copy_at), notebook)
        case Kept(new=CourseCell(cell_type="code"), copy_at=int()):
            yield replace(change, copy_at=change.place)
            yield replace(change, copy_at=len(notebook.cells))
        case Kept():
            yield replace(change, copy_at=None)


def _is_harmless(
    changes: Sequence[Change], notebook: StudentNotebook, staying: frozenset[str]
) -> bool:
    before, ours = notebook.cells, notebook.ours
    after = tuple(
        Cell(source_of(cell), cell["cell_type"] == "code") for cell in applied(notebook, changes)
    )
    keys = {key.replace("\\", "") for cell in before for key in FIRST_LINE.findall(cell.source)}
    if any(find_written(key, before, ours) != find_written(key, after, ours) for key in keys):
        return False
    return Counter(_needs(before, ours, staying)) <= Counter(_needs(after, ours, staying))


def _needs(
    cells: Sequence[Cell], ours: Editions, staying: frozenset[str]
) -> Iterator[tuple[str, str]]:
    """Each name that a student's code or a check needs, with the student's code that made it.

    That code is empty if the course made the name.
    """
    code = [cell for cell in cells if cell.is_code]
    sources = [ours.set_up, *(cell.source for cell in code)]  # grading always runs the set-up
    own = ["", *("" if parts_of(cell, ours)[0] in ours.sources else cell.source for cell in code)]
    dependencies = Dependencies(sources)
    for place, source in enumerate(sources):
        for name, maker in dependencies.makers(place).items():
            if own[place] or source in staying or (own[maker] and CHECKED.search(source)):
                yield name, own[maker]
