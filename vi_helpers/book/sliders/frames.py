"""Drawing a widget in every state of its grid.

A frame holds only the pixels that differ from the figure's background, and is clear elsewhere.
"""

from dataclasses import dataclass
from io import BytesIO
from itertools import product

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from vi_helpers.book.sliders.grid import Control, asked_for, grid
from vi_helpers.explore.explorer import Explorer, description_of

DPI = 100
# Rounding each colour to a multiple of 15 changes it by less than 3%, and halves the files.
ROUNDED = [15 * round(level / 15) for level in range(256)] * 4


@dataclass(frozen=True)
class Drawn:
    """`frames` and `captions` list the states in order, with the last control changing fastest."""

    controls: list[Control]
    description: str
    size: tuple[int, int]
    still: bytes  # the whole picture, with each control at its default
    caption: str  # of the still
    background: bytes
    frames: list[bytes]
    captions: list[str]


def drawn(explorer: Explorer) -> Drawn:
    explorer.set_dpi(DPI)
    scene = explorer.scene
    controls = grid(explorer.controls, asked_for(scene))
    canvas = FigureCanvasAgg(scene.figure)
    canvas.draw()  # an Explorer has left the moving artists out of this
    region = canvas.copy_from_bbox(scene.figure.bbox)
    background = np.array(canvas.buffer_rgba())

    def show(values: tuple) -> tuple[np.ndarray, str]:
        caption = scene.show(**dict(zip(explorer.controls, values, strict=True)))
        canvas.restore_region(region)
        for artist in scene.moving:
            scene.figure.draw_artist(artist)
        return np.asarray(canvas.buffer_rgba()), caption

    frames, captions = [], []
    for values in product(*(control.values for control in controls)):
        pixels, caption = show(values)
        has_changed = pixels.view(np.uint32) != background.view(np.uint32)
        frames.append(_webp((pixels.view(np.uint32) * has_changed).view(np.uint8)))
        captions.append(caption)
    pixels, caption = show(tuple(control.values[control.start] for control in controls))
    return Drawn(
        controls=controls,
        description=description_of(scene.figure),
        size=canvas.get_width_height(),
        still=_webp(pixels),
        caption=caption,
        background=_webp(background),
        frames=frames,
        captions=captions,
    )


def _webp(pixels: np.ndarray) -> bytes:
    webp = BytesIO()
    picture = Image.fromarray(pixels).point(ROUNDED)
    picture.save(webp, format="webp", lossless=True, quality=50, method=3)
    return webp.getvalue()
