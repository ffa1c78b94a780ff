"""Widgets whose controls move with no Python in the browser, over frames drawn in advance.

Start at `draw`, in publish.py. recipes.py finds the cells that make each widget, grid.py chooses
the values at which its controls stop, and frames.py draws them. stops.toml lists the values that
the course's prose asks for. sliders.js shows the frames.
"""

from vi_helpers.book.sliders.publish import draw as draw
from vi_helpers.book.sliders.publish import in_slides as in_slides

__all__: list[str] = []
