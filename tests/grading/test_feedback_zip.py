"""feedback.zip, as each platform would hand it out."""

import io
import re
import shutil
import time
import tracemalloc
import zipfile
from random import Random

import nbformat
import pytest
from grading import importers
from grading.deciding import decide
from handing_in import LABEL, essay, grade, notebook, write, zipped

from vi_helpers.cli import main
from vi_helpers.grading.publish import feedback_zip
from vi_helpers.grading.publish.outputs import publish

pytestmark = pytest.mark.usefixtures("each_notebook_runs_once")

WORK, WEAKER = notebook(explain=LABEL), notebook(explain=LABEL, variance="variance = 2 / 3")
CANVAS = "Student,ID,W\nPoints Possible,,15\n"
MOODLE = "Identifier,Full name,Group,Grade,Maximum Grade,Last modified (grade)\n"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def graded(tmp_path, out):
    """Grades a download, and returns the place of its feedback.zip."""

    def run(files, export="", column="W"):
        write(tmp_path, {"class.zip": zipped(files), "export.csv": export})
        options = ["--gradebook", tmp_path / "export.csv", "--column", column] if export else []
        grade(tmp_path / "class.zip", out, *options)
        return out / "feedback.zip"

    return run


def opened(name, content):
    """Whom it is for and their score, if it opens as its name says that it should."""
    if name.lower().endswith(".ipynb"):
        work = nbformat.reads(content.decode(), as_version=4)
        nbformat.validate(work)
        text = work.cells[0].source
    elif name.endswith(".zip"):
        text = zipfile.ZipFile(io.BytesIO(content)).read("feedback.html").decode()
    else:
        text = content.decode()
        assert name.endswith(".html") and text.startswith("<!doctype html>")
    who, score = re.search(r"<h1>Feedback for (.*?)</h1>.*?(\d+) of 15", text, re.S).groups()
    return name, who, int(score)


def seen(received):
    """Each user must get just one file."""
    return {user: opened(*file) for user, [file] in received.items()}


def left_out(out, why):
    [line] = [line for line in publish(out) if line.startswith("Not in feedback") and why in line]
    names = line.partition(": ")[2].removesuffix(".")
    report = (out / "report.html").read_text("utf-8").partition("Not in feedback.zip")[2]
    assert all(f"<li>{name}</li>" in report.partition(why)[2] for name in names.split("; "))
    return names


def test_canvas_gives_each_student_one_file_that_opens_under_the_name_of_their_own(graded):
    files = {
        "zoé_LATE_101_901_linkage.ipynb": WORK,
        "bo_102_902_hw.zip": zipped({"in/hw.ipynb": WEAKER}),
        "cy_103_903_HW.IPYNB": WORK,
        "cy_103_904_data.zip": zipped({"data.csv": "1"}),
        "cy_103_905_notes.py": "pass",
        "red_1_104_906_hw.ipynb": WEAKER,
    }
    attachments = {
        101: {901: "linkage.ipynb"},
        102: {902: "hw.zip"},
        103: {903: "HW.IPYNB", 904: "data.zip", 905: "notes.py"},
        104: {906: "hw.ipynb"},
    }
    path = graded({f"week/{name}": content for name, content in files.items()})
    assert seen(importers.canvas(path, attachments)) == {
        101: ("linkage.ipynb", "zoé (101)", 13),
        102: ("hw.zip", "bo (102)", 12),
        103: ("HW.IPYNB", "cy (103)", 13),
        104: ("hw.ipynb", "red_1 (104)", 12),
    }


def test_an_anonymous_download_goes_back_by_its_anonymous_ids(graded, out):
    files = {"anon_aB3dE_901_a.ipynb": WORK, "LATE_anon_x1234_902_b.ipynb": WEAKER}
    course = {1: {901: "a.ipynb"}, 2: {902: "b.ipynb"}}, {}, {"aB3dE": 1, "x1234": 2}
    assert seen(importers.canvas(graded(files), *course)) == {
        1: ("a.ipynb", "anon (aB3dE)", 13),
        2: ("b.ipynb", "anon (x1234)", 12),
    }
    path = graded(files, f"{CANVAS}Ada,1,\nBo,2,\n")
    decide(out, "x1234", "gradebook", choose=["Bo"])
    assert seen(importers.canvas(path, *course)) == {2: ("b.ipynb", "Bo", 12)}


