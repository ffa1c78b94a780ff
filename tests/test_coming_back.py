"""A student's two sittings at notebook 03, in real JupyterLab, with the server stopped between.

To try another kind of answer, add it to `BEFORE_THE_BREAK` or `AFTER_THE_BREAK`. The test leaves
its screenshots in its temporary folder, which `pytest --basetemp FOLDER` chooses.
"""

import re
from contextlib import contextmanager

import nbformat
import pytest
from jupyterlab_driver import browser_page, command, lab_server, open_notebook
from playwright.sync_api import expect

from vi_helpers.course.catalogue import installed

pytestmark = pytest.mark.long

NOTEBOOK = "03_gaussian_mean_field"
# Right answers: each exercise's name, and what is typed after `name = `.
BEFORE_THE_BREAK = {
    "mean": "[0, 0, 0]",
    "posterior_mean": "[x / 3, x / 3]",
    "update_m1": "(x - m2) / 2",
}
AFTER_THE_BREAK = {
    "update_m2": "(x - m1) / 2",
    "compare": '"c"',
    "derive_fixed_point": '"m_1 = (x - (x - m_1)/2)/2  =>  3 m_1 = x  =>  m_1 = x/3"',
}
UPDATE = '''r"""
log q_1(y_1) = E_{q_2}[-y_1^2/2 - y_2^2/2 - (x - y_1 - y_2)^2/2] + const
             = -y_1^2 + y_1 x - y_1 E_{q_2}[y_2] + const
             = -y_1^2 + y_1 (x + m_2) + const
             = log N(y_1; (x - m_2)/2, 1/2) + const
"""'''
ESSAY = "The log joint is quadratic."
OPEN_NOW = "jupyterapp.shell.currentWidget.title.label"


class Student:
    def __init__(self, page, scratch):
        self.page, self.scratch = page, scratch

    def cell(self, start):
        """The cell whose source starts with this."""
        editor = self.page.locator(".cm-content", has_text=re.compile(f"^{re.escape(start)}"))
        return self.page.locator(".jp-Cell").filter(has=editor)

    def run(self, start, source=None):
        """Runs a cell, after typing `source` over it if given, and returns its output."""
        self.cell(start).locator(".cm-content").click()
        if source:
            self.page.keyboard.press("Control+a")
            self.page.keyboard.insert_text(source)
        command(self.page, "notebook:run-cell")
        return self.output(start)

    def output(self, start):
        return self.cell(start).locator(".jp-OutputArea")

    def answer(self, name, value):
        self.run(f"{name} = ", f"{name} = {value}")
        expect(self.run(f'check("mean_field.{name}"')).to_contain_text("✓")

    def write(self, name, text):
        label = f"Answer (mean_field.{name}):"
        self.page.locator(".jp-RenderedMarkdown", has_text=label).dblclick()
        self.cell(f"**{label}").locator(".cm-content").click()
        self.page.keyboard.press("Control+End")
        self.page.keyboard.insert_text(f"\n\n{text}")
        self.page.keyboard.press("Shift+Enter")

    def run_new(self, source):
        command(self.page, "notebook:insert-cell-below")
        self.page.locator(".jp-Cell.jp-mod-active .cm-content").click()
        self.page.keyboard.insert_text(source)
        return self.run(source)

    def row(self, name):
        key = self.page.get_by_text(f"mean_field.{name}", exact=True)
        return self.output("progress(").locator("tr").filter(has=key)

    def save(self):
        command(self.page, "docmanager:save")

    def restart_and_run_all(self):
        self.page.get_by_role("menuitem", name="Kernel", exact=True).click()
        self.page.get_by_text("Restart Kernel and Run All Cells").click()
        self.page.locator(".jp-Dialog .jp-mod-accept").click()

    def look_at(self, output, name):
        output.evaluate("node => node.scrollIntoView({block: 'end'})")
        self.page.screenshot(path=self.scratch / f"{name}.png")


@contextmanager
def sitting(chromium, scratch, notebook=None):
    """Starts the course, opens the notebook if one is named, and runs its set-up cell."""
    with lab_server(scratch) as url, browser_page(chromium, 1100, 900) as page:
        open_notebook(page, url(notebook))
        student = Student(page, scratch)
        student.run("import numpy")
        yield student


