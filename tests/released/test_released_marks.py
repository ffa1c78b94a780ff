"""What was handed in or marked under a release keeps its marks. freeze.py made the fixtures."""

import json
import shutil
from pathlib import Path

import pytest
from grading.deciding import decide, outcome
from handing_in import grade, rows, write
from released import freeze
from released.test_released import RELEASES, load

from vi_helpers.cli import main
from vi_helpers.grading.marking_page.session import MarkerSession
from vi_helpers.grading.publish.outputs import publish
from vi_helpers.grading.store.cell_store import CellStore
from vi_helpers.grading.store.finished_json import FinishedScore
from vi_helpers.grading.store.results_json import read_stored

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


@pytest.mark.long
@every_release
def test_a_saved_notebook_earns_what_it_did_and_needs_no_review(release, tmp_path):
    for name, cells in load(release, "notebooks").items():
        work = {
            f"solved/{name}.ipynb": freeze.as_notebook(cells, solved=True, written="Because."),
            f"untouched/{name}.ipynb": freeze.as_notebook(cells),
        }
        write(tmp_path / "class", work)
    grades = grade(tmp_path / "class", tmp_path / "out", "--timeout", 120)
    assert [row["status"] for row in grades.values()] == ["unmarked", "graded"], grades

    essays = rows(tmp_path / "out" / "written.csv")
    texts = {(row["student"], row["text"]) for row in essays}
    assert texts == {("solved", "Because."), ("untouched", "")}
    for points in load(release, "interface")["points"].values():
        checked = {key: points[key] for key in set(points) - {row["exercise"] for row in essays}}
        assert {key: float(grades["solved"][key]) for key in checked} == checked
        assert {grades["untouched"][key] for key in points} == {"0"}


@pytest.mark.long
@every_release
def test_a_marked_class_keeps_its_marks(release, tmp_path):
    then = release / "class"
    for name in ("written.csv", "grades.csv", "upload.csv"):
        shutil.copy(then / name, tmp_path)
    freeze.grade_class(then, tmp_path)
    grades = rows(then / "grades.csv")
    for row in grades:
        if row["status"] == "graded" and "not yet marked" in row["notes"]:
            row["status"] = "unmarked"
    finished = {row["id"] for row in grades if row["status"] == "graded"}
    upload = [row for row in rows(then / "upload.csv") if row["ID"] in finished]
    for name, frozen, wording in [
        ("grades", grades, "notes"),
        ("written", rows(then / "written.csv"), "note"),
        ("upload", upload, ""),
    ]:
        now = rows(tmp_path / f"{name}.csv")
        assert [row | {wording: ""} for row in now] == [row | {wording: ""} for row in frozen]


@pytest.mark.slow
@pytest.mark.parametrize("is_graded_again", [False, True])
def test_stored_results_and_markers_files_keep_every_decision(tmp_path, is_graded_again):
    then = Path(__file__).with_name("stored-1")
    out = shutil.copytree(then, tmp_path / "out", ignore=shutil.ignore_patterns("upload.csv"))
    if is_graded_again:
        grade(then / "submissions.zip", out)
    else:
        publish(out)
    assert [row["score"] for row in rows(out / "grades.csv")] == ["14.5", "9", "13", "12.5"]
    assert rows(out / "upload.csv") == rows(then / "upload.csv")[:3]  # the rest are unmarked
    for student in ("103", "105"):
        decide(out, student, "mean_field.explain", 0)
    assert rows(out / "upload.csv") == rows(then / "upload.csv")
    assert "data:image/jpeg" in (out / "feedback" / "a-101.html").read_text("utf-8")
    assert all(CellStore(out, out).cells(digest) for digest in read_stored(out).graded)


WEEK = Path(__file__).with_name("ba109f3") / "week"


@pytest.fixture
def week(tmp_path):
    return shutil.copytree(WEEK, tmp_path / "week")


def grade_week(week):
    return grade(week / "submissions.zip", week / "results", "--assignment", week / "week3.toml")


