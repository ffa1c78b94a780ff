"""Markdown with LaTeX, read much as JupyterLab reads it. Nothing in it can run, link or load."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache

import mistune
from markupsafe import Markup, escape

from vi_helpers.pages.maths import typeset

# Maths is lifted out first, or Markdown would take its underscores and backslashes for its own.
CODE_OR_MATHS = re.compile(
    r"""(?P<code>^\ *```.*?^\ *```|`[^`\n]+`|\\\$)
    | \$\$(?P<display>.+?)\$\$
    | \\\\?\[(?P<brackets>(?:(?!\\\[).){1,5000}?)\\\\?\]
    | (?P<environment>\\begin\{(?P<name>[a-zA-Z]+\*?)\}.{1,5000}?\\end\{(?P=name)\})
    | \\\\?\((?P<parentheses>(?:(?!\\\().){1,1000}?)\\\\?\)
    | \$(?P<inline>(?:\\.|[^$\\\n]|\n(?!\ *\n))+)\$""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
LIFTED = re.compile("\ue000([0-9]{1,6})\ue001")  # characters that are reserved for private use
TAB_STOP = ' tabindex="0"'  # so that the arrow keys can scroll what is too wide
PICTURE = re.compile(r'<img data-picture="(\w+)">')


class InertRenderer(mistune.HTMLRenderer):
    """Nothing that the writer typed goes into a tag, but for a pasted picture's plain name."""

    def link(self, text: str, url: str, title: str | None = None) -> str:
        is_web = url.startswith(("http:", "https:")) and escape(url) != text
        return f"{text} ({escape(url)})" if is_web else text

    def image(self, text: str, url: str, title: str | None = None) -> str:
        if pasted := re.fullmatch(r"attachment:(\w+)", url):
            return f'<img data-picture="{pasted[1]}">'
        return _no_picture(url)

    def heading(self, text: str, level: int, **attrs: object) -> str:
        return f"<p><b>{text}</b></p>\n"  # so that no answer can pass for a part of the page

    def block_code(self, code: str, info: str | None = None) -> str:
        return f"<pre>{escape(code)}</pre>\n"

    def inline_html(self, html: str) -> str:
        return "<br>" if re.fullmatch(r"<br */?>", html) else str(escape(html))


_markdown = mistune.create_markdown(renderer=InertRenderer(), plugins=["table", "strikethrough"])


def as_html(
    text: str, picture: Callable[[str], str] = lambda name: "", alts: Mapping[str, str] = {}
) -> Markup:
    """`picture` gives the data address of a pasted picture from its name, or "" for none.

    `alts` has the descriptions of any of them, by name.
    """

    def shown(tag: re.Match[str]) -> str:
        address, alt = picture(tag[1]), escape(alts.get(tag[1]) or "A pasted picture")
        return f'<img alt="{alt}" src="{address}">' if address else _no_picture(tag[1])

    return Markup(PICTURE.sub(shown, _without_pictures(text)))


def as_comment(text: str) -> Markup:
    """A marker's comment, in which a new line stays one."""
    return as_html(re.sub(r"\r?\n", "  \n", text))


@lru_cache(maxsize=1024)
def _without_pictures(text: str) -> str:
    formulas: dict[str, str] = {}

    def lift(match: re.Match[str]) -> str:
        if match["code"]:
            return match[0]
        displayed = match["display"] or match["brackets"] or match["environment"]
        number = str(len(formulas))
        latex = displayed or match["inline"] or match["parentheses"]
        formulas[number] = typeset(latex, displayed=bool(displayed))
        return f"\ue000{number}\ue001"

    try:
        html = str(_markdown(CODE_OR_MATHS.sub(lift, text)))
    except RecursionError:
        return f"<pre>{escape(text)}</pre>"
    html = LIFTED.sub(lambda place: formulas.pop(place[1], ""), html)
    may_scroll = "<math" in html or "<table" in html
    return f'<div class="prose"{TAB_STOP if may_scroll else ""}>{html}</div>'


def _no_picture(name: str) -> str:
    return f'<span class="untypeset">[A picture that cannot be shown: {escape(name[:80])}]</span>'
