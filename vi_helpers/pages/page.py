"""Templates for whole pages. Each extends page.html, which has the look that they all share."""

import html
import re

import jinja2
from markupsafe import Markup

from vi_helpers.pages.markdown import as_html
from vi_helpers.pages.maths import typeset


def templates(*packages: str) -> jinja2.Environment:
    """Those in the `templates` folder of each package. Every value in them is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*map(jinja2.PackageLoader, [*packages, __package__])]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"markdown": as_html, "maths": typeset, "message": message}
    return environment


def message(text: str) -> Markup:
    """One of our own plain messages, with its line breaks, and with `backticks` set as code."""
    with_code = re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text, quote=False))
    return Markup(f'<span class="message">{with_code}</span>')
