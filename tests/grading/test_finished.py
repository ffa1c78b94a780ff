"""upload.csv has only finished marks, and a finished mark never falls unseen."""

import shutil

import pytest
from assigning import refusal
from grading.deciding import decide, outcome
from handing_in import LABEL, grade, notebook, rewrite, rows, with_cells, write
from term import EXPLAIN, VARIANCE, Term, contents

from vi_helpers.checking import CourseError
from vi_helpers.grading.marking_page.session import FormInput, MarkerSession, stamps_shown

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("each_notebook_runs_once")]
WRONG = {"variance": "variance = 2"}


@pytest.fixture(scope="module")
def marked_once(tmp_path_factory, each_notebook_runs_once):
    term = Term(tmp_path_factory.mktemp("term"))
    for student in ("101", "102"):
        term.hand_in(student, term.lab() | term.sheet(student))
    term.grade()
    term.decide("101", EXPLAIN, 2, comment="Clear.")
    return term


@pytest.fixture
def term(marked_once, tmp_path):
    """Both students have everything right. The first is marked, and so has 25 of 25."""
    term = Term(tmp_path)
    term.download, term.attachment = dict(marked_once.download), marked_once.attachment
    shutil.copytree(marked_once.out, term.out)
    return term


def test_a_student_with_an_unmarked_answer_is_left_out_of_the_upload(term, capsys):
    grades = term.grade()
    assert [row["status"] for row in grades.values()] == ["graded", "unmarked"]
    assert term.upload == {"101": 100}
    assert "(102) has written answers to mark" in capsys.readouterr().out


def test_a_notebook_that_a_later_download_lacks_still_counts(term, capsys):
    term.hand_in("101", term.lab())
    for options in ([], ["--timeout", 31]):  # which marks it again
        row = term.grade(*options)["101"]
        assert outcome(row) == ("graded", "25") and "so the earlier one counts" in row["notes"]
    assert "still counts for: namesame (101)" in capsys.readouterr().out


def test_a_student_who_is_missing_from_one_download_keeps_their_work(term):
    del term.download["101"]
    assert list(term.grade()) == ["102"]
    term.hand_in("101", term.sheet("101"))
    assert outcome(term.grade()["101"]) == ("graded", "25")


def test_kept_work_and_a_total_survive_a_new_name_for_the_assignments_file(term):
    term.hand_in("101", term.lab())
    term.grade()
    term.decide("102", "total", 20, comment="From your PDF.")
    (term.folder / "week.seed.json").rename(term.folder / "third.seed.json")
    term.week.file = term.week.file.rename(term.folder / "third.toml")
    assert list(map(outcome, term.grade().values())) == [("graded", "25"), ("graded", "20")]


@pytest.mark.parametrize(("choice", "score"), [("new", 96), ("old", 100)])
def test_a_fall_is_reviewed_with_both_scores_and_the_cause(term, choice, score):
    term.hand_in("101", term.lab(**WRONG))
    notes = term.grade()["101"]["notes"]
    assert f"from 25 to 24: the student's work has changed ({VARIANCE})" in notes
    assert term.upload == {}
    term.decide("101", "fall", choose=[f"The {choice} score"])
    term.grade()
    assert term.upload == {"101": score}
    assert f"{score // 4} of 25 points" in term.page("feedback/namesame-101.html")

    term.hand_in("101", term.lab(**WRONG, gap="gap = 0"))
    assert f"from {score // 4} to 23" in term.grade()["101"]["notes"]


def test_a_score_that_falls_because_a_markers_file_is_lost_is_reviewed(term):
    term.hand_in("101", term.lab(**WRONG))
    term.grade()
    term.decide("101", VARIANCE, 1, comment="Agreed.", marker="bo")
    (term.out / "written-bo.csv").unlink()
    assert "a person's mark no longer counts" in term.grade()["101"]["notes"]


def test_deleting_the_stored_results_hides_no_fall(term):
    (term.out / "results.json").unlink()
    term.hand_in("101", term.lab())
    assert "from 25 to 15: week_problems is no longer among" in term.grade()["101"]["notes"]


def test_a_mark_lowered_beside_the_finished_score_needs_no_second_look(term):
    term.decide("101", EXPLAIN, 1)
    assert term.upload == {"101": 96}


