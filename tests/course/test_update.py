"""`vi-course update`, on the first release's notebooks and on a made-up next edition."""

import copy
import errno
import json
import os
import random
import shutil
import sys
from itertools import count
from pathlib import Path

import nbformat
import pytest
from handing_in import LABEL, edited, grade, notebook, position, rows, with_cells, without, write
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from released.freeze import as_notebook

from vi_helpers.checking import CourseError
from vi_helpers.course.assignments.terms import without_call
from vi_helpers.course.catalogue import Catalogue, installed
from vi_helpers.course.notebook import editions
from vi_helpers.course.notebook.editions import source_of
from vi_helpers.course.notebook.recognise import read_cells
from vi_helpers.course.notebook.written_answers import FIRST_LINE, find_written
from vi_helpers.course.update import files, update, update_notice
from vi_helpers.grading.collect.files import files_in

FIRST = json.loads((Path(__file__).parents[1] / "released/bf7ed30/notebooks.json").read_bytes())
START = "00_start_here"
MEAN_FIELD = "03_gaussian_mean_field"
APPROXIMATION = "04_posterior_approximation"
FILE = "mine.ipynb"
ASSIGNED = '\n\nfrom vi_helpers import assigned\n\nassigned(\n    title="Week 3",\n)'
ASKS = "Find each part of your answer"  # starts the cell above 03's written answer


def published(name, course=None):
    return (course or installed()).notebooks / f"{name}.ipynb"


def first_release(name):
    """Untouched, with the metadata that tests/released/ leaves out."""
    work, now = as_notebook(FIRST[name]), nbformat.read(published(name), 4)
    metadata = {cell.id: cell.metadata for cell in now.cells}
    for cell in work.cells:
        cell.metadata = metadata.get(cell.id, {})
    work.metadata = now.metadata
    return work


def finished(name):
    work = as_notebook(FIRST[name], solved=True, written="Since $q$ ![](attachment:a.png) is.")
    for number, cell in enumerate(work.cells):
        cell.metadata["jupyter"] = {"source_hidden": True}
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [new_output("stream", text=f"{number}")], number
        elif "attachment:" in cell.source:
            cell.attachments = {"a.png": {"image/png": "AAAA"}}
    return work


def messy(work, seed):
    """The notebook after a dozen careless edits, and perhaps a trip through another editor."""
    rng, work = random.Random(seed), json.loads(json.dumps(work))
    cells = work["cells"]
    for number in range(12):
        place = rng.randrange(2, len(cells) - 1) if number % 2 else rng.randrange(-9, -1)
        cell, lines = cells[place], cells[place]["source"].split("\n")
        match rng.choice(["add", "note", "edit", "delete", "split", "merge", "move", "copy"]):
            case "add":
                cells.insert(place, new_code_cell(f"mine_{number} = {number}"))
            case "note":
                cells.insert(place, new_markdown_cell(f"My note {number}, to read again later."))
            case "edit":
                cell["source"] += f"\n# my remark {number}"
            case "delete":
                del cells[place]
            case "split" if len(lines) > 1:
                cut = rng.randrange(1, len(lines))
                cells.insert(place, cell | {"source": "\n".join(lines[:cut]), "id": f"s{number}"})
                cell["source"] = "\n".join(lines[cut:])
            case "merge":
                cell["source"] += "\n\n" + cells.pop(place + 1)["source"]
            case "move":
                cells.insert(rng.randrange(2, len(cells)), cells.pop(place))
            case "copy":
                cells.insert(place, copy.deepcopy(cell))
    editor = rng.choice(["JupyterLab", "Colab", "renumbering", "Windows"])
    for number, cell in enumerate(cells):
        if editor == "Colab":
            del cell["id"]
            work["nbformat_minor"] = 0
        elif editor == "renumbering":
            cell["id"] = f"cell-{number}"
        elif editor == "Windows":
            cell["source"] = cell["source"].replace("\n", "\r\n")
    return work


def save(folder, work, name=FILE):
    return write(folder, {name: json.dumps(work)}) / name


def updated(folder, work, course=None):
    """The notebook's cells after an update, and what was said."""
    said = update(save(folder, work), course or installed())
    return json.loads((folder / FILE).read_bytes())["cells"], "\n".join(said)


def sources(cells):
    return [source_of(cell) for cell in cells]


