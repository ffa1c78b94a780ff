"""A notebook is reworded after it was handed out, and the older copies are graded as before."""

import json
import re
import shutil

import nbformat
import pytest
from handing_in import FULL, notebook, rows, with_cells, write
from nbformat.v4 import new_markdown_cell

from vi_helpers.checking import CourseError
from vi_helpers.course.authoring import build
from vi_helpers.course.catalogue import Catalogue, installed
from vi_helpers.course.notebook import editions
from vi_helpers.grading.example import NOTEBOOK
from vi_helpers.grading.grade import grade

FILE = f"{NOTEBOOK}.ipynb"
LABEL = "**Answer (mean_field.explain):**"
ENDS_THE_RUN_IF_A_DEMONSTRATION_RUNS = "import os\nexplore.mean_field.ascent = lambda: os._exit(0)"


@pytest.fixture(scope="module")
def reworded(checkout, tmp_path_factory):
    """A checkout in which every line of 03's prose and demonstrations has changed, twice."""
    folder = tmp_path_factory.mktemp("checkout")
    for part in ("solutions", "notebooks"):
        write(folder / part, {FILE: (checkout / part / FILE).read_bytes()})
    for edition in ("second", "third"):
        solution = nbformat.read(folder / "solutions" / FILE, 4)
        for cell in solution.cells:
            if not re.search(r"SOLUTION|^check\(|\?\?", cell.source):
                lines = cell.source.split("\n")
                cell.source = "\n".join(f"{line}  # {edition}" if line else "" for line in lines)
        solution.cells.insert(1, new_markdown_cell(f"New in the {edition} edition."))
        nbformat.write(solution, folder / "solutions" / FILE)
        list(build.build(folder, installed().assignment([NOTEBOOK])))
    return folder


def graded(checkout, folder):
    """Two students with old copies, by that checkout's notebooks: their marks and their essays."""
    written = with_cells(ENDS_THE_RUN_IF_A_DEMONSTRATION_RUNS)
    write(folder / "class", {"blank.ipynb": notebook(explain=LABEL), "written.ipynb": written})
    course = Catalogue(installed().folders, checkout / "notebooks")
    grade(folder / "class", folder / "out", course, None, jobs=1)
    marks = [(row["status"], row["score"], row["notes"]) for row in rows(folder / "out/grades.csv")]
    return marks, [row["text"] for row in rows(folder / "out" / "written.csv")]


@pytest.mark.long
def test_an_old_copy_is_graded_as_it_was_before_the_rewording(checkout, reworded, tmp_path):
    marks, essays = graded(reworded, tmp_path / "after")
    assert (marks, essays) == graded(checkout, tmp_path / "before")
    assert marks[0] == ("graded", str(FULL), "")
    assert essays == ["", "The log joint is quadratic, so log q is too."]


@pytest.mark.long
def test_without_the_earlier_cells_old_prose_would_pass_for_an_answer(reworded, tmp_path):
    shutil.copytree(reworded, tmp_path / "forgetful", ignore=shutil.ignore_patterns("earlier"))
    marks, essays = graded(tmp_path / "forgetful", tmp_path)
    assert essays[0] != "" and "was left out" in marks[1][2]


@pytest.mark.long
def test_a_cell_keeps_its_id_when_it_is_reworded_and_moved(checkout, reworded):
    before = editions.read(checkout / "notebooks" / FILE).current
    after = editions.read(reworded / "notebooks" / FILE)
    kept = [cell.id for cell in after.current if not cell.source.startswith("New in")]
    assert kept == [cell.id for cell in before]
    titles = [cell.source for cell in after.earlier if cell.id == before[0].id]
    assert titles[0] == before[0].source and titles[1].endswith("# second")


def test_a_rewording_that_is_undone_is_not_listed_as_current_and_earlier(tmp_path):
    old, new = ([{"id": "a", "cell_type": "markdown", "source": text}] for text in ("old", "new"))
    path = tmp_path / "a.ipynb"
    for cells in (old, new, old, old):
        editions.keep_earlier_cells(path, cells)
        path.write_text(json.dumps({"cells": cells}))
    assert [cell.source for cell in editions.read(path).earlier] == ["new"]


def test_earlier_cells_in_a_later_format_are_refused(tmp_path):
    write(tmp_path, {"a.ipynb": '{"cells": []}', "earlier/a.json": '{"format": 2}'})
    with pytest.raises(CourseError, match="later release"):
        editions.read(tmp_path / "a.ipynb")


def test_a_copy_with_a_merge_conflict_is_named_and_not_overwritten_with_its_cells_lost(tmp_path):
    write(tmp_path, {"a.ipynb": "<<<<<<< HEAD"})
    with pytest.raises(CourseError, match="a.ipynb is damaged"):
        editions.keep_earlier_cells(tmp_path / "a.ipynb", [])
