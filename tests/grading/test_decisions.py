"""What people decide holds for as long as the work is the same, and no longer."""

import json
import os
import re
import shutil

import pytest
from grading.deciding import decide, outcome
from handing_in import (
    LABEL,
    essay,
    grade,
    notebook,
    photo,
    rewrite,
    rows,
    type_in,
    untouched,
    with_cells,
    with_photo,
    without,
    write,
    zipped,
)

from vi_helpers.checking import CourseError
from vi_helpers.cli import main
from vi_helpers.course.catalogue import installed
from vi_helpers.grading.digests import decision_key
from vi_helpers.grading.example import BORROWED, SWEEP
from vi_helpers.grading.marking_page.session import FormInput, MarkerSession
from vi_helpers.grading.marking_page.views import Views
from vi_helpers.grading.score import scorer
from vi_helpers.pages.page import message

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("each_notebook_runs_once")]

WORK, CUT = notebook(explain=LABEL), '{"cells": ['  # WORK earns 13
WRONG = notebook(explain=LABEL, variance="variance = 2 / 3")
VARIANCE, SWEEP_ID, EXPLAIN = "mean_field.variance", "mean_field.sweep", "mean_field.explain"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def download(tmp_path, out):
    """Grades a new download, in which Ada has these files and Bob has his usual one."""

    def graded(work, *options):
        files = work if type(work) is dict else {"03.ipynb": work}
        files = {f"ada/{name}": content for name, content in files.items()}
        write(tmp_path, {"class.zip": zipped(files | {"bob/03.ipynb": WORK})})
        return grade(tmp_path / "class.zip", out, *options)["ada"]

    return graded


def page(out, name="feedback/ada.html"):
    return (out / name).read_text("utf-8")


def accepted(out):
    """Ada's outcome, once the fall in her score is accepted."""
    return outcome(decide(out, "ada", "fall", choose=["The new score"])["ada"])


def needs_helper(helper):
    work = notebook(explain=LABEL, sweep=f"{SWEEP} * one")
    return with_cells("one = 1", after=helper, work=work)


@pytest.mark.parametrize(
    ("flagged", "typed", "resubmitted", "expected"),
    [
        (needs_helper("progress("), "0", needs_helper("import sympy"), ("graded", "13")),
        (needs_helper("progress("), "1", notebook(explain=LABEL, sweep=""), ("review", "12")),
        (without("sweep", work=notebook(explain=LABEL)), "1", untouched(), ("review", "0")),
        (without("**Answer"), "2", WORK, ("review", "13")),
        (with_photo(photo("red")), "2", with_photo(photo("blue")), ("review", "13")),
        (
            {"a.ipynb": WORK, "b.pdf": "%PDF-1"},
            "0",
            {"a.ipynb": WORK, "b.pdf": "%PDF-2"},
            ("review", "13"),
        ),
    ],
    ids=["right", "gone", "blank", "blank essay", "another photo", "another pdf"],
)
def test_points_do_not_pass_to_other_work(download, out, flagged, typed, resubmitted, expected):
    download(flagged)
    path = out / "written.csv"
    is_open = lambda row: row["student"] == "ada" and (row["note"] or row["text"])  # noqa: E731
    rewrite(path, [row | {"points": typed if is_open(row) else ""} for row in rows(path)])
    assert download(flagged)["status"] == "graded"
    assert outcome(download(resubmitted)) == expected


def test_a_decision_outlasts_a_change_to_another_answer(download, out):
    download(essay("Because.", sweep=BORROWED, variance="variance = 2 / 3"))
    decide(out, "ada", SWEEP_ID, 0.5)
    decide(out, "ada", VARIANCE, 1, comment="Agreed in class.")
    decide(out, "ada", EXPLAIN, 2)
    later = essay("Because.", sweep=BORROWED, variance="variance = 2 / 3", gap="gap = 0")
    assert "would fall from 14.5 to 13.5" in download(later)["notes"]
    assert accepted(out) == ("graded", "13.5")
    row = download(essay("Because.", sweep=BORROWED, variance="variance = 3"))
    assert row["status"] == "review" and f"{VARIANCE}: the answer has changed" in row["notes"]


def test_it_is_announced_when_new_work_ends_a_lowered_mark(download, out, capsys):
    download(WORK)
    decide(out, "ada", VARIANCE, 0, comment="This is not your own.")
    assert download(notebook(explain=LABEL, variance="variance = 0.5"))["score"] == "13"
    assert f"in place of a person's: ada, {VARIANCE}." in capsys.readouterr().out


