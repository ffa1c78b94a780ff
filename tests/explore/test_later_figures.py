"""The widgets and figures of 08 to 13 hide nothing unannounced, whatever the data or machine."""

import ast
import itertools
import re
from functools import cache
from operator import attrgetter

import numpy as np
import pytest
from matplotlib.lines import Line2D

from vi_helpers import datasets, explore, inference, plots
from vi_helpers.course.catalogue import installed

WIDGETS = [
    "natural.globe",
    "natural.race",
    "svi.steps",
    "trust.coverage",
    "mixture.ascent",
    "topics.one_document",
    "own_model.outliers",
]


@cache
def widget(name):
    return attrgetter(name)(explore)()


def shown(name, **values):
    """The caption, with the sliders at these values or else where they start."""
    starts = {key: control.value for key, control in widget(name).controls.items()}
    return widget(name).scene.show(**starts | values)


def ends(control):
    if hasattr(control, "options"):
        return control._options_values[0], control._options_values[-1]
    return [control.min, control.max] if hasattr(control, "min") else [False, True]


def is_cut_off(artist):
    is_line = isinstance(artist, Line2D)
    points = artist.get_xydata() if is_line else artist.get_path().vertices
    x, y = artist.axes.transAxes.inverted().transform(artist.get_transform().transform(points)).T
    return np.any(np.maximum(abs(x - 0.5), abs(y - 0.5)) > 0.5 + 1e-9)


def anything_is_cut_off(figure):
    return any(is_cut_off(each) for ax in figure.axes for each in [*ax.lines, *ax.patches])


def code_of(notebook):
    return [c.source for c in installed().editions[notebook].current if c.cell_type == "code"]


@pytest.mark.slow
@pytest.mark.parametrize("name", WIDGETS)
def test_the_caption_says_when_anything_leaves_the_frame(name):
    controls, scene = widget(name).controls, widget(name).scene
    for values in itertools.product(*map(ends, controls.values())):
        caption = scene.show(**dict(zip(controls, values, strict=True)))
        assert any(map(is_cut_off, scene.moving)) == ("leaves the frame" in caption), values


@pytest.mark.slow
@pytest.mark.parametrize("seed", [5, 7])  # their rings reach furthest, to the left and to the right
def test_the_rings_stay_in_the_frame_while_components_empty(seed):
    for sweep in range(1, 101):
        shown("mixture.ascent", sweep=sweep, seed=seed)
        assert not is_cut_off(widget("mixture.ascent").scene.outlines), sweep


@pytest.mark.parametrize("gap", range(10, 171, 20))
def test_on_the_equator_the_two_routes_have_one_length(gap):
    lengths = re.findall(r"([\d,]+) km(?! a degree)", shown("natural.globe", latitude=0, gap=gap))
    assert lengths == [f"{6371 * np.radians(gap):,.0f}"] * 2


def test_no_notebook_from_08_to_13_looks_at_the_clock():
    notebooks = [name for name in installed().editions if "08" <= name[:2] <= "13"]
    code = "\n".join(itertools.chain(*map(code_of, notebooks)))
    assert len(notebooks) == 6 and not re.search(r"seconds|import time|perf_counter|%time", code)


def test_the_race_spreads_each_methods_steps_over_the_same_work():
    errors = {"many": np.ones(3001), "few": np.ones(4)}
    [ax] = plots.svi.race(errors, passes=3).axes
    assert "passes" in ax.get_xlabel() and list(ax.lines[1].get_xdata()) == [0, 1, 2, 3]
    assert ax.lines[0].get_xdata()[1000] == pytest.approx(1)
    assert "seconds" in plots.svi.race(errors, 3).axes[0].get_xlabel()
    for budget in [{}, {"seconds": 3, "passes": 3}]:
        with pytest.raises(ValueError, match="either as passes or as seconds"):
            plots.svi.race(errors, **budget)


@pytest.mark.parametrize("notebook", ["05_coordinate_ascent", "10_trusting_the_fit"])
def test_each_kind_of_factor_keeps_its_colour(notebook):
    """A fit's colour is set by its place among the fits."""
    [cell] = [each for each in code_of(notebook) if "marginals(" in each and "free-form" in each]
    [fits] = [node for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Dict)]
    assert [key.value for key in fits.keys[:2]] == ["free-form factors", "Gaussian factors"]


@pytest.mark.parametrize("draw", [plots.own_model.readings, plots.own_model.outliers])
@pytest.mark.parametrize("is_whole", [False, True])
def test_readings_far_from_newcombs_are_drawn_whole(draw, is_whole):
    x = np.random.default_rng(0).normal(350, 9, 40).round(0 if is_whole else 2)
    figure = draw(x)
    bars = figure.axes[0].patches
    assert sum(bar.get_width() * bar.get_height() for bar in bars) == pytest.approx(1)
    assert bars[0].get_x() <= x.min() and x.max() <= bars[-1].get_x() + bars[-1].get_width() + 1e-9
    figure.canvas.draw()
    assert not anything_is_cut_off(figure)


def test_readings_with_no_spread_are_refused():
    with pytest.raises(ValueError, match="no spread"):
        plots.own_model.readings([350, 350])


@pytest.mark.slow
@pytest.mark.parametrize("dim", [1, 3])
def test_a_model_with_one_or_three_unknowns_gets_a_picture(dim):
    fitted = inference.fit(lambda z: -np.sum(z**2, axis=1) / 2, dim)
    figure = plots.own_model.contours(fitted.sample(500), fitted)
    assert [len(ax.lines) for ax in figure.axes] == [2] * dim


@pytest.mark.slow
def test_one_large_cluster_stays_in_the_frames_of_the_ascent():
    points = np.random.default_rng(0).normal(size=(100, 2))
    points[:10] += 10
    _, sizes, trace = plots.mixture.ascent(points, sweep=200).axes
    assert max(bar.get_height() for bar in sizes.patches) > 0.7 * len(points)
    assert not any(map(is_cut_off, [*sizes.patches, *trace.lines]))


@pytest.mark.slow
def test_the_four_runs_of_svi_stay_in_their_frames():
    assert not anything_is_cut_off(plots.svi.switched_off(datasets.load("randhie")["mdvis"].values))
