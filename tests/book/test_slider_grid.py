"""Where a widget's controls stop in the book, and that the course's prose can be followed there."""

import re
import tomllib
from math import prod

import ipywidgets as widgets
import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vi_helpers import explore
from vi_helpers.book.sliders.grid import FRAMES, asked_for, grid, values_of
from vi_helpers.book.sliders.recipes import recipes_in
from vi_helpers.checking import CourseError
from vi_helpers.explore.explorer import slider

NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?")
ASKS = re.compile(r"^(?:\d\.|\*\*Notes\.\*\*) (.*)", re.M)  # a question, or a speaker's notes
NO_SETTING = re.compile(r"`.*?`|Exercises? \d+|[\d.]+ too (large|small)")


@st.composite
def lattices(draw):
    """A slider's lowest value, step, number of steps and default, in hundredths."""
    n_steps = draw(st.integers(1, 200))
    low, step = draw(st.integers(-300, 300)), draw(st.sampled_from([1, 2, 5, 10, 25]))
    return range(low, low + n_steps * step + 1, step), low + step * draw(st.integers(0, n_steps))


@given(st.lists(lattices(), min_size=1, max_size=4))
def test_a_slider_keeps_its_ends_and_default_and_takes_only_its_own_values(sliders):
    controls = {
        f"x{i}": slider("x", steps[0] / 100, steps[-1] / 100, default / 100, steps.step / 100)
        for i, (steps, default) in enumerate(sliders)
    }
    found = grid(controls, {})
    n_frames = prod(len(control.values) for control in found)
    assert n_frames <= FRAMES
    for control, (steps, default) in zip(found, sliders, strict=True):
        assert control.values == sorted(set(control.values))
        assert set(control.values) <= {step / 100 for step in steps}
        assert (control.values[0], control.values[-1]) == (steps[0] / 100, steps[-1] / 100)
        assert control.values[control.start] == default / 100
        assert [float(text.replace("−", "-")) for text in control.texts] == control.values
        n_stops = len(control.values)
        assert n_stops == len(steps) or n_frames / n_stops * (n_stops + 1) > FRAMES


def test_the_stops_are_spread_out_and_round():
    [control] = grid({"x": slider("x", 0, 4, 0, 0.01)}, {}, frames=5)
    assert control.texts == ["0", "1", "2", "3", "4"]


def test_whole_numbers_stay_whole():
    [control] = grid({"n": slider("n", 1, 1000, 7, step=1)}, {})
    assert {type(value) for value in control.values} == {int}


def test_what_is_asked_for_and_every_option_are_kept_with_no_frames_to_spare():
    controls = {
        "x": slider("x", 0, 1, 0.5),
        "kind": widgets.Dropdown(options=[("one", 1), ("two", None), ("three", [3])], index=2),
        "size": widgets.SelectionSlider(options=[0.1, 1, 10, 100], value=10),
        "on": widgets.Checkbox(True),
        "title": widgets.Text("A title"),
    }
    found = grid(controls, {"x": [0.15, 0.17]}, frames=1)
    assert [(each.kind, each.values, each.start) for each in found] == [
        ("slider", [0, 0.15, 0.5, 1], 2),
        ("choice", [1, None, [3]], 2),
        ("slider", [0.1, 1, 10, 100], 2),
        ("checkbox", [False, True], 1),
        ("fixed", ["A title"], 0),
    ]


def test_a_logarithmic_slider_stops_at_powers():
    [control] = grid({"x": widgets.FloatLogSlider(value=1, min=-2, max=1, step=1)}, {})
    assert control.texts == ["0.01", "0.1", "1", "10"]


def test_too_many_controls_are_refused():
    with pytest.raises(CourseError, match="need 6,561 pictures"):
        grid({name: slider(name, 0, 1, 0.5) for name in "abcdefgh"}, {})


def test_a_ready_made_widget_is_drawn_once_for_its_notebook_and_its_lecture(checkout):
    def recipes(name):
        return {recipe for _, recipe in recipes_in(checkout / "solutions" / f"{name}.ipynb")}

    assert len(recipes("01_two_models")) == 2
    assert recipes("01_two_models") < recipes("lecture")


@pytest.fixture(scope="module")
def ready_made(checkout):
    """Each widget that trains no model, with the prose beside it."""
    trains = ("explore.vae.", "explore.diffusion.scores")
    found, made = [], {}
    for path in sorted((checkout / "solutions").glob("*.ipynb")):
        cells = nbformat.read(path, as_version=4).cells
        ids = [cell.id for cell in cells]
        for id, recipe in recipes_in(path):
            call = recipe.sources[-1]
            if call.endswith("()") and not call.startswith(trains):
                made[call] = made.get(call) or eval(call, {"explore": explore})
                beside = ids.index(id) + (1 if path.stem.startswith("lecture") else -1)
                found.append((recipe.place, made[call], cells[beside].source))
    assert len(made) > 20
    return found


@pytest.mark.slow
def test_each_listed_stop_is_a_value_of_a_real_control(ready_made, checkout):
    listed = tomllib.loads((checkout / "vi_helpers/book/sliders/stops.toml").read_text("utf-8"))
    used = set()
    for place, explorer, _ in ready_made:
        for name, asked in asked_for(explorer.scene).items():
            assert set(asked) <= set(values_of(explorer.controls[name])), (place, name)
            used.add(type(explorer.scene))
    assert len(used) == sum(map(len, listed.values()))


@pytest.mark.slow
def test_a_slider_stops_at_each_number_that_the_questions_or_the_notes_name(ready_made):
    missing = []
    for place, explorer, prose in ready_made:
        real = {value for control in explorer.controls.values() for value in values_of(control)}
        found = grid(explorer.controls, asked_for(explorer.scene))
        kept = {value for control in found for value in control.values}
        named = set(map(float, NUMBER.findall(NO_SETTING.sub("", " ".join(ASKS.findall(prose))))))
        missing += [(place, number) for number in named & real - kept]
    assert not missing, "List these in vi_helpers/book/sliders/stops.toml."
