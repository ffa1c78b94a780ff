"""`vi-course build`: run the solutions, store their outputs, and write the students' copies."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from vi_helpers.checking import CourseError
from vi_helpers.course.assignment import Assignment
from vi_helpers.course.copies import annotated, students_copy
from vi_helpers.course.editions import keep_earlier_cells

WIDGET = "application/vnd.jupyter.widget-view+json"
RUN_ME = "Run this cell to use its sliders."


def solutions_named(checkout: Path, names: Sequence[str]) -> list[str]:
    """The solutions whose names start with any of `names`, or all of them."""
    solutions = sorted(path.stem for path in (checkout / "solutions").glob("*.ipynb"))
    if not solutions:
        raise CourseError(
            "There is no solutions/ here. Run this at the top of the course's checkout."
        )
    starts = tuple(Path(name).stem for name in names)
    for start in starts:
        if not any(solution.startswith(start) for solution in solutions):
            raise CourseError(f"No notebook in solutions/ starts with {start!r}.")
    return [solution for solution in solutions if solution.startswith(starts or "")]


def build(checkout: Path, assignment: Assignment) -> Iterator[str]:
    """Build each notebook, and yield its name. One that fails leaves its files as they were."""
    for name in assignment.notebooks:
        solution_path, copy_path = _paths(checkout, name)
        solution = _read(solution_path, assignment)
        _run(solution, solution_path)
        copy = students_copy(solution)
        keep_earlier_cells(copy_path, copy.cells)
        _write(solution, solution_path)
        _write(copy, copy_path)
        yield name


def stale(checkout: Path, assignment: Assignment) -> list[str]:
    """The files that a build would change, outputs aside."""
    found = []
    for name in assignment.notebooks:
        solution_path, copy_path = _paths(checkout, name)
        solution = _read(solution_path, assignment)
        if solution.cells != nbformat.read(solution_path, as_version=4).cells:
            found.append(f"solutions/{solution_path.name}")
        copy = _text(students_copy(solution))
        if not copy_path.exists() or copy_path.read_text("utf-8") != copy:
            found.append(f"notebooks/{copy_path.name}")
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
    client = NotebookClient(
        notebook, timeout=600, record_timing=False, store_widget_state=False, coalesce_streams=True
    )
    try:
        client.execute(cwd=str(path.parent))
    except CellExecutionError as error:
        raise CourseError(f"{path.name}: {error}") from None
    notebook.metadata.language_info = {"name": "python"}
    for number, cell in enumerate(notebook.cells, start=1):
        if cell.cell_type == "code":
            if problem := _fault(cell):
                raise CourseError(f"{path.name}, cell {number}: {problem}")
            cell.outputs = [output for output in cell.outputs if not _is_progress_bar(output)]
            for output in cell.outputs:
                if WIDGET in output.get("data", {}):  # it would be dead when reopened
                    output.data = {"text/plain": RUN_ME}


def _fault(cell: NotebookNode) -> str:
    for output in cell.outputs:
        if output.get("name") == "stderr":
            return f"it warns or writes to stderr:\n{output.text}"
        verdict = output.get("metadata", {}).get("text/html", {}).get("verdict", "correct")
        if verdict != "correct" and "demo" not in cell.metadata.get("tags", []):
            return f"the verdict is not correct:\n{output.data['text/plain']}"
    return ""


def _is_progress_bar(output: NotebookNode) -> bool:
    return output.output_type == "display_data" and WIDGET in output.data


def _text(notebook: NotebookNode) -> str:
    return nbformat.writes(notebook) + "\n"


def _write(notebook: NotebookNode, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(_text(notebook), encoding="utf-8", newline="\n")