def test_an_override_needs_a_reason_and_shows_in_the_feedback_and_the_report(download, out):
    download(WRONG)
    assert ">50%" in page(out, "report.html") and "exact posterior" in page(out, "report.html")
    with pytest.raises(CourseError, match="Give your reason"):
        decide(out, "ada", VARIANCE, 1)
    assert decide(out, "ada", VARIANCE, 1, comment="Fair $x^2$.")["ada"]["score"] == "13"
    assert "Accepted by your instructor" in page(out) and "Not correct" not in page(out)
    assert ">50%" not in page(out, "report.html") and "None was made" in page(out, "report.html")
    assert decide(out, "ada", VARIANCE)["ada"]["score"] == "12"  # taken back


def test_another_notebook_in_place_of_an_assigned_one_is_reviewed(download, out, checkout):
    fifth = next((checkout / "notebooks").glob("05*"))
    files = {"03.ipynb": WORK, "06.ipynb": fifth.read_bytes()}
    row = download(files, "--notebooks", "03", "06")
    assert row["status"] == "review" and f"{fifth.stem} is not part of the" in row["notes"]
    assert outcome(decide(out, "ada", "files", choose=["without"])["ada"]) == ("graded", "13")
    assert download(files, "--notebooks", "03", "06")["status"] == "graded"


def test_a_notebook_that_few_handed_in_is_pointed_out(download, checkout, capsys):
    download({"03.ipynb": WORK, "x.ipynb": next((checkout / "notebooks").glob("05*")).read_bytes()})
    assert "Only 1 of 2 handed in 05" in capsys.readouterr().out


def test_a_chosen_version_holds_until_there_is_another(download, out):
    versions = {"a.ipynb": WORK, "a (1).ipynb": untouched()}
    assert outcome(download(versions)) == ("review", "0")
    decide(out, "ada", "version", choose=["a.ipynb"])
    assert outcome(download(versions)) == ("graded", "13")
    download(versions | {"a (2).ipynb": WRONG})
    assert accepted(out) == ("graded", "12")


def test_versions_that_differ_only_in_words_are_not_chosen_by_chance(download):
    row = download({"a.ipynb": essay("One."), "b.ipynb": essay("Two.")})
    assert row["status"] == "review" and "may be the later one" in row["notes"]


def test_a_folder_of_several_students_is_reviewed_and_can_be_split(download, out):
    assert (
        "different students"
        in download(dict.fromkeys(["x.ipynb", "y.ipynb", "z.ipynb"], WORK))["notes"]
    )
    decide(out, "ada", "owner", choose=["its name says"], file="x.ipynb")
    decide(out, "ada", "owner", choose=["Another student"], file="y.ipynb")
    grades = decide(out, "ada", "owner", choose=["Nobody"], file="z.ipynb")
    assert {key: outcome(row) for key, row in grades.items()} == dict.fromkeys(
        ["ada", "ada/y.ipynb", "bob"], ("graded", "13")
    )


@pytest.mark.parametrize(
    ("names", "flagged"),
    [
        (
            ["monday/ada.ipynb", "monday/bob.ipynb", "late/cy.ipynb", "late/di.ipynb"],
            {"monday", "late"},
        ),
        (["ada.ipynb", "bob.txt", "extra/cy.ipynb", "extra/di.ipynb"], {"extra"}),
        (["ada.ipynb", "ada (1).ipynb", "hw3.ipynb", "hw3 (1).ipynb"], {"hw3"}),
    ],
)
def test_files_that_may_be_different_students_are_reviewed(tmp_path, out, names, flagged):
    folder = write(tmp_path / "class", {name: essay(name) for name in names})
    for age, name in enumerate(names):
        os.utime(folder / name, (10**9 + 60 * age,) * 2)
    grades = grade(folder, out)
    assert {key for key, row in grades.items() if row["status"] == "review"} == flagged
    assert "bob" in grades or "bob.txt" not in names


def test_one_student_under_two_names_is_reviewed(tmp_path, out, checkout):
    fourth = next((checkout / "notebooks").glob("04*")).read_bytes()
    grades = grade(write(tmp_path / "class", {"ada_hw3.ipynb": WORK, "ada_hw4.ipynb": fourth}), out)
    assert "may be more of ada_hw3's work" in grades["ada_hw4"]["notes"]
    assert list(decide(out, "ada_hw4", "owner", choose=["ada_hw3"])) == ["ada_hw3"]


def test_a_later_attempt_that_is_no_notebook_is_reviewed(tmp_path, out):
    name = "W_ada_attempt_2026-03-0{}-09-30-00_{}".format
    files = {name(1, "a.ipynb"): notebook(), name(2, "final.rar"): "Rar!"}
    assert "from a later attempt" in grade(write(tmp_path / "class", files), out)["ada"]["notes"]


