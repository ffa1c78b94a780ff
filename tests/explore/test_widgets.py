"""nbval never moves a slider, so every widget is swept here, with warnings as errors."""

import itertools
from io import BytesIO

import numpy as np
import pytest
from describing import is_a_description
from PIL import Image

from vi_helpers import explore
from vi_helpers.course.catalogue import installed

NAMES = [name for name, folder in installed().folders.items() if (folder / "explore.py").exists()]
MODULES = {name: getattr(explore, name) for name in NAMES}
WIDGETS = {
    f"{name}.{function}": getattr(module, function)
    for name, module in MODULES.items()
    for function in vars(module).get("__all__", [])
}


@pytest.fixture(scope="module", params=WIDGETS)
def widget(request):
    return WIDGETS[request.param]()


@pytest.mark.parametrize("name", MODULES)
def test_a_chapter_lists_its_widgets(name):
    assert vars(MODULES[name]).get("__all__"), f"List the widgets in __all__, in {name}/explore.py."


@pytest.mark.long
def test_it_is_described_and_each_control_has_a_name(widget):
    assert is_a_description(widget.scene.figure.description), "Set the figure's description."
    names = [control.description for control in widget.controls.values()]
    assert all(names) and len(set(names)) == len(names)


def ends(control):
    if hasattr(control, "options"):
        return list(control._options_values)
    return [control.min, control.max] if hasattr(control, "min") else [False, True]


@pytest.mark.long
def test_each_control_changes_the_picture(widget):
    for name, control in widget.controls.items():
        start, frames = control.value, set()
        for value in ends(control):
            control.value = value
            frames.add(bytes(widget.image.value))
        control.value = start
        assert len(frames) == len(ends(control)), name


@pytest.mark.long
def test_every_mix_of_extreme_settings_has_a_caption_with_finite_numbers(widget):
    for values in itertools.product(*map(ends, widget.controls.values())):
        caption = widget.scene.show(**dict(zip(widget.controls, values, strict=True)))
        assert caption and not {"nan", "inf", "-inf"} & set(caption.replace(",", " ").split())


def test_a_blitted_frame_is_the_figure_drawn_afresh():
    from vi_helpers.chapters.approximation.plots import penalties

    widget = explore.approximation.penalties()
    widget.controls["lam"].value = 1.0
    blitted = np.asarray(Image.open(BytesIO(widget.image.value)), dtype=float)
    afresh = np.asarray(Image.open(BytesIO(penalties(1, 3, 1.0)._repr_png_())).convert("RGB"))
    assert np.mean(np.abs(blitted - afresh).max(axis=-1) > 32) < 0.002
