"""From one solution notebook: its metadata, and the students' copy."""

import ast
import copy
import hashlib
from typing import Any

from nbformat import NotebookNode, from_dict

from vi_helpers.checking import Checked, CourseError, Exercise
from vi_helpers.course.notebook.cells import (
    VARIES,
    WRITTEN,
    as_python,
    checked_id,
    defined_names,
    without_solutions,
)

KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
NOT_COMPARED = "nbval-ignore-output"
FORMS = {
    "answer": "It has `{name} = ...` or `def {name}`, and then the solution between its markers.",
    "check": 'It ends with check("{key}", {name}).',
    "written": "It is Markdown, and starts with **Answer ({key}):**",
}


def annotated(solution: NotebookNode, exercises: dict[str, Exercise]) -> NotebookNode:
    """The notebook with its metadata written afresh.

    Authors set only the tag `demo`, slide types, and the reason why a cell's output varies.
    A cell keeps its id for good, however it is reworded or moved.
    """
    notebook = copy.deepcopy(solution)
    notebook.metadata = from_dict({"kernelspec": KERNEL, "language_info": {"name": "python"}})
    notebook.nbformat_minor = 5
    for number, cell in enumerate(notebook.cells, start=1):
        cell.id = cell.get("id") or _new_id(number, cell)
        try:
            cell.metadata = from_dict(_metadata(cell, exercises))
        except (CourseError, SyntaxError) as problem:
            raise CourseError(f"cell {number}: {problem}") from None

    found = [
        cell.metadata.nbgrader.grade_id for cell in notebook.cells if "nbgrader" in cell.metadata
    ]
    for key, exercise in exercises.items():
        for role in ("answer", "check") if isinstance(exercise, Checked) else ("written",):
            if (count := found.count(_grade_id(key, role))) != 1:
                form = FORMS[role].format(key=key, name=exercise.name)
                raise CourseError(f"{key} needs one {role} cell, and has {count}. {form}")
    return notebook


def students_copy(solution: NotebookNode) -> NotebookNode:
    """An annotated solution with no answers, no outputs, and nothing that is about them."""
    notebook = copy.deepcopy(solution)
    for cell in notebook.cells:
        cell.source = without_solutions(cell.source, cell.cell_type)
        cell.metadata.pop("nbgrader", None)
        if cell.metadata.pop(VARIES, None):
            cell.metadata.tags.remove(NOT_COMPARED)
            if not cell.metadata.tags:
                del cell.metadata["tags"]
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    notebook.cells = [cell for cell in notebook.cells if cell.source]
    return notebook


def _metadata(cell: NotebookNode, exercises: dict[str, Exercise]) -> dict[str, Any]:
    tags = [tag for tag in cell.metadata.get("tags", []) if tag == "demo"]
    visible = without_solutions(cell.source, cell.cell_type)
    has_solution = "BEGIN SOLUTION" in cell.source
    nbgrader = None
    if cell.cell_type == "code":
        tree = ast.parse(as_python(visible))
        checks = [key for node in ast.walk(tree) if (key := checked_id(node))]
        if checks or "check_steps(" in visible:
            tags.append("nbval-check-output")
        if has_solution:
            names = defined_names(tree)
            own = [key for key, exercise in exercises.items() if exercise.name in names]
            nbgrader = _nbgrader(_grade_id(own[0] if own else cell.id, "answer"), solution=True)
        elif checks and checks[0] in exercises and "demo" not in tags:
            if checks[1:] or not checked_id(getattr(tree.body[-1], "value", tree)):
                raise CourseError("one check ends a cell, so that its verdict is shown")
            nbgrader = _nbgrader(_grade_id(checks[0], "check"), _points(exercises[checks[0]]))
    elif written := WRITTEN.match(cell.source):
        if written[1] not in exercises:
            raise CourseError(
                f"{written[1]} is not one of this notebook's ids: {', '.join(exercises)}"
            )
        points = _points(exercises[written[1]])
        nbgrader = _nbgrader(_grade_id(written[1], "written"), points, solution=True)
    elif has_solution:
        # nbgrader takes a Markdown solution only as something to grade, here for no points.
        nbgrader = _nbgrader(_grade_id(cell.id, "derivation"), 0, solution=True)
    if reason := _why_it_varies(cell):
        tags.append(NOT_COMPARED)
    slideshow = cell.metadata.get("slideshow")
    metadata = {"tags": tags, VARIES: reason, "nbgrader": nbgrader, "slideshow": slideshow}
    return {key: value for key, value in metadata.items() if value}


def _why_it_varies(cell: NotebookNode) -> str:
    reason = str(cell.metadata.get(VARIES) or "").strip()
    if NOT_COMPARED in cell.metadata.get("tags", []) and not reason:
        raise CourseError(f'the tag {NOT_COMPARED} needs a reason, as "{VARIES}" in the metadata')
    return reason


def _new_id(number: int, cell: NotebookNode) -> str:
    """For a cell from an editor that gives no ids."""
    return hashlib.sha256(f"{number} {cell.source}".encode()).hexdigest()[:8]


def _points(exercise: Exercise) -> float:
    return 0 if exercise.optional else exercise.points


def _grade_id(key: str, role: str) -> str:
    return f"{key.replace('.', '-')}-{role}"  # nbgrader allows no dot


def _nbgrader(grade_id: str, points: float | None = None, solution: bool = False) -> dict[str, Any]:
    return {
        "grade_id": grade_id,
        "grade": points is not None,
        "solution": solution,
        "locked": not solution,
        "task": False,
        "schema_version": 3,
        **({} if points is None else {"points": points}),
    }
