"""A cell's stored outputs, as the book shows them. Each picture becomes a WebP file."""

import hashlib
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from markupsafe import Markup
from nbformat import NotebookNode
from nbformat.v4 import new_output
from PIL import Image

from vi_helpers.course.authoring.slides import SET_UP

FIGURE = Markup(
    '<img class="vi-figure dark-light" src="{src}" alt="{alt}" width="{width}" height="{height}" '
    'loading="lazy">'
)


@dataclass(frozen=True)
class Outputs:
    """`widgets` has the HTML of each widget, by its notebook's name and its cell's id."""

    site: Path
    widgets: Mapping[tuple[str, str], str]

    def of(self, notebook: str, cell: NotebookNode) -> list[NotebookNode]:
        pages = [output.get("data", {}).get("text/html", "") for output in cell.outputs]
        if widget := self.widgets.get((notebook, cell.id)):
            return [_as_output(widget)]
        if any(SET_UP in page for page in pages):
            return []
        return [self._shown(output) for output in cell.outputs if not _is_a_complaint(output)]

    def _shown(self, output: NotebookNode) -> NotebookNode:
        if "image/png" not in output.get("data", {}):
            return output
        about = output.metadata.get("image/png", {})
        alt = about.get("alt", "A figure")
        return _as_output(self._figure(output.data["image/png"], alt, about.get("width")))

    def _figure(self, png: str, alt: str, width: int | None) -> str:
        picture = Image.open(BytesIO(b64decode(png)))
        src = f"_images/{hashlib.sha256(png.encode()).hexdigest()[:16]}.webp"
        (self.site / src).parent.mkdir(parents=True, exist_ok=True)
        picture.save(self.site / src, lossless=True, quality=25, method=2)
        width = width or picture.width
        height = round(width * picture.height / picture.width)
        return str(FIGURE.format(src=src, alt=alt, width=width, height=height))


def _is_a_complaint(output: NotebookNode) -> bool:
    """A traceback or a warning names the folders of the machine that ran it."""
    return output.output_type == "error" or output.get("name") == "stderr"


def _as_output(html: str) -> NotebookNode:
    return new_output("display_data", {"text/html": html})
