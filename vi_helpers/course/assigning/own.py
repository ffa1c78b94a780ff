"""An instructor's own chapter: a folder with a mark scheme, and with solutions/ and notebooks/."""

import keyword
import re
import shutil
from pathlib import Path

import nbformat

from vi_helpers.checking import CourseError
from vi_helpers.course import build
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.chapter import copy_beside
from vi_helpers.course.folder import program, quoted
from vi_helpers.course.problems.families import families_in
from vi_helpers.course.problems.statement import own_points, statement, whole_solution

STARTER = Path(__file__).parent / "starter"
TRIAL_DRAWS = 20


def new(folder: Path, course: Catalogue) -> list[str]:
    """Writes a small working chapter, and returns what to do with it."""
    name = folder.name
    if not (name.isidentifier() and name.isascii()) or keyword.iskeyword(name):
        raise CourseError(f"{name!r} will begin each id, so name it like a variable: my_chapter.")
    course.with_own([folder])  # which refuses a name that is taken
    if folder.exists():
        raise CourseError(f"{folder} is there already. Choose another name.")

    def starter(file: str) -> str:
        return (STARTER / file).read_text("utf-8").replace("my_chapter", name)

    (folder / "solutions").mkdir(parents=True)
    for file in ("exercises.py", "problems.py"):
        (folder / file).write_text(starter(file), encoding="utf-8")
    solution = folder / "solutions" / f"{name}.ipynb"
    nbformat.write(_notebook(starter("solution.md")), solution)
    return [
        f"Wrote a working chapter in {folder}. Edit:",
        f"  {solution}: the notebook, with its answers",
        f"  {folder / 'exercises.py'}: its mark scheme",
        f"  {folder / 'problems.py'}: a family of problems, which you may delete",
        f"Then run: {program()} build {quoted(folder)}",
        f'To assign it, put chapters = ["{name}"] in an assignment file beside the folder.',
    ]


def _notebook(text: str) -> nbformat.NotebookNode:
    """Each fenced block is a cell of code, and a rule divides two cells of Markdown."""
    cells = []
    for index, piece in enumerate(re.split(r"^```(?:python)?\n", text, flags=re.M)):
        if index % 2:
            cells.append(nbformat.v4.new_code_cell(piece.strip()))
        elif piece.strip():
            cells += map(nbformat.v4.new_markdown_cell, piece.strip().split("\n\n---\n\n"))
    return nbformat.v4.new_notebook(cells=cells)


def try_out(folder: Path, course: Catalogue) -> None:
    """Refuses a chapter that would fail in the students' hands."""
    unchanged = Catalogue({}, course.notebooks).with_own([folder])
    notebook = unchanged.chapter(folder.name).notebook
    has_solution = (folder / "solutions" / f"{notebook}.ipynb").exists()
    if not has_solution or build.stale(folder, unchanged.assignment([notebook])):
        todo = f"Run: {program()} build {quoted(folder)}"
        raise CourseError(f"{folder.name} has not been built since it was last edited. {todo}")
    for family in families_in(folder):
        for problem in map(family.numbered, range(TRIAL_DRAWS)):
            if own_points(problem) != own_points(family.simplest):
                raise CourseError(f"{family.name} must have the same parts and points every time.")
            statement(problem, "", own_points(problem))
            whole_solution(problem)


def hand_out(folder: Path, out: Path) -> None:
    """Without its solution. The students' copy is hidden, and is there for `progress` to read."""
    copy_beside(folder, out)
    not_ours = shutil.ignore_patterns("published", ".*")
    hidden = out / folder.name / ".notebooks"
    shutil.copytree(folder / "notebooks", hidden, ignore=not_ours, dirs_exist_ok=True)
