"""The instructor's marks are never lost."""

import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from handing_in import (
    FULL,
    IF_UNCONFINED,
    essay,
    grade,
    notebook,
    rewrite,
    rows,
    type_in,
    with_cells,
    write,
)
from term import contents

from vi_helpers.cli import main
from vi_helpers.grading.example import BORROWED
from vi_helpers.grading.publish import pages
from vi_helpers.grading.publish.outputs import publish

pytestmark = pytest.mark.usefixtures("each_notebook_runs_once")

FIRST = {"é_007_91_a.ipynb": essay("Because."), "b_2_92_a.ipynb": notebook(sweep=BORROWED)}


@pytest.fixture(scope="module")
def marked_once(tmp_path_factory, each_notebook_runs_once):
    folder = tmp_path_factory.mktemp("marked")
    grade(write(folder / "class", FIRST), folder / "out")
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
        grades = grade(folder / "class", folder / "out")
        scores = {key: (row["status"], float(row["score"])) for key, row in grades.items()}
        assert scores == {"2": ("graded", 15), "3": ("unmarked", FULL), "007": ("graded", 14.5)}
    assert [row["marker"] for row in rows(path, delimiter=";")] == ["TA 1", "", "TA 1", "TA 1"]
    page = (folder / "out" / "feedback" / "é-007.html").read_text("utf-8")
    assert "<li>Good; né, &lt;b&gt;" in page


def test_marks_for_a_changed_answer_or_an_absent_student_are_kept_but_not_counted(folder):
    changed = notebook(explain="**Answer (mean_field.explain):** Second thoughts.")
    write(folder, {"é_007_95_a.ipynb": changed})
    row = grade(folder / "é_007_95_a.ipynb", folder / "out")["007"]
    assert (row["status"], row["score"]) == ("review", str(FULL)) and "has changed" in row["notes"]
    assert [row["points"] for row in rows(folder / "out" / "written.csv")] == ["", "2", "1.5", "1"]


@pytest.mark.long
def test_an_interrupt_leaves_the_results_whole(folder):
    before = contents(folder / "out")
    write(folder / "class", {"z_9_99_a.ipynb": with_cells("while True: pass")})
    command = [Path(sys.executable).with_name("vi-course"), "grade", folder / "class"]
    command += ["--out", folder / "out", "--timeout", "60", "--jobs", "1", *IF_UNCONFINED]
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=listen) as process:
        shown = b""
        while b"1/3" not in shown and process.poll() is None:  # the progress bar
            shown += process.stderr.read1()
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1] and process.returncode == 130
    assert contents(folder / "out") == before


def test_an_interrupt_while_writing_changes_nothing(folder, monkeypatch):
    def interrupted(*arguments):
        yield "feedback/new.html", b"new"
        raise KeyboardInterrupt

    before = contents(folder / "out")
    monkeypatch.setattr(pages, "feedback", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(folder / "out")
    assert contents(folder / "out") == before


def test_a_save_while_the_results_are_being_written_is_kept(folder, monkeypatch):
    def saving_meanwhile(*arguments):
        monkeypatch.undo()
        type_in(folder / "out" / "written.csv", points="0.5")
        return pages.feedback(*arguments)

    monkeypatch.setattr(pages, "feedback", saving_meanwhile)
    assert grade(folder / "class", folder / "out")["007"]["score"] == "13.5"
    assert {row["points"] for row in rows(folder / "out" / "written.csv")} == {"0.5"}


def test_a_row_of_totals_is_kept_and_counts_for_nobody(folder):
    path = folder / "out" / "written.csv"
    table = rows(path)
    rewrite(path, [*table, dict.fromkeys(table[0], "") | {"student": "Total", "points": "4.5"}])
    assert grade(folder / "class", folder / "out")["007"]["score"] == "14.5"
    assert rows(path)[-1]["student"] == "Total"


def test_a_markers_note_is_kept_beside_the_graders(folder):
    path = folder / "out" / "written.csv"
    rewrite(path, [row | {"points": "", "note": f"{row['note']} ask Bo"} for row in rows(path)])
    for _ in range(2):
        grade(folder / "class", folder / "out")
    *essays, borrowed = [row["note"] for row in rows(path)]
    assert essays == ["ask Bo"] * 2 and borrowed.startswith("ask Bo [vi-course: it calls sweep")


@pytest.mark.parametrize(
    ("encoding", "dialect", "above"),
    [
        ("utf-16", {"delimiter": "\t"}, ""),
        ("cp1252", {"delimiter": ";"}, "sep=;\r\n"),
        ("utf-8", {"lineterminator": "\n"}, "Week 3\n\n"),
    ],
)
def test_written_csv_keeps_its_encoding_delimiter_and_column_order(
    folder, encoding, dialect, above
):
    path = folder / "out" / "written.csv"
    grade(folder / "class", folder / "out")
    rewrite(path, [dict(reversed(row.items())) for row in rows(path)], encoding, **dialect)
    as_saved = (above + path.read_bytes().decode(encoding)).encode(encoding)
    path.write_bytes(as_saved)
    assert grade(folder / "class", folder / "out")["007"]["score"] == "14.5"
    assert path.read_bytes() == as_saved
    assert "Good; né" in (folder / "out" / "feedback" / "é-007.html").read_text("utf-8")


@pytest.mark.parametrize("dialect", [{"lineterminator": "\r"}, {"quoting": 1}])
def test_other_line_ends_quotes_and_number_formats_give_the_same_marks(folder, dialect):
    path = folder / "out" / "written.csv"
    table = [row | {"points": f" {float(row['points']):.1E}"} for row in rows(path)]
    rewrite(path, table, encoding="utf-8", **dialect)
    assert [row["score"] for row in grade(folder / "class", folder / "out").values()] == [
        "15",
        "14.5",
    ]


def refusal(folder, capsys):
    before = contents(folder / "out")
    assert main(["grade", str(folder / "class"), "--out", str(folder / "out")]) == 1
    assert contents(folder / "out") == before
    return capsys.readouterr().err


@pytest.mark.parametrize(
    "change, why",
    [
        ({"points": "two"}, "row 2: points is 'two'"),
        ({"points": "3"}, "from 0 to 2"),
        ({"points": "3", "exercise": "other"}, "from 0 to 2"),
        ({"points": "01.May"}, "Type a number"),
        ({"points": "nan"}, "Type a number"),
        ({"key": ""}, "`key` is missing"),
    ],
)
def test_a_bad_row_is_named(folder, capsys, change, why):
    path = folder / "out" / "written.csv"
    first, *rest = rows(path)
    rewrite(path, [first | change, *rest])
    assert why in refusal(folder, capsys)


@pytest.mark.parametrize("mangled_id", [str, int, lambda id: "1.2E+17"])
def test_a_sort_that_left_the_keys_behind_is_refused(folder, capsys, mangled_id):
    path = folder / "out" / "written.csv"
    first, second, third = [row | {"id": mangled_id(row["id"])} for row in rows(path)]
    rewrite(path, [second | {"key": first["key"]}, first | {"key": second["key"]}, third])
    assert "rows 2, 3: each has the `key` of another row" in refusal(folder, capsys)
