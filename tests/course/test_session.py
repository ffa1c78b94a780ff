"""Starting in the middle of a notebook, and meeting errors in it, in a real kernel."""

import pytest
from handing_in import edited, notebook, untouched, with_cells
from kernel_driver import Output, opened

from vi_helpers.course.catalogue import installed
from vi_helpers.course.session.catch_up import CatchUp
from vi_helpers.course.session.outline import Outline

CARET = "`^` is not a power"


def check(name):
    return f'check("mean_field.{name}"'


def row(page, name):
    table = page.run("progress(").text.split("\n")
    return next(line for line in table if line.startswith(f"mean_field.{name} "))


@pytest.mark.slow
@pytest.mark.parametrize("in_jupyterlab", [True, False])
def test_a_later_cell_runs_straight_after_the_set_up(tmp_path, in_jupyterlab):
    with opened(notebook(), tmp_path, in_jupyterlab) as page:
        shown = page.run("fit = ")
        assert not shown.error and "<Picture size" in shown.text
        assert "First running the course's own code above, to make `posterior`." in shown.text
        assert page.run("path = ").text.startswith("error, sweep by sweep")


@pytest.mark.parametrize("name", installed().editions)
def test_whatever_a_courses_cell_needs_from_above_can_be_made_for_it(name):
    outline = Outline.as_handed_out(installed().editions[name])
    for place, cell in enumerate(outline.cells):
        if outline.is_ours(cell.source):
            needed = outline.dependencies.makers(place).keys() - outline.answers.keys()
            assert CatchUp({}).missing(cell.source, place, outline).keys() == needed, cell.source


@pytest.mark.long
def test_catching_up_overwrites_nothing_and_allows_for_an_added_import(tmp_path):
    work = edited("import sympy as sp", "import sympy as sp\nimport math")
    work = with_cells("print(len(grid), q1.shape)", after="blocks = ", work=work)
    with opened(work, tmp_path) as page:
        page.run_new("grid, first = [1, 2], 'mine'")
        assert page.run("print(len(grid)").text.endswith("2 (401,)\n")
        assert page.run_new("print(first, 'table' in dir())").text == "mine False\n"


@pytest.mark.slow
def test_a_cell_that_the_student_edited_is_named_and_never_run_for_them(tmp_path):
    work = edited("posterior(3.0)", "posterior(5.0)\nopen('ran', 'w').close()")
    with opened(work, tmp_path) as page:
        shown = page.run("fit = ")
        assert shown.error == "NameError" and not (tmp_path / "ran").exists()
        assert "made by the cell that starts `posterior = noisy_sum.posterior(5.0)`" in shown.text

        shown = page.run(check("mean"))
        assert shown.error == "NameError" and "Run the cell with your answer first" in shown.text


@pytest.mark.long
def test_a_line_of_text_in_an_answer_is_not_taken_for_an_assignment(tmp_path):
    with opened(notebook(log_q1='log_q1 = """\nposterior = prior\n"""'), tmp_path) as page:
        assert not page.run("fit = ").error


@pytest.mark.slow
def test_a_students_own_object_is_never_used_for_them(tmp_path):
    theirs = "class Mine:\n    def log_density(self, z):\n        open('ran', 'w').close()\n"
    work = with_cells(f"{theirs}posterior = Mine()", after="posterior = noisy_sum")
    with opened(with_cells("q1", after="blocks = ", work=work), tmp_path) as page:
        page.run("class Mine")
        assert page.run("q1").error == "NameError" and not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_symbol_that_was_set_to_an_answer_is_named_and_the_remedy_works(tmp_path):
    with opened(notebook(update_m1="m1 = (x - m2)/2\nupdate_m1 = m1"), tmp_path) as page:
        page.run("m1 = ")
        assert page.run(check("update_m1")).text.startswith("✓")
        page.run("update_m2 = ")
        verdict = page.run(check("update_m2")).text
        assert "`m1` is no longer a symbol" in verdict and "It needs only" not in verdict

        page.run_new(verdict.partition("back, run `")[2].partition("`")[0])
        page.run("update_m2 = ")
        assert page.run(check("update_m2")).text.startswith("✓")


@pytest.mark.slow
def test_a_caret_gets_advice_whether_or_not_it_raises(tmp_path):
    with opened(untouched(), tmp_path) as page:
        shown = page.run("log_q1 = ", "log_q1 = -(x - m2)^2 / 2")
        assert shown.error == "TypeError" and CARET in shown.text
        shown = page.run(check("log_q1"))
        assert shown.error == "NameError" and "its cell raised an error" in shown.text
        assert CARET in shown.text

        for name, source in [
            ("variance", "variance = 1 / (2^1)"),
            ("log_joint", "log_joint = y1^y2"),
            ("sweep", "def sweep(means, mu, precision):\n    return means^2"),
        ]:
            assert page.run(source[: source.index(name) + len(name) + 1], source) == Output()
            assert page.run(check(name)).text.count(CARET) == 1

        assert CARET not in page.run("gap = ", "gap = (1  # not x^2").text
        assert "Its cell raised an error" in row(page, "gap")


@pytest.mark.long
def test_an_answer_without_its_quotes_is_told_so(tmp_path):
    with opened(untouched(), tmp_path) as page:
        for shown in [page.run("compare = ", "compare = c"), page.run(check("compare"))]:
            assert shown.error == "NameError" and 'quotes: `compare = "c"`' in shown.text
        page.run("compare = ", 'compare = "a"')
        page.run("compare = ", "compare = c")
        assert 'quotes: `compare = "c"`' in page.run(check("compare")).text
        assert "whole answer in quotes" in page.run("update_m1 = ", "update_m1 = (x - m_2)/2").text


@pytest.mark.long
def test_when_run_all_stops_the_student_is_told_how_to_learn_their_score(tmp_path):
    with opened(notebook(log_q1="log_q1 = -(x - m2)^2 / 2"), tmp_path) as page:
        stopped = page.run_all()
        assert stopped.error == "TypeError" and "Grading carries on" in stopped.text
        assert page.run("progress(").text.startswith("5 of 13 checked points so far, with 8 not")
        assert "Its cell raised an error" in row(page, "log_q1")
        assert "Not checked since the restart" in row(page, "gap")

        report = page.run_new(stopped.text.partition("save, and run `")[2].partition("`")[0]).text
        assert "Total so far: 12 of 15" in report and "TypeError" in report and CARET in report


@pytest.mark.slow
def test_a_tick_lasts_only_as_long_as_its_answer(tmp_path):
    work = with_cells("variance = 7", after=check("update_m1"))
    with opened(work, tmp_path) as page:
        page.run("variance = 1")
        page.run(check("variance"))
        page.run("variance = 7")  # grading, too, takes the answer as it was when checked
        assert row(page, "variance").endswith("1 / 1")

        page.run("variance = 1", "variance = 1 / 3")
        assert "Not checked since you last set it" in row(page, "variance")

        page.run("variance = 1", "variance = 1 / 2")
        page.run("variance = 1", "variance = 1 / 0")
        assert "may be an older value" in page.run(check("variance")).text
        assert row(page, "variance").endswith("– / 1")

        page.run("variance = 1", "variance = 1 / 2")
        assert "older" not in page.run(check("variance")).text
        assert row(page, "variance").endswith("1 / 1")


@pytest.mark.long
def test_a_notebook_that_is_not_the_courses_is_left_alone(tmp_path):
    work = untouched()
    work.cells = work.cells[1:2]
    with opened(work, tmp_path) as page:
        assert page.run_new("posterior") == Output(error="NameError")
