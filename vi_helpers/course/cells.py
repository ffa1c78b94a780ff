"""The conventions of a course notebook's cells: solution markers, checks and written answers."""

import ast
import re

from vi_helpers.checking import CourseError

WRITTEN = re.compile(r"\s*\*\*Answer \(([\w.]+)\):\*\*")
_MARKER_LIKE = re.compile(
    r"(#|<!--)\W*(begin|end|start)\W*sol|(#|<!--)\W*\w+\W+solutions?\W*$|(?-i:SOLUTION)", re.I
)


def without_solutions(source: str, cell_type: str) -> str:
    """A cell's source, less everything between its solution markers."""
    form = "<!-- ### {} SOLUTION -->" if cell_type == "markdown" else "### {} SOLUTION"
    begin, end = form.format("BEGIN"), form.format("END")
    kept, inside = [], False
    for line in source.splitlines():
        if line.strip() in (begin, end):
            if inside != (line.strip() == end):
                raise CourseError(f"`{line.strip()}` is out of turn: markers come in pairs")
            inside = not inside
        elif _MARKER_LIKE.search(line):
            raise CourseError(f"`{line.strip()}` looks like a mistyped `{begin}` or `{end}`")
        elif not inside:
            kept.append(line)
    if inside:
        raise CourseError(f"`{begin}` has no `{end}`")
    return "\n".join(kept).rstrip()


def checked_id(node: ast.AST) -> str | None:
    """The id in `check("id", ...)`, if this node is such a call."""
    match node:
        case ast.Call(
            func=ast.Name(id="check") | ast.Attribute(attr="check"),
            args=[ast.Constant(value=str(exercise_id)), *_],
        ):
            return exercise_id
    return None


def defined_names(tree: ast.Module) -> set[str]:
    """The names that a cell's top-level assignments and `def`s bind."""
    names = set()
    for statement in tree.body:
        match statement:
            case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                names.add(name)
    return names
