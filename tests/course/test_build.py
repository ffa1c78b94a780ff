import ast
import re
import shutil
import subprocess
import sys

import nbformat
import pytest

from vi_helpers.checking import CourseError
from vi_helpers.course import working_folder
from vi_helpers.course.authoring import build
from vi_helpers.course.catalogue import installed
from vi_helpers.course.notebook.cells import as_python, without_solutions

FIRST, THIRD = "00_start_here.ipynb", "03_gaussian_mean_field.ipynb"
FIRST_ALONE = installed().assignment(["00_start_here"])


def plant(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


@pytest.fixture
def copy(checkout, tmp_path):
    for part in ("solutions", "notebooks"):
        (tmp_path / part).mkdir()
        for name in (FIRST, THIRD):
            shutil.copy(checkout / part / name, tmp_path / part)
    shutil.copytree(checkout / "notebooks" / "published", tmp_path / "notebooks" / "published")
    return tmp_path


def nbval(notebook):
    """In the notebook's folder, where a copy of the package comes before the installed one."""
    command = [sys.executable, "-m", "pytest", "-x", "--nbval-lax", "--nbval-current-env", notebook]
    return subprocess.run(command, cwd=notebook.parent, capture_output=True, encoding="utf-8")


@pytest.mark.long
def test_nbval_fails_on_a_wrong_formula_in_a_solution(copy):
    # With its assertion gone too, only the stored verdict can catch it.
    path = copy / "solutions" / FIRST
    plant(path, "quadratic = -((x - m) ** 2) / 2", "quadratic = -((x + m) ** 2) / 2")
    result = nbval(path)
    assert result.returncode == 1 and "Cell outputs differ" in result.stdout


@pytest.mark.long
def test_nbval_fails_on_a_wrong_sign_in_a_helper(checkout, copy):
    package = shutil.copytree(checkout / "vi_helpers", copy / "solutions" / "vi_helpers")
    plant(package / "inference" / "gaussian.py", "self.mean[a] + gain", "self.mean[a] - gain")
    result = nbval(copy / "solutions" / THIRD)
    assert result.returncode == 1 and "AssertionError" in result.stdout
    assert "posterior_mean" in result.stdout


@pytest.mark.long
def test_a_wrong_verdict_stops_the_build_and_changes_nothing(copy):
    plant(copy / "solutions" / FIRST, 'notation = \\"b\\"', 'notation = \\"a\\"')
    before = (copy / "solutions" / FIRST).read_bytes()
    with pytest.raises(CourseError, match="the verdict is not correct"):
        list(build.build(copy, FIRST_ALONE))
    assert (copy / "solutions" / FIRST).read_bytes() == before


@pytest.mark.slow
def test_an_edit_makes_the_copy_stale_until_it_is_built(checkout, copy):
    assert build.stale(copy, FIRST_ALONE) == []
    plant(copy / "solutions" / FIRST, "# Start here", "# Begin here")
    assert build.stale(copy, FIRST_ALONE) == [f"notebooks/{FIRST}"]
    list(build.build(copy, FIRST_ALONE))
    committed = (checkout / "notebooks" / FIRST).read_bytes()
    assert (copy / "notebooks" / FIRST).read_bytes() == committed.replace(b"# Start", b"# Begin")


@pytest.mark.parametrize(
    "source",
    [
        "### BEGIN SOLUTION\na = 1",
        "a = 1\n### END SOLUTION",
        "## BEGIN SOLUTION\na = 1\n## END SOLUTION",
        "### begin solution\na = 1\n### end solution",
        "### BEGIN SOLUTOIN\na = 1\n### END SOLUTOIN",
        "### begni solution\na = 1\n### edn solution",
        "# Start solution\na = 1\n# Stop solution",
        "### BEGIN_SOLUTION\na = 1\n### END_SOLUTION",
        "###beginsolution\na = 1\n###endsolution",
        "### SOLUTION BEGIN\na = 1\n### SOLUTION END",
        "### BEGIN SOLUTION here\na = 1\n### END SOLUTION here",
        "a = 1  # SOLUTION",
        "<!-- ### BEGIN SOLUTION -->\na = 1\n<!-- ### END SOLUTION -->",
    ],
)
def test_a_mistyped_or_unbalanced_marker_is_refused(source):
    with pytest.raises(CourseError):
        without_solutions(source, "code")


@pytest.mark.parametrize(
    "line",
    [
        "## Exact solution",
        "## EXACT SOLUTION",
        "### Two solutions",
        "## Solution",
        "# analytic solution",
        "x = 1  # smart solution",
        "# start solving here",
        "# end solver",
        "<!-- the solution -->",
        "SOLUTION = 3",
    ],
)
@pytest.mark.parametrize("cell_type", ["code", "markdown"])
def test_other_words_about_solutions_are_kept(line, cell_type):
    assert without_solutions(line, cell_type) == line


@pytest.mark.long
def test_a_notebook_with_ipythons_own_syntax_is_built(copy):
    added = ["%time x + 1", "check??", "%%time\nx + 1", "!echo", "found = !echo", "sp.log?"]
    solution = nbformat.read(copy / "solutions" / FIRST, 4)
    solution.cells += map(nbformat.v4.new_code_cell, added)
    answer = next(cell for cell in solution.cells if cell.source.startswith("quadratic ="))
    answer.source = f"%%time\n{answer.source}"
    nbformat.write(solution, copy / "solutions" / FIRST)
    list(build.build(copy, FIRST_ALONE))
    sources = [cell.source for cell in nbformat.read(copy / "notebooks" / FIRST, 4).cells]
    assert sources[-len(added) :] == added and "%%time\nquadratic = ..." in sources


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("quadratic = ...", "", "It has `quadratic = ...` or `def quadratic`"),
        ('start.inverse\\"', 'strat.inverse\\"', 'It ends with check("start.inverse", inverse)'),
        ("Answer (start.goal)", "Answer (goal)", "goal is not one of this notebook's ids: start."),
    ],
)
def test_a_missing_cell_is_described(copy, old, new, advice):
    plant(copy / "solutions" / FIRST, old, new)
    with pytest.raises(CourseError, match=re.escape(advice)):
        build.stale(copy, FIRST_ALONE)