def current(name, course=None):
    return [cell.source for cell in (course or installed()).editions[name].current]


def theirs(cells, ours):
    return [cell for cell in cells if source_of(cell) not in ours.sources]


def on_disk(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def next_edition(folder, change):
    """A course whose 03 has been changed, as a build would leave it."""
    shutil.copytree(installed().notebooks, folder)
    path = folder / f"{MEAN_FIELD}.ipynb"
    work = nbformat.read(path, 4)
    change(work)
    editions.keep_earlier_cells(path, work.cells)
    path.write_text(nbformat.writes(work) + "\n", "utf-8")
    return Catalogue(installed().folders, folder)


def insert_above(text, work, *cells):
    place = position(work, text)
    work.cells[place:place] = cells
    return work


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    """An edition with every kind of change."""

    def change(work):
        edited("import numpy as np", "import math\nimport numpy as np", work)
        edited(ASKS, "Look for your answer", work)
        edited("One update is enough", "A single update is enough", work)
        edited("100_000", "200_000", work)
        edited("The means after one sweep", "The new means after a whole sweep", work)
        without("How fast does it converge", "grid = np.linspace", work=work)
        insert_above("Each update halves", work, new_code_cell("rate = 0.25", id="rate"))
        insert_above(LABEL, work, new_markdown_cell("Be brief.", id="brief"))

    return next_edition(tmp_path_factory.mktemp("later") / "notebooks", change)


def test_an_untouched_folder_becomes_exactly_the_current_one(tmp_path):
    write(tmp_path, {f"{name}.ipynb": first_release(name) for name in FIRST})
    before = on_disk(tmp_path)
    said = update(tmp_path, installed())
    for name in FIRST:
        assert (tmp_path / f"{name}.ipynb").read_bytes().strip() == (
            published(name).read_bytes().strip()
        )
    [backups] = (tmp_path / ".backups").iterdir()
    for name in said:
        if name.endswith(".ipynb"):
            assert (backups / name).read_bytes() == before[tmp_path / name]
    assert f"{MEAN_FIELD}.ipynb" in said and str(backups) in "\n".join(said)
    assert "  Revised “Exercise 2: the Gaussian KL”" in said
    assert any("Added" in line and "“Going further”" in line for line in said)


def test_cells_are_revised_added_removed_and_put_in_the_courses_new_order(tmp_path, later):
    _, said = updated(tmp_path, first_release(MEAN_FIELD), later)
    assert (tmp_path / FILE).read_bytes() == published(MEAN_FIELD, later).read_bytes()
    assert "Removed “How fast does it converge" in said

    moved = next_edition(tmp_path / "moved", lambda work: work.cells.append(work.cells.pop(2)))
    cells, _ = updated(tmp_path, first_release(MEAN_FIELD), moved)
    assert sources(cells) == current(MEAN_FIELD, moved)


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_finished_notebook_keeps_each_answer_in_its_place(tmp_path, has_ids):
    for name in FIRST.keys() - {"lecture"}:
        work, ours = finished(name), installed().editions[name]
        solved = {cell.id: cell.source for cell in theirs(work.cells, ours)}
        if not has_ids:
            work.nbformat_minor = 4
            for cell in work.cells:
                del cell["id"]
        cells, _ = updated(tmp_path, work)
        assert sources(cells) == [solved.get(cell.id, cell.source) for cell in ours.current]
        assert theirs(cells, ours) == theirs(work.cells, ours) != []
        assert [cell["outputs"] for cell in cells if cell.get("outputs")] == [
            cell.outputs for cell in work.cells if cell.cell_type == "code"
        ]
        assert all(("id" in cell) == has_ids for cell in cells)
    nbformat.validate(nbformat.read(tmp_path / FILE, 4))


def essays(path, ours):
    keys = FIRST_LINE.findall("\n".join(cell.source for cell in ours.current))
    return [find_written(key, read_cells(path.read_bytes()), ours) for key in keys]


@pytest.mark.parametrize("seed", range(30))
def test_messy_edits_are_all_kept_and_a_second_update_changes_nothing(tmp_path, later, seed):
    name = [START, MEAN_FIELD, APPROXIMATION][seed % 3]
    work, ours = messy(finished(name), seed), later.editions[name]
    path = save(tmp_path, work)
    written = essays(path, ours)
    cells, _ = updated(tmp_path, work, later)
    assert theirs(cells, ours) == theirs(work["cells"], ours)
    assert essays(path, ours) == written
    staying = [text for text in sources(work["cells"]) if text in current(name, later)]
    remaining = iter(sources(cells))
    assert all(text in remaining for text in staying)  # in their order
    assert sum("??" in text for text in sources(cells)) == sum(
        "??" in text for text in current(name, later)
    )

    once = on_disk(tmp_path)
    assert update_notice(tmp_path, later) == ""
    assert update(tmp_path, later) == ["Nothing was changed. Notebooks already up to date: 1."]
    assert on_disk(tmp_path) == once
    assert updated(tmp_path, work | {"cells": cells}, later)[0] == cells  # even without its record


@pytest.mark.long
def test_a_notebook_is_graded_the_same_before_and_after_its_update(tmp_path):
    students = {
        "untouched": first_release(APPROXIMATION),
        "finished": finished(APPROXIMATION),
        "messy": messy(finished(MEAN_FIELD), 1),
    }
    for student, work in students.items():
        save(tmp_path / "class" / f"{student}-before", work)
        after = save(tmp_path / "class" / f"{student}-after", work)
        assert "Going further" in "".join(update(after, installed()))
    grades = grade(tmp_path / "class", tmp_path / "out", "--timeout", 120)
    written = rows(tmp_path / "out" / "written.csv")

    def outcome(student):
        marks = {key: value for key, value in grades[student].items() if "." in key}
        texts = [(row["exercise"], row["text"]) for row in written if row["student"] == student]
        return grades[student]["status"], grades[student]["score"], marks, texts

    for student in students:
        assert outcome(f"{student}-before") == outcome(f"{student}-after")
    assert [float(grades[f"{each}-after"]["score"]) > 5 for each in students] == [False, True, True]


def test_new_cells_go_below_a_students_own_and_ignore_a_cell_that_was_moved(tmp_path):
    work = with_cells("mine = 1", after="explore.mean_field", work=finished(MEAN_FIELD))
    work.cells.insert(2, work.cells.pop(position(work, 'progress("')))
    texts = sources(updated(tmp_path, work)[0])
    assert texts[texts.index("mine = 1") - 1] == "explore.mean_field.ascent()"
    assert texts[texts.index("mine = 1") + 1].startswith("## Going further")


def test_a_deleted_cell_stays_deleted(tmp_path, later):
    updated(tmp_path, without("update_m1 = ...", work=first_release(MEAN_FIELD)))
    work = without("## In the library", work=nbformat.read(tmp_path / FILE, 4))
    texts = sources(updated(tmp_path, work, later)[0])
    gone = [text for text in current(MEAN_FIELD, later) if text not in texts]
    assert [text.split("\n")[0] for text in gone] == ["update_m1 = ...", "## In the library"]


@pytest.mark.parametrize("has_ids", [True, False])
def test_edited_prose_is_kept_with_the_correction_below_it(tmp_path, later, has_ids):
    work = edited("One update is enough", "NB! One update is enough", notebook())
    place = position(work, "NB!")
    for cell in [] if has_ids else work.cells:
        cell.id = "same"
    cells, said = updated(tmp_path, work, later)
    below = cells[cells.index(work.cells[place]) + 1]
    assert source_of(below).startswith("A single update") and below["id"] != work.cells[place].id
    assert "Kept “NB! One update" in said and "Now: A single update" in said


def test_an_answer_is_kept_and_its_correction_is_told_once_and_saved(tmp_path, later):
    work = first_release(MEAN_FIELD)
    answer = work.cells[position(work, "def sweep")]
    answer.source += "\n    return means"
    cells, said = updated(tmp_path, work, later)
    assert [cell for cell in cells if "def sweep" in source_of(cell)] == [answer]
    [report] = tmp_path.glob(".backups/*/*.txt")
    for text in (said, report.read_text("utf-8")):
        assert 'Was:     """The means after' in text and 'Now:     """The new means' in text
    assert update_notice(tmp_path, later) == ""


def test_a_cell_that_was_typed_over_is_known_by_its_id(tmp_path):
    work = first_release(APPROXIMATION)
    work.cells[position(work, "The same family")].source = "Nothing else is left here."
    assert "Kept “Nothing else" in updated(tmp_path, work)[1]


def test_a_correction_is_not_told_again_at_the_next_edition(tmp_path):
    work = edited("Exercise 2", "NB! Exercise 2", first_release("02_kl_and_elbo"))
    _, said = updated(tmp_path, work)
    work = nbformat.read(tmp_path / FILE, 4)
    del work.cells[position(work, "NB!") + 1]  # the new version, which has been read
    del work.metadata.vi_course["02_kl_and_elbo"]["library"]  # as if that cell came later
    assert "Kept" in said and "Kept" not in updated(tmp_path, work)[1]


def test_ids_that_an_editor_renumbered_are_not_believed(tmp_path, later):
    work = without("One update is enough", work=notebook())
    work.cells.insert(2, new_markdown_cell("A note of mine."))
    for number, cell in enumerate(work.cells):
        cell.id = f"cell-{(number + 56) % len(work.cells)}"  # the note gets the deleted cell's id
    assert "Kept “A note" not in updated(tmp_path, work, later)[1]


def test_an_edit_to_a_cell_of_the_current_edition_is_no_update(tmp_path):
    work = edited("The same family", "NB! The same", nbformat.read(published(APPROXIMATION), 4))
    work.cells[position(work, "## Going further")].source = "Skip these."
    assert update_notice(save(tmp_path, work).parent, installed()) == ""


def test_a_cell_that_was_split_or_merged_is_not_added_again(tmp_path):
    work = notebook()
    place = position(work, "??")
    work.cells[place : place + 1] = map(new_code_cell, work.cells[place].source.split("\n"))
    place = position(work, "## Going further")
    work.cells[place].source += "\n\n" + work.cells.pop(place + 1).source
    assert updated(tmp_path, work)[0] == work.cells


def test_an_edited_cell_that_the_course_removed_stays(tmp_path, later):
    work = edited("How fast does it converge", "How fast does it (really) converge")
    cells, said = updated(tmp_path, work, later)
    assert work.cells[position(work, "(really)")] in cells and "has removed that cell" in said


def test_a_correction_does_not_come_between_an_essay_and_its_label(tmp_path, later):
    work = edited(ASKS, f"My answer is that it is quadratic.\n\n{ASKS}", notebook(explain=LABEL))
    cells, said = updated(tmp_path, work, later)
    [essay] = essays(tmp_path / FILE, later.editions[MEAN_FIELD])
    assert essay.place == "above" and essay.text == "My answer is that it is quadratic."
    assert "Now: Look for your answer" in said and "Added 1 cell at the end: “Be brief.”" in said


def test_a_new_cell_does_not_take_over_a_students_variable(tmp_path, later):
    work = with_cells("rate = 4 / 3", work=notebook(gap="gap = sp.log(rate) / 2"))
    texts = sources(updated(tmp_path, work, later)[0])
    assert texts.index("rate = 0.25") > texts.index("gap = sp.log(rate) / 2")


def test_a_cell_that_an_answer_needs_is_not_removed(tmp_path, later):
    cells, said = updated(tmp_path, notebook(gap="gap = len(grid)"), later)
    assert any(text.startswith("grid = np.linspace") for text in sources(cells))
    assert "your work depends on it" in said


@pytest.mark.parametrize(
    ("name", "id"), [(START, "cell-26"), (MEAN_FIELD, "cell-12"), ("09_stochastic_vi", "cell-46")]
)
def test_edited_code_is_followed_by_the_code_that_the_new_cells_speak_of(tmp_path, name, id):
    work = first_release(name)
    [mine] = [cell for cell in work.cells if cell.id == id]
    mine.source += "\n# I changed this"
    texts = sources(updated(tmp_path, work)[0])
    [new] = [cell.source for cell in installed().editions[name].current if cell.id == id]
    assert texts[texts.index(mine.source) + 1] == new
    assert [text for text in texts if text != mine.source] == current(name)


def test_new_code_goes_above_an_edit_that_an_answer_needs(tmp_path, later):
    work = edited("simulated = ", "mine = 1\nsimulated = ", notebook(gap="gap = len(simulated)"))
    texts = sources(updated(tmp_path, work, later)[0])
    assert "200_000" in texts[texts.index(work.cells[position(work, "simulated =")].source) - 1]


def test_old_code_that_a_student_needs_keeps_its_imports_and_gets_the_new_beside_it(tmp_path):
    name = "09_stochastic_vi"
    work = with_cells("print(seconds)", after="methods = {", work=first_release(name))
    cells, _ = updated(tmp_path, work)
    others = [text for text in sources(cells) if text not in current(name)]
    assert [text.split("\n")[0] for text in others] == [
        "import time",
        "methods = {",
        "print(seconds)",
    ]
    assert [text for text in sources(cells) if text not in others] == current(name)
    assert updated(tmp_path, work | {"cells": cells})[0] == cells


def test_an_assignments_lines_stay_below_the_new_set_up(tmp_path, later):
    work = notebook()
    work.cells[1].source = (work.cells[1].source + ASSIGNED).replace("\n", "\r\n")
    cells, _ = updated(tmp_path, work, later)
    assert source_of(cells[1]) == later.editions[MEAN_FIELD].set_up + ASSIGNED
    assert sum("import numpy" in text for text in sources(cells)) == 1


@pytest.mark.parametrize("added", ["", ASSIGNED])
def test_an_edited_set_up_gets_the_new_one_above_it_with_any_assignment(tmp_path, later, added):
    work = edited("import sympy as sp", "import sympy as sp, os")
    work.cells[1].source += added
    cells, said = updated(tmp_path, work, later)
    assert without_call(source_of(cells[1])) == later.editions[MEAN_FIELD].set_up
    assert ("Week 3" in source_of(cells[1])) == bool(added)
    assert cells[2] == work.cells[1] and "Now: import math" in said


def test_other_files_are_left_alone_and_damaged_ones_are_named(tmp_path):
    old, set_up = first_release(MEAN_FIELD), installed().editions[MEAN_FIELD].set_up
    sheet = [new_code_cell(set_up + ASSIGNED), new_code_cell("a = ...")]
    unnamed = {"sheet.ipynb": new_notebook(cells=sheet), "notes.txt": old, "kept/a.ipynb": old}
    named = {
        "cut.ipynb": nbformat.writes(old)[:9000],
        "empty.ipynb": "",
        "odd.ipynb": json.dumps(old | {"metadata": None}),
        "scraps.ipynb": new_notebook(cells=old.cells[:5]),
        "both.ipynb": json.dumps({"cells": old.cells + first_release(APPROXIMATION).cells}),
        "solution.ipynb": (Path(__file__).parents[2] / f"solutions/{START}.ipynb").read_bytes(),
        "locked.ipynb": old,
    }
    before = on_disk(write(tmp_path, unnamed | named))
    (tmp_path / "locked.ipynb").chmod(0o444)
    write(tmp_path, {"Zoë’s copy (2).ipynb": b"\xef\xbb\xbf" + nbformat.writes(old).encode()})
    said = update(tmp_path, installed())
    assert before.items() <= on_disk(tmp_path).items()
    assert {line.split()[0] for line in said if "left alone" in line} == set(named)
    assert "Zoë’s copy (2).ipynb" in said and "Notebooks updated: 1. Already up to date: 0." in said


@pytest.mark.parametrize(
    ("name", "why"),
    [("nowhere", "There is no"), ("", "None of the course"), ("a.txt", "it is not a notebook")],
)
def test_a_place_without_a_notebook_is_an_error(tmp_path, name, why):
    write(tmp_path, {"a.txt": "Notes"})
    with pytest.raises(CourseError, match=why):
        update(tmp_path / name, installed())
    assert update_notice(tmp_path / name, installed()) == ""


def test_a_later_edition_is_known_by_its_record_or_by_a_new_exercise(tmp_path, later):
    updated(tmp_path, finished(MEAN_FIELD), later)
    check = new_code_cell('check("mean_field.new", new)', metadata={"tags": ["nbval-check-output"]})
    save(tmp_path, insert_above(LABEL, first_release(MEAN_FIELD), check), "fresh.ipynb")
    before = on_disk(tmp_path)
    for name in (FILE, "fresh.ipynb"):
        with pytest.raises(CourseError, match="later edition"):
            update(tmp_path / name, installed())
    assert update_notice(tmp_path, installed()) == "" and on_disk(tmp_path) == before


def test_each_update_has_its_own_backup_which_grading_does_not_see(tmp_path, later):
    path = save(tmp_path, finished(MEAN_FIELD))
    versions = []
    for course in (installed(), later):
        versions.append(path.read_bytes())
        update(tmp_path, course)
    assert [each.read_bytes() for each in sorted(tmp_path.glob(".backups/*/*.ipynb"))] == versions
    with files_in(tmp_path, tmp_path / "out") as handed_in:
        assert [each.name for each in handed_in] == [FILE]


def test_a_link_stays_a_link_and_a_private_file_stays_private(tmp_path):
    path = save(tmp_path / "cloud", finished(MEAN_FIELD))
    path.chmod(0o600)
    (tmp_path / FILE).symlink_to(path)
    update(tmp_path, installed())
    assert (tmp_path / FILE).is_symlink() and "Going further" in path.read_text("utf-8")
    [backup] = tmp_path.glob(".backups/*/*.ipynb")
    assert {each.stat().st_mode & 0o777 for each in (path, backup)} == {0o600}


def interrupted(folder, line, look):
    """Press Ctrl+C at this line of those that touch the disk. False if the update ends first."""
    lines = count()

    def trace(frame, event, argument):
        if frame.f_code.co_filename != files.__file__ or frame.f_code.co_name == "<genexpr>":
            return None
        if next(lines) == line:
            look()  # as a kill would leave it, with no tidying up
            raise KeyboardInterrupt
        return trace

    tracing = sys.gettrace()
    sys.settrace(trace)
    try:
        update(folder, installed())
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(tracing)
    return False


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_an_interrupt_at_any_line_that_touches_the_disk_loses_nothing(tmp_path):
    work = first_release(START)
    old, new = json.dumps(work).encode(), published(START).read_bytes()
    seen = set()
    for line in count():
        path = save(tmp_path / str(line), work)

        def look(path=path):
            backups = [each.read_bytes() for each in path.parent.glob(".backups/*/*.ipynb")]
            assert path.read_bytes() == old or (path.read_bytes(), backups) == (new, [old])
            assert list(path.parent.glob("[!.]*")) == [path]
            seen.add(path.read_bytes())

        if not interrupted(path.parent, line, look):
            break
        look()
        update(path.parent, installed())
        assert path.read_bytes() == new
    assert seen == {old, new}


@pytest.mark.parametrize("n_written", range(3))
def test_a_full_disk_leaves_no_part_of_any_file(tmp_path, monkeypatch, n_written):
    written = count()

    def fill_up(descriptor):
        if next(written) >= n_written:
            os.ftruncate(descriptor, 100)
            raise OSError(errno.ENOSPC, "No space left on device")

    before = on_disk(save(tmp_path, finished(MEAN_FIELD)).parent)
    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(CourseError, match="mine.ipynb was left alone: No space"):
        update(tmp_path, installed())
    assert on_disk(tmp_path) == before and list(tmp_path.iterdir()) == [tmp_path / FILE]


def test_what_a_killed_update_left_is_cleared_even_with_nothing_to_update(tmp_path):
    write(tmp_path, {FILE: notebook(), f".unfinished-abc/{FILE}": "{"})
    update(tmp_path, installed())
    assert list(tmp_path.iterdir()) == [tmp_path / FILE]


def test_a_save_from_jupyterlab_during_the_update_is_kept(tmp_path, monkeypatch):
    path, autosaved = save(tmp_path, first_release(MEAN_FIELD)), json.dumps(finished(MEAN_FIELD))
    monkeypatch.setattr(os, "fsync", lambda descriptor: path.write_text(autosaved))
    with pytest.raises(CourseError, match="saved during the update"):
        update(tmp_path, installed())
    assert path.read_text() == autosaved


def test_an_update_is_mentioned_in_one_line_with_its_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, ending in [("my-course", " update"), ("week 3", " update 'week 3'")]:
        write(tmp_path / folder, {"new.ipynb": notebook(), "damaged.ipynb": "{"})
        assert update_notice(Path(folder), installed()) == ""
        save(tmp_path / folder, finished(MEAN_FIELD))
        before = on_disk(tmp_path)
        line = update_notice(Path(folder), installed())
        assert "1 of your notebooks" in line and line.endswith(f"vi-course{ending}")
        assert "\n" not in line and on_disk(tmp_path) == before
