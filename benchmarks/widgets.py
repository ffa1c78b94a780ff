"""A slider's move, against `ipywidgets.interact` drawing the same picture with pyplot.

Both run in a real kernel, and are timed there from setting the slider's value until the frame has
been sent. For each frame the peer draws the same scene on a new pyplot figure. It is spared
whatever a scene works out only once, and the inline backend's slow tight bounding box. Each time is
the median of 20 moves among five positions. It includes any model that the frame refits, unless the
widget remembers that fit from its last visit to the position.
"""

import json
import statistics
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from typing import Any
from unittest.mock import patch

import ipywidgets
import matplotlib.pyplot as plt
import nbformat
import numpy as np
from IPython.display import display
from nbclient import NotebookClient

from benchmarks._measure import report, timed
from vi_helpers import explore, plots
from vi_helpers.course.catalogue import installed

IN_KERNEL = """
%matplotlib inline
%config InlineBackend.print_figure_kwargs = {"bbox_inches": None}
from benchmarks.widgets import json, measure_all
times = measure_all()"""


def positions(slider: Any) -> list[Any]:
    if isinstance(slider, ipywidgets.SelectionSlider):
        return list(slider.options[::-1][:5])
    return list(np.linspace(slider.max, slider.min, 5).astype(type(slider.value)).tolist())


def median_seconds(move: Callable[[Any], object], slider: Any) -> float:
    values = islice(cycle(positions(slider)), 20)
    return statistics.median(timed(partial(move, value))[0] for value in values)


def once(function: Callable[..., Any]) -> Callable[..., Any]:
    results = []

    def remembered(*arguments: Any) -> Any:
        results[:] = results or [function(*arguments)]
        return results[0]

    return remembered


def measure(make: Callable[[], Any]) -> tuple[float, float, float]:
    """Our frame, the peer's, and the part of each that computes what to draw."""
    kind = type(make().scene)
    with patch.object(kind, "__init__", autospec=True, side_effect=kind.__init__) as built:
        display(ours := make())
    name, slider = next(item for item in ours.controls.items() if hasattr(item[1], "readout"))
    held = {key: control.value for key, control in ours.controls.items()}
    drawn = []

    def draw(value: Any) -> None:
        scene = kind(*built.call_args.args[1:])
        if hasattr(scene, "history"):
            scene.history = ours.scene.history
        scene.show(**held | {name: value})
        plt.show()
        drawn.append(value)

    theirs = ipywidgets.SelectionSlider(options=positions(slider)[::-1])
    with patch.object(plots.style, "Picture", plt.figure):
        ipywidgets.interact(draw, value=theirs)
        their_time = median_seconds(partial(setattr, theirs, "value"), slider)
    assert len(drawn) >= 20, "interact hid an error"
    computing = median_seconds(lambda value: ours.scene.show(**held | {name: value}), slider)
    return median_seconds(partial(setattr, slider, "value"), slider), their_time, computing


def measure_all() -> dict[str, tuple[float, float, float]]:
    plots.svi.exact, plots.topics.by_year = once(plots.svi.exact), once(plots.topics.by_year)
    folders = installed().folders
    names = [name for name, folder in folders.items() if (folder / "explore.py").exists()]
    modules = {name: getattr(explore, name) for name in names}
    return {
        f"{name}.{widget}": measure(getattr(module, widget))
        for name, module in modules.items()
        for widget in module.__all__
    }


def main() -> None:
    cells = map(nbformat.v4.new_code_cell, [IN_KERNEL, "print(json.dumps(times))"])
    notebook = NotebookClient(nbformat.v4.new_notebook(cells=list(cells)), timeout=None).execute()
    for name, seconds in json.loads(notebook.cells[1].outputs[0].text).items():
        ours, theirs, computing = 1e3 * np.array(seconds)
        what = f"{name}, {ours:.0f} ms against {theirs:.0f} ms, {computing:.0f} of each computing"
        report(what, ours / theirs, at_most=0.2)


if __name__ == "__main__":
    main()