def test_only_those_in_upload_csv_are_in_it_and_marking_adds_to_them(graded, out):
    files = {"ada_1_901_a.ipynb": WORK, "bo_2_902_a.ipynb": essay("So."), "cy_3_903_a.ipynb": WORK}
    attachments = {user: {900 + user: "a.ipynb"} for user in (1, 2, 3)}
    path = graded(files, f"{CANVAS}Ada,1,\nBo,2,\nCy,3,EX\n")
    assert list(importers.canvas(path, attachments)) == [1]
    assert left_out(out, "not in upload.csv") == "Cy (3)"
    assert "not finished:</p>\n<ul><li>Bo (2)" in (out / "report.html").read_text("utf-8")
    decide(out, "2", "mean_field.explain", 2)
    assert seen(importers.canvas(path, attachments))[2] == ("a.ipynb", "Bo", 15)


def test_a_pdf_or_work_from_outside_the_download_is_left_to_be_sent_by_hand(graded, out):
    files = {"ada_1_901_a.ipynb": WORK, "bo_2_902_a.pdf": "%PDF", "cy.ipynb": WORK}
    path = graded(files)
    decide(out, "2", "total", 9, comment="By hand.")
    assert list(importers.canvas(path, {1: {901: "a.ipynb"}, 2: {902: "a.pdf"}})) == [1]
    assert left_out(out, "no notebook or zip") == "bo (2)"
    assert left_out(out, "no file of theirs") == "cy"
    assert "use the folder feedback" in " ".join(publish(out))


def test_work_kept_from_an_earlier_download_goes_back_by_the_current_attachment(graded, out):
    graded({"ada_1_901_a.ipynb": WORK, "bo_2_902_a.ipynb": WORK})
    path = graded({"ada_1_950_more.zip": zipped({"a.csv": "1"}), "bo_2_902_a.ipynb": WORK})
    received = importers.canvas(path, {1: {950: "more.zip"}, 2: {902: "a.ipynb"}})
    assert seen(received)[1] == ("more.zip", "ada (1)", 13)


def test_a_replaced_file_goes_back_under_the_name_that_canvas_has(graded):
    download = {"ada_1_901_a.zip": "PK damaged", "bo_2_902_a.ipynb": WORK}
    graded(download)
    graded({"ada_1_901_a.ipynb": WEAKER, "bo_2_902_a.ipynb": WORK})
    received = importers.canvas(graded(download), {1: {901: "a.zip"}, 2: {902: "a.ipynb"}})
    assert seen(received)[1] == ("a.zip", "ada (1)", 12)


def test_the_feedback_on_a_moved_file_never_goes_to_whoever_uploaded_it(graded, out):
    files = {"ada_1_901_mine.ipynb": WORK, "ada_1_902_bos.ipynb": WEAKER, "cy_3_903_a.ipynb": WORK}
    attachments = {1: {901: "mine.ipynb", 902: "bos.ipynb"}, 3: {903: "a.ipynb"}}
    path = graded(files, f"{CANVAS}Ada,1,\nBo,2,\nCy,3,\n")
    decide(out, "1", "owner", choose=["Bo"], file="bos", marker="one")
    received = seen(importers.canvas(path, attachments))
    assert received == {1: ("mine.ipynb", "Ada", 13), 3: ("a.ipynb", "Cy", 13)}
    assert left_out(out, "no file of theirs") == "Bo (2)"


@pytest.mark.parametrize("uploader", ["ada_1", "stranger_9"])
def test_work_matched_to_another_row_does_not_go_to_the_id_on_it(graded, out, uploader):
    path = graded({f"{uploader}_901_a.ipynb": WORK}, f"{CANVAS}Ada,1,\nBo,2,\n")
    decide(out, uploader[-1], "gradebook", choose=["Bo"])
    assert not path.exists() and left_out(out, "someone else") == "Bo (2)"


def test_a_canvas_group_gets_one_comment(graded, out):
    path = graded({"owls_1_901_a.ipynb": WORK}, f"{CANVAS}Ada Lee,1,\nBo Li,2,\n")
    decide(out, "1", "gradebook", choose=["Ada", "Bo"])
    received = importers.canvas(path, {1: {901: "a.ipynb"}}, {"owls": [1, 2]})
    assert seen(received) == dict.fromkeys([1, 2], ("a.ipynb", "owls (1)", 13))
    assert "only if that is a group" in " ".join(publish(out))


def test_members_who_are_graded_one_by_one_do_not_get_each_others_feedback(graded, out):
    path = graded({"ada_1_901_a.ipynb": WORK, "bo_2_901_a.ipynb": WORK, "cy_3_903_a.ipynb": WORK})
    attachments = {1: {901: "a.ipynb"}, 2: {901: "a.ipynb"}, 3: {903: "a.ipynb"}}
    assert list(importers.canvas(path, attachments, {"owls": [1, 2]})) == [3]
    assert left_out(out, "whole group") == "ada (1); bo (2)"


