"""What turns the lecture notebook into slides: its look, its keys, and stills for its widgets."""

from base64 import b64encode
from pathlib import Path

from IPython.display import HTML, display

from vi_helpers.explore.explorer import Explorer

__all__ = ["live", "prepare"]


def prepare() -> None:
    """Style this notebook's slides, in jupyterlab-deck and in nbconvert's export."""
    display(HTML(Path(__file__).with_name("slides.html").read_text(encoding="utf-8")))


def live(widget: Explorer) -> None:
    """Show a widget, and a still picture that stands in for it where no kernel is running."""
    source = f"data:image/png;base64,{b64encode(widget.image.value).decode()}"
    display(widget, HTML(f'<img class="vi-still" alt="The figure, at rest" src="{source}">'))