def test_a_notebook_with_exercises_and_no_chapter_is_refused(copy):
    (copy / "solutions" / FIRST).rename(copy / "solutions" / "renamed.ipynb")
    with pytest.raises(CourseError, match='no chapter.* NOTEBOOK = "renamed"'):
        list(build.build(copy, installed().assignment(["renamed"])))
    assert build.orphans(copy) == [f"notebooks/{FIRST} (it has no solution: delete it)"]


@pytest.mark.parametrize("name", installed().chapters)
def test_no_solution_is_left_in_a_students_copy(checkout, name):
    cells = nbformat.read(checkout / "notebooks" / f"{name}.ipynb", as_version=4).cells
    assert not any(re.search(r"SOLUTION|\*\*Solution", cell.source) for cell in cells)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    names = {exercise.name for exercise in installed().chapters[name].exercises.values()}
    for cell in (cell for cell in cells if cell.cell_type == "code"):
        for statement in ast.parse(as_python(cell.source)).body:
            match statement:
                case ast.Assign(targets=[ast.Name(id=bound)]) if bound in names:
                    blank = ast.literal_eval(statement.value)
                    assert blank is ... or re.fullmatch(r"\n[^=\n]+ = \.\.\.\n", blank)
                case ast.FunctionDef(name=bound) if bound in names:
                    assert len(statement.body) == 1 and ast.get_docstring(statement)


def test_init_twice_keeps_a_students_edits_and_restores_what_is_missing(tmp_path):
    assert {FIRST, THIRD} <= set(working_folder.init(tmp_path, installed()))
    (tmp_path / FIRST).write_text("my work")
    (tmp_path / THIRD).unlink()
    assert working_folder.init(tmp_path, installed()) == [THIRD]
    assert (tmp_path / FIRST).read_text() == "my work"
