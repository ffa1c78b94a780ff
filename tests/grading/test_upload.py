"""From a platform's export to upload.csv."""

import hashlib
import re
import subprocess

import pytest
from grading.deciding import decide, outcome
from handing_in import LABEL, grade, notebook, rows, type_in, untouched, write

from vi_helpers.checking import CourseError
from vi_helpers.grading.collect.platforms import read_gradebook
from vi_helpers.grading.example import BORROWED
from vi_helpers.grading.spreadsheet import Table

pytestmark = pytest.mark.usefixtures("each_notebook_runs_once")

WORK, FLAGGED = notebook(explain=LABEL), notebook(sweep=BORROWED)  # WORK earns 13 of 15
WHEN = "attempt_2026-03-01-09-30-00"
MOODLE = "Identifier,Full name,Status,Group,Grade,Maximum Grade,Last modified (grade)"
# A file's name, the column's title, the export, and what is to be uploaded.
EXPORTS = {
    "canvas": (
        "namezoé_12_901_a.ipynb",
        "Week 3",
        "Student,ID,SIS User ID,SIS Login ID,Section,Notes,Week 3 (77),Week 30 (78),Final Score\n"
        ",,,,,,Manual Posting,,\n"
        "    Points Possible,,,,,,100.00,10.00,(read only)\n"
        '"Name, Zoé",7,12,a,A,,4,3,7\n'
        '"Name, Zoé",12,0042,b,A,stale,,4,4\n',
        "Student,ID,SIS User ID,SIS Login ID,Section,Week 3 (77)\n"
        ",,,,,Manual Posting\n"
        "    Points Possible,,,,,100.00\n"
        '"Name, Zoé",12,0042,b,A,86.67\n',
    ),
    "moodle": (
        "Zoé Name_12_assignsubmission_file/a.ipynb",
        "Bewertung",
        "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Zuletzt geändert (Bewertung),Feedback\n"
        "Teilnehmer/in120,Zoé Name,x,,10.00,-,\n"
        "Teilnehmer/in12,Zoé Name,x,,10.00,-,stale\n",
        "ID,Vollständiger Name,Bewertung,Zuletzt geändert (Bewertung)\n"
        "Teilnehmer/in12,Zoé Name,8.67,-\n",
    ),
    "moodle, blind": (
        "Participant_12_assignsubmission_file/a.ipynb",
        "Grade",
        "Identifier,Status,Grade,Maximum Grade,Last modified (grade)\nParticipant 12,é,,15.00,-\n",
        "Identifier,Grade,Last modified (grade)\nParticipant 12,13,-\n",
    ),
    "blackboard": (
        f"Week 3_User.A_{WHEN}_a.ipynb",
        "Week 3",
        "Last Name,Username,Q |12,Week 3 [Total Pts: 30 Score] |1234\nB,other,1,\nZoé,user.a,2,\n",
        "Last Name,Username,Week 3 [Total Pts: 30 Score] |1234\nZoé,user.a,26\n",
    ),
    "plain": (
        "one.ipynb",
        "week 3",
        "Name,Login,Week 3\nName,other,\nZoé,one,\n",
        "Name,Login,Week 3\nZoé,one,13\n",
    ),
}


def with_semicolons(text):
    """As a spreadsheet saves it where the decimal mark is a comma."""
    text = text.replace(",", ";").replace('"Name; Zoé"', "Name, Zoé")
    return text.replace(".00", ",00").replace(".67", ",67").replace("\n", "\r\n")


SAVED = {
    "clean": lambda text: text.encode(),
    "semicolons": lambda text: with_semicolons(text).encode("utf-8-sig"),
    "code page": lambda text: text.encode("cp1252"),
    "utf-16": lambda text: with_semicolons(text).replace(";", "\t").encode("utf-16"),
    "sep line": lambda text: f"sep=;\r\n{with_semicolons(text)}".encode(),
    "title": lambda text: f"Marks for week 3\n\n{text}".encode(),
}


