"""`vi-course build`: run the solutions, store their outputs, and write the students' copies."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from vi_helpers.checking import CourseError
from vi_helpers.course.copies import annotated, students_copy
from vi_helpers.exercises._catalogue import prefixes, sheet

WIDGET = "application/vnd.jupyter.widget-view+json"
RUN_ME = "Run this cell to use its sliders."


def build(checkout: Path, names: Sequence[str]) -> Iterator[str]:
    """Build each notebook, and yield its name. One that fails leaves its files as they were."""
    for path in _solutions(checkout, names):
        solution = _read(path)
        _run(solution, path)
        _write(solution, path)
        _write(students_copy(solution), checkout / "notebooks" / path.name)
        yield path.stem


def stale(checkout: Path, names: Sequence[str]) -> list[str]:
    """The files that a build would change, outputs aside."""
    paths = _solutions(checkout, names)
    found = []
    for path in paths:
        solution, copy = _read(path), checkout / "notebooks" / path.name
        if solution.cells != nbformat.read(path, as_version=4).cells:
            found.append(f"solutions/{path.name}")
        if not copy.exists() or copy.read_text("utf-8") != _text(students_copy(solution)):
            found.append(f"notebooks/{path.name}")
    copies = [] if names else sorted((checkout / "notebooks").glob("*.ipynb"))
    orphans = [copy for copy in copies if not (checkout / "solutions" / copy.name).exists()]
    return found + [f"notebooks/{copy.name} (it has no solution: delete it)" for copy in orphans]


def _solutions(checkout: Path, names: Sequence[str]) -> list[Path]:
    """The solutions whose names start with any of `names`, or all of them."""
    paths = sorted((checkout / "solutions").glob("*.ipynb"))
    if not paths:
        raise CourseError(
            "There is no solutions/ here. Run this at the top of the course's checkout."
        )
    starts = tuple(Path(name).stem for name in names)
    for start in starts:
        if not any(path.stem.startswith(start) for path in paths):
            raise CourseError(f"No notebook in solutions/ starts with {start!r}.")
    return [path for path in paths if path.stem.startswith(starts or "")]


def _read(path: Path) -> NotebookNode:
    """A solution, annotated from the mark scheme that its `progress(...)` or its checks name."""
    try:
        notebook = nbformat.read(path, as_version=4)
        code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
        named = set(re.findall(r"\b(?:progress|check)\(\s*[\"'](\w+)", code)) & set(prefixes())
        own = [each for each in map(sheet, named) if each.notebook == path.stem]
        if named and not own:
            raise CourseError(f'no mark scheme in exercises/ has NOTEBOOK = "{path.stem}"')
        return annotated(notebook, own[0].exercises if own else {})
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