def points(*names):
    required = installed().chapter("mean_field").required.values()
    return sum(exercise.points for exercise in required if exercise.name in names)


def test_a_student_stops_half_way_comes_back_and_learns_their_score(program, tmp_path):
    expect.set_options(timeout=120_000)
    with sitting(program("chromium"), tmp_path, NOTEBOOK) as student:
        student.run("posterior = ")
        for name, value in BEFORE_THE_BREAK.items():
            student.answer(name, value)
        find_and_mend_a_slip(student)
        student.save()

    with sitting(program("chromium"), tmp_path) as student:
        assert student.page.evaluate(OPEN_NOW) == f"{NOTEBOOK}.ipynb"
        carry_on(student)
        bring_the_table_up_to_date(student)
        slip_and_get_ready_to_hand_in(student)

    saved = nbformat.read(tmp_path / "my-course" / f"{NOTEBOOK}.ipynb", as_version=4)
    sources = [cell.source for cell in saved.cells]
    for name, value in (BEFORE_THE_BREAK | AFTER_THE_BREAK).items():
        assert f"{name} = {value}" in sources


def find_and_mend_a_slip(student):
    student.run("derive_update = ", f"derive_update = {UPDATE}")
    verdict = student.run('check("mean_field.derive_update"')
    expect(verdict).to_contain_text("Line 3 does not follow from line 2.")
    expect(verdict.locator("tr.vi-holds")).to_have_count(2)
    box = verdict.locator("tr.vi-wrong mjx-assistive-mml menclose")
    expect(box).to_have_text("m2")
    student.look_at(verdict, "0-a-slip")

    student.answer("derive_update", UPDATE.replace("(x + m_2)", "(x - m_2)"))
    expect(verdict).to_contain_text("All 4 steps hold.")
    expect(verdict.locator("tr.vi-holds mjx-container")).to_have_count(5)
    expect(verdict.locator("mjx-merror")).to_have_count(0)


def carry_on(student):
    for name, value in AFTER_THE_BREAK.items():
        student.answer(name, value)
    figure = student.run("fit = ")  # it needs `posterior`, from a cell that has not been run
    expect(figure.locator("img")).to_be_visible()
    expect(figure).to_contain_text("First running the course's own code above")
    student.look_at(figure, "1-carrying-on")

    table = student.run("progress(")
    earned = points(*BEFORE_THE_BREAK, *AFTER_THE_BREAK)
    expect(table.locator("b")).to_have_text(f"{earned} of 13 checked points")
    for name in [*BEFORE_THE_BREAK, "derive_update"]:
        expect(student.row(name)).to_contain_text("✓ Correct, when last checked")
    expect(student.row("explain")).to_contain_text("Empty in the saved file")
    student.look_at(table, "2-the-table-on-return")


def bring_the_table_up_to_date(student):
    student.write("explain", ESSAY)
    student.save()
    table = student.output("progress(")
    expect(table).to_contain_text("choose Run ▸ Run All Cells")
    command(student.page, "notebook:run-all-cells")
    earned = points(*BEFORE_THE_BREAK, *AFTER_THE_BREAK)
    expect(student.row("explain")).to_contain_text(ESSAY)
    expect(table.locator("b")).to_have_text(f"{earned} of 13 checked points")
    expect(table).not_to_contain_text("when last checked")
    student.look_at(table, "3-the-table-up-to-date")


def slip_and_get_ready_to_hand_in(student):
    student.run("log_q1 = ", "log_q1 = -(x - m2)^2 / 2")
    command(student.page, "notebook:clear-cell-output")
    student.restart_and_run_all()
    error = student.output("log_q1 = ")
    expect(error).to_contain_text("^ is not a power")
    expect(error).to_contain_text("Grading carries on")
    student.look_at(error, "4-run-all-stops")

    advised = error.locator("code", has_text="vi-course").inner_text()
    assert advised == f'!vi-course check "{NOTEBOOK}.ipynb"'
    student.save()
    report = student.run_new(advised)
    earned = points(*BEFORE_THE_BREAK, *AFTER_THE_BREAK)
    expect(report).to_contain_text(f"Total so far: {earned} of 15 points.")
    expect(report).to_contain_text("The cell with this answer failed. TypeError")
    expect(report).to_contain_text(ESSAY)
    student.look_at(report, "5-what-the-grader-will-find")