def upload(tmp_path, files, export, title, *options):
    write(write(tmp_path, {"export.csv": export}) / "class", files)
    options = ["--gradebook", tmp_path / "export.csv", "--column", title, *options]
    return grade(tmp_path / "class", tmp_path / "out", *options)


def uploaded(tmp_path):
    return [list(row.values()) for row in rows(tmp_path / "out" / "upload.csv")]


@pytest.mark.parametrize("platform", EXPORTS)
@pytest.mark.parametrize("saved", SAVED)
def test_the_upload_has_only_who_it_is_and_the_scaled_score_in_the_exports_own_format(
    tmp_path, platform, saved
):
    name, title, export, expected = EXPORTS[platform]
    upload(tmp_path, {name: WORK}, SAVED[saved](export), title)
    assert (tmp_path / "out" / "upload.csv").read_bytes() == SAVED[saved](expected)


def test_scaling_is_announced_and_raw_keeps_the_points(tmp_path, capsys):
    name, title, export, _ = EXPORTS["canvas"]
    upload(tmp_path, {name: WORK}, export, title)
    assert "scaled from 15 to the column's 100" in capsys.readouterr().out
    upload(tmp_path, {name: WORK}, export, title, "--raw")
    assert uploaded(tmp_path)[-1][-1] == "13" and "raw points" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("title", "out_of", "takes_points"),
    [
        ("A [Total Pts: up to 1,499 Score] |1", 1499, True),
        ("A [Total Pts: 12.5] |1", 12.5, True),
        ("A [Total Pts: 100 Percentage] |1", 100, False),
        ("A [Total Pts: 0 Score] |1", None, True),
    ],
)
def test_blackboards_maximum_is_in_its_title(title, out_of, takes_points):
    gradebook = read_gradebook(f'Username,"{title}"\na,\n'.encode(), "export.csv", "A")
    assert (gradebook.out_of, gradebook.takes_points) == (out_of, takes_points)


@pytest.mark.parametrize(
    "export",
    [
        "Student,ID,Section,W (1)\nPoints Possible,,,3.0E+01\nA,1.0,s,\n",
        "W （1）,Section,ID,Student\n３０,,,Points Possible\n,s,1,A\n",
        "Student,ID,Section,W (1)\n,,,Manual Posting\nMögliche Punkte,,,30\nA,1,s,\n",
    ],
)
def test_the_maximum_is_found_however_a_spreadsheet_left_it(tmp_path, export):
    upload(tmp_path, {"a_1_901_x.ipynb": WORK}, export, "W")
    assert "26" in uploaded(tmp_path)[-1]


@pytest.mark.parametrize(
    ("delimiter", "maximum", "another_score", "out_of"),
    [
        (",", "15.000", "", 15),
        (";", "15,000", "", 15),
        (";", "15.000", "7.5", 15),
        (";", "1.500", "7,5", 1500),
        (",", "1,500", "7.5", 1500),
        (",", "1.500,00", "", 1500),
        (",", "1 500", "", 1500),
        ("\t", "0.500", "", 0.5),
        ("\t", "15.000", "7.25", 15),
        (";", "15.000", "", None),
        (",", "15,000", "", None),
        ("\t", "15.000", "3.000", None),
    ],
)
def test_three_decimals_are_told_from_thousands_or_asked_about(
    delimiter, maximum, another_score, out_of
):
    lines = [["Student", "ID", "W (1)", "X (2)"], ["Points Possible", "", maximum, ""]]
    lines.append(["A", "1", "", another_score])
    export = Table(lines, delimiter=delimiter).to_bytes()
    gradebook = read_gradebook(export, "export.csv", "W")
    assert gradebook.out_of == out_of
    assert ("may mean 15 or 15000" in gradebook.why_unscalable) == (out_of is None)


def test_a_column_that_shows_no_points_is_refused(tmp_path, capsys):
    name, title, export, _ = EXPORTS["blackboard"]
    with pytest.raises(AssertionError):
        upload(tmp_path, {name: WORK}, export.replace("Score", "Letter"), title)
    assert "does not show points" in capsys.readouterr().err


