"""A notebook as a page to read. The result is a notebook again, whose Markdown is MyST."""

import ast
import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import nbformat
from markupsafe import Markup
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from vi_helpers.book.outputs import Outputs
from vi_helpers.book.wording import for_the_book
from vi_helpers.course import saving
from vi_helpers.course.authoring.execute import run_all
from vi_helpers.course.authoring.own_chapter import files_to_hand_out
from vi_helpers.course.authoring.slides import NOTES
from vi_helpers.course.authoring.student_copy import KERNEL
from vi_helpers.course.notebook.cells import WRITTEN, as_python, without_notes, without_solutions

LONGEST_OPEN_CODE = 14  # lines
MARKER = re.compile(r"^.*### (?:BEGIN|END) SOLUTION.*\n?", re.M)
ONLY_DRAWS = re.compile(r"(plots|explore)\.[\w.]+\(.*\)")
ASKS_FOR_SOURCE = re.compile(r"^([\w.]+)\?\?$", re.M)
BOX = Markup('<div class="vi-box" data-exercise="{}"></div>')
WORK = Markup('<div class="vi-work" data-notebook="{}"></div>')
LINK = Markup('<p class="vi-go"><a href="{}">{}</a></p>')


def chapter(name: str, notebook: NotebookNode, outputs: Outputs) -> NotebookNode:
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    parts: list[str | NotebookNode] = []
    for cells in _passages(notebook.cells):
        if _role(cells[0]):
            parts += _exercise(cells)
        elif cells[0].cell_type == "markdown":
            parts.append(for_the_book(_prose(cells[0])))
        elif cells[0].cell_type == "code":
            parts += _code(name, cells[0], code, outputs)
    return _page(parts)


def lecture(name: str, notebook: NotebookNode, outputs: Outputs) -> NotebookNode:
    parts: list[str | NotebookNode] = []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            parts.append(_results(outputs.of(name, cell)))
        elif cell.source.startswith(NOTES):
            parts.append(_folded("Speaker's notes", _prose(cell).removeprefix(NOTES).strip()))
        elif cell.cell_type == "markdown":
            parts.append(_prose(cell))
    parts[0] = str(parts[0]).replace("# ", "# Lecture: ", 1)
    parts.insert(1, LINK.format(f"{name}-slides.html", "Open this lecture as slides"))
    return _page(parts)


def run_copy(name: str, folder: Path, scratch: Path) -> Path:
    """The students' copy of an own chapter, run, since a solution's outputs may show answers."""
    notebook = nbformat.read(folder / "notebooks" / f"{name}.ipynb", as_version=4)
    solution = nbformat.read(folder / "solutions" / f"{name}.ipynb", as_version=4)
    metadata = {cell.id: cell.metadata for cell in solution.cells}
    for cell in notebook.cells:
        cell.metadata = metadata[cell.id]
        cell.metadata.tags = ["raises-exception"]  # as one that needs an answer may
    path = scratch / f"{name}.ipynb"
    saving.write_all(scratch, files_to_hand_out(folder).items())
    run_all(notebook, path)
    nbformat.write(notebook, path)
    return path


def _page(parts: Iterable[str | NotebookNode]) -> NotebookNode:
    cells = [new_markdown_cell(str(part)) if isinstance(part, str) else part for part in parts]
    cells = [cell for cell in cells if cell.get("outputs", cell.source)]
    language = {"name": "python", "pygments_lexer": "ipython3"}
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL, "language_info": language})


def _prose(cell: NotebookNode) -> str:
    """A picture that was pasted into the cell goes into the text."""
    text = without_notes(cell.source)
    for name, pasted in cell.get("attachments", {}).items():
        for kind, content in pasted.items():
            text = text.replace(f"attachment:{name}", f"data:{kind};base64,{content.strip()}")
    return text


def _folded(label: str, content: str, kind: str = "") -> str:
    return f"::::::{{fold}} {label}\n:class: vi-fold {kind}\n\n{content}\n::::::"


def _fenced(code: str) -> str:
    return f"`````ipython3\n{code.rstrip()}\n`````"


def _role(cell: NotebookNode) -> str:
    """`derivation`, `answer`, `check` or `written`, as student_copy.py names them, or nothing."""
    return cell.metadata.get("nbgrader", {}).get("grade_id", "").rpartition("-")[2]


def _passages(cells: Sequence[NotebookNode]) -> list[list[NotebookNode]]:
    """Each cell by itself, except that the cells of one exercise stay together."""
    passages: list[list[NotebookNode]] = []
    for cell in cells:
        before = {_role(each) for each in passages[-1]} if passages else {""}
        is_another = _role(cell) in ("answer", "written") and before != {"derivation"}
        if not _role(cell) or "" in before or is_another:
            passages.append([])
        passages[-1].append(cell)
    return passages


