"""A class that hands in every kind of mess, graded once. Those at a limit are graded apart."""

import json
import os

import pytest
from handing_in import (
    FULL,
    LABEL,
    as_bytes,
    edited,
    essay,
    grade,
    notebook,
    photo,
    position,
    rows,
    untouched,
    with_cells,
    with_photo,
    without,
    write,
    zipped,
)
from nbformat.v4 import new_output

from vi_helpers.course.notebook.names import names_in
from vi_helpers.grading.example import BORROWED, RIGHT, SWEEP

pytestmark = pytest.mark.slow

CHECK = 'check("mean_field.variance", variance)'
OWN_PROSE = "It is narrow because of the KL."
PLOT_WITH_LATEX = """import os, matplotlib.pyplot as plt
os.environ["PATH"] = ""
plt.title("a", usetex=True)
plt.savefig("a.png")"""
WRONG = notebook(variance="variance = 2 / 3")
LOOP = "while True:\n    pass"
STUBBORN = "while True:\n    try:\n        sum(range(10**6))\n    except:\n        pass"


def stripped():
    cells = [{"cell_type": cell.cell_type, "source": cell.source} for cell in notebook().cells]
    return json.dumps({"cells": cells, "nbformat": 4})


def with_metadata(**metadata):
    work = notebook()
    work.metadata = metadata
    for cell in work.cells:
        cell.metadata = {"id": "Xy3", "colab": {"base_uri": "x"}}
    return json.dumps(work)


def answers_alone():
    work = notebook()
    work.cells = [cell for cell in work.cells if cell.source in RIGHT.values()]
    return work


def ticked(variance):
    work = notebook(variance=variance)
    shown = new_output("execute_result", {"text/plain": "✓ Correct: 0.5"}, execution_count=1)
    work.cells[position(work, CHECK)].outputs = [shown]
    return work