@pytest.mark.parametrize("platform", ["canvas", "moodle", "blackboard"])
@pytest.mark.parametrize("other", ["Nominal data quiz (55)", "Nomenclature", "Name game |9"])
def test_no_other_assignments_column_is_taken_for_a_name(tmp_path, platform, other):
    name, title, export, _ = EXPORTS[platform]
    header, *lines = export.splitlines()
    export = "\n".join([f"{header},{other}", *(f"{line},9" for line in lines)])
    upload(tmp_path, {name: WORK}, export, title)
    assert (tmp_path / "out" / "upload.csv").read_text("utf-8") == EXPORTS[platform][3]


def test_moodle_is_given_a_zero_that_it_does_not_skip(tmp_path):
    """Its import tests `$record->grade` for truth, and it stores five decimals."""
    upload(tmp_path, {"Cy C_3_assignsubmission_file/a.ipynb": untouched()}, WORKSHEET, "Grade")
    [[_, _, grade_cell, _]] = uploaded(tmp_path)
    assert float(grade_cell) and round(float(grade_cell), 5) == 0


@pytest.mark.parametrize(
    ("title", "draft"),
    [
        ("Status", "Draft (not submitted) - 2 days late"),
        ("Statut", "Brouillon (non remis)"),
        ("狀態", "草稿（尚未繳交）"),
    ],
)
@pytest.mark.parametrize(("choice", "n_rows"), [("Count", 2), ("Leave", 1)])
def test_a_moodle_draft_counts_only_if_a_person_says_so(tmp_path, title, draft, choice, n_rows):
    export = f"{MOODLE}\nParticipant 1,Ann,{draft},,,15,-\nParticipant 2,Bo,Submitted,,,15,-"
    files = {f"{who}_assignsubmission_file/a.ipynb": WORK for who in ("Ann_1", "Bo_2")}
    grades = upload(tmp_path, files, export.replace("Status", title), "Grade")
    assert "as a draft" in grades["1"]["notes"] and len(uploaded(tmp_path)) == 1
    decide(tmp_path / "out", "1", "draft", choose=[choice])
    assert len(uploaded(tmp_path)) == n_rows


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["ann", "monday"])
def test_each_file_of_a_shared_folder_is_given_to_a_row_before_any_is_uploaded(
    tmp_path, checkout, folder
):
    fourth = (checkout / "notebooks" / "04_posterior_approximation.ipynb").read_bytes()
    second = notebook(explain=LABEL, variance="variance = 2")
    files = {"a3": WORK, "a4": fourth, "b3": second, "b4": fourth}
    files = {f"{folder}/{name}.ipynb": work for name, work in files.items()}
    files |= {f"{name}/03.ipynb": WORK for name in ("cy", "di")}
    export, out = "Name,Login,W\nAnn,ann,\nBo,bo,\nCy,cy,\nDi,di,\n", tmp_path / "out"
    upload(tmp_path, files, export, "W", "--notebooks", "03", "04")
    for name, row in [("b3", "Bo"), ("a3", "Ann"), ("a4", "Ann"), ("b4", "Bo")]:
        assert [row[0] for row in uploaded(tmp_path)] == ["Cy", "Di"]
        assert sorted(path.stem for path in out.glob("feedback/*")) == ["cy", "di"]
        grades = decide(out, folder, "owner", choose=[row], file=name)
    assert {row["status"] for row in grades.values()} == {"graded"}
    assert [row[2] for row in uploaded(tmp_path)] == ["13", "12", "13", "13"]


def test_no_feedback_is_written_while_two_names_share_an_id(tmp_path):
    files = {"ann_1_901_x.ipynb": WORK, "bo_1_902_x.ipynb": untouched()}
    files |= {f"{name}_{k}_90{k}_x.ipynb": WORK for k, name in enumerate(["cy", "di", "ed"], 3)}
    export = "Student,ID,W (1)\nAnn,1,\nBo,2,\nCy,3,\nDi,4,\nEd,5,\n"
    upload(tmp_path, files, export, "W")
    out = tmp_path / "out"
    assert len(list(out.glob("feedback/*"))) == 3
    decide(out, "1", "owner", choose=["Bo"], file="bo_")
    decide(out, "1", "owner", choose=["Ann"], file="ann_")
    assert [row[2] for row in uploaded(tmp_path)] == ["13", "0", "13", "13", "13"]
    assert len(list(out.glob("feedback/*"))) == 5


