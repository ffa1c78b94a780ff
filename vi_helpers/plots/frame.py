"""A widget's axes are fixed, so whatever it draws beyond them is marked on their edge."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def beyond(line: Line2D) -> dict[str, Mask]:
    """Which points lie past each edge, by the marker that points that way. None is listed twice."""
    ax, (x, y) = _axes(line), np.transpose(line.get_xydata())
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    level = (bottom <= y) & (y <= top)
    return {"^": y > top, "v": y < bottom, "<": level & (x < left), ">": level & (x > right)}


def count_beyond(line: Line2D) -> int:
    """How many of the line's points cannot be seen."""
    return int(np.sum(list(beyond(line).values())))


def peak_note(name: str, curve: Line2D) -> str:
    """The end of a caption, which gives the height of a curve that is too tall for its frame."""
    if not beyond(curve)["^"].any():
        return ""
    return f"  ·  {name} reaches {np.max(curve.get_ydata()):.1f}, above the picture"


class Arrowheads:
    """One for each of the `dots` that is out of sight, and one where any of the `curves` leaves.

    A curve is a graph from left to right, so only its top and bottom can be cut off. Add `artists`
    to a scene's `moving`, and call `place` once the lines have their new data.
    """

    def __init__(self, *curves: Line2D, dots: tuple[Line2D, ...] = ()) -> None:
        self.dots = dots
        self.heads = {(curve, way): _head(curve, way) for curve in curves for way in "^v"}
        self.heads |= {(cloud, way): _head(cloud, way) for cloud in dots for way in "^v<>"}
        self.artists = list(self.heads.values())

    def place(self) -> None:
        for (line, way), head in self.heads.items():
            hidden = beyond(line)[way]
            marked = hidden if line in self.dots else _exits(line, hidden)
            ax, (x, y) = _axes(line), np.transpose(line.get_xydata())
            head.set_data(x[marked].clip(*ax.get_xlim()), y[marked].clip(*ax.get_ylim()))
            head.set_visible(bool(marked.any()))


def _exits(curve: Line2D, hidden: Mask) -> Mask:
    """The hidden points that are next to a visible one, or all of them if none is visible."""
    sides = beyond(curve)
    visible = np.pad(~(sides["^"] | sides["v"]), 1)
    return hidden & (visible[:-2] | visible[2:]) if visible.any() else hidden


def _head(line: Line2D, way: str) -> Line2D:
    [head] = _axes(line).plot([], [], way, color=line.get_color(), alpha=line.get_alpha())
    head.set(clip_on=False, in_layout=False, zorder=3)
    return head


def _axes(line: Line2D) -> Axes:
    assert isinstance(line.axes, Axes)
    return line.axes
