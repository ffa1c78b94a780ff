"""From the pages to HTML. This file has Sphinx's settings, and is also its extension."""

import re
from collections.abc import Sequence
from html import escape
from io import StringIO
from pathlib import Path
from typing import Any

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective, docutils_namespace, patch_docutils
from sphinx.writers.html5 import HTML5Translator

from vi_helpers.checking import CourseError

HERE = Path(__file__).parent
DEFERRED = {"defer": "defer"}
SETTINGS = {
    "project": "Variational inference",
    "extensions": ["myst_nb", __name__],
    "nb_execution_mode": "off",
    "nb_merge_streams": True,
    "nb_render_markdown_format": "myst",
    "myst_enable_extensions": ["amsmath", "colon_fence", "dollarmath", "strikethrough"],
    "myst_dmath_double_inline": True,
    "myst_dmath_allow_labels": False,
    "myst_heading_anchors": 6,
    "suppress_warnings": ["myst.header"],  # Jupyter lets a heading skip a level
    "smartquotes": False,
    "highlight_language": "none",
    "templates_path": [str(HERE / "theme")],
    "html_title": "Variational inference",
    "html_theme": "sphinx_book_theme",
    "html_theme_options": {
        "navbar_persistent": [],
        "use_download_button": False,
        "use_fullscreen_button": False,
        "footer_content_items": ["licence.html"],
        "pygments_light_style": "a11y-high-contrast-light",
        "pygments_dark_style": "a11y-high-contrast-dark",
    },
    "html_context": {"default_mode": "auto"},
    "html_math_renderer": "katex",
    "html_copy_source": False,
    "html_use_index": False,
    "html_static_path": [str(HERE / "static")],
    "html_css_files": ["katex/katex.min.css", "book.css", "sliders/sliders.css", "boxes/boxes.css"],
    "html_js_files": [
        ("katex/katex.min.js", DEFERRED),
        ("katex/auto-render.min.js", DEFERRED),
        ("book.js", {"type": "module"}),
        ("sliders/sliders.js", DEFERRED),
        ("boxes/main.js", {"type": "module"}),
    ],
}
UNUSED = ["**/*.map", "**/*.po", "**/*.mo", "scripts/fontawesome.js", "*-macros.html"]


def build(pages: Path, site: Path, left_out: Sequence[str]) -> None:
    """`left_out` has patterns for files among the pages that are none. Any warning is an error."""
    warnings = StringIO()
    settings = SETTINGS | {"exclude_patterns": list(left_out)}
    doctrees = pages.with_name("doctrees")
    with patch_docutils(), docutils_namespace():
        Sphinx(pages, None, site, doctrees, "html", settings, status=None, warning=warnings).build()
    if said := re.sub(r"\x1b\[[\d;]*m", "", warnings.getvalue()).strip():
        said = said.replace(str(pages.resolve()), "…")
        raise CourseError(
            f"The book was not written, because of these faults in its pages:\n{said}"
        )
    for pattern in UNUSED:
        for path in list((site / "_static").glob(pattern)):
            path.unlink()
    (site / ".nojekyll").touch()  # or GitHub Pages would leave out _static/


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("fold", Fold)
    app.add_html_math_renderer("katex", (_inline_maths, None), (_displayed_maths, None))
    app.connect("doctree-read", _warn_of_remote_pictures)
    app.connect("html-page-context", _escape_printed_title, priority=900)
    return {"parallel_read_safe": True}


class Fold(SphinxDirective):
    """Its content is shown when its label is pressed."""

    has_content = True
    required_arguments = 1
    final_argument_whitespace = True
    option_spec = {"class": directives.class_option}

    def run(self) -> list[nodes.Node]:
        opening = f"<details><summary>{escape(self.arguments[0])}</summary>"
        parts = [_html(opening), *self.parse_content_to_nodes(), _html("</details>")]
        return [nodes.container("", *parts, classes=self.options["class"], is_div=True)]


def _html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")


def _inline_maths(writer: HTML5Translator, node: nodes.math) -> None:
    writer.body.append(rf'<span class="math">\({escape(node.astext())}\)</span>')
    raise nodes.SkipNode


def _displayed_maths(writer: HTML5Translator, node: nodes.math_block) -> None:
    writer.body.append(rf'<span class="math vi-display">\[{escape(node.astext())}\]</span>')
    raise nodes.SkipNode


def _escape_printed_title(
    app: Sphinx, name: str, template: str, context: dict[str, Any], page: nodes.document | None
) -> None:
    """The theme writes this text into the page as if it were HTML."""
    context["pagetitle"] = escape(context.get("pagetitle", ""))


def _warn_of_remote_pictures(app: Sphinx, page: nodes.document) -> None:
    for picture in page.findall(nodes.image):
        if "://" in picture["uri"]:
            todo = "The book loads nothing from elsewhere, so put it in the chapter's folder."
            message = f"{picture['uri']} is a picture on another site. {todo}"
            logging.getLogger(__name__).warning(message, location=picture)