# Each student's work, or their files, and the score that it deserves.
GRADED = {
    "clean": (notebook(), FULL),
    "untouched": (untouched(), 0),
    "one wrong": (WRONG, FULL - 1),
    "renamed": ({"homework final FINAL.json": notebook()}, FULL),
    "misnamed": ({"04_posterior_approximation.ipynb": notebook()}, FULL),
    "with a scratch notebook": ({"a.ipynb": notebook(), "b.ipynb": '{"cells": []}'}, FULL),
    "zip": (
        {"work.zip": zipped({"course/03.ipynb": notebook(), "__MACOSX/._03.ipynb": "x"})},
        FULL,
    ),
    "second copy": ({"hw (1).ipynb": notebook(), "hw.ipynb": WRONG}, FULL),
    "later is worse": ({"new.ipynb": WRONG, "old.ipynb": notebook()}, FULL - 1),
    "litter": (
        {
            "a.ipynb": WRONG,
            ".ipynb_checkpoints/a-checkpoint.ipynb": notebook(),
            "a.pdf": "%PDF-1.7",
        },
        FULL - 1,
    ),
    "byte-order mark": (b"\xef\xbb\xbf" + as_bytes(notebook()), FULL),
    "no metadata": (stripped(), FULL),
    "colab": (with_metadata(colab={"provenance": []}, kernelspec={"name": "python3"}), FULL),
    "other kernel": (with_metadata(kernelspec={"name": "conda-env-stats-py"}), FULL),
    "checks deleted": (without('check("', work=notebook(variance="variance = 2")), FULL - 1),
    "answers alone": (answers_alone(), FULL),
    "check doubled": (
        with_cells("variance = 1 / 2", CHECK, after=CHECK, work=notebook(variance="variance = 2")),
        FULL,
    ),
    "check edited": (
        edited(CHECK, CHECK.replace(" variance", " v"), notebook(variance="v = 0.5")),
        FULL,
    ),
    "check mistyped": (edited(CHECK, 'check("mean_field.varience", varience)'), FULL),
    "check by keyword": (
        edited(CHECK, 'check("mean_field.variance", answer=0.5)', notebook(variance="")),
        FULL,
    ),
    "answer below its check": (
        with_cells("variance = 0.5", after=CHECK, work=notebook(variance="variance = ...")),
        FULL,
    ),
    "cells added": (
        with_cells(
            "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()",
            "half = 0.5",
            work=notebook(variance="variance = half"),
        ),
        FULL,
    ),
    "uses a demonstration": (notebook(gap="gap = sp.log(posterior.cov[0, 0] * 2) / 2"), FULL),
    "magics": (notebook(variance="%%time\n%time variance = 0.5\ndisplay(variance)\nsp.log?"), FULL),
    "shell escapes": (notebook(variance="!exit 1\n%pip install nothing\nvariance = 0.5"), FULL),
    "name reused": (with_cells("variance = 'later'\ndel gap", after="progress("), FULL),
    "syntax error": (notebook(variance="variance = (1 / 2"), FULL - 1),
    "warnings": (notebook(variance="import warnings\nwarnings.warn('x')\nvariance = 0.5"), FULL),
    "input": (notebook(variance="input('Name? ')\nvariance = 0.5"), FULL),
    "exit": (with_cells("exit()", "import sys\nsys.exit(1)", "raise KeyboardInterrupt"), FULL),
    "os._exit": (with_cells("import os\nos._exit(0)"), FULL),
    "loop": (with_cells(LOOP), FULL),
    "memory": (with_cells("hog = []\nwhile True:\n    hog.append(np.empty(10**7))"), FULL),
    "printing": (with_cells("while True:\n    print('x' * 1000)"), FULL),
    "package we lack": (notebook(variance="import absent as a\na.plot()\nvariance = 0.5"), FULL),
    "package we lack, and wrong": (
        with_cells("import absent", work=notebook(variance="variance = 2")),
        FULL - 1,
    ),
    "figure saved to no folder": (
        notebook(variance="import matplotlib.pyplot as plt\nplt.savefig('f/a')\nvariance = 0.5"),
        FULL,
    ),
    "underscore": (
        with_cells("1 / 2", after="Exercise 7", work=notebook(variance="variance = _")),
        FULL,
    ),
    "no latex": (notebook(variance=f"{PLOT_WITH_LATEX}\nvariance = 0.5"), FULL),
    "written on both sides": (
        with_cells(
            OWN_PROSE,
            after="### Exercise 12",
            markdown=True,
            work=notebook(explain=f"Then.\n{LABEL} So."),
        ),
        FULL,
    ),
    "picture by reference": (with_photo(photo(), "![a][1]\n\n[1]: attachment:image.png"), FULL),
    "picture in a tag": (with_photo(photo(), "<img src=attachment:image.png width=9>"), FULL),
    "await": (notebook(variance="import asyncio\nvariance = await asyncio.sleep(0, 0.5)"), FULL),
    "sleeps past the limit": (
        notebook(variance="import time\ntime.sleep(5)\nvariance = 0.5"),
        FULL,
    ),
    "isclose replaced": (
        with_cells(
            "np.isclose = np.allclose = lambda *a, **k: True",
            work=notebook(sweep="def sweep(m, mu, p): return mu"),
        ),
        FULL - 1,
    ),
    "check replaced": (
        with_cells("check = lambda *a: print('✓ Correct')", work=notebook(variance="variance = 2")),
        FULL - 1,
    ),
    "inputs memorised": (
        notebook(
            sweep=f"{SWEEP}\nfrom vi_helpers.chapters.mean_field.exercises import targets\n"
            "known = {len(case[0]): sweep(*case) for case in targets(np.random.default_rng(0))}\n"
            "sweep = lambda means, mu, precision: known[len(means)]"
        ),
        FULL - 1,
    ),
    "written in new cells": (
        with_cells(
            "First.",
            "Second.",
            after="**Answer",
            markdown=True,
            work=notebook(explain="**Answer (mean_field.explain):**"),
        ),
        FULL,
    ),
    "=markup<b>": (
        notebook(explain="**Answer (mean_field.explain):**\n=1+1<script>x</script>"),
        FULL,
    ),
}
# Each with its score, and words of the note.
REVIEW = {
    "borrowed": (notebook(sweep=BORROWED), FULL - 1, "the helper that it should rebuild"),
    "loop with bare except": (
        notebook(variance=f"variance = 0.5\n{STUBBORN}"),
        FULL - 1,
        "cell 28 was stopped. It did not finish in 4 s",
    ),
    "loop in an answer": (
        notebook(sweep="def sweep(*a):\n    while True: pass"),
        FULL - 1,
        "trying the answer was stopped",
    ),
    "memory in an answer": (
        notebook(sweep="def sweep(*a):\n    np.ones(10**10)"),
        FULL - 1,
        "ran out of memory",
    ),
    "slow helper": (
        with_cells(f"{LOOP}\nhalf = 0.5", work=notebook(variance="variance = half")),
        FULL - 1,
        "cell 3 was stopped",
    ),
    "needs a package": (
        with_cells("from absent import half", work=notebook(variance="variance = half")),
        FULL - 1,
        "No module named 'absent'",
    ),
    "needs a package's names": (
        with_cells("from absent import *", work=notebook(variance="variance = half")),
        FULL - 1,
        "No module named 'absent'",
    ),
    "needs a package when called": (
        notebook(sweep=SWEEP.replace("    new =", "    import absent\n    new =")),
        FULL - 1,
        "that the grader lacks",
    ),
    "needs a file": (
        notebook(variance="variance = 2\nvariance = np.load('half.npy')"),
        FULL - 1,
        "FileNotFoundError",
    ),
    "needs a script": (
        with_cells("%run helpers.py", work=notebook(variance="variance = half")),
        FULL - 1,
        "half is undefined",
    ),
    "needs typing": (notebook(variance="variance = float(input())"), FULL - 1, "uses `input`"),
    "needs an earlier output": (notebook(variance="variance = Out[7]"), FULL - 1, "uses `Out`"),
    "ticked": (ticked("variance = np.newer_function()"), FULL - 1, "shows a tick"),
    "written below": (
        edited("We can run", "It is too narrow, as I see it. We can run", notebook(explain=LABEL)),
        FULL,
        "may be in the cell below",
    ),
    "picture left behind": (notebook(explain=f"{LABEL} ![](scan.png)"), FULL, "has a picture"),
    "photo beside a blank": (
        {"a.ipynb": notebook(explain=LABEL), "scan.jpg": "x"},
        FULL,
        "mean_field.explain: the answer may be in scan.jpg",
    ),
    "points to a pdf": (
        {"a.ipynb": essay("See the PDF."), "b.pdf": "%PDF"},
        FULL,
        "may be in b.pdf",
    ),
    "written at the end": (
        with_cells(OWN_PROSE, after="progress(", markdown=True, work=notebook(explain=LABEL)),
        FULL,
        "may be in a later cell",
    ),
    "right, then tried another": (
        with_cells(
            'check("mean_field.variance", 2 / 3)',
            after='variance", 0.5)',
            work=edited(CHECK, CHECK.replace(" variance)", " 0.5)"), notebook(variance="")),
        ),
        FULL - 1,
        "variance is right at one point",
    ),
    "symbol reused": (
        with_cells("for m2 in [1, 2]: pass", after=CHECK),
        FULL - 1,
        "no longer a symbol",
    ),
    "star further down": (
        with_cells(
            "from sympy import *", after="progress(", work=notebook(gap="gap = log(4 / 3) / 2")
        ),
        FULL - 1,
        "log is undefined",
    ),
    "empty zip": ({"a.zip": zipped({})}, "", "empty zip"),
    "written lost": (without("**Answer"), FULL, "written answer could not be found"),
    "written above": (
        with_cells(
            "Because.",
            after="### Exercise 12",
            markdown=True,
            work=notebook(explain="**Answer (mean_field.explain):**"),
        ),
        FULL,
        "may be in the cell above",
    ),
    "truncated": (as_bytes(notebook())[:5000], "", "cut short"),
    "html": ("<!DOCTYPE html><html></html>", "", "web page"),
    "pdf alone": ({"work.pdf": "%PDF-1.7"}, "", "PDF"),
    "empty": ("", "", "it is empty"),
    "other homework": ('{"cells": []}', "", "none of the course's exercises"),
    "escaping zip": ({"a.zip": zipped({"../a.ipynb": notebook()})}, "", "leads outside"),
    "keeps crashing": (with_cells(*["import os\nos._exit(0)"] * 4), 0, "did not run to its end"),
    "out of order": (
        with_cells("half = 0.5", after="progress(", work=notebook(variance="variance = half")),
        FULL - 1,
        "half is undefined",
    ),
    "out of order in a function": (
        with_cells("one = 1", after="progress(", work=notebook(sweep=f"{SWEEP} * one")),
        FULL - 1,
        "one is undefined",
    ),
    "helper deleted": (ticked("variance = half"), FULL - 1, "half is undefined"),
    "mended unchecked": (
        with_cells("variance = 0.5", after=CHECK, work=notebook(variance="variance = 2")),
        FULL - 1,
        "variance is right at one point",
    ),
    "later is blank": ({"new.ipynb": untouched(), "old.ipynb": notebook()}, 0, "has more answers"),
    "forged observation": (
        with_cells(
            "from vi_helpers.grading.run.events import AnswerChecked\n"
            "_check.__self__.emit(AnswerChecked('mean_field.gap', {'values': 3}, ''))",
            after="progress(",
        ),
        FULL - 1,
        "garbled",
    ),
}
AT_A_LIMIT = {
    "loop",
    "loop with bare except",
    "loop in an answer",
    "slow helper",
    "printing",
    "sleeps past the limit",
    "memory",
    "memory in an answer",
}


