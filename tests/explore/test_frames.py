"""The widgets of 01 to 07 hide nothing unannounced, and can answer the questions beside them."""

import itertools
import re
from functools import cache
from operator import attrgetter

import numpy as np
import pytest
from matplotlib.lines import Line2D

from vi_helpers import explore
from vi_helpers.chapters.gradients.plots import estimates
from vi_helpers.models import one_patient, two_modes
from vi_helpers.plots.frame import Arrowheads, count_beyond
from vi_helpers.plots.style import panels

WIDGETS = [
    "models.spread",
    "models.chain",
    "elbo.bound",
    "elbo.two_orders",
    "mean_field.ascent",
    "approximation.penalties",
    "cavi.local_factor",
    "gradients.clouds",
    "robbins_monro.steps",
]


@cache
def widget(name):
    return attrgetter(name)(explore)()


def shown(name, **values):
    """The caption, with the sliders at these values or else where they start."""
    starts = {key: control.value for key, control in widget(name).controls.items()}
    return widget(name).scene.show(**starts | values)


def number_after(words, caption):
    return float(re.search(rf"{words}:? ([-+.e\d]*\d)", caption)[1])


def settings(control):
    if hasattr(control, "options"):
        return control.options
    return {control.min, control.value, control.max}


def unannounced(scene):
    """The lines that pass the top or bottom of their frame, or whose dots pass any edge of it,
    with no arrowhead of their colour on that frame."""
    lines = [each for each in scene.moving if isinstance(each, Line2D) and each.get_visible()]
    heads = [line for line in lines if line.get_marker() in set("^v<>")]
    for line in set(lines) - set(heads):
        pixels = line.get_transform().transform(line.get_xydata())
        x, y = line.axes.transAxes.inverted().transform(pixels).T
        is_a_graph = line.get_linestyle() != "None" and np.all(np.diff(x) >= 0)
        is_cut = np.any(abs(y - 0.5) > 0.501) or (not is_a_graph and np.any(abs(x - 0.5) > 0.501))
        own = [h for h in heads if (h.axes, h.get_color()) == (line.axes, line.get_color())]
        if is_cut and not any(len(head.get_xdata()) for head in own):
            yield line.get_label()


@pytest.mark.slow
@pytest.mark.parametrize("name", WIDGETS)
def test_nothing_leaves_a_frame_without_an_arrowhead(name):
    controls, scene = widget(name).controls, widget(name).scene
    for values in itertools.product(*map(settings, controls.values())):
        scene.show(**dict(zip(controls, values, strict=True)))
        assert not list(unannounced(scene)), values


def test_an_arrowhead_stands_for_each_hidden_dot_and_at_each_exit_of_a_curve():
    _, [ax] = panels()
    ax.set(xlim=(0, 4), ylim=(0, 1))
    [curve] = ax.plot([0, 1, 2, 3, 4], [0.5, 2, 3, 2, 0.5])
    [dots] = ax.plot([-1, 2, 5, 9], [0.5, 0.5, 0.2, -3], ".")
    arrowheads = Arrowheads(curve, dots=(dots,))
    arrowheads.place()
    placed = [(h.get_marker(), *point) for h in arrowheads.artists for point in h.get_xydata()]
    assert placed == [("^", 1, 1), ("^", 3, 1), ("v", 4, 0), ("<", 0, 0.5), (">", 4, 0.2)]
    assert count_beyond(dots) == 3


def test_01_shows_the_share_of_zeros_at_its_largest_and_names_the_peak_that_it_cannot():
    caption = shown("models.spread", mu=-1, sigma=0.05)
    assert count_beyond(widget("models.spread").scene.predicted) == 0
    assert number_after("reaches", caption) == round(1 / (0.05 * np.sqrt(2 * np.pi)), 1)
    assert "above the picture" not in shown("models.spread")


def test_01_has_its_best_proposal_between_the_ends():
    sds = widget("models.chain").controls["proposal_sd"].options
    worth = [number_after("size", shown("models.chain", proposal_sd=sd)) for sd in sds]
    assert max(worth) > 10 * max(worth[0], worth[-1])


def test_02_shows_the_closest_fit_to_two_modes():
    m, s = two_modes.best_q(0.6, forward=True)
    shown("elbo.two_orders", m=m, s=s, d=0.6)
    assert count_beyond(widget("elbo.two_orders").scene.markers) == 0


def test_03_has_enough_sweeps_to_converge_at_its_least_noise():
    controls = widget("mean_field.ascent").controls
    noise, most = controls["noise_var"].min, controls["sweeps"].max

    def to_gain(sweeps):
        return number_after("gain", shown("mean_field.ascent", noise_var=noise, sweeps=sweeps))

    # Each update divides the error by 1 + noise, and m₁ has its tenth at the nineteenth.
    error = (-1 - 3 / (2 + noise)) / (1 + noise) ** 19
    assert to_gain(10) == pytest.approx(error**2 * (2 + noise) / (1 + noise) / 2, abs=1e-3)
    assert to_gain(most) == 0


def test_04_says_when_its_dot_is_above_the_picture():
    assert "above the picture" in shown("approximation.penalties", sigma1=0.5)
    assert "above the picture" not in shown("approximation.penalties")


def test_06_counts_the_dots_that_it_cannot_show():
    shown("gradients.clouds", constant=-20)
    x, y = estimates("plain", 10, -20, 200).T
    hidden = np.sum((abs(x - 2) > 9) | (abs(y - 0.5) > 9))
    notes = [note.get_text() for note in widget("gradients.clouds").scene.notes.values()]
    assert notes == [f"{hidden} beyond the frame", "", ""]


def test_06_has_enough_draws_to_point_every_estimate_the_right_way():
    assert not shown("gradients.clouds", n_draws=2).endswith("0, 0, 0")
    most = widget("gradients.clouds").controls["n_draws"].max
    assert shown("gradients.clouds", n_draws=most).endswith("0, 0, 0")


def test_06_has_its_smallest_cloud_near_minus_the_elbo():
    constants = np.arange(0, 8, 0.5)
    variances = [estimates("plain", 10, constant, 200).var(axis=0).sum() for constant in constants]
    assert constants[np.argmin(variances)] == pytest.approx(-one_patient.elbo(0, 0.5), abs=1)


@pytest.mark.parametrize("first", [0.9, 1.05, 1.1, 3])
def test_07_draws_a_run_that_swings_as_dots_whose_distance_changes_geometrically(first):
    shown("robbins_monro.steps", first=first, power=0, slope=2, noise=0)
    iterates, average, distances, _ = widget("robbins_monro.steps").scene.lines
    assert iterates.get_linestyle() == distances.get_linestyle() == "None"
    assert np.count_nonzero(np.diff(np.sign(average.get_ydata()))) <= 1  # it does not zigzag
    assert distances.get_ydata()[:5] == pytest.approx(4 * abs(1 - 2 * first) ** np.arange(5))
