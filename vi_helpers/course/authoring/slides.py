"""`vi-course slides`: a lecture as one page, which presents and prints with no network.

pages/templates/jupyterlab.js divides a running notebook into slides by the same rule as here.
"""

import base64
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import nbformat
from markupsafe import Markup
from nbformat import NotebookNode

from vi_helpers.checking import CourseError
from vi_helpers.course.authoring.execute import run_all
from vi_helpers.course.notebook.recognise import read_cells
from vi_helpers.course.saving import save
from vi_helpers.pages.markdown import TAB_STOP, as_html
from vi_helpers.pages.page import templates
from vi_helpers.pages.pictures import as_jpeg, data_address

HEADING = re.compile(r"(##?) +(.+)")
NOTES = "**Notes.**"
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
PICTURE = re.compile(r"!\[([^\]\n]*)\]\(([^)\s]+)\)")
FIGURE = Markup(
    '<img class="vi-figure" alt="{alt}" width="{width}" src="data:{kind};base64,{content}">'
)
SET_UP, STILL = 'class="vi-lecture"', 'class="vi-still"'  # in the outputs of `prepare` and `live`


@dataclass
class Slide:
    title: str
    steps: list[Markup]  # a key press shows the next
    notes: list[Markup] = field(default_factory=list)


def export(path: Path, out: Path, with_notes: bool = False) -> Iterator[str]:
    """Write the page to `out`, and yield the lines of a summary as it goes."""
    notebook = _read_lecture(path)
    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
        raise CourseError(f"--out names the page to write, such as {path.stem}.html, not {out}.")
    out.parent.mkdir(parents=True, exist_ok=True)
    if not all(map(_has_run, notebook.cells)):
        yield f"Running {path.name} for its figures. The file itself is not changed."
        run_all(notebook, path)
    slides = slides_of(notebook, path.parent)
    template = templates().get_template("slides.html")
    page = template.render(slides=slides, with_notes=with_notes, nonce=secrets.token_hex())
    save(out, page.encode())
    notes = "with" if with_notes else "without"
    yield f"Wrote {out}, {notes} the speaker's notes. Slides: {len(slides)}."
    yield "Open it in a browser. The arrow keys present it, and printing it gives a handout."


def slides_of(notebook: NotebookNode, folder: Path) -> list[Slide]:
    """A heading starts a slide. Each later cell is its notes, or one more step of it."""
    slides: list[Slide] = []
    for cell in notebook.cells:
        text = _text(cell)
        if heading := HEADING.match(text):
            body = _prose(text[heading.end() :], cell, folder)
            slides.append(Slide(heading[2], [_heading(heading[2], len(heading[1])) + body]))
        elif slides and text.startswith(NOTES):
            slides[-1].notes.append(_prose(text, cell, folder))
        elif slides and (step := _prose(text, cell, folder) if text else _outputs(cell)):
            slides[-1].steps.append(step)
    return slides


def _read_lecture(path: Path) -> NotebookNode:
    if not path.is_file():
        nearby = [*Path().glob("lecture*.ipynb"), *Path().glob("*/lecture*.ipynb")]
        found = f" These are here: {', '.join(sorted(map(str, nearby)))}." if nearby else ""
        advice = found or " `vi-course init` copies the lectures into my-course."
        raise CourseError(f"There is no notebook {path}.{advice}")
    try:
        read_cells(path.read_bytes())  # which says what a file is, if it is no notebook
        notebook = nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError) as problem:
        raise CourseError(f"{path.name}: {problem}") from None
    if not any(cell.cell_type == "code" and "prepare()" in cell.source for cell in notebook.cells):
        raise CourseError(f"{path.name} is not a lecture: none of its cells calls prepare().")
    if not any(HEADING.match(_text(cell)) for cell in notebook.cells):
        raise CourseError(f"{path.name} has no slides. Each starts with a heading, as in ## Title.")
    return notebook


def _has_run(cell: NotebookNode) -> bool:
    if cell.cell_type != "code" or not cell.source.strip():
        return True
    has_failed = any(output.output_type == "error" for output in cell.outputs)
    return cell.execution_count is not None and not has_failed


def _text(cell: NotebookNode) -> str:
    return COMMENT.sub("", cell.source).strip() if cell.cell_type == "markdown" else ""


def _heading(title: str, level: int) -> Markup:
    """`as_html` writes a heading as a bold paragraph, whose words are kept."""
    words = re.sub(r"</?(div|p|b)\b[^>]*>", "", as_html(f"# {title}"))
    return Markup(f"<h{level}>{words.strip()}</h{level}>")


def _prose(text: str, cell: NotebookNode, folder: Path) -> Markup:
    """With the pictures that were pasted into the cell, or that lie beside the notebook."""
    addresses: dict[str, str] = {}
    alts: dict[str, str] = {}

    def carried(picture: re.Match[str]) -> str:
        jpeg = as_jpeg(_content(unquote(picture[2]), cell, folder))
        if jpeg is None:
            return picture[0]
        name = str(len(addresses))
        addresses[name], alts[name] = data_address(jpeg), picture[1]
        return f"![](attachment:{name})"

    html = as_html(PICTURE.sub(carried, text), lambda name: addresses.get(name, ""), alts)
    return html.replace(Markup(f"{TAB_STOP}>"), Markup(">"), 1)  # nothing on a slide scrolls


def _content(name: str, cell: NotebookNode, folder: Path) -> bytes:
    pasted = [*cell.get("attachments", {}).get(name.removeprefix("attachment:"), {}).values()]
    try:
        return base64.b64decode(pasted[0]) if pasted else (folder / name).read_bytes()
    except (OSError, ValueError):
        return b""


def _outputs(cell: NotebookNode) -> Markup:
    """What a cell of code shows. A widget is shown by its still."""
    shown = [_output(output) for output in cell.get("outputs", [])]
    if any(SET_UP in each for each in shown):
        return Markup()
    return Markup().join([each for each in shown if STILL in each] or shown)


def _output(output: NotebookNode) -> Markup:
    data = output.get("data", {})
    for kind in ("image/png", "image/jpeg"):
        if kind in data:
            metadata = output.metadata.get(kind, {})
            alt, width = metadata.get("alt", "A figure"), metadata.get("width", "")
            return FIGURE.format(alt=alt, width=width, kind=kind, content=data[kind].strip())
    if "text/html" in data:
        return Markup(data["text/html"])
    if formula := data.get("text/markdown") or data.get("text/latex"):
        return as_html(formula)
    text = output.text if output.get("name") == "stdout" else data.get("text/plain", "")
    return Markup("<pre>{}</pre>").format(text) if text.strip() else Markup()
