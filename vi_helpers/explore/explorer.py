"""Sliders over a figure. The figure is drawn once; a move redraws only the artists that change."""

import html
from collections.abc import Sequence
from importlib.resources import files
from io import BytesIO
from typing import Any, Protocol

import ipywidgets as widgets
import numpy as np
from IPython.display import display
from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from vi_helpers.plots.style import Picture

TEMPLATES = files("vi_helpers.pages") / "templates"
VIEW = "application/vnd.jupyter.widget-view+json"
RUN_ME = "Run this cell to use its sliders."
# A widget ends with its kernel. Reopened, JupyterLab has "model not found" in its place, which
# this style rewords. It gives that place the class `jupyter-widgets` only then.
WHEN_REOPENED = f"""<style>
.jp-OutputArea-output.jupyter-widgets {{
  font-size: 0;
  &::after {{ content: "{RUN_ME}"; font-size: var(--jp-content-font-size1); }}
}}
</style>"""
# A widget's HTML runs no script tag, but a style's `onload` runs in each view that is shown.
ACCESSIBLE = Markup("""<style data-description="{description}" onload="{code}
makeAccessible(this.closest('.widget-vbox'), this.dataset.description);">
.widget-slider .noUi-handle:focus-visible {{ outline: 2px solid; outline-offset: 2px }}
</style>""")


class Scene(Protocol):
    """A figure with fixed axes, whose `show` moves the `moving` artists and returns a caption."""

    @property
    def figure(self) -> Picture: ...
    @property
    def moving(self) -> Sequence[Artist]: ...
    @property
    def show(self) -> Any: ...


class Explorer(widgets.VBox):
    """A scene under `controls`, whose values are passed to its `show` by name."""

    def __init__(self, scene: Scene, **controls: widgets.ValueWidget) -> None:
        self.scene, self.controls = scene, controls
        self.image = widgets.Image(format="png", layout={"max_width": "100%"})
        self.caption = widgets.HTML()
        row = widgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([row, widgets.Box([self.image]), self.caption, _accessible(scene.figure)])

        for artist in scene.moving:
            artist.set_animated(True)  # leaves it out of the background
        self._canvas = FigureCanvasAgg(scene.figure)
        self._draw_background()
        for control in controls.values():
            control.observe(self._redraw, "value")
        self._redraw()

    def _ipython_display_(self) -> None:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        display({VIEW: view, "text/plain": RUN_ME}, raw=True)  # the same in ipywidgets 7 and 8
        display({"text/html": WHEN_REOPENED}, raw=True)

    def set_dpi(self, dpi: float) -> None:
        """Draw with this many pixels to the inch, at the same size on the page."""
        figure = self.scene.figure
        self.image.width = self.image.width or round(figure.bbox.width)
        figure.set_layout_engine("none")  # or it would make room for this one frame's artists
        figure.set_dpi(dpi)
        self._draw_background()
        self._redraw()

    def _draw_background(self) -> None:
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(self.scene.figure.bbox)

    def _redraw(self, change: object = None) -> None:
        caption = self.scene.show(**{name: each.value for name, each in self.controls.items()})
        self._canvas.restore_region(self._background)
        for artist in self.scene.moving:
            self.scene.figure.draw_artist(artist)
        png = BytesIO()
        frame = Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
        frame.save(png, format="png", compress_level=1)
        self.image.value = png.getvalue()
        self.caption.value = html.escape(caption)


def description_of(figure: Picture) -> str:
    """An instructor's scene may have none, or a figure that is not a `Picture`."""
    return getattr(figure, "description", "") or "A figure"


def _accessible(figure: Picture) -> widgets.HTML:
    """An unseen part of a widget, which makes its other parts known to a screen reader."""
    code = (TEMPLATES / "explorer.js").read_text(encoding="utf-8")
    style = ACCESSIBLE.format(description=description_of(figure), code=code)
    return widgets.HTML(str(style), layout={"display": "none"})


def slider(label: str, low: float, high: float, value: float, step: float = 0.05) -> Any:
    """A slider, of whole numbers if `step` is an int."""
    kind = widgets.IntSlider if isinstance(step, int) else widgets.FloatSlider
    style = {"description_width": "initial"}
    return kind(value=value, min=low, max=high, step=step, description=label, style=style)