def test_a_save_in_one_tab_is_not_overwritten_from_another(download, out):
    download(essay("Because."))
    decide(out, "ada", EXPLAIN, 2, comment="Good.")
    session = MarkerSession(out, "Ada")
    result = session.class_results.students["ada"]
    with pytest.raises(CourseError, match="another tab"):
        session.decide(result, result.answers[EXPLAIN], FormInput("1", [], "", seen=[]))


@pytest.mark.parametrize("comment", ["", "Agreed in class."])
def test_emptying_the_points_takes_another_markers_override_back(download, out, comment):
    download(WRONG)
    assert decide(out, "ada", VARIANCE, 1, comment="Agreed in class.")["ada"]["score"] == "13"
    decide(out, "ada", VARIANCE, comment=comment, marker="bo")
    assert outcome(download(WRONG)) == ("graded", "12")
    assert ("Agreed in class." in page(out)) == bool(comment)


def shown(out, address, marker="ada"):
    return Views(MarkerSession(out, marker), installed()).at(address).html


def test_settling_a_disagreement_offers_ones_own_comment_and_needs_points(download, out, tmp_path):
    download(essay("Because."))
    copy = shutil.copytree(out, tmp_path / "copy")
    decide(out, "ada", EXPLAIN, 2, comment="Clear.")
    decide(copy, "ada", EXPLAIN, 1, comment="Too short.", marker="bo")
    shutil.copy(copy / "written-bo.csv", out)
    for marker, offered in [
        ("ada", "Clear."),
        ("bo", "Too short."),
        ("cy", "Clear.\n\nToo short."),
    ]:
        assert f">{offered}</textarea>" in shown(out, "reviews", marker)
    with pytest.raises(CourseError, match="Decide between them"):
        decide(out, "ada", EXPLAIN, comment="Clear.")


def test_the_review_of_a_changed_answer_shows_the_old_one_and_its_mark(download, out):
    download(with_photo(photo("red"), "At first: ![](attachment:image.png)"))
    decide(out, "ada", EXPLAIN, 1.5, comment="One line.\nAnother.")
    assert re.search(r"One line\.<br />\s*Another", page(out))
    download(essay("On second thoughts."))
    new, old = shown(out, "reviews").split("An earlier answer, to which ada gave 1.5")
    assert "On second thoughts." in new and "At first:" in old and "data:image/jpeg" in old


def test_feedback_gives_no_advice_on_typing_an_answer_again(download, out):
    download(notebook(variance="variance = '1/'"))
    assert "Your instructor will look at this" in page(out)
    why = MarkerSession(out, "ada").class_results.students["ada"].answers[VARIANCE].mark.why
    assert why and str(message(why)) not in page(out)


def test_feedback_says_to_put_a_choices_letter_in_quotes(download, out):
    assert download(notebook(explain=LABEL, compare="compare = c"))["score"] == "12"
    assert 'straight quotes: <code>compare = "c"</code>' in page(out)


def test_a_regrade_keeps_the_notebooks_that_were_named(download, checkout):
    download(WORK, "--notebooks", "03")
    row = download(
        {"03.ipynb": WORK, "x.ipynb": next((checkout / "notebooks").glob("05*")).read_bytes()}
    )
    assert (row["status"], row["max_score"]) == ("graded", "15")


def test_a_score_by_hand_settles_a_pdf_and_is_reviewed_when_the_work_changes(download, out):
    download({"a.pdf": "%PDF-1"})
    decide(out, "ada", "total", 11.5, comment="From your PDF.")
    assert outcome(download({"a.pdf": "%PDF-1"})) == ("graded", "11.5")
    assert "changed after it was given 11.5" in download(WORK)["notes"]
    assert outcome(decide(out, "ada", "sum", choose=["sum"])["ada"]) == ("graded", "13")


@pytest.mark.long
@pytest.mark.parametrize(
    "flagged",
    [{"03.ipynb": CUT}, {"03.ipynb": WORK, "03 (1).ipynb": untouched()}, notebook(sweep=BORROWED)],
    ids=["replaced", "removed", "edited"],
)
def test_a_review_settled_by_changing_a_file_survives_the_next_download(download, out, flagged):
    assert download(flagged)["status"] == "review"
    assert outcome(download(WORK)) == ("graded", "13")
    for _ in range(2):
        row = download(flagged, "--timeout", 31)  # which runs the replacement again
        assert outcome(row) == ("graded", "13") and "replaced those in this" in row["notes"]
    assert decide(out, "ada", "download", choose=["this download"])["ada"]["status"] == "review"
    download(WRONG)
    assert accepted(out) == ("graded", "12")


