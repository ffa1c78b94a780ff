"""A slider's move, against `ipywidgets.interact` drawing the same picture with pyplot.

Both run in a real kernel, and are timed there from setting the slider's value until the frame has
been sent. The peer builds the same scene on a pyplot figure, with the inline backend's slow tight
bounding box turned off. The figure is the median of 20 moves.
"""

import json

import nbformat
from nbclient import NotebookClient

from benchmarks._measure import report

IN_KERNEL = """
%matplotlib inline
%config InlineBackend.print_figure_kwargs = {"bbox_inches": None}
import json, pkgutil, statistics, time
import ipywidgets, matplotlib.pyplot as plt, numpy as np
from vi_helpers import explore
from vi_helpers.plots import style

def median_move(control):
    values = np.linspace(control.min, control.max, 5).astype(type(control.value)).tolist()
    seconds = []
    for value in values * 4:
        start = time.perf_counter()
        control.value = value
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)

def compare(make):
    ours = make()
    display(ours)
    name = next(name for name, control in ours.controls.items() if hasattr(control, "step"))
    our_time = median_move(ours.controls[name])
    ours_slider, held = ours.controls[name], {k: c.value for k, c in ours.controls.items()}
    slider = type(ours_slider)(**{k: getattr(ours_slider, k) for k in ("min", "max", "step")})

    def draw(value):
        type(ours.scene)().show(**held | {name: value})
        plt.show()

    picture, style.Picture = style.Picture, plt.figure
    ipywidgets.interact(draw, value=slider)
    their_time = median_move(slider)
    style.Picture = picture
    return our_time, their_time

names = sorted({m.name for m in pkgutil.iter_modules(explore.__path__)} - {"explorer", "lecture"})
times = {
    f"{name}.{widget}": compare(getattr(getattr(explore, name), widget))
    for name in names
    for widget in getattr(explore, name).__all__
}
"""


def main() -> None:
    cells = map(nbformat.v4.new_code_cell, [IN_KERNEL, "print(json.dumps(times))"])
    notebook = NotebookClient(nbformat.v4.new_notebook(cells=list(cells)), timeout=None).execute()
    times = json.loads(notebook.cells[1].outputs[0].text)
    for name, (ours, theirs) in times.items():
        milliseconds = f"{1e3 * ours:.0f} ms against {1e3 * theirs:.0f} ms"
        report(f"{name}, {milliseconds}", ours / theirs, at_most=0.2)


if __name__ == "__main__":
    main()
