"""Whose each file in a download is, with no notebook run."""

import unicodedata
import zipfile

import pytest
from handing_in import notebook, write, zipped

from vi_helpers.checking import CourseError
from vi_helpers.course.catalogue import installed
from vi_helpers.grading.collect import files
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.collect.submissions import SubmissionReader
from vi_helpers.grading.example import NOTEBOOK
from vi_helpers.grading.review.versions import latest_first
from vi_helpers.grading.store.cell_store import CellStore

WORK, OTHER = notebook(), notebook(variance="variance = 2")
WHEN = "attempt_2026-03-01-09-30-00"
LAYOUTS = {
    "plain": (
        [
            "one.ipynb",
            "one (1).ipynb",
            f"two_{NOTEBOOK}.ipynb",
            "thre\u0301e/a/b.ipynb",
            "list.csv",
        ],
        [("one", ""), ("thrée", ""), ("two", "")],
    ),
    "plain, dated": (
        ["ada_2026_10_14.ipynb", "bob_2026_11_02.ipynb", "cy_14_10_2026.ipynb"],
        [("ada_2026_10_14", ""), ("bob_2026_11_02", ""), ("cy_14_10_2026", "")],
    ),
    "plain, numbered in folders": (
        ["ada/week_3_1_final.ipynb", "bob/week_3_1_final.ipynb", "cy/week_3_2_final.ipynb"],
        [("ada", ""), ("bob", ""), ("cy", "")],
    ),
    "plain, numbered alike": (
        ["week_3_1_ada.ipynb", "week_3_1_bob.ipynb"],
        [("week_3_1_ada", ""), ("week_3_1_bob", "")],
    ),
    "plain, one like Canvas's": (
        ["ada.ipynb", "bob.ipynb", "cy_3_100_final.ipynb"],
        [("ada", ""), ("bob", ""), ("cy_3_100_final", "")],
    ),
    "canvas": (
        [
            "o'namea_b_11_901_hw_1_2.ipynb",
            "samename_LATE_12_902_hw.ipynb",
            "samename_13_903_10_trust.ipynb",
        ],
        [("o'namea_b", "11"), ("samename", "12"), ("samename", "13")],
    ),
    "canvas, groups": (
        ["red_1_4711_9001_a.ipynb", "blue_1_4722_9002_a.ipynb", "red_2_LATE_4733_9003_a.ipynb"],
        [("blue_1", "4722"), ("red_1", "4711"), ("red_2", "4733")],
    ),
    "canvas, groups named for a year": (
        ["red_2026_4711_9001_a.ipynb", "blue_2026_4722_9002_a.ipynb"],
        [("blue_2026", "4722"), ("red_2026", "4711")],
    ),
    "canvas, two downloads and a stray": (
        ["a/x_11_901_h.ipynb", "a/y_12_902_h.ipynb", "b/z_LATE_13_903_h.ipynb", "zoe.ipynb"],
        [("x", "11"), ("y", "12"), ("z", "13"), ("zoe", "")],
    ),
    "canvas, anonymous": (
        ["anon_a1B2c_901_hw.ipynb", "LATE_anon_Zz9_902_hw.ipynb"],
        [("anon", "Zz9"), ("anon", "a1B2c")],
    ),
    "moodle": (
        [
            "Séme D'Name_21_assignsubmission_file/hw_1_2_x.ipynb",
            "Séme D'Name_22_assignsubmission_file_/hw.ipynb",
            "Under_Score_23_assignsubmission_file_hw.ipynb",
            ". Mononym_24_assignsubmission_file/hw.ipynb",
            "Default group_assignsubmission_file/hw.ipynb",
        ],
        [
            (". Mononym", "24"),
            ("Default group", ""),
            ("Séme D'Name", "21"),
            ("Séme D'Name", "22"),
            ("Under_Score", "23"),
        ],
    ),
    "blackboard": (
        [f"Week_3_user_a_{WHEN}_hw.ipynb", f"Week_3_userb_{WHEN}_hw_1_2_x.ipynb"],
        [("user_a", "user_a"), ("userb", "userb")],
    ),
}


def read_path(path, tmp_path):
    cell_store = CellStore(tmp_path / "out", tmp_path / "out")
    return SubmissionReader(installed(), cell_store, {}).read_all(path)


def read(tmp_path, contents):
    return read_path(write(tmp_path, {"class.zip": zipped(contents)}) / "class.zip", tmp_path)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("packing", ["folder", "zip", "zipped folder"])
def test_students_are_told_apart(tmp_path, layout, packing):
    names, students = LAYOUTS[layout]
    if packing == "folder":
        found = read_path(write(tmp_path, dict.fromkeys(names, WORK)), tmp_path)
    else:
        found = read(tmp_path, {("class/" if "folder" in packing else "") + n: WORK for n in names})
    assert sorted({(each.student.name, each.student.id) for each in found}) == students
    assert all(each.notebooks == (NOTEBOOK,) for each in found)
    assert sum(each.late for each in found) == sum("LATE" in name for name in names)


def test_names_that_macos_zipped_are_not_garbled(tmp_path):
    name = unicodedata.normalize("NFD", "Zoë").encode()
    unflagged = zipped({"ZZZZZ.ipynb": WORK, "Łoś.ipynb": WORK}).replace(b"ZZZZZ", name)
    found = read_path(write(tmp_path, {"class.zip": unflagged}) / "class.zip", tmp_path)
    assert [each.student.name for each in found] == ["Zoë", "Łoś"]


def test_canvas_says_who_is_late_and_which_upload_is_later(tmp_path):
    found = read(tmp_path, {"a_LATE_1_100_new.ipynb": OTHER, "a_1_99_old (1).ipynb": WORK})
    (later, earlier), certain = latest_first(found)
    assert certain and later.late and not earlier.late and "new" in later.name


def test_blackboards_receipt_names_the_student_and_the_later_attempt_counts(tmp_path):
    found = read(
        tmp_path,
        {
            f"Week_3_user_a_{WHEN}.txt": "Name: Test User (user_a)\r\nAssignment: Week_3\r\n",
            "Week_3_user_a_attempt_2026-03-02-08-00-00_new.ipynb": OTHER,
            f"Week_3_user_a_{WHEN}_old.ipynb": WORK,
        },
    )
    assert {each.student for each in found} == {Student("Test User", "user_a", "blackboard")}
    assert "new" in latest_first([each for each in found if each.notebooks])[0][0].name


@pytest.mark.parametrize("path", ["../a.ipynb", "/a.ipynb", "C:\\a.ipynb", "a\\..\\..\\b.ipynb"])
def test_a_zip_with_a_path_that_leads_outside_is_refused(tmp_path, path):
    with pytest.raises(CourseError, match="leads outside"):
        read(tmp_path, {"fine.ipynb": WORK, path: WORK})


@pytest.mark.parametrize("limits, why", [((2, 10**9), "over 2 files"), ((9, 10**6), "over 1 MB")])
def test_a_zip_past_a_limit_is_refused_unread(tmp_path, monkeypatch, limits, why):
    monkeypatch.setattr(files, "CLASS_ZIP", limits)
    write(tmp_path, {"class.zip": zipped({name: bytes(10**6) for name in "abc"})})
    monkeypatch.setattr(zipfile.ZipFile, "open", None)
    with pytest.raises(CourseError, match=why):
        read_path(tmp_path / "class.zip", tmp_path)