def _exercise(cells: list[NotebookNode]) -> Iterator[str]:
    """Its box, and then its solution. A check's stored verdict is not the reader's."""
    for cell in cells:
        role, shown = _role(cell), without_solutions(cell.source, cell.cell_type)
        if role in ("derivation", "written"):
            yield WRITTEN.sub("", shown)
        if role in ("answer", "written"):
            key = cell.metadata.nbgrader.grade_id.rpartition("-")[0]
            is_an_exercise = key != cell.id
            yield BOX.format(key.replace("-", ".")) if is_an_exercise else _fenced(shown)
    if solutions := [_solution(cell) for cell in cells if MARKER.search(cell.source)]:
        yield _folded("Solution", "\n\n".join(solutions), kind="vi-solution no-search")


def _solution(cell: NotebookNode) -> str:
    if cell.cell_type == "markdown":
        inside = "\n\n".join(MARKER.split(_prose(cell))[1::2])
        return inside.removeprefix("**Solution.**").strip()
    pieces = MARKER.split(cell.source)
    is_a_body = " ### BEGIN" in cell.source  # and otherwise it replaces `answer = ...`
    return _fenced("".join(pieces if is_a_body else pieces[1::2]))


def _code(
    name: str, cell: NotebookNode, every: list[NotebookNode], outputs: Outputs
) -> Iterator[str | NotebookNode]:
    if cell is every[0]:
        yield _folded("Set-up code", _fenced(cell.source))
        return
    if _call_in(cell, "progress"):
        yield WORK.format(name)
        return
    match _call_in(cell, "practice"):
        case ast.Call(args=[ast.Constant(value=family), ast.Constant(value=number)]):
            query = urlencode({"family": family, "number": number})
            yield LINK.format(f"practice.html?{query}", "Open the problem")
            return
    if (asked := ASKS_FOR_SOURCE.search(cell.source)) and (source := _source(asked[1], every)):
        yield _folded(f"The source of {asked[1]}", _fenced(source))
        return
    lines = len(cell.source.splitlines())
    if lines > LONGEST_OPEN_CODE:
        yield _folded(f"Code, {lines} lines", _fenced(cell.source))
    elif ONLY_DRAWS.fullmatch(cell.source):
        yield _folded("Code", _fenced(cell.source))
    else:
        yield _fenced(cell.source)
    yield _results(outputs.of(name, cell))
    if query := _steps_in(cell):
        yield LINK.format(f"check.html?{query}", "Change this derivation, and check it")


def _results(outputs: list[NotebookNode]) -> NotebookNode:
    """myst-nb leaves out a cell that has no source."""
    return new_code_cell("...", outputs=outputs, metadata={"tags": ["remove-input"]})


def _statements(cell: NotebookNode) -> list[ast.stmt]:
    return ast.parse(as_python(cell.source)).body


def _call_in(cell: NotebookNode, function: str) -> ast.Call | None:
    """The call of this function that ends the cell, if one does."""
    match _statements(cell):
        case [*_, ast.Expr(value=ast.Call() as call) | ast.Assign(value=ast.Call() as call)]:
            return call if ast.unparse(call.func) == function else None
    return None


def _source(name: str, cells: list[NotebookNode]) -> str:
    """What `name??` shows, if the name is one that the notebook imports from the library."""
    first, *attributes = name.split(".")
    for statement in (each for cell in cells for each in _statements(cell)):
        if isinstance(statement, ast.ImportFrom) and str(statement.module).startswith("vi_helpers"):
            for alias in statement.names:
                if (alias.asname or alias.name) == first:
                    found: Any = __import__(str(statement.module), fromlist=[alias.name])
                    for attribute in [alias.name, *attributes]:
                        found = getattr(found, attribute)
                    return inspect.getsource(found)
    return ""


def _steps_in(cell: NotebookNode) -> str:
    """The query that opens the cell's `check_steps` on its page, if it is given plain text."""
    call = _call_in(cell, "check_steps")
    if not call or len(call.args) != 1:
        return ""
    assigned = [each for each in _statements(cell) if isinstance(each, ast.Assign)]
    values = {ast.unparse(each.targets[0]): each.value for each in assigned}
    with suppress(ValueError):
        steps = ast.literal_eval(values.get(ast.unparse(call.args[0]), call.args[0]))
        options = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
        given, constant = options.pop("given", []), options.pop("up_to_constant_in", [])
        if isinstance(steps, str) and list is type(given) is type(constant) and not options:
            query = {"steps": steps.strip(), "given": "\n".join(given)}
            query["constant"] = ",".join(constant)
            return urlencode({key: text for key, text in query.items() if text}, quote_via=quote)
    return ""
