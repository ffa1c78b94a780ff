"""`vi-course build`: run the solutions, store their outputs, and write the students' copies."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from vi_helpers.checking import CourseError
from vi_helpers.course.assignments.assignment import Assignment
from vi_helpers.course.authoring.execute import run_all
from vi_helpers.course.authoring.student_copy import annotated, students_copy
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.notebook import published
from vi_helpers.course.notebook.editions import keep_earlier_cells
from vi_helpers.course.problems.families import families_in
from vi_helpers.course.problems.trial import try_families
from vi_helpers.course.saving import save
from vi_helpers.course.spelling import closest

WIDGET = "application/vnd.jupyter.widget-view+json"
RUN_ME = "Run this cell to use its sliders."


def chosen(here: Path, names: Sequence[str], course: Catalogue) -> dict[Path, Assignment]:
    """What to build, by the folder with its solutions/: a checkout, or a chapter of one's own."""
    nearby = [here / "exercises.py", *sorted(here.glob("*/exercises.py"))]
    own = [path.parent for path in nearby if path.exists() and (path.parent / "solutions").is_dir()]
    if names and all((here / name / "exercises.py").exists() for name in names):
        own = [here / name for name in names]
    elif not own or (here not in own and (here / "solutions").is_dir()):
        return {here: course.assignment(solutions_named(here, names))}
    elif names and here not in own:
        near = closest(names[0], [folder.name for folder in own])
        raise CourseError(f"There is no chapter {names[0]!r} here. {near}")
    course = course.with_own(own)
    for chapter in (course.chapter(folder.name) for folder in course.own):
        if not (chapter.folder / "solutions" / f"{chapter.notebook}.ipynb").exists():
            why = f'{chapter.prefix}/exercises.py has NOTEBOOK = "{chapter.notebook}"'
            raise CourseError(f"{why}, and there is no such notebook in its solutions/.")
    return {each: course.assignment([course.chapter(each.name).notebook]) for each in course.own}


def solutions_named(checkout: Path, names: Sequence[str]) -> list[str]:
    """The solutions whose names start with any of `names`, or all of them."""
    solutions = sorted(path.stem for path in (checkout / "solutions").glob("*.ipynb"))
    if not solutions:
        raise CourseError(
            "There is no solutions/ here. Run this at the top of the course's checkout, "
            "or beside a chapter that `vi-course new` made."
        )
    starts = tuple(Path(name).stem for name in names)
    for start in starts:
        if not any(solution.startswith(start) for solution in solutions):
            raise CourseError(f"No notebook in solutions/ starts with {start!r}.")
    return [solution for solution in solutions if solution.startswith(starts or "")]


def build(checkout: Path, assignment: Assignment) -> Iterator[str]:
    """Build each notebook, and yield a summary. One that fails leaves its files as they were."""
    yield from try_families(families_in(checkout))  # only a chapter of one's own has any there
    for name in assignment.notebooks:
        solution_path, copy_path = _paths(checkout, name)
        solution = _read(solution_path, assignment)
        _run(solution, solution_path)
        copy = students_copy(solution)
        keep_earlier_cells(copy_path, copy.cells)
        save(solution_path.resolve(), _text(solution).encode())  # a link stays a link
        save(copy_path, _text(copy).encode())
        save(published.path_beside(copy_path), _published(solution).encode())
        yield f"Built {name}"


def stale(checkout: Path, assignment: Assignment) -> list[str]:
    """The files that a build would change, outputs aside."""
    found = []
    for name in assignment.notebooks:
        solution_path, copy_path = _paths(checkout, name)
        solution = _read(solution_path, assignment)
        if solution.cells != nbformat.read(solution_path, as_version=4).cells:
            found.append(f"solutions/{solution_path.name}")
        if not _holds(copy_path, _text(students_copy(solution))):
            found.append(f"notebooks/{copy_path.name}")
        elif not _holds(published.path_beside(copy_path), _published(solution)):
            found.append(f"notebooks/published/{name}.json")
    return found


def orphans(checkout: Path) -> list[str]:
    """The students' copies whose solution is gone."""
    copies = sorted(path.name for path in (checkout / "notebooks").glob("*.ipynb"))
    gone = [name for name in copies if not (checkout / "solutions" / name).exists()]
    return [f"notebooks/{name} (it has no solution: delete it)" for name in gone]


def _paths(checkout: Path, name: str) -> tuple[Path, Path]:
    return checkout / "solutions" / f"{name}.ipynb", checkout / "notebooks" / f"{name}.ipynb"


def _read(path: Path, assignment: Assignment) -> NotebookNode:
    """A solution, annotated from its mark scheme."""
    try:
        notebook = nbformat.read(path, as_version=4)
        if chapter := assignment.chapters.get(path.stem):
            return annotated(notebook, chapter.exercises)
        code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
        if re.search(r"""(?<![\w.])(check\(\s*["']\w+\.|progress\(\s*["'])""", code):
            raise CourseError(f'no chapter\'s exercises.py has NOTEBOOK = "{path.stem}"')
        return annotated(notebook, {})
    except ValueError as problem:
        raise CourseError(f"{path.name}, {problem}") from None


def _run(notebook: NotebookNode, path: Path) -> None:
    run_all(notebook, path)
    notebook.metadata.language_info = {"name": "python"}
    for number, cell in enumerate(notebook.cells, start=1):
        if cell.cell_type == "code":
            if problem := _fault(cell):
                raise CourseError(f"{path.name}, cell {number}: {problem}")
            # A progress bar ends as an output that has no data.
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
            for output in cell.outputs:
                if WIDGET in output.get("data", {}):  # it would be dead when reopened
                    output.data = {"text/plain": RUN_ME}
                if "alt" in output.get("metadata", {}).get("image/png", {}):
                    output.data.pop("text/html", None)  # a `Picture`'s PNG, for a second time


def _fault(cell: NotebookNode) -> str:
    for output in cell.outputs:
        if output.get("name") == "stderr":
            return f"it warns or writes to stderr:\n{output.text}"
        verdict = output.get("metadata", {}).get("text/html", {}).get("verdict", "correct")
        if verdict != "correct" and "demo" not in cell.metadata.get("tags", []):
            return f"the verdict is not correct:\n{output.data['text/plain']}"
    return ""


def _text(notebook: NotebookNode) -> str:
    return nbformat.writes(notebook) + "\n"


def _published(solution: NotebookNode) -> str:
    copy = students_copy(solution)
    return published.as_text(*([cell.source for cell in each.cells] for each in (solution, copy)))


def _holds(path: Path, text: str) -> bool:
    return path.exists() and path.read_text("utf-8") == text
