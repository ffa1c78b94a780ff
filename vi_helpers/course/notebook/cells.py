"""The conventions of a course notebook's cells: solution markers, checks and written answers."""

import ast
import difflib
import re

from vi_helpers.checking import CourseError

WRITTEN = re.compile(r"\s*\*\*Answer \(([\w.]+)\):\*\*")
# A line of Markdown that says how to check the displayed maths after it.
NOTE = re.compile(r"^<!-- (given|also|const|definition|unchecked|wrong)([ \d]*): (.*) -->\n", re.M)
# One that says where a number in the prose comes from.
NUMBER_NOTE = re.compile(r"^<!-- number ([-−]?[\d.].*) -->$\n?", re.M)
# In the metadata of a cell whose output nbval must not compare, this key has the reason.
VARIES = "output_varies"
RUNS_ITS_CODE = ("time", "capture", "prun")  # IPython's magics that run code as it is


def without_notes(markdown: str) -> str:
    """Less the notes, which are for the tests."""
    return NUMBER_NOTE.sub("", NOTE.sub("", markdown))


def without_solutions(source: str, cell_type: str) -> str:
    """A cell's source, less everything between its solution markers, and its notes to the tests."""
    if cell_type == "markdown":
        source = without_notes(source)
    form = "<!-- ### {} SOLUTION -->" if cell_type == "markdown" else "### {} SOLUTION"
    begin, end = form.format("BEGIN"), form.format("END")
    kept, inside = [], False
    for line in source.splitlines():
        if line.strip() in (begin, end):
            if inside != (line.strip() == end):
                raise CourseError(f"`{line.strip()}` is out of turn: markers come in pairs")
            inside = not inside
        elif _is_mistyped_marker(line):
            raise CourseError(f"`{line.strip()}` looks like a mistyped `{begin}` or `{end}`")
        elif not inside:
            kept.append(line)
    if inside:
        raise CourseError(f"`{begin}` has no `{end}`")
    return "\n".join(kept).rstrip()


def _is_mistyped_marker(line: str) -> bool:
    """Such a line would leave an answer in the students' copy. "# Exact solution" is not one."""
    if re.search(r"(BEGIN|START|END)[\W_]*SOLUTION|(#|<!--)\W*SOLUTIONS?\W*$", line):
        return True
    comment = re.search(r"(?:#|<!--)(.*)", line)
    words = re.findall(r"[a-z]+", comment[1].lower()) if comment else []
    if len(words) not in (1, 2):
        return False
    if len(words) == 1:
        return words[0] in ("beginsolution", "endsolution")
    return any(_opens_or_closes(a) and _means_solution(b) for a, b in (words, words[::-1]))


def _opens_or_closes(word: str) -> bool:
    return word in ("start", "end", "stop") or _is_near(word, "begin")


def _means_solution(word: str) -> bool:
    return word in ("sol", "soln") or _is_near(word, "solution")


def _is_near(word: str, meant: str) -> bool:
    return difflib.SequenceMatcher(None, word, meant).ratio() >= 0.8


def as_python(source: str) -> str:
    """A code cell as plain Python: `%time`, `!ls` and `kl??` become calls, as IPython has them."""
    from IPython.core.inputtransformer2 import TransformerManager  # which a browser lacks

    first, _, body = source.lstrip().partition("\n")
    if first.startswith(tuple(f"%%{magic}" for magic in RUNS_ITS_CODE)):
        source = body
    return TransformerManager().transform_cell(source)


def checked_id(node: ast.AST) -> str | None:
    """The id in `check("id", ...)`, if this node is such a call."""
    match node:
        case ast.Call(
            func=ast.Name(id="check") | ast.Attribute(attr="check"),
            args=[ast.Constant(value=str(exercise_id)), *_],
        ):
            return exercise_id
    return None


def has_check(exercise_id: str, source: str) -> bool:
    """Whether a cell seems to check this exercise, even if it has a syntax error."""
    call = rf"""^[^#\n]*check\(\s*["']{re.escape(exercise_id)}["']"""
    return bool(re.search(call, source, re.M))


def seems_to_define(name: str, source: str) -> bool:
    """Whether a cell sets this name, even if it has a syntax error."""
    return bool(re.search(rf"^\s*(def\s+)?{re.escape(name)}\s*[=(]", source, re.M))


def defined_names(tree: ast.Module) -> set[str]:
    """The names that a cell's top-level assignments and `def`s bind."""
    names = set()
    for statement in tree.body:
        match statement:
            case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                names.add(name)
    return names
