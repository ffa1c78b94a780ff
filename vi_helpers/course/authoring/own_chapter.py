"""An instructor's own chapter: a folder with a mark scheme, and with solutions/ and notebooks/."""

import keyword
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from vi_helpers.checking import CourseError
from vi_helpers.course import saving
from vi_helpers.course.assignments import secrecy
from vi_helpers.course.authoring import build
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.chapter import copy_beside
from vi_helpers.course.working_folder import program, quoted

STARTER = Path(__file__).parent / "starter"


def new(folder: Path, course: Catalogue) -> list[str]:
    """Writes a small working chapter, and returns what to do with it."""
    name = folder.name
    if not (name.isidentifier() and name.isascii()) or keyword.iskeyword(name):
        raise CourseError(f"{name!r} will begin each id, so name it like a variable: my_chapter.")
    course.with_own([folder])  # which refuses a name that is taken
    if folder.exists():
        raise CourseError(f"{folder} is there already. Choose another name.")
    secrecy.refuse_handout(folder, Path.cwd())

    def starter(file: str) -> str:
        return (STARTER / file).read_text("utf-8").replace("my_chapter", name)

    solution = folder / "solutions" / f"{name}.ipynb"
    files = {file: starter(file) for file in ("exercises.py", "problems.py", "coin.md")}
    files[f"solutions/{name}.ipynb"] = nbformat.writes(_notebook(starter("solution.md")))
    with saving.staging_folder(folder.parent) as staging:
        saving.write_all(staging / name, [(file, text.encode()) for file, text in files.items()])
        (staging / name).rename(folder)
    return [
        f"Wrote a working chapter in {folder}. Edit:",
        f"  {solution}: the notebook, with its answers",
        f"  {folder / 'exercises.py'}: its mark scheme",
        f"  {folder / 'problems.py'} and coin.md: a family of problems, which you may delete",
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


def refuse_unbuilt(folder: Path, course: Catalogue) -> None:
    unchanged = Catalogue({}, course.notebooks).with_own([folder])
    notebook = unchanged.chapter(folder.name).notebook
    has_solution = (folder / "solutions" / f"{notebook}.ipynb").exists()
    if not has_solution or build.stale(folder, unchanged.assignment([notebook])):
        todo = f"Run: {program()} build {quoted(folder)}"
        raise CourseError(f"{folder.name} has not been built since it was last edited. {todo}")


def files_to_hand_out(folder: Path) -> dict[str, bytes]:
    """Without its solution. The students' copy is hidden, and is there for `progress` to read."""
    with TemporaryDirectory() as scratch:
        copy_beside(folder, Path(scratch))
        secrecy.refuse_private_files(_files_in(Path(scratch)))
        not_ours = shutil.ignore_patterns("published", ".*")
        hidden = Path(scratch, folder.name, ".notebooks")
        shutil.copytree(folder / "notebooks", hidden, ignore=not_ours)
        return _files_in(Path(scratch))


def _files_in(folder: Path) -> dict[str, bytes]:
    paths = filter(Path.is_file, sorted(folder.rglob("*")))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
