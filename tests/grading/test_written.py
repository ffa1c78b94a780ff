"""The instructor's marks are never lost."""

import csv
import shlex
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from handing_in import FULL, grade, notebook, rows, with_cells, write

from vi_helpers.checking import CourseError
from vi_helpers.cli import main
from vi_helpers.course.catalogue import installed
from vi_helpers.grading.example import BORROWED
from vi_helpers.grading.mark import written
from vi_helpers.grading.publish.saving import save

FIRST = {"é_007_91_a.ipynb": notebook(), "b_2_92_a.ipynb": notebook(sweep=BORROWED)}


def rewrite(path, table, encoding="utf-8-sig", **dialect):
    with path.open("w", encoding=encoding, newline="") as stream:
        writer = csv.DictWriter(stream, table[0], **dialect)
        writer.writeheader()
        writer.writerows(table)


@pytest.fixture(scope="module")
def marked_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    grade(write(folder / "class", FIRST), folder / "out", "--jobs", 1)
    table = [row | {"marker": "TA 1"} for row in rows(folder / "out" / "written.csv")]
    for row, points in zip(table, ["2", "1.5", "1"], strict=True):
        row |= {"points": points, "comment": "- Good; né, <b>"}
    rewrite(folder / "out" / "written.csv", table)
    return folder


@pytest.fixture
def folder(marked_once, tmp_path):
    return Path(shutil.copytree(marked_once, tmp_path / "copy"))


def test_marks_survive_a_spreadsheet_a_regrade_and_a_late_submission(folder):
    path = folder / "out" / "written.csv"
    mangled = [
        row | {"points": row["points"].replace(".", ","), "id": int(row["id"])}
        for row in rows(path)
    ]
    rewrite(path, mangled[::-1], delimiter=";")
    write(folder / "class", {"c_LATE_3_93_a.ipynb": notebook()})
    for _ in range(2):
        grades = grade(folder / "class", folder / "out", "--jobs", 1)
        scores = {key: (row["status"], float(row["score"])) for key, row in grades.items()}
        assert scores == {"2": ("graded", 15), "3": ("graded", FULL), "007": ("graded", 14.5)}
    assert [row["marker"] for row in rows(path)] == ["TA 1", "", "TA 1", "TA 1"]
    page = (folder / "out" / "feedback" / "é-007.html").read_text("utf-8")
    assert ">- Good; né, &lt;b&gt;" in page


def test_marks_for_a_changed_answer_or_an_absent_student_are_kept_but_not_counted(folder):
    changed = notebook(explain="**Answer (mean_field.explain):** Second thoughts.")
    write(folder, {"é_007_95_a.ipynb": changed})
    row = grade(folder / "é_007_95_a.ipynb", folder / "out")["007"]
    assert (row["status"], row["score"]) == ("review", str(FULL)) and "has changed" in row["notes"]
    assert [row["points"] for row in rows(folder / "out" / "written.csv")] == ["", "2", "1.5", "1"]


def test_an_interrupt_leaves_the_results_whole(folder):
    before = {path: path.read_bytes() for path in (folder / "out").rglob("*") if path.is_file()}
    write(folder / "class", {"z_9_99_a.ipynb": with_cells("while True: pass")})
    command = [Path(sys.executable).with_name("vi-course"), "grade", folder / "class"]
    command += ["--out", folder / "out", "--timeout", "60", "--jobs", "1"]
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=listen) as process:
        shown = b""
        while b"1/3" not in shown and process.poll() is None:  # the progress bar
            shown += process.stderr.read1()
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1] and process.returncode == 130
    assert {p: p.read_bytes() for p in (folder / "out").rglob("*") if p.is_file()} == before


def test_an_interrupt_while_writing_changes_nothing(tmp_path):
    def files():
        yield "written.csv", b"new"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        save(write(tmp_path, {"written.csv": "old"}), files())
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["old"]


@pytest.mark.parametrize("dialect", [{"delimiter": "\t"}, {"lineterminator": "\r"}, {"quoting": 1}])
def test_other_spellings_give_the_same_marks(folder, dialect):
    path = folder / "out" / "written.csv"
    table = [row | {"points": f" {float(row['points']):.1E}"} for row in rows(path)]
    rewrite(path, table, encoding="utf-8", **dialect)
    assert [float(row["points"]) for row in written.read_marks(path, installed()).values()] == [
        2,
        1.5,
        1,
    ]


@pytest.mark.parametrize(
    "change, why",
    [
        ({"points": "two"}, "row 2: points is 'two'"),
        ({"points": "3"}, "from 0 to 2"),
        ({"points": "01.May"}, "Type a number"),
        ({"points": "nan"}, "Type a number"),
        ({"key": ""}, "`key` is missing"),
    ],
)
def test_a_bad_row_is_named(folder, change, why):
    path = folder / "out" / "written.csv"
    first, *rest = rows(path)
    rewrite(path, [first | change, *rest])
    with pytest.raises(CourseError, match=why):
        written.read_marks(path, installed())


def test_another_encoding_stops_the_run_and_is_left_as_it_was(folder, capsys):
    path = folder / "out" / "written.csv"
    rewrite(path, rows(path), encoding="cp1252")
    before = path.read_bytes()
    assert main(["grade", str(folder / "class"), "--out", str(folder / "out")]) == 1
    assert 'save it as "CSV UTF-8"' in capsys.readouterr().err and path.read_bytes() == before


def test_the_example_class_is_graded_by_the_command_that_it_prints(tmp_path, capsys):
    assert main(["example", str(tmp_path)]) == 0
    assert main(shlex.split(capsys.readouterr().out.splitlines()[-1])[1:]) == 0
    scores = [row["Mean field (1)"] for row in rows(tmp_path / "results" / "upload.csv")]
    assert scores == ["15", "13", "11", "9", "12", "11", "7", "", ""]