@pytest.mark.parametrize("layout", ["file/a.ipynb", "file_/a.ipynb", "file_a.ipynb"])
def test_moodle_gives_each_student_their_page_whatever_the_layout_and_name(graded, out, layout):
    files = {
        f"Zoé 李_11_assignsubmission_{layout}": WORK,
        "Zoé 李_11_assignsubmission_onlinetext/onlinetext.html": "<html>",
        f". Bo_12_assignsubmission_{layout}": WEAKER,
        f"s_11_Cy_13_assignsubmission_{layout}": WORK,
    }
    path, users = graded(files), {11: ["zoé"], 12: ["bo"], 13: ["cy"]}
    assert importers.moodle(path, users) == importers.moodle(path, users, is_old=True)
    assert seen(importers.moodle(path, users)) == {
        "zoé": ("feedback.html", "Zoé 李 (11)", 13),
        "bo": ("feedback.html", ". Bo (12)", 12),
        "cy": ("feedback.html", "s_11_Cy (13)", 13),
    }
    assert "Import the scores first" in (out / "report.html").read_text("utf-8")


def test_a_moodle_team_is_left_out_if_its_number_is_missing_or_another_participants(graded, out):
    members = {1: "Owls", 2: "Owls", 3: "Cats", 4: "Default group"}
    export = "".join(f"Participant {k},P{k},{team},,15,-\n" for k, team in members.items())
    folders = ["Owls_70", "Cats_2", "Default group"]
    files = {f"{each}_assignsubmission_file/a.ipynb": WORK for each in folders}
    received = importers.moodle(graded(files, MOODLE + export, "Grade"), {70: [1, 2], 2: [3]})
    assert seen(received) == dict.fromkeys([1, 2], ("feedback.html", "Owls (70)", 13))
    assert left_out(out, "someone else") == "P3 (Participant 3)"
    assert left_out(out, "no number") == "P4 (Participant 4)"


@pytest.mark.parametrize("name", ["ada.ipynb", "W_ada_attempt_2026-03-01-09-30-00_a.ipynb"])
def test_without_canvas_or_moodle_there_is_advice_and_no_old_zip(graded, out, name):
    path = graded({"ada_1_901_a.ipynb": WORK})
    assert path.exists()
    graded({name: WORK})
    advice = "Send each student their page"
    assert advice in " ".join(publish(out)) and advice in (out / "report.html").read_text("utf-8")
    assert not path.exists()

    path.write_bytes(own := zipped({"ada.html": "The instructor made this zip."}))
    publish(out)
    assert path.read_bytes() == own


def test_the_zip_goes_when_its_last_student_is_unfinished_again(graded):
    assert graded({"ada_1_901_a.ipynb": WORK}).exists()
    assert not graded({"ada_1_902_a.ipynb": essay("So.")}).exists()


def test_the_same_results_give_the_same_bytes_on_another_day(graded, out, monkeypatch):
    path = graded({"ada_1_901_a.ipynb": WORK, "bo_2_902_a.zip": zipped({"a.ipynb": WORK})})
    copy, tomorrow = shutil.copytree(out, out.with_name("copy")), time.time() + 86_400
    (copy / path.name).unlink()
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    publish(copy)
    assert (copy / path.name).read_bytes() == path.read_bytes()


def test_a_failure_while_writing_leaves_the_earlier_zip_whole(graded, out, monkeypatch):
    def full_disk(page):
        raise OSError("No space left on device")

    path = graded({"ada_1_901_a.ipynb": WORK})
    before = path.read_bytes()
    monkeypatch.setattr(feedback_zip, "as_notebook", full_disk)
    with pytest.raises(OSError, match="No space"):
        publish(out)
    assert path.read_bytes() == before


def test_the_zip_is_refused_as_a_download(graded, out, capsys):
    path = graded({"ada_1_901_a.ipynb": WORK})
    assert main(["grade", str(path), "--out", str(out)]) == 1
    assert "holds the grader's feedback" in capsys.readouterr().err


def test_feedback_that_is_handed_in_by_mistake_is_not_taken_for_the_work(graded, out):
    [(_, feedback)] = importers.entries(graded({"ada_1_901_a.ipynb": WORK}))
    received = importers.canvas(graded({"ada_1_902_a.ipynb": feedback}), {1: {902: "a.ipynb"}})
    assert seen(received) == {1: ("a.ipynb", "ada (1)", 13)}


def test_only_one_page_is_in_memory_at_a_time(tmp_path):
    size = 100_000
    write(tmp_path, {"page.html": Random(0).randbytes(size)})
    tracemalloc.start()
    feedback_zip.write(tmp_path / "a.zip", {f"{k}.html": tmp_path / "page.html" for k in range(50)})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 15 * size