def test_markers_files_merge_and_a_disagreement_stands_until_one_overrules_it(
    download, out, tmp_path
):
    download(essay("Because.", sweep=BORROWED))
    copy = shutil.copytree(out, tmp_path / "copy")
    decide(out, "ada", EXPLAIN, 2)
    decide(out, "ada", SWEEP_ID, 1, comment="Fine.")
    decide(copy, "ada", EXPLAIN, 1, marker="bo")
    decide(copy, "ada", SWEEP_ID, 1, comment="Good.", marker="bo")
    shutil.copy(copy / "written-bo.csv", out)
    row = download(essay("Because.", sweep=BORROWED))
    assert row["status"] == "review" and row["notes"] == f"{EXPLAIN}: markers disagree about it"
    assert "ada gave it 2; bo gave it 1" in page(out, "written.csv")
    assert "Fine." in page(out) and "Good." in page(out)
    for marker, points in [("ada", 2), ("bo", 1), ("ada", 2), ("cy", 0)]:
        grades = decide(out, "ada", EXPLAIN, points, marker=marker)
        assert outcome(grades["ada"]) == ("graded", str(13 + points))
    type_in(out / "written.csv", points="1")
    assert download(essay("Because.", sweep=BORROWED))["status"] == "review"


def test_the_feedback_of_a_student_who_is_not_in_the_download_is_removed(
    download, out, tmp_path, capsys
):
    download(WORK)
    write(out, {"feedback/mine.html": "An instructor's own", "written_bo.csv": ""})
    grade(write(tmp_path / "class", {"bob/03.ipynb": WORK}), out)
    assert sorted(path.name for path in (out / "feedback").iterdir()) == ["bob.html", "mine.html"]
    printed = capsys.readouterr().out
    assert "left out until they are: ada." in printed and "written_bo.csv is not counted" in printed


def test_the_first_releases_keys_are_brought_forward(tmp_path, out):
    """It made a key from the text alone, garbled names from macOS, and misread groups."""
    picture = "![image.png](attachment:image.png)"
    files = {
        "a_11_901_x.ipynb": with_photo(photo(), picture),
        "b_12_902_x.ipynb": without("**Answer"),
        "red_1_4711_9001_x.ipynb": essay("Ours."),
        "Zoë.ipynb": essay("Mine."),
    }
    then = {"11": picture, "12": "", "1": "Ours.", "Zoe╠ê": "Mine."}
    table = [
        {"id": who, "exercise": EXPLAIN, "text": text, "points": "1.5", "comment": ""}
        | {"key": decision_key(who, EXPLAIN, text)}
        for who, text in then.items()
    ]
    out.mkdir()
    rewrite(out / "written.csv", table)
    for _ in range(2):
        grades = grade(write(tmp_path / "class", files), out)
        assert [outcome(row) for row in grades.values()] == [("graded", "14.5")] * 4
    assert len(rows(out / "written.csv")) == 4


@pytest.mark.long
def test_only_what_has_changed_or_did_not_finish_is_run_again(download, monkeypatch):
    counts, run_all = [], scorer.run_all

    def counting(jobs, *arguments):
        counts.append(len(jobs := list(jobs)))
        return run_all(jobs, *arguments)

    monkeypatch.setattr(scorer, "run_all", counting)
    crashes = with_cells("import os\nos._exit(0)")
    for work in (WRONG, WRONG, essay("New."), crashes, crashes, WRONG):
        download(work)
    download(WRONG, "--timeout", 31)
    monkeypatch.setattr(scorer.sys, "version", "another")
    download(WRONG, "--timeout", 31)
    assert counts[1::2] == [2, 0, 1, 1, 1, 1, 2, 2]  # each is after a count of the sheets


def test_what_a_later_release_stored_or_what_is_damaged_is_refused(download, out, capsys):
    download(essay("Because."))
    decide(out, "ada", EXPLAIN, 2)
    type_in(out / "written-ada.csv", vi_format="3")
    assert main(["mark", str(out)]) == 1 and "a later release" in capsys.readouterr().err
    (out / "written-ada.csv").unlink()
    for name in ("finished.json", "results.json"):
        for content, why in [(json.dumps({"format": 99}), "a later release"), ("{", "is damaged")]:
            write(out, {name: content})
            assert main(["mark", str(out)]) == 1
            assert re.search(f"{name}.* {why}", capsys.readouterr().err)
    assert main(["mark", str(out.parent)]) == 1 and "no stored results" in capsys.readouterr().err