def test_a_mark_lowered_in_a_page_that_did_not_show_the_score_is_reviewed(term):
    session = MarkerSession(term.out, "bo")
    result = session.class_results.students["101"]
    answer = result.answers[EXPLAIN]
    session.decide(
        result, answer, FormInput("1", [], "", [each.stamp for each in answer.decision.entries])
    )
    assert "from 25 to 24: the mark from bo is lower" in term.grade()["101"]["notes"]


def test_a_higher_score_that_is_only_in_the_export_is_not_overwritten_unseen(term):
    term.decide("102", EXPLAIN, 0)
    term.export({"101": "100", "102": "98"})  # raised on the platform, after an appeal
    assert "would fall from 98 to 92" in term.grade()["102"]["notes"]
    term.decide("102", "fall", choose=["The old score"])
    assert term.upload == {"101": 100}
    term.decide("101", EXPLAIN, 0)  # its 100 in the export came from here
    assert term.upload == {"101": 92}


def test_a_score_that_an_appeal_put_back_is_not_overwritten_unseen(term):
    term.decide("101", EXPLAIN, 0)
    for exported, status in [("92", "graded"), ("100", "review")]:
        term.export({"101": exported, "102": ""})
        assert term.grade()["101"]["status"] == status


def test_an_export_that_has_lost_its_maximum_is_refused(term, capsys):
    term.export({"101": "", "102": ""}, out_of="")
    command = ["grade", term.folder / "class.zip", "--out", term.out, *term.command()]
    assert "no longer gives that column a maximum" in refusal(capsys, *command)


def test_a_penalty_does_not_vanish_with_its_markers_file(term):
    term.decide("101", VARIANCE, 0, comment="Copied.", marker="bo")
    (term.out / "written-bo.csv").unlink()
    assert "would rise from 24 to 25: a person's mark no" in term.grade()["101"]["notes"]


def test_a_score_for_everything_does_not_hide_another_markers_override(term):
    copy = term.copy()
    decide(copy, "102", "total", 20, comment="From the PDF.", marker="bo")
    term.decide("102", VARIANCE, 0, comment="Copied.")
    shutil.copy(copy / "written-bo.csv", term.out)
    assert f"for everything, but ada gave {VARIANCE} 0" in term.grade()["102"]["notes"]
    assert outcome(term.decide("102", "override", choose=["stands"])["102"]) == ("graded", "20")


def test_a_file_that_was_moved_to_another_student_is_asked_about(term):
    bos = term.lab("This is Bo's.")
    term.hand_in("101", bos | term.sheet("101"))
    term.grade()
    term.hand_in("101", term.sheet("101"))
    term.hand_in("102", bos)
    for _ in range(2):
        assert "now among another student's files" in term.grade()["101"]["notes"]
        assert not (term.out / "feedback" / "namesame-101.html").exists()
    assert term.decide("101", "owner", choose=["Nobody"], file="03_")["101"]["score"] == "10"


def test_an_emailed_file_that_was_given_to_a_student_outlasts_the_next_download(term):
    [lab] = term.lab("By email.").values()
    term.download["emailed"] = {"emailed.ipynb": lab}
    term.hand_in("103", term.sheet("103"))
    term.export(dict.fromkeys(["101", "102", "103"], ""))
    term.grade()
    term.decide("emailed", "owner", choose=["103"])
    term.decide("103", EXPLAIN, 2)
    del term.download["emailed"]
    assert outcome(term.grade()["103"]) == ("graded", "25")


def test_a_renamed_file_keeps_its_decisions(tmp_path):
    folder, out = tmp_path / "class", tmp_path / "out"
    grade(write(folder, {"ada.ipynb": notebook(), "bob.ipynb": notebook(**WRONG)}), out)
    decide(out, "ada", EXPLAIN, 2)
    decide(out, "ada", VARIANCE, 0, comment="Copied.")
    (folder / "ada.ipynb").rename(folder / "Ada L.ipynb")
    assert outcome(grade(folder, out)["Ada L"]) == ("graded", "14")
    write(folder, {"Ada L.ipynb": with_cells("# and once more")})
    assert outcome(grade(folder, out)["Ada L"]) == ("graded", "14")