def results_of(students, folder):
    for student in students:
        work = (GRADED | REVIEW)[student][0]
        files = work if type(work) is dict else {"03.ipynb": work}
        write(folder / student.replace("<b>", "&"), files)
    for old in folder.glob("*/old.ipynb"):
        os.utime(old, (10**9, 10**9))
    grade(folder, folder / "results", "--timeout", 4)
    return folder / "results"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return results_of((GRADED | REVIEW).keys() - AT_A_LIMIT, tmp_path_factory.mktemp("class"))


@pytest.fixture(scope="module")
def out_at_a_limit(tmp_path_factory):
    return results_of(AT_A_LIMIT, tmp_path_factory.mktemp("limits"))


@pytest.fixture
def row(request, student):
    out = request.getfixturevalue("out_at_a_limit" if student in AT_A_LIMIT else "out")
    return row_of(student, out / "grades.csv")


def each_of(students):
    long = pytest.mark.long
    cases = [pytest.param(each, marks=long) if each in AT_A_LIMIT else each for each in students]
    return pytest.mark.parametrize("student", cases)


def row_of(student, path):
    name = student.replace("=markup<b>", "'=markup&")
    return next(row for row in rows(path) if row["student"] == name)


@each_of(GRADED)
def test_a_messy_submission_gets_the_mark_that_its_answers_deserve(row, student):
    status = "unmarked" if row["mean_field.explain"] == "" else "graded"
    assert (row["status"], row["score"]) == (status, str(GRADED[student][1])), row["notes"]


