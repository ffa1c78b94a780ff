"""The manual's recipes, followed to the letter in a copy of the checkout."""

import os
import re
import shutil
import subprocess
import sys
import textwrap

import nbformat
import pytest
from handing_in import FULL, IF_UNCONFINED, notebook, position, rows, write
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

VI_COURSE = ["-c", "import sys; from vi_helpers.cli import main; sys.exit(main())"]
BATTERY, WIDGETS = "tests/chapters/test_every_exercise.py", "tests/explore/test_widgets.py"


@pytest.fixture
def copy(checkout, tmp_path):
    for part in ("vi_helpers", "solutions", "notebooks", "tests", "docs"):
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
    """The blocks of code in one section, as cells."""
    section = page.read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    new_cell = {"python": new_code_cell, "markdown": new_markdown_cell}
    return [
        new_cell[kind](text) for kind, text in re.findall(r"```(\w+)\n(.*?)\n```", section, re.S)
    ]


def with_entries(scheme, *entries):
    added = "".join(textwrap.indent(f"{entry.source},\n", "    ") for entry in entries)
    return f"{scheme.rstrip().removesuffix(']')}{added}]\n"


def test_a_chapter_with_every_part_that_the_page_shows_passes_the_tests(copy):
    page = copy / "docs" / "contributing.md"
    scheme, *cells = blocks(page, "Add a chapter")
    more = blocks(page, "Add a function, a choice or a derivation")
    entries, answers = [more[0], more[1], more[4]], [more[2], more[3], more[5]]
    plots, explore = blocks(page, "Add a figure or a widget")
    cells[0].source += "\nimport numpy as np\nfrom vi_helpers import explore, plots"
    names = ["log_likelihood", "more_data", "spread"]
    for number, name, answer in zip([3, 4, 5], names, answers, strict=True):
        cells += [new_markdown_cell(f"### Exercise {number}"), answer]
        cells.append(new_code_cell(f'check("coins.{name}", {name})'))
    cells += map(new_code_cell, ["plots.coins.posterior(7)", "explore.coins.posterior()"])
    imports = "import numpy as np\nfrom vi_helpers.checking import Choice, Derivation, Function\n"
    files = {
        "vi_helpers/chapters/coins/exercises.py": imports + with_entries(scheme.source, *entries),
        "vi_helpers/chapters/coins/plots.py": plots.source,
        "vi_helpers/chapters/coins/explore.py": explore.source,
        "solutions/20_coins.ipynb": new_notebook(cells=cells),
    }
    write(copy, files)
    python(copy, *VI_COURSE, "build", "20")
    passed = python(copy, "-m", "pytest", "-v", "-k", "coins", BATTERY, WIDGETS)
    assert "coins.posterior] PASSED" in passed and "coins.more_data] PASSED" in passed


def test_a_new_chapter_is_one_folder_and_one_notebook(copy):
    scheme, *cells = blocks(copy / "docs" / "contributing.md", "Add a chapter")
    files = {
        "vi_helpers/chapters/coins/exercises.py": scheme.source,
        "solutions/20_coins.ipynb": new_notebook(cells=cells),
    }
    write(copy, files)
    python(copy, *VI_COURSE, "build", "20")
    python(copy, *VI_COURSE, "build", "--check")
    python(copy, "-m", "pytest", "-k", "coins", BATTERY, *copy.glob("*/20_coins.ipynb"))

    python(copy, *VI_COURSE, "init", "class/blank")
    blank = (copy / "class/blank/20_coins.ipynb").read_text("utf-8")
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


def test_an_added_exercise_passes_the_tests_and_leaves_older_copies_their_marks(copy):
    entry, *cells = blocks(copy / "docs" / "contributing.md", "Add an exercise")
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
