"""What was written against a release, or stored by it, still works. freeze.py made the fixtures."""

import json
import pkgutil
import shutil
from pathlib import Path

import pytest
from handing_in import grade, rows, write
from nbclient import NotebookClient
from released import freeze
from repeats import repeats_in

from vi_helpers import inference
from vi_helpers.course.catalogue import installed
from vi_helpers.course.editions import source_of
from vi_helpers.grading.collect.shelf import Shelf
from vi_helpers.grading.mark.stored import read_stored
from vi_helpers.grading.publish.outputs import publish

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.json"))


def load(release, name):
    return json.loads((release / f"{name}.json").read_text("utf-8"))


def each(entries_of):
    """A case for each key and value that `entries_of` finds in any release."""
    cases = [
        pytest.param(key, frozen, id=f"{release.name} {key}")
        for release in RELEASES
        for key, frozen in entries_of(release).items()
    ]
    return pytest.mark.parametrize(("key", "frozen"), cases)


every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def broken_parameters(then, now):
    """Old calls still work if nothing is gone or moved, and whatever is new may be left out.

    A parameter that every old call had to pass may gain a default.
    """
    now = [bare if (bare := each.partition("=")[0]) in then else each for each in now]
    positional = [each for each in then if each.startswith("positional")]
    moved = [each for place, each in enumerate(positional) if now[place : place + 1] != [each]]
    gone = [each for each in then if each not in now]
    required = [each for each in now if each not in then and "=" not in each and "*" not in each]
    return sorted({*moved, *gone, *required})


def broken(path, then):
    now = freeze.describe(pkgutil.resolve_name(":".join(path.rsplit(".", 1))))
    faults = broken_parameters(then["parameters"], now["parameters"])
    for name, parameters in then["members"].items():
        if name in now["members"]:
            faults += broken_parameters(parameters, now["members"][name])
        else:
            faults.append(name)
    return faults


@each(lambda release: load(release, "interface")["names"])
def test_a_name_is_imported_and_called_as_it_was(key, frozen):
    assert broken(key, frozen) == []


@pytest.mark.parametrize(
    ("changed", "faults"),
    [
        (lambda iterates, fraction=0.5, axis=0: None, 0),
        (lambda iterates=None, fraction=0.5: None, 0),
        (lambda iterates, fraction: None, 2),
        (lambda path, fraction=0.5: None, 2),
        (lambda iterates, share=0.5: None, 1),
        (lambda iterates, fraction=0.25: None, 1),
        (lambda iterates, axis=0, fraction=0.5: None, 1),
        (lambda iterates, *, fraction=0.5: None, 1),
        (lambda iterates, fraction=0.5, *, axis: None, 1),
    ],
)
def test_a_renamed_moved_or_newly_required_parameter_is_noticed(monkeypatch, changed, faults):
    path = "vi_helpers.inference.tail_average"
    monkeypatch.setattr(inference, "tail_average", changed)
    assert len(broken(path, load(RELEASES[0], "interface")["names"][path])) == faults


@each(lambda release: load(release, "interface")["flags"])
def test_a_command_keeps_its_flags(key, frozen):
    assert set(frozen) <= set(freeze.flags(key))


@each(lambda release: load(release, "interface")["points"])
def test_a_notebook_keeps_its_ids_their_order_and_their_points(key, frozen):
    assert list(freeze.points(key).items()) == list(frozen.items())


@each(lambda release: load(release, "notebooks"))
def test_a_notebooks_code_runs_without_warnings_and_gets_the_same_verdicts(key, frozen, tmp_path):
    notebook = freeze.as_notebook(frozen, solved=True)
    for cell in repeats_in(notebook, key):
        cell.source = ""
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path)
    for cell, then in zip(notebook.cells, frozen, strict=True):
        assert freeze.verdicts(cell) == then.get("verdicts", []), cell.source
        assert not [each for each in cell.get("outputs", []) if each.get("name") == "stderr"]


@each(lambda release: load(release, "notebooks"))
def test_the_package_knows_each_released_cell_by_its_id(key, frozen):
    ours = installed().editions[key]
    known = {(cell.id, cell.source) for cell in ours.current + ours.earlier}
    assert {(cell["id"], source_of(cell)) for cell in frozen} <= known


@every_release
def test_a_saved_notebook_earns_what_it_did_and_needs_no_review(release, tmp_path):
    for name, cells in load(release, "notebooks").items():
        work = {
            f"solved/{name}.ipynb": freeze.as_notebook(cells, solved=True, written="Because."),
            f"untouched/{name}.ipynb": freeze.as_notebook(cells),
        }
        write(tmp_path / "class", work)
    grades = grade(tmp_path / "class", tmp_path / "out", "--timeout", 120)
    assert {row["status"] for row in grades.values()} == {"graded"}, grades

    essays = rows(tmp_path / "out" / "written.csv")
    texts = {(row["student"], row["text"]) for row in essays}
    assert texts == {("solved", "Because."), ("untouched", "")}
    for points in load(release, "interface")["points"].values():
        checked = {key: points[key] for key in set(points) - {row["exercise"] for row in essays}}
        assert {key: float(grades["solved"][key]) for key in checked} == checked
        assert {grades["untouched"][key] for key in points} == {"0"}


@every_release
def test_a_marked_class_keeps_its_marks(release, tmp_path):
    then = release / "class"
    shutil.copy(then / "written.csv", tmp_path)
    freeze.grade_class(then, tmp_path)
    for name, wording in [("grades", "notes"), ("written", "note"), ("upload", "")]:
        now, frozen = (rows(folder / f"{name}.csv") for folder in (tmp_path, then))
        if name == "upload":  # a row with no score is now left out, since it would erase a grade
            frozen = [row for row in frozen if row["Homework (1)"]]
        assert [row | {wording: ""} for row in now] == [row | {wording: ""} for row in frozen]


@pytest.mark.parametrize("is_graded_again", [False, True])
def test_stored_results_and_markers_files_keep_every_decision(tmp_path, is_graded_again):
    then = Path(__file__).with_name("stored-1")
    out = shutil.copytree(then, tmp_path / "out", ignore=shutil.ignore_patterns("upload.csv"))
    if is_graded_again:
        grade(then / "submissions.zip", out)
    else:
        publish(out, read_stored(out))
    assert rows(out / "upload.csv") == rows(then / "upload.csv")
    assert "data:image/jpeg" in (out / "feedback" / "a-101.html").read_text("utf-8")
    assert all(Shelf(out, out).cells(digest) for digest in read_stored(out).graded)
