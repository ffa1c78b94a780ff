"""The one look: the truth is blue and solid, an approximation red and broken."""

from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from itertools import count
from typing import Any

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

BLUE, RED, GREY, INK = "#1f5fbf", "#d1282e", "#8a8a8a", "#222222"

TRUTH: dict[str, Any] = {"color": BLUE, "linestyle": "-", "linewidth": 1.8}
APPROXIMATION: dict[str, Any] = {"color": RED, "linestyle": "--", "linewidth": 1.8}
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1.3}
# For several approximations in one figure: warm colours, each with its own dashes.
APPROXIMATIONS: list[dict[str, Any]] = [
    APPROXIMATION,
    {"color": "#e08214", "linestyle": "-.", "linewidth": 1.8},
    {"color": "#7a1f5c", "linestyle": ":", "linewidth": 2.2},
    {"color": "#8c510a", "linestyle": (0, (6, 1.5, 1, 1.5, 1, 1.5)), "linewidth": 1.8},
]

IMAGE = Markup(
    '<img class="vi-figure" alt="{alt}" width="{width}" src="data:image/png;base64,{png}">'
)

Bundle = tuple[dict[str, str], dict[str, Any]]  # what Jupyter shows, and its metadata


class Picture(Figure):
    """A figure that shows itself at the end of a cell, with no pyplot state behind it.

    Its `description` says what it shows, in plain words, to a reader who cannot see it.
    """

    description = ""

    def bundle(self, dpi: float | None = None) -> Bundle:
        """JupyterLab gives a PNG no alt text, so a described figure is also offered as HTML."""
        png, width = b64encode(self._repr_png_(dpi)).decode(), round(self.bbox.width)
        data = {"image/png": png}
        metadata: dict[str, Any] = {"width": width} if dpi else {}
        if self.description:
            data["text/html"] = str(IMAGE.format(alt=self.description, width=width, png=png))
            metadata["alt"] = self.description
        return data, {"image/png": metadata}

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        return self.bundle()

    def _repr_png_(self, dpi: float | None = None) -> bytes:
        png = BytesIO()
        self.savefig(png, format="png", dpi=dpi, metadata={"Software": None})
        return png.getvalue()


def approximations() -> Iterator[dict[str, Any]]:
    """`APPROXIMATIONS`, and then their colours with each other's dashes, for as long as needed."""
    for turn in count():
        for i, style in enumerate(APPROXIMATIONS):
            yield style | {"linestyle": APPROXIMATIONS[(i - turn) % 4]["linestyle"]}


def blank(width: float, height: float) -> Picture:
    """Sizes are in inches, at 100 pixels each."""
    figure = Picture(figsize=(width, height), dpi=100, layout="constrained", facecolor="white")
    FigureCanvasAgg(figure)
    return figure


def panels(
    columns: int = 1, *, rows: int = 1, width: float | None = None, height: float = 3.6
) -> tuple[Picture, list[Axes]]:
    """A figure and its axes, row by row."""
    figure = blank(width or min(9.0, 2.0 + 3.5 * columns), height)
    axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def legend(figure: Figure, columns: int = 4) -> None:
    """One legend under all the panels, where it hides no data. A label is listed once."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    figure.legend(
        entries.values(), list(entries), loc="outside lower center", ncols=columns, frameon=False
    )