def test_the_report_tells_namesakes_apart_and_counts_those_who_handed_in_nothing(tmp_path):
    files = {"same_1_901_x.ipynb": WORK, "same_2_902_x.ipynb": WORK, "cut_3_903_x.ipynb": "{"}
    upload(tmp_path, files, "Student,ID,W (1)\nSame,1,\nSame,2,\nCut,3,\nDi,4,\n", "W")
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "Same (1)" in report and "Same (2)" in report
    cells = re.search(r"mean_field\.variance</td>(.*?)</tr>", report, re.S)[1]
    assert re.findall(r">(\d+%?)<", cells) == ["50%", "0", "0", "0", "1", "1"]


def test_a_maximum_that_cannot_be_read_is_refused(tmp_path, capsys):
    export = "Student,ID,Section,W (1)\nPoints Possible,,,#REF!\nA,1,s,\n"
    with pytest.raises(AssertionError):
        upload(tmp_path, {"a_1_901_x.ipynb": WORK}, export, "W")
    assert "maximum as '#ref!'" in capsys.readouterr().err


def test_the_summary_names_each_student_who_is_not_in_the_upload_and_says_why(tmp_path, capsys):
    files = {"a_1_901_x.ipynb": WORK, "b_2_902_x.ipynb": FLAGGED, "c_3_903_x.ipynb": WORK}
    export = "Student,ID,Section,W (1)\nA,1,s,2\nB,2,s,9\nC,3,s,EX\nDee,4,s,5\n"
    upload(tmp_path, files | {"e_5_905_x.ipynb": WORK}, export, "W")
    assert uploaded(tmp_path) == [["A", "1", "s", "13"]]
    printed = capsys.readouterr().out
    assert "b (2) needs review" in printed and "e (5) needs review" in printed
    assert "C (3), who stays excused" in printed and "not in upload.csv: Dee (4)" in printed
    assert "Until then their students are not in upload.csv" in printed
    assert "Dee (4)" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_regrade_without_the_export_keeps_the_upload_up_to_date(tmp_path):
    upload(tmp_path, {"one.ipynb": notebook()}, EXPORTS["plain"][2], "Week 3")
    type_in(tmp_path / "out" / "written.csv", points="2")
    grade(tmp_path / "class", tmp_path / "out")
    assert uploaded(tmp_path) == [["Zoé", "one", "15"]]
    assert "<h1>Feedback for Zoé<" in (tmp_path / "out/feedback/one.html").read_text("utf-8")


TEAMS = [(1, "Ann A", "Team_B"), (2, "Bo B", "Team_B"), (3, "Cy C", "Team C")]
WORKSHEET = "\n".join([MOODLE, *(f"Participant {n},{who},,{team},,15,-" for n, who, team in TEAMS)])


def test_a_moodle_teams_score_goes_to_its_members_and_not_to_its_number(tmp_path):
    files = {"Team B_3_assignsubmission_file/a.ipynb": WORK}
    upload(tmp_path, files, WORKSHEET, "Grade")
    assert [row[1:3] for row in uploaded(tmp_path)] == [["Ann A", "13"], ["Bo B", "13"]]
    grades = upload(tmp_path, files, WORKSHEET.replace("Team_B", ""), "Grade")
    assert grades["3"]["status"] == "review" and uploaded(tmp_path) == []


def test_a_fall_from_changing_teams_is_reviewed_for_that_student_alone(tmp_path):
    files = {"Team B_3_assignsubmission_file/a.ipynb": WORK}
    files["Team C_4_assignsubmission_file/a.ipynb"] = notebook(explain=LABEL, gap="gap = 0")
    upload(tmp_path, files, WORKSHEET, "Grade")
    grades = upload(tmp_path, files, WORKSHEET.replace("Bo B,,Team_B", "Bo B,,Team C"), "Grade")
    assert "Bo B (Participant 2) would fall from 13 to 12" in grades["4"]["notes"]
    decide(tmp_path / "out", "4", "fall", choose=["The old score"])
    assert [row[1:3] for row in uploaded(tmp_path)] == [["Ann A", "13"], ["Cy C", "12"]]


