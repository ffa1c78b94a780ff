"""The manual's guides to writing exercises, followed as their reader would."""

import os
import re
import shutil
import subprocess
import sys
import textwrap

import nbformat
import pytest
from handing_in import FULL, IF_UNCONFINED, grade, notebook, position, rows, write
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from vi_helpers.cli import main
from vi_helpers.course.authoring.own_chapter import STARTER

VI_COURSE = ["-c", "import sys; from vi_helpers.cli import main; sys.exit(main())"]
BATTERY, WIDGETS = "tests/chapters/test_every_exercise.py", "tests/explore/test_widgets.py"

# How each of the page's exercises is named, by its section.
IN_A_NEW_CHAPTER = {
    "A formula": "posterior_mean",
    "A function": "log_likelihood",
    "A written answer": "explain",
}
TO_ADD = {"A choice": "more_data", "A matrix": "covariance", "A derivation": "spread"}

SET_UP = """import numpy as np
import sympy as sp

from vi_helpers import check, explore, hint, plots, progress

k, n = sp.symbols("k n", positive=True)"""

SCHEME = """import numpy as np
import sympy as sp

from vi_helpers.checking import Choice, Derivation, Formula, Function, Mistake, Written

NOTEBOOK = "22_coins"

k, n = sp.symbols("k n", positive=True)

EXERCISES = [
]"""

STILL_PICTURE = """

def posterior(heads):
    scene = Posterior()
    scene.show(heads)
    return scene.figure
"""

WIDGET = """from vi_helpers.chapters.coins.plots import Posterior
{imports}

__all__ = ["posterior"]


def posterior():
    return {explorer}
"""


@pytest.fixture
def guide(checkout):
    return (checkout / "docs" / "own-chapter.md").read_text("utf-8")


@pytest.fixture
def copy(checkout, tmp_path):
    for part in ("vi_helpers", "solutions", "notebooks", "tests"):
        shutil.copytree(checkout / part, tmp_path / part)
    for name in ("pyproject.toml", "conftest.py"):
        shutil.copy(checkout / name, tmp_path)
    return tmp_path


def python(copy, *words):
    environment = os.environ | {"PYTHONPATH": str(copy)}
    command = [sys.executable, *words]
    result = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def blocks(page, heading):
    """The blocks of code from a heading to the next one, as cells."""
    new_cell = {"python": new_code_cell, "markdown": new_markdown_cell}
    rest = page.split(f"# {heading}\n")[1]
    found = []
    for kind, text in re.findall(r"^```(\w+)\n(.*?)\n```|^#+ ", rest, re.S | re.M):
        if not kind:
            break
        found.append(new_cell[kind](text))
    return found


def with_entries(scheme, *entries):
    added = "".join(textwrap.indent(f"{entry.source},\n", "    ") for entry in entries)
    return f"{scheme.rstrip().removesuffix(']')}{added}]\n"


def exercises(guide, names, first_number=1):
    """The entries for the mark scheme, and the cells for the notebook."""
    entries, cells = [], []
    for number, (heading, name) in enumerate(names.items(), start=first_number):
        entry, answer, *_ = blocks(guide, heading)
        entries.append(entry)
        cells += [new_markdown_cell(f"### Exercise {number}"), answer]
        if answer.cell_type == "code":
            cells.append(new_code_cell(f'check("my_chapter.{name}", {name})'))
    return entries, cells


def coins_chapter(guide, names, *last_cells):
    """The files of a chapter of the course itself, with these of the guide's exercises."""
    entries, cells = exercises(guide, names)
    for cell in cells:
        cell.source = cell.source.replace("my_chapter", "coins")
    cells = [new_code_cell(SET_UP), *cells, *map(new_code_cell, last_cells)]
    return {
        "vi_helpers/chapters/coins/exercises.py": with_entries(SCHEME, *entries),
        "solutions/22_coins.ipynb": new_notebook(cells=cells),
    }


