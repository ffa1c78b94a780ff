"""What the course has changed since a notebook was copied, and the notebook with that done."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby

from vi_helpers.course.assignments.terms import terms_in
from vi_helpers.course.notebook.editions import CourseCell, source_of
from vi_helpers.course.notebook.written_answers import FIRST_LINE
from vi_helpers.course.session.outline import Outline
from vi_helpers.course.update.matching import (
    CHECKED,
    Matches,
    cells_in_order,
    lines_of,
    match,
    parts_of,
    similarity,
)
from vi_helpers.course.update.notebook import (
    CHECK_TAG,
    FORMAT,
    RECORD,
    Json,
    StudentNotebook,
    tags_of,
)

# Every edition has offered the cells with such ids, so a missing one was deleted by its student.
FIRST_RELEASE = re.compile(r"cell-\d+")
OUR_TAGS = ("demo", CHECK_TAG)


@dataclass(frozen=True)
class Added:
    """New cells, which go above the one at `place`."""

    place: int
    cells: tuple[CourseCell, ...]


@dataclass(frozen=True)
class Replaced:
    """An untouched cell that the course has reworded or, if `new` is None, removed."""

    place: int
    old: str
    new: CourseCell | None


@dataclass(frozen=True)
class Kept:
    """The same for a cell that must stay. A copy of `new` may go above the cell at `copy_at`."""

    place: int
    old: str
    new: CourseCell | None
    is_edited: bool = True
    copy_at: int | None = None


Change = Added | Replaced | Kept


def changes_to(notebook: StudentNotebook) -> list[Change]:
    if notebook.record == notebook.current_record:
        return []
    matches = match(notebook.cells, notebook.ours)
    places = _places(notebook, matches)
    changes: list[Change] = [*_replaced(notebook, matches), *_added(notebook, matches, places)]
    changes += _kept(notebook, matches, places, is_old=bool(changes or notebook.record))
    return sorted(changes, key=lambda change: change.place)


def applied(notebook: StudentNotebook, changes: Sequence[Change]) -> list[Json]:
    """The notebook's cells after these changes. Any other cell is just as it was saved."""
    at = [[cell] for cell in notebook.saved["cells"]] + [[]]
    above: list[list[Json]] = [[] for _ in at]
    for change in changes:
        match change:
            case Added(place, cells):
                above[place] += [_inserted(cell, notebook) for cell in cells]
            case Replaced(place, _, new):
                at[place] = [_reworded(place, new, notebook)] if new else []
            case Kept(place, new=CourseCell() as new, copy_at=int(copy_at)):
                above[copy_at].append(_copy(new, place, notebook))
    return [cell for inserted, own in zip(above, at, strict=True) for cell in inserted + own]