def test_marks_in_ones_own_spreadsheet_do_not_say_who_a_student_is(tmp_path):
    files, export = {"17.ipynb": WORK}, "Number,Name,Quiz,W\n12,Bob,{},\n"
    assert upload(tmp_path, files, export.format(17), "W")["17"]["status"] == "review"
    decide(tmp_path / "out", "17", "gradebook", choose=["Bob"])
    assert upload(tmp_path, files, export.format(9), "W")["17"]["status"] == "graded"


def test_a_row_that_was_ticked_under_version_1_is_still_ticked(tmp_path):
    files, export = {"x.ipynb": WORK}, "Number,Name,Quiz,W\n12,Bob,17,\n"
    upload(tmp_path, files, export, "W")
    decide(tmp_path / "out", "x", "gradebook", choose=["Bob"])
    then = "r" + hashlib.sha256(b"12, Bob, 17").hexdigest()[:10]
    type_in(tmp_path / "out" / "written-ada.csv", vi_choice=then, vi_format="1")
    assert upload(tmp_path, files, export, "W")["x"]["status"] == "graded"


def test_a_blackboard_name_that_could_be_either_of_two_is_reviewed(tmp_path):
    export = "Last Name,Username,W |1\nSmith,smith,\nSmith,j_smith,\n"
    [row] = upload(tmp_path, {f"Week 3_j_smith_{WHEN}_a.ipynb": WORK}, export, "W").values()
    assert row["status"] == "review"


def test_teams_whose_names_are_nearly_the_same_are_not_confused(tmp_path):
    teams = ["1-12", "11-2", "A/B", "AB"]
    export = "\n".join([MOODLE, *(f"Participant {n},P{n},,{t},,15,-" for n, t in enumerate(teams))])
    files = {
        f"{name}_9{k}_assignsubmission_file/a.ipynb": WORK for k, name in enumerate(["1-12", "AB"])
    }
    assert upload(tmp_path, files, export, "Grade")["91"]["status"] == "review"
    assert [row[1] for row in uploaded(tmp_path)] == ["P0"]


def test_a_group_named_for_its_members_is_reviewed(tmp_path):
    export = "Student,ID,Section,W (1)\nAnn Lee,1,s,\nBob Kim,2,s,\n"
    grades = upload(tmp_path, {"annleeandbobkim_1_901_a.ipynb": WORK}, export, "W")
    assert "may be a group" in grades["1"]["notes"]


def test_the_row_chosen_for_a_file_does_not_pass_to_other_work_of_that_name(tmp_path):
    export = EXPORTS["plain"][2]
    upload(tmp_path, {"emailed.ipynb": WORK}, export, "Week 3")
    decide(tmp_path / "out", "emailed", "gradebook", choose=["Zoé"])
    assert (
        upload(tmp_path, {"emailed.ipynb": WORK}, export, "Week 3")["emailed"]["status"] == "graded"
    )
    grades = upload(tmp_path, {"emailed.ipynb": notebook()}, export, "Week 3")
    assert grades["emailed"]["status"] == "review"


def test_one_stray_notebook_cannot_shrink_everyones_scaled_score(tmp_path, checkout, capsys):
    name, title, export, _ = EXPORTS["canvas"]
    stray = next((checkout / "notebooks").glob("05*")).read_bytes()
    with pytest.raises(AssertionError):
        upload(tmp_path, {name: WORK, "b_7_902_a.ipynb": stray}, export, title)
    assert "Say what you set with --notebooks" in capsys.readouterr().err