@pytest.mark.parametrize(("worth", "half_marked"), [(6, 89.66), (1, 97.92)])
def test_marks_keep_their_proportion_when_the_points_change(term, capsys, worth, half_marked):
    path = term.out / "written.csv"
    rewrite(path, [row | {"points": "1" * (row["id"] == "102")} for row in rows(path)])
    term.grade()
    term.set(f'points = {{ "{EXPLAIN}" = {worth} }}')
    for _ in range(2):
        term.grade()
        assert term.upload == {"101": 100, "102": half_marked}
        assert f"proportion: {EXPLAIN} is now out of {worth}" in capsys.readouterr().out


def test_a_form_that_was_shown_before_the_points_changed_is_not_saved(term):
    session = MarkerSession(term.out, "ada")
    result = session.class_results.students["102"]
    seen = stamps_shown(result, result.answers[EXPLAIN])
    term.set(f'points = {{ "{EXPLAIN}" = 6 }}')
    term.grade()
    session.catch_up()
    result = session.class_results.students["102"]
    with pytest.raises(CourseError, match="now out of 6"):
        session.decide(result, result.answers[EXPLAIN], FormInput("2", [], "", seen))


def test_a_score_by_hand_outlasts_a_change_of_points(term):
    term.decide("102", "total", 20, comment="From your PDF.")
    term.set('points = { "mean_field.sweep" = 6 }')
    assert outcome(term.grade()["102"]) == ("graded", "24")


def test_the_instructors_own_change_lowers_a_score_with_no_review(term):
    term.decide("102", EXPLAIN, 0)
    term.set(f'points = {{ "{EXPLAIN}" = 27 }}')
    term.grade()
    assert term.upload == {"101": 100, "102": 46}


def test_a_fall_from_a_notebook_that_only_others_handed_in_is_reviewed(tmp_path, checkout):
    files = {f"{name}/03.ipynb": notebook(explain=LABEL) for name in ("ada", "bob", "cy")}
    grade(write(tmp_path / "class", files), tmp_path / "out")
    fourth = next((checkout / "notebooks").glob("04*")).read_bytes()
    write(tmp_path / "class", {"bob/04.ipynb": fourth, "cy/04.ipynb": fourth})
    row = grade(tmp_path / "class", tmp_path / "out")["ada"]
    assert "finished as 13 of 15" in row["notes"] and "others handed it in" in row["notes"]


@pytest.mark.parametrize(
    ("file", "download", "why"),
    [(4, 4, "problems are other"), (4, 3, "problems are other"), (3, 4, "of something else")],
)
def test_another_assignments_file_or_download_is_refused(term, capsys, file, download, why):
    (term.folder / "4").mkdir()
    weeks = {3: term, 4: Term(term.folder / "4", seed="fedcba9876543210")}
    weeks[4].hand_in("101", weeks[4].sheet("101"))
    options = {number: week.command() for number, week in weeks.items()}
    before = contents(term.out)
    command = ["grade", weeks[download].folder / "class.zip", "--out", term.out, *options[file]]
    assert why in refusal(capsys, *command)
    assert contents(term.out) == before


def test_a_corrected_title_or_column_is_the_same_assignment(term):
    term.week.edit("Week 3", "Week three")
    grades = grade(term.folder / "class.zip", term.out, *term.command("Week 4"))
    assert outcome(grades["101"]) == ("graded", "25")


@pytest.mark.parametrize("options", [[], ["--notebooks", "04"]])
@pytest.mark.parametrize("named", [[], ["--notebooks", "03"]])
def test_another_notebook_is_not_graded_into_the_folder(tmp_path, checkout, capsys, named, options):
    out, fourth = tmp_path / "out", next((checkout / "notebooks").glob("04*")).read_bytes()
    grade(write(tmp_path / "3", {"ada.ipynb": notebook()}), out, *named)
    decide(out, "ada", EXPLAIN, 2)
    before = contents(out)
    week_4 = write(tmp_path / "4", {"ada.ipynb": fourth})
    assert "a folder of its own" in refusal(capsys, "grade", week_4, "--out", out, *options)
    assert contents(out) == before