def rewritten(notebook: StudentNotebook, changes: Sequence[Change]) -> bytes:
    """The updated file, laid out as Jupyter saves one."""
    cells = applied(notebook, changes)
    metadata = dict(notebook.saved.get("metadata", {}))
    if _is_unused(cells, notebook):
        metadata.pop(RECORD, None)
        saved = notebook.published | {"metadata": metadata}
    else:
        metadata[RECORD] = {"format": FORMAT, notebook.original.stem: notebook.current_record}
        saved = notebook.saved | {"metadata": metadata, "cells": cells}
    text = json.dumps(saved, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")  # which writes half a character as JSON does


def _places(notebook: StudentNotebook, matches: Matches) -> dict[str, int]:
    """Where each cell would go, by id: above the next of the course's, and so below one's own."""
    ranks = cells_in_order(matches, notebook.ours)
    end = len(notebook.cells)
    return {
        cell.id: next((place for place in ranks if ranks[place] > rank), end)
        for rank, cell in enumerate(notebook.ours.current)
    }


def _replaced(notebook: StudentNotebook, matches: Matches) -> Iterator[Replaced]:
    """An old cell that has been kept beside its new wording is left there."""
    texts = {
        place: parts_of(notebook.cells[place], notebook.ours)[0] for place in matches.untouched
    }
    present = {
        (id, texts[place], notebook.cells[place].is_code) for place, id in matches.untouched.items()
    }
    for place, id in matches.untouched.items():
        new = _current(id, notebook)
        if new is None or (id, new.source, new.cell_type == "code") not in present:
            yield Replaced(place, texts[place], new)


def _added(notebook: StudentNotebook, matches: Matches, places: dict[str, int]) -> Iterator[Added]:
    offered = matches.ids | notebook.record.keys()
    present = {cell.source for cell in notebook.cells}
    new = [
        cell
        for cell in notebook.ours.current
        if cell.id not in offered
        and cell.source not in present
        and not FIRST_RELEASE.fullmatch(cell.id)
    ]
    for place, cells in groupby(new, key=lambda cell: places[cell.id]):
        yield Added(place, tuple(cells))


def _kept(
    notebook: StudentNotebook, matches: Matches, places: dict[str, int], is_old: bool
) -> Iterator[Kept]:
    """The cells that both the student and the course have changed."""
    for id in dict.fromkeys(cell.id for cell in notebook.ours.earlier):
        pieces = [place for place, ids in matches.edited.items() if id in ids]
        text = "\n".join(notebook.cells[place].source for place in pieces)
        if not pieces or _was_reported(id, notebook):
            continue
        old, new = _wording_behind(text, id, notebook, is_old), _current(id, notebook)
        if old == new:
            continue
        copy_at = None
        if new and not lines_of(new.source) <= lines_of(text):
            copy_at = place_for_copy(new, pieces[0], places[new.id], notebook)
        yield Kept(pieces[0], old.source, new, copy_at=copy_at)


def _was_reported(id: str, notebook: StudentNotebook) -> bool:
    """Whether the course has left this cell as it was at the notebook's last update."""
    return bool(notebook.record) and notebook.record.get(id) == notebook.current_record.get(id)


def _wording_behind(text: str, id: str, notebook: StudentNotebook, is_old: bool) -> CourseCell:
    """The wording that a student's text began as. If little of any is left, go by its age."""
    wordings = [cell for cell in notebook.ours.current + notebook.ours.earlier if cell.id == id]
    closest = max(wordings, key=lambda wording: similarity(wording, text))
    if similarity(closest, text) > 0:
        return closest
    return wordings[-1] if is_old else wordings[0]


def place_for_copy(
    new: CourseCell, place: int, below: int, notebook: StudentNotebook
) -> int | None:
    """Where the new wording of the cell at `place` goes, since the cells around it rely on it.

    The set-up cell is safe above theirs, since grading runs it first in any case. A second blank
    answer, or a second check, could undo the student's own.
    """
    if new.source == notebook.ours.set_up:
        return place
    if new.cell_type != "code":
        return None if FIRST_LINE.search(new.source) else below
    is_an_answer = not Outline.as_handed_out(notebook.ours).is_ours(new.source)
    return None if is_an_answer or CHECKED.search(new.source) else below


def _current(id: str, notebook: StudentNotebook) -> CourseCell | None:
    return next((cell for cell in notebook.ours.current if cell.id == id), None)


def _published(cell: CourseCell, notebook: StudentNotebook) -> Json:
    return dict(notebook.published["cells"][notebook.ours.current.index(cell)])


def _inserted(cell: CourseCell, notebook: StudentNotebook) -> Json:
    inserted = _published(cell, notebook)
    inserted.pop("id", None)
    if notebook.saved.get("nbformat_minor") in range(5):  # these formats allow no ids
        return inserted
    taken = {each.id for each in notebook.cells}
    ids = (f"{cell.id}-copy-{number}" if number else cell.id for number in count())
    return inserted | {"id": next(id for id in ids if id not in taken)}


def _copy(new: CourseCell, place: int, notebook: StudentNotebook) -> Json:
    """A set-up cell takes any assignment along, since students run only the first cell."""
    copy = _inserted(new, notebook)
    if new.source == notebook.ours.set_up and (terms := terms_in([notebook.cells[place].source])):
        copy["source"] = f"{new.source}\n\n{terms.as_call()}".splitlines(keepends=True)
    return copy


def _reworded(place: int, new: CourseCell, notebook: StudentNotebook) -> Json:
    """It keeps its id, its outputs with any tick, and what its student set in its metadata."""
    theirs, ours = notebook.saved["cells"][place], _published(new, notebook)
    _, assigned = parts_of(notebook.cells[place], notebook.ours)
    metadata = theirs.get("metadata", {}) | ours["metadata"]
    metadata["tags"] = tags_of(ours) + [tag for tag in tags_of(theirs) if tag not in OUR_TAGS]
    if not metadata["tags"]:
        del metadata["tags"]
    if theirs["cell_type"] != new.cell_type:
        theirs = _inserted(new, notebook)
    source = (new.source + assigned).splitlines(keepends=True)
    return theirs | {"source": source, "metadata": metadata}


def _is_unused(cells: Sequence[Json], notebook: StudentNotebook) -> bool:
    """Whether these are the course's cells and no more, with nothing run, pasted or set."""
    ours = {source_of(cell): cell for cell in notebook.published["cells"]}
    if sorted(map(source_of, cells)) != sorted(cell.source for cell in notebook.ours.current):
        return False
    return all(_apart_from_text(cell) == _apart_from_text(ours[source_of(cell)]) for cell in cells)


def _apart_from_text(cell: Json) -> Json:
    return {key: value for key, value in cell.items() if key not in ("id", "source")}