def test_a_canvas_group_is_reviewed_and_then_each_member_is_scored(tmp_path):
    files = {"red_1_4711_9001_a.ipynb": WORK, "blue1_4722_9002_a.ipynb": WORK}
    export = "Student,ID,Section,W (1)\nAnn,4711,s,\nBo,4712,s,\nCy,4722,s,\nDi,4723,s,\n"
    grades = upload(tmp_path, files, export, "W")
    assert all("may be a group" in row["notes"] for row in grades.values())
    decide(tmp_path / "out", "4711", "gradebook", choose=["Ann", "Bo"])
    assert [(row[0], row[3]) for row in uploaded(tmp_path)] == [("Ann", "13"), ("Bo", "13")]


def test_two_submissions_for_one_row_wait_until_one_is_given_to_the_other(tmp_path):
    files = {"a_1_901_x.ipynb": '{"cells": [', "b_2_902_x.ipynb": WORK, "emailed.ipynb": WORK}
    grades = upload(tmp_path, files, "Student,ID,Section,W (1)\nA,1,s,\nB,2,s,\n", "W")
    assert "no row of their own" in grades["emailed"]["notes"]
    out = tmp_path / "out"
    grades = decide(out, "emailed", "gradebook", choose=["A (1)"])
    assert all("another submission" in grades[key]["notes"] for key in ("1", "emailed"))
    decide(out, "emailed", "owner", choose=["A (1)"])
    grades = decide(out, "1", "files", choose=["without"])
    assert {key: outcome(row) for key, row in grades.items()} == dict.fromkeys(
        "12", ("graded", "13")
    )
    assert [row[3] for row in uploaded(tmp_path)] == ["13", "13"]


def test_a_name_that_fits_two_rows_is_reviewed(tmp_path):
    grades = upload(tmp_path, {"Same.ipynb": WORK}, "Name,Login,S\nSame,a,\nSame,b,\n", "S")
    assert grades["Same"]["status"] == "review" and uploaded(tmp_path) == []


@pytest.mark.parametrize(
    "content, why",
    [
        (b"Name,Other\n", "no column 'score'.*Name, Other"),
        (b"PK\x03\x04", "not CSV"),
        (b"", "empty"),
    ],
)
def test_an_unusable_export_is_refused_with_the_cause(content, why):
    with pytest.raises(CourseError, match=why):
        read_gradebook(content, "export.csv", "Score")


@pytest.mark.long
@pytest.mark.parametrize("saved_as", ["44,34,76", "59,34,1", "9,34,65535"])  # separator and charset
def test_marks_and_the_export_survive_libreoffice(tmp_path, program, saved_as):
    def convert(to, *paths, options=()):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = [program("soffice"), profile, "--headless", *options, "--convert-to", to]
        subprocess.run([*command, "--outdir", tmp_path / "calc", *paths], check=True)

    texts = ["=1+1", "1/2", 'Zoé, "σ²";\n\n- $x$']
    files = {f"name{c}_00{k}_90{k}_a.ipynb": notebook(explain=f"{LABEL} {text}")
             for k, (c, text) in enumerate(zip("éab", texts, strict=True), start=1)}  # fmt: skip
    export = "Student,ID,Section,W (1)\nPoints Possible,,,30.00\n"
    export += "".join(f'"Name, {c}",00{k},s,\n' for k, c in enumerate("éab", start=1))
    upload(tmp_path, files, export, "W")
    out, calc = tmp_path / "out", tmp_path / "calc"
    type_in(out / "written.csv", points="1.5", comment="'- Très bien; “ok”")

    convert(
        "ods", out / "written.csv", tmp_path / "export.csv", options=["--infilter=CSV:44,34,76"]
    )
    convert(f"csv:Text - txt - csv (StarCalc):{saved_as}", *calc.glob("*.ods"))
    (calc / "written.csv").replace(out / "written.csv")
    grades = upload(tmp_path, files, (calc / "export.csv").read_bytes(), "W")
    assert [outcome(row) for row in grades.values()] == [("graded", "14.5")] * 3
    scores = read_gradebook((out / "upload.csv").read_bytes(), "upload.csv", "W").students
    assert [(row.name, row.cells[-1]) for row in scores] == [(f"Name, {c}", "29") for c in "éab"]
    assert "Très bien; “ok”" in (out / "feedback" / "namea-002.html").read_text("utf-8")
