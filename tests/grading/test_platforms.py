"""Each platform's download, and its gradebook, with no notebook run."""

import zipfile

import pytest
from handing_in import notebook, write, zipped

from vi_helpers.checking import CourseError
from vi_helpers.course.catalogue import installed
from vi_helpers.grading.collect import files
from vi_helpers.grading.collect.platforms import Student
from vi_helpers.grading.collect.submissions import latest_first, read_submissions
from vi_helpers.grading.example import NOTEBOOK
from vi_helpers.grading.mark.judging import Mark
from vi_helpers.grading.mark.results import Result
from vi_helpers.grading.publish.gradebook import Gradebook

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
    "canvas": (
        [
            "o'namea_b_11_901_hw_1_2.ipynb",
            "samename_LATE_12_902_hw.ipynb",
            "samename_13_903_h.ipynb",
        ],
        [("o'namea_b", "11"), ("samename", "12"), ("samename", "13")],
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
        ],
        [("Séme D'Name", "21"), ("Séme D'Name", "22"), ("Under_Score", "23")],
    ),
    "blackboard": (
        [f"Week_3_user_a_{WHEN}_hw.ipynb", f"Week_3_userb_{WHEN}_hw_1_2_x.ipynb"],
        [("user_a", "user_a"), ("userb", "userb")],
    ),
}


def read(tmp_path, contents):
    write(tmp_path, {"class.zip": zipped(contents)})
    return read_submissions(tmp_path / "class.zip", tmp_path / "out", installed())


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("packing", ["folder", "zip", "zipped folder"])
def test_students_are_told_apart(tmp_path, layout, packing):
    names, students = LAYOUTS[layout]
    if packing == "folder":
        found = read_submissions(
            write(tmp_path, dict.fromkeys(names, WORK)), tmp_path / "out", installed()
        )
    else:
        found = read(tmp_path, {("class/" if "folder" in packing else "") + n: WORK for n in names})
    assert [(each.student.name, each.student.id) for each in found] == students
    assert all(list(each.versions) == [NOTEBOOK] for each in found)
    assert sum(each.late for each in found) == sum("LATE" in name for name in names)


def test_canvas_says_who_is_late_and_which_upload_is_later(tmp_path):
    [found] = read(tmp_path, {"a_LATE_1_100_new.ipynb": OTHER, "a_1_99_old (1).ipynb": WORK})
    (later, earlier), certain = latest_first(found.versions[NOTEBOOK])
    assert certain and later.late and not earlier.late and "new" in later.file_name


def test_blackboards_receipt_names_the_student_and_the_later_attempt_counts(tmp_path):
    [found] = read(
        tmp_path,
        {
            f"Week_3_user_a_{WHEN}.txt": "Name: Test User (user_a)\r\nAssignment: Week_3\r\n",
            "Week_3_user_a_attempt_2026-03-02-08-00-00_new.ipynb": OTHER,
            f"Week_3_user_a_{WHEN}_old.ipynb": WORK,
        },
    )
    assert found.student == Student("Test User", "user_a", "blackboard")
    assert "new" in latest_first(found.versions[NOTEBOOK])[0][0].file_name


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
        read_submissions(tmp_path / "class.zip", tmp_path / "out", installed())


EXPORTS = {
    "canvas": (
        "Student,ID,SIS User ID,Section,Week 3 (77),Week 30 (78)\n"
        "    Points Possible,,,,15,10\n"
        '"Name, Same",007,12,A,,3\n'
        '"Name, Same",12,0042,A,{},=4\n',
        "Week 3",
        "12",
    ),
    "moodle": (
        "ID,Vollständiger Name,Bewertung,Zuletzt geändert (Bewertung)\n"
        "Teilnehmer/in120,Same Name,,-\n"
        "Teilnehmer/in12,Same Name,{},-\n",
        "Bewertung",
        "12",
    ),
    "blackboard": (
        "Last Name,Username,Week 3 [Total Pts: 15 Score] |1234\nName,other,\nName,user_a,{}\n",
        "Week 3",
        "User_A",
    ),
    "plain": ("Name,Login,Week 3\nName,other,\nName,one,{}\n", "week 3", "one"),
}


def resaved(text):
    """As a spreadsheet saves it where the decimal mark is a comma."""
    text = text.replace(",", ";").replace('"Name; Same"', "Name, Same").replace("12.5", "12,5")
    return "\ufeff" + text.replace("\n", "\r\n")


@pytest.mark.parametrize("platform", EXPORTS)
@pytest.mark.parametrize("saved", [str, resaved])
def test_only_the_students_cell_of_an_export_changes(tmp_path, platform, saved):
    text, title, key = EXPORTS[platform]
    write(tmp_path, {"export.csv": saved(text.format(""))})
    marks = {"a.b": Mark("written", 12.5)}
    results = [Result(Student(each, each, platform), marks=marks) for each in (key, "999")]
    table, left_out = Gradebook.read(tmp_path / "export.csv", title).filled(results)
    assert table.to_bytes().decode() == saved(text.format("12.5"))
    assert left_out == ["999 is not in the gradebook"]


def test_a_name_that_fits_two_rows_and_a_score_under_review_are_left_out(tmp_path):
    write(tmp_path, {"export.csv": "Name,Login,Score\nSame,a,\nSame,b,\n"})
    marks = {"a.b": Mark("correct", 1)}
    same, doubted = (Result(Student(name, "", "plain"), marks=marks) for name in ("Same", "b"))
    doubted.problems.append("a file is damaged")
    table, left_out = Gradebook.read(tmp_path / "export.csv", "Score").filled([doubted])
    assert left_out == ["b needs review"] and table.rows[2] == ["Same", "b", ""]
    _, left_out = Gradebook.read(tmp_path / "export.csv", "Score").filled([same])
    assert left_out == ["Same has no row of their own in the gradebook"]


@pytest.mark.parametrize(
    "content, why",
    [
        (b"Name,Other\n", "no column 'score'.*Name, Other"),
        ("é,Score".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_an_unusable_export_is_refused_with_the_cause(tmp_path, content, why):
    with pytest.raises(CourseError, match=why):
        Gradebook.read(write(tmp_path, {"export.csv": content}) / "export.csv", "Score")
