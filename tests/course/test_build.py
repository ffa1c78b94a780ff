import ast
import re
import shutil
import subprocess
import sys

import nbformat
import pytest

from vi_helpers.checking import CourseError
from vi_helpers.course import build, folder
from vi_helpers.course.cells import without_solutions
from vi_helpers.exercises._catalogue import sheets

FIRST, THIRD = "00_start_here.ipynb", "03_gaussian_mean_field.ipynb"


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
    return tmp_path


def nbval(notebook):
    """In the notebook's folder, where a copy of the package comes before the installed one."""
    command = [sys.executable, "-m", "pytest", "-x", "--nbval-lax", "--nbval-current-env", notebook]
    return subprocess.run(command, cwd=notebook.parent, capture_output=True, encoding="utf-8")


def test_nbval_fails_on_a_wrong_formula_in_a_solution(copy):
    # With its assertion gone too, only the stored verdict can catch it.
    path = copy / "solutions" / FIRST
    plant(path, "quadratic = -((x - m) ** 2) / 2", "quadratic = -((x + m) ** 2) / 2")
    result = nbval(path)
    assert result.returncode == 1 and "Cell outputs differ" in result.stdout


def test_nbval_fails_on_a_wrong_sign_in_a_helper(checkout, copy):
    package = shutil.copytree(checkout / "vi_helpers", copy / "solutions" / "vi_helpers")
    plant(package / "inference" / "gaussian.py", "self.mean[a] + gain", "self.mean[a] - gain")
    result = nbval(copy / "solutions" / THIRD)
    assert result.returncode == 1 and "AssertionError" in result.stdout
    assert "posterior_mean" in result.stdout


def test_a_wrong_verdict_stops_the_build_and_changes_nothing(copy):
    plant(copy / "solutions" / FIRST, 'notation = \\"b\\"', 'notation = \\"a\\"')
    before = (copy / "solutions" / FIRST).read_bytes()
    with pytest.raises(CourseError, match="the verdict is not correct"):
        list(build.build(copy, ["00"]))
    assert (copy / "solutions" / FIRST).read_bytes() == before


def test_an_edit_makes_the_copy_stale_until_it_is_built(checkout, copy):
    assert build.stale(copy, []) == []
    plant(copy / "solutions" / FIRST, "# Start here", "# Begin here")
    assert build.stale(copy, []) == [f"notebooks/{FIRST}"]
    list(build.build(copy, ["00"]))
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
        "<!-- ### BEGIN SOLUTION -->\na = 1\n<!-- ### END SOLUTION -->",
    ],
)
def test_a_mistyped_or_unbalanced_marker_is_refused(source):
    with pytest.raises(CourseError):
        without_solutions(source, "code")


@pytest.mark.parametrize("name", sheets())
def test_no_solution_is_left_in_a_students_copy(checkout, name):
    cells = nbformat.read(checkout / "notebooks" / f"{name}.ipynb", as_version=4).cells
    assert not any(re.search(r"SOLUTION|\*\*Solution", cell.source) for cell in cells)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    names = {exercise.name for exercise in sheets()[name].exercises.values()}
    for cell in (cell for cell in cells if cell.cell_type == "code"):
        for statement in ast.parse(cell.source).body:
            match statement:
                case ast.Assign(targets=[ast.Name(id=bound)]) if bound in names:
                    assert ast.unparse(statement.value) == "..."
                case ast.FunctionDef(name=bound) if bound in names:
                    assert len(statement.body) == 1 and ast.get_docstring(statement)


def test_init_twice_keeps_a_students_edits_and_restores_what_is_missing(tmp_path):
    assert {FIRST, THIRD} <= set(folder.init(tmp_path))
    (tmp_path / FIRST).write_text("my work")
    (tmp_path / THIRD).unlink()
    assert folder.init(tmp_path) == [THIRD]
    assert (tmp_path / FIRST).read_text() == "my work"
