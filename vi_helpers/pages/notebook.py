"""One of our pages as a notebook, in a single cell of Markdown that holds the page's HTML.

JupyterLab removes style sheets and MathML from a notebook. So each style is put into its tags,
and each formula becomes LaTeX again, which JupyterLab typesets.
"""

import html
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

SECTION_END = "</section>"
FORMULA_OR_TAG = re.compile(r"(<math\b.*?</math>|<[^>]*>)", re.DOTALL)
HEADING = re.compile(r"<h[1-6]>.*?</h[1-6]>", re.DOTALL)
BLOCK_TAG = re.compile(r"</?(div|p)\b[^>]*>")
LATEX = re.compile(r"<annotation[^>]*>(.*)</annotation>", re.DOTALL)
CLASSES = re.compile(r'class="([^"]*)"')
# With the ids of exercises in it, the grader would take the notebook for a student's work.
ID = re.compile(r' id="[^"]*"')
RULE_FOR_CLASSES = re.compile(r"^(\.[\w-]+(?:, \.[\w-]+)*) \{(.*)\}$", re.MULTILINE)
VARIABLE = re.compile(r"(--[\w-]+): ([^;}]+)")
# Text must not be read as Markdown or as maths. No formula can begin or end inside a span.
AS_TEXT = str.maketrans(
    {"\n": "&#10;", "\r": "", "`": "&#96;", "$": "<span>&#36;</span>", "\\": "<span>&#92;</span>"}
)


def as_notebook(page: bytes) -> bytes:
    head, _, rest = page.decode().partition("<body>")
    sections = rest.rpartition("</body>")[0].split(SECTION_END)
    css = head.partition("<style>")[2]
    source = f"<div>{SECTION_END.join(_section(each, css) for each in sections)}</div>"
    cell = {"cell_type": "markdown", "id": "page", "metadata": {}, "source": source}
    kernel = {"name": "python3", "display_name": "Python 3"}  # or JupyterLab would ask for one
    notebook = {"cells": [cell], "metadata": {"kernelspec": kernel}}
    return json.dumps(notebook | {"nbformat": 4, "nbformat_minor": 5}, indent=1).encode()


@lru_cache(maxsize=100)  # a class's pages have most of their sections in common
def _section(section: str, css: str) -> str:
    pieces = FORMULA_OR_TAG.split(HEADING.sub(_on_one_line, section))
    styles = _styles_of_classes(css)
    return "".join(_converted(piece, styles) for piece in pieces)


def _on_one_line(heading: re.Match[str]) -> str:
    """JupyterLab adds a link to each heading, which would go on a line below a paragraph."""
    return BLOCK_TAG.sub("", heading[0])


def _converted(piece: str, styles: Mapping[str, str]) -> str:
    if piece.startswith("<math"):
        return _as_latex(piece)
    if piece.startswith("<"):
        return CLASSES.sub(lambda found: _as_style(found[1].split(), styles), ID.sub("", piece))
    return piece.translate(AS_TEXT)


def _as_latex(mathml: str) -> str:
    [annotation] = LATEX.findall(mathml)
    latex = re.sub(r"\s*[\r\n]\s*", "\n", html.unescape(annotation))  # a blank line ends the HTML
    latex = latex.replace("<", "< ")  # which begins no tag
    dollars = "$$" if mathml.startswith('<math display="block"') else "$"
    return f"<span>{dollars}{latex}{dollars}</span>" if latex.strip() else ""


def _as_style(classes: list[str], styles: Mapping[str, str]) -> str:
    style = "; ".join(styles[name] for name in classes if name in styles)
    return f'style="{html.escape(style)}"' if style else ""


@lru_cache(maxsize=1)
def _styles_of_classes(css: str) -> dict[str, str]:
    """From the rules of one line that name nothing but classes."""
    for name, value in VARIABLE.findall(css):
        css = css.replace(f"var({name})", value.strip())
    rules = defaultdict(list)
    for selectors, declarations in RULE_FOR_CLASSES.findall(css):
        for name in re.findall(r"[\w-]+", selectors):
            rules[name].append(declarations.strip())
    return {name: "; ".join(declarations) for name, declarations in rules.items()}