@pytest.mark.slow
@pytest.mark.parametrize("is_graded_again", [False, True])
def test_a_half_marked_week_keeps_every_score_and_decision(week, is_graded_again):
    grade_week(week) if is_graded_again else publish(week / "results")
    now, then = (rows(folder / "results" / "grades.csv") for folder in (week, WEEK))
    assert [row["status"] for row in now] == ["graded", "graded", "review", "unmarked"]
    if is_graded_again:  # 202 has half of a pair right. 203 copied, and has a score given by hand
        then[3] |= {"score": "21.5", "problems.part_1b": "1.5"}
        then[1] |= {key: value for key, value in now[1].items() if key.startswith("problems.")}
    assert [row | {"status": ""} for row in now] == [row | {"status": ""} for row in then]
    now, then = (rows(folder / "results" / "upload.csv") for folder in (week, WEEK))
    assert now == [row for row in then if row["ID"] != "202"]


@pytest.mark.long
def test_a_score_that_the_release_uploaded_unfinished_is_kept_to_compare_with(week):
    grade_week(week)
    assert MarkerSession(week / "results", "ada").class_results.students["202"].earlier.score == 20


@pytest.mark.long
def test_the_releases_marks_keep_their_proportion(week):
    text = (week / "week3.toml").read_text("utf-8")
    write(week, {"week3.toml": text.replace("= 3 }", '= 3, "mean_field.explain" = 6 }')})
    grades = grade_week(week)
    assert [outcome(grades[id]) for id in ("201", "203")] == [("graded", "30"), ("graded", "15")]


def test_the_releases_folder_is_not_graded_with_other_problems(week, capsys):
    seeds = json.loads((week / "week3.seed.json").read_text("utf-8"))
    seeds["assign"]["seed"] = "0123456789abcdef"
    write(week, {"week3.seed.json": json.dumps(seeds)})
    with pytest.raises(AssertionError):
        grade_week(week)
    assert "its problems are other ones" in capsys.readouterr().err


def test_results_are_written_with_the_field_names_that_the_release_used():
    def field_names(content):
        results = json.loads(content)
        notebooks = [each for file in results["graded"].values() for each in file.values()]
        marks = [mark for each in notebooks for mark in each["marks"].values()]
        records = [results, *results["files"], *results["questions"], *notebooks, *marks]
        return {name for record in records for name in record}

    then = (WEEK / "results" / "results.json").read_bytes()
    assert field_names(then) <= field_names(read_stored(WEEK / "results").to_bytes())


def test_a_finished_score_has_the_token_that_markers_files_know_it_by():
    finished = FinishedScore(1.5, 2, {"a.b": 0.75}, ["w"], ["a.b"], by_hand=False)
    assert finished.following(None).token == "fd91a3cde20"


@pytest.fixture
def appeal(tmp_path):
    """Graded and uploaded by the release. 301 and 302 carried a slip in (a) on to (d) and (e).

    A marker gave 302 one mark of two for (d). 303 and 304 gave only the result of a derivation, for
    which the grader gave all five marks, and a marker gave 304 three instead.
    """
    return shutil.copytree(WEEK.with_name("appeal"), tmp_path / "appeal")


@pytest.mark.slow
def test_the_releases_class_is_graded_by_todays_rules_and_every_decision_holds(appeal):
    for _ in range(2):  # the second time, from the results in today's format
        grades = grade_week(appeal)
        assert [grades[id]["problems.part_1d"] for id in ("301", "302")] == ["2", "1"]
        assert [grades[id]["mean_field.derive_update"] for id in ("303", "304")] == ["1", "3"]
        assert "would fall from 15 to 11" in grades["303"]["notes"]
        assert [row["ID"] for row in rows(appeal / "results" / "upload.csv")[1:]] == [
            "301",
            "302",
            "304",
        ]


def test_a_sheet_that_the_release_handed_out_can_be_handed_out_anew(appeal):
    shutil.unpack_archive(appeal / "handout.zip", appeal / "handout")
    assert main(["assign", str(appeal / "week3.toml"), "--out", str(appeal / "handout")]) == 0
    assert "own earlier answers" in (appeal / "handout" / "week3_problems.ipynb").read_text("utf-8")