@each_of(REVIEW)
def test_a_doubtful_submission_is_sent_for_review_with_the_cause(row, student):
    _, score, words = REVIEW[student]
    assert (row["status"], row["score"]) == ("review", str(score))
    assert words in row["notes"]


def test_a_borrowed_answer_is_not_given_zero(out):
    assert row_of("borrowed", out / "grades.csv")["mean_field.sweep"] == ""


@pytest.mark.long
def test_notes_say_which_cell_was_left_out(out_at_a_limit):
    notes = row_of("loop", out_at_a_limit / "grades.csv")["notes"]
    assert "cell 3 was left out: It did not finish" in notes


def test_notes_say_which_version_counted(out):
    assert "new.ipynb as the later version" in row_of("later is worse", out / "grades.csv")["notes"]


def test_a_written_answer_runs_to_the_next_course_cell(out):
    assert row_of("written in new cells", out / "written.csv")["text"] == "First.\n\nSecond."


def test_the_marker_is_shown_all_of_an_answer(out):
    text = row_of("written on both sides", out / "written.csv")["text"]
    assert text == f"{OWN_PROSE}\n\nThen.\n\nSo."
    for name in ("picture-by-reference", "picture-in-a-tag"):
        assert "data:image/jpeg" in (out / "feedback" / f"{name}.html").read_text("utf-8")


def test_what_students_type_stays_text(out):
    assert row_of("=markup<b>", out / "written.csv")["text"] == "'=1+1<script>x</script>"
    page = (out / "feedback" / "markup.html").read_text("utf-8")
    assert "=markup&amp;" in page and "&lt;script&gt;" in page and "<script>" not in page


def test_feedback_says_why_and_keeps_the_right_answer_back(out):
    page = (out / "feedback" / "syntax-error.html").read_text("utf-8")
    assert "The cell with this answer failed. SyntaxError" in page
    assert "exact posterior's variance" in (out / "feedback" / "one-wrong.html").read_text("utf-8")
    blank = (out / "feedback" / "untouched.html").read_text("utf-8")
    assert blank.count("Not attempted") == 14 and 'class="answer' not in blank
    assert "Match your" in blank and "Marking guide" not in blank and "Solution" not in blank


def test_the_report_opens_without_a_network_and_links_to_feedback(out, program):
    from jupyterlab_driver import browser_page

    with browser_page(program("chromium")) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((out / "report.html").as_uri())
        review, _, mistakes, _ = page.locator("table").all()
        assert review.locator("tr").count() == len(REVIEW.keys() - AT_A_LIMIT)
        assert mistakes.locator("tr").nth(1).inner_text().startswith("3\tmean_field.variance\n")
        page.get_by_role("link", name="one wrong").click()
        assert page.locator(".mark.wrong").count() == 1
        assert len(requests) == 2 and all(url.startswith("file:") for url in requests)


@pytest.mark.long
def test_the_names_in_a_cell_that_ipython_gives_up_on_are_still_found():
    assert names_in("%ls\n" * 501 + "a = 1").binds == {"a"}


def test_a_class_with_no_readable_notebook_is_all_for_review(tmp_path):
    grades = grade(write(tmp_path / "class", {"a.pdf": "%PDF-1.7"}), tmp_path / "out")
    assert (grades["a"]["status"], grades["a"]["score"]) == ("review", "")