@pytest.mark.slow
def test_an_own_chapter_with_all_that_the_guide_shows_is_built_and_graded(
    guide, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    new, build = re.findall(r"^ +vi-course (.*)", guide, re.M)
    assert main(new.split()) == 0
    scheme = tmp_path / "my_chapter" / "exercises.py"
    path = tmp_path / "my_chapter" / "solutions" / "my_chapter.ipynb"
    source, solution = scheme.read_text("utf-8"), nbformat.read(path, 4)
    for heading in IN_A_NEW_CHAPTER:
        entry, *cells = blocks(guide, heading)
        assert textwrap.indent(entry.source, "    ") in source
        assert {cell.source for cell in cells} <= {cell.source for cell in solution.cells}

    entries, cells = exercises(guide, TO_ADD, first_number=4)
    imports = "from vi_helpers.checking import Choice, Derivation\n"
    scheme.write_text(imports + with_entries(source, *entries), "utf-8")
    solution.cells += cells + blocks(guide, "Add a figure with sliders")
    nbformat.write(solution, path)
    (tmp_path / "my_chapter" / "problems.py").unlink()  # as the guide allows, and to save time
    assert main(build.split()) == 0
    assert "image/png" in nbformat.read(path, 4).cells[-1].outputs[0].data

    [assignment] = re.findall(r"```toml\n(.*?)problems =", guide, re.S)
    (tmp_path / "week4.toml").write_text(assignment)
    assert main(["assign", "week4.toml", "--out", "handout"]) == 0
    write(tmp_path, {"class/ada.ipynb": nbformat.read(path, 4)})
    marks = grade(tmp_path / "class", tmp_path / "week4", "--assignment", "week4.toml")
    assert (marks["ada"]["score"], marks["ada"]["max_score"]) == ("5", "7")


def test_the_guide_to_families_shows_the_family_that_a_new_chapter_has(checkout):
    guide = (checkout / "docs" / "own-problems.md").read_text("utf-8")
    function, markdown = re.findall(r"^```\w+\n(.*?)^```", guide, re.S | re.M)
    assert function in (STARTER / "problems.py").read_text("utf-8")
    assert markdown in (STARTER / "coin.md").read_text("utf-8")


@pytest.mark.long
def test_a_course_chapter_with_all_that_the_guide_shows_passes_the_tests(guide, copy):
    figures = ["plots.coins.posterior(7)", "explore.coins.posterior()"]
    files = coins_chapter(guide, IN_A_NEW_CHAPTER | TO_ADD, *figures)
    scene, widget, _ = blocks(guide, "Add a figure with sliders")
    imports, explorer = widget.source.split("\n\n")
    files["vi_helpers/chapters/coins/plots.py"] = scene.source + STILL_PICTURE
    files["vi_helpers/chapters/coins/explore.py"] = WIDGET.format(
        imports=imports, explorer=explorer
    )
    write(copy, files)
    python(copy, *VI_COURSE, "build", "22")
    passed = python(copy, "-m", "pytest", "-v", "-k", "coins", BATTERY, WIDGETS)
    assert "coins.posterior] PASSED" in passed and "coins.more_data] PASSED" in passed


@pytest.mark.long
def test_a_new_chapter_is_one_folder_and_one_notebook(guide, copy):
    names = {"A formula": "posterior_mean", "A written answer": "explain"}
    write(copy, coins_chapter(guide, names, 'progress("coins")'))
    python(copy, *VI_COURSE, "build", "22")
    python(copy, *VI_COURSE, "build", "--check")
    python(copy, "-m", "pytest", "-k", "coins", BATTERY, *copy.glob("*/22_coins.ipynb"))

    python(copy, *VI_COURSE, "init", "class/blank")
    blank = (copy / "class/blank/22_coins.ipynb").read_text("utf-8")
    work = {
        "class/right/a.ipynb": blank.replace("mean = ...", "mean = 1 - (n - k + 1) / (n + 2)"),
        "class/wrong/a.ipynb": blank.replace("mean = ...", "mean = k / n"),
    }
    write(copy, work)
    python(
        copy, *VI_COURSE, "grade", "class", "--out", "marks", "--notebooks", "coins", *IF_UNCONFINED
    )
    marks = [
        (row["status"], row["score"], row["max_score"]) for row in rows(copy / "marks/grades.csv")
    ]
    assert marks == [("graded", "0", "3"), ("graded", "1", "3"), ("graded", "0", "3")]
    assert "posterior's peak" in (copy / "marks/feedback/wrong.html").read_text("utf-8")


@pytest.mark.long
def test_an_added_exercise_passes_the_tests_and_leaves_older_copies_their_marks(checkout, copy):
    page = (checkout / "docs" / "contributing.md").read_text("utf-8")
    [entry] = blocks(page, "An exercise in a released notebook")
    cells = [
        new_markdown_cell("### Exercise 19: the correlation"),
        new_code_cell(
            "correlation = ...\n### BEGIN SOLUTION\ncorrelation = -1 / 2\n### END SOLUTION"
        ),
        new_code_cell('check("mean_field.correlation", correlation)'),
    ]
    scheme = copy / "vi_helpers/chapters/mean_field/exercises.py"
    scheme.write_text(with_entries(scheme.read_text("utf-8"), entry), "utf-8")
    path = copy / "solutions" / "03_gaussian_mean_field.ipynb"
    solution = nbformat.read(path, 4)
    place = position(solution, 'check("mean_field.coordinate_ascent"') + 1
    solution.cells[place:place] = cells
    nbformat.write(solution, path)

    python(copy, *VI_COURSE, "build", "03")
    table = nbformat.read(path, 4).cells[position(solution, 'progress("')].outputs[0]
    assert re.search(r"13 of 13 .*correlation +✓ Correct +optional", table.data["text/plain"], re.S)
    affected = [BATTERY, "tests/chapters/test_mean_field.py", "tests/released/test_released.py"]
    python(copy, "-m", "pytest", "-k", "mean_field and not notebooks_code", *affected)

    write(copy, {"class/older.ipynb": notebook()})
    python(copy, *VI_COURSE, "grade", "class", "--out", "marks", *IF_UNCONFINED)
    [row] = rows(copy / "marks" / "grades.csv")
    assert (row["status"], row["score"], row["max_score"]) == ("unmarked", str(FULL), "15")
