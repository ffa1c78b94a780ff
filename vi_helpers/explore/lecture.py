"""What turns a notebook into a lecture: its Present button, sharp figures, and stills."""

import json
from base64 import b64encode
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import HTML, display
from markupsafe import Markup

from vi_helpers.explore.explorer import TEMPLATES, Explorer, description_of
from vi_helpers.plots.style import Picture

__all__ = ["live", "prepare"]

ROOM = (1780, 900)  # the most pixels that a slide leaves a figure, on a screen of 1920 by 1080
STILL = Markup("""<figure class="vi-still">
<img alt="{alt}" width="{width}" src="data:image/png;base64,{png}">
<figcaption>{caption} <small>{settings}</small></figcaption>
</figure>""")


def prepare() -> None:
    """Give this notebook its Present button, and draw its figures finely enough for a projector."""
    if formatter := getattr(get_ipython(), "display_formatter", None):
        formatter.mimebundle_formatter.for_type(Picture, lambda figure: figure.bundle(_dpi(figure)))
    css = _text("slides.css", "jupyterlab.css")
    code = _text("presenter.js", "jupyterlab.js")
    start = f"Lecture.adopt(document.currentScript, {json.dumps(css)});"
    style = f'<style class="vi-lecture">{_text("nbconvert.css")}</style>'
    display(HTML(f"{style}<script>{{\n{code}\n{start}\n}}</script>"))


def live(widget: Explorer) -> None:
    """Show a widget, and a still picture that stands in for it where no kernel is running."""
    widget.set_dpi(_dpi(widget.scene.figure))
    still = STILL.format(
        alt=description_of(widget.scene.figure),
        width=widget.image.width,
        png=b64encode(widget.image.value).decode(),
        caption=Markup(widget.caption.value),
        settings=" · ".join(map(_setting, widget.controls.values())),
    )
    display(widget, HTML(still))


def _text(*names: str) -> str:
    return "\n".join((TEMPLATES / name).read_text(encoding="utf-8") for name in names)


def _dpi(figure: Picture) -> int:
    return round(min(ROOM / figure.get_size_inches()))


def _setting(control: Any) -> str:
    value = getattr(control, "label", control.value)
    if isinstance(value, bool):
        value = "on" if value else "off"
    return f"{control.description}: {f'{value:g}' if isinstance(value, float) else value}"
