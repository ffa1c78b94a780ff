"""The widgets of the built book, in Chromium."""

import json
import re
from io import BytesIO
from itertools import product

import nbformat
import numpy as np
import pytest
from axe import serious_faults
from bs4 import BeautifulSoup, SoupStrainer
from PIL import Image
from playwright.sync_api import expect

from vi_helpers import explore

pytestmark = pytest.mark.book

SETTLED = "box => !box.querySelector('[aria-busy]')"
FRAME = re.compile(r"/sliders/\w+/\d+\.webp")
PIXELS = """box => {
  const layers = [...box.querySelectorAll("img")];
  const canvas = new OffscreenCanvas(layers[0].naturalWidth, layers[0].naturalHeight);
  const context = canvas.getContext("2d");
  for (const layer of layers) context.drawImage(layer, 0, 0);
  const { data } = context.getImageData(0, 0, canvas.width, canvas.height);
  return data.reduce((hash, byte) => (hash * 31 + byte) | 0, 0);
}"""


def widgets_in(path):
    only = SoupStrainer("div", attrs={"data-frames": True})
    return BeautifulSoup(path.read_text("utf-8"), "html.parser", parse_only=only).select(
        ".vi-widget"
    )


def stops_of(widget):
    boxes = widget.select("[data-texts]")
    return [[text.replace("−", "-") for text in json.loads(box["data-texts"])] for box in boxes]


def captions_of(widget):
    """By the values shown, as in "0.5 1"."""
    states = map(" ".join, product(*stops_of(widget)))
    return dict(zip(states, json.loads(widget["data-captions"]), strict=True))


def opened(page, address, name, number=0):
    page.goto(f"{address}{name}.html")
    widget = page.locator(".vi-widget").nth(number)
    widget.scroll_into_view_if_needed()
    widget.locator("img").evaluate("image => image.decode()")
    return widget


def press(widget, control, key):
    control.press(key)
    widget.page.wait_for_function(SETTLED, arg=widget.element_handle())


def seen(widget):
    return widget.evaluate(PIXELS), widget.get_by_role("status").text_content()


@pytest.fixture(scope="module")
def counts(checkout):
    """How many widgets each notebook's code shows."""
    found = {}
    for path in sorted((checkout / "solutions").glob("*.ipynb")):
        code = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        found[path.stem] = len(re.findall(r"\bexplore\.\w+\.\w+\(", "\n".join(code)))
    return found


def test_every_widget_is_there_with_all_its_frames(site, counts):
    slides = {f"{name}-slides": counts[name] for name in ("lecture", "lecture_modern")}
    for name, count in (counts | slides).items():
        widgets = widgets_in(site / f"{name}.html")
        assert len(widgets) == count, name
        for widget in widgets:
            names = {path.stem for path in (site / widget["data-frames"]).iterdir()}
            assert names == {"still", "background", *map(str, range(len(captions_of(widget))))}
            assert widget.img["alt"]


def test_the_frames_are_within_their_budget(site):
    sizes = [path.stat().st_size for path in site.glob("_static/sliders/*/*")]
    assert sum(sizes) < 45e6
    assert len(sizes) < 10_000


def test_each_control_changes_what_is_seen_by_keyboard(page, address, counts):
    for name in (name for name in counts if counts[name] and not name.startswith("lecture")):
        page.goto(f"{address}{name}.html")
        for widget in page.locator(".vi-widget").all():
            widget.scroll_into_view_if_needed()
            widget.locator("img").evaluate("image => image.decode()")
            for control in widget.locator(
                "input:not([type=radio]:not(:checked))"
            ).element_handles():
                before = seen(widget)
                kind, value = control.get_attribute("type"), control.input_value()
                far_end = "Home" if value == control.get_attribute("max") else "End"
                key = {"range": far_end, "radio": "ArrowRight", "checkbox": "Space"}[kind]
                press(widget, control, key)
                assert seen(widget) != before, (name, control.evaluate("e => e.outerHTML"))


@pytest.mark.parametrize(
    ("name", "number", "make"),
    [
        ("07_robbins_monro", 0, lambda: explore.robbins_monro.steps()),
        ("08_natural_gradient", 1, lambda: explore.natural.race()),
        ("09_stochastic_vi", 0, lambda: explore.svi.steps()),
        ("lecture", 1, lambda: explore.models.chain()),
    ],
)
def test_the_screen_shows_what_the_real_widget_does_at_the_values_shown(
    page, address, name, number, make
):
    explorer, rng = make(), np.random.default_rng(0)
    widget = opened(page, address, name, number)
    width, height = Image.open(BytesIO(explorer.image.value)).size
    picture = widget.locator(".vi-widget-picture")
    # At its own size and on whole pixels, so that the browser does not resample it.
    place = f"position: fixed; inset: 0 auto auto 0; z-index: 9999; width: {width}px"
    picture.evaluate("(box, place) => box.style.cssText += place", place)
    for turn in range(4):
        for box, real in zip(
            widget.locator("[data-texts]").all(), explorer.controls.values(), strict=True
        ):
            for _ in range(rng.integers(1, 3) if turn else 0):
                if box.get_by_role("checkbox").count():
                    press(widget, box.locator("input"), "Space")
                else:
                    key = rng.choice(["ArrowLeft", "ArrowRight"])
                    press(widget, box.locator("[type=range], :checked"), key)
            copy_setting(box, real)
        shot = page.screenshot(clip={"x": 0, "y": 0, "width": width, "height": height})
        ours, theirs = (
            np.asarray(Image.open(BytesIO(png)).convert("RGB"), int)
            for png in (shot, explorer.image.value)
        )
        assert abs(ours - theirs).max() <= 7  # each colour is rounded to a multiple of 15
        caption = BeautifulSoup(explorer.caption.value, "html.parser").text
        assert widget.get_by_role("status").text_content() == caption


def copy_setting(box, real):
    """Set the real control to what a reader sees."""
    assert real.description in box.text_content()
    if isinstance(real.value, bool):
        real.value = box.locator("input").is_checked()
    elif box.get_by_role("radio").count():
        real.label = box.locator("label:has(:checked)").inner_text().strip()
    else:
        text = box.locator(".vi-widget-value").inner_text()
        assert box.locator("input").get_attribute("aria-valuetext") == text
        real.value = float(text.replace("−", "-"))


@pytest.mark.parametrize(
    ("name", "number", "state", "caption"),
    [
        ("01_two_models", 0, "0.4 1.15", "model: mean 2.89"),
        ("02_kl_and_elbo", 0, "0.84 0.54", "-2.419 + 0.015"),
        ("02_kl_and_elbo", 1, "-2 0.5 2", "KL(q ‖ p) = 0.916"),
        ("02_kl_and_elbo", 1, "0.9 0.5 1", "KL(q ‖ p) = 0.455"),
        ("02_kl_and_elbo", 1, "0.2 1 1", "KL(q ‖ p) = 0.231"),
        ("03_gaussian_mean_field", 0, "3 0.05 33", "still to gain: 0.010"),
        ("03_gaussian_mean_field", 0, "3 0.05 34", "still to gain: 0.009"),
        ("04_posterior_approximation", 0, "2 2 2", "= 0.000  ·"),
        ("06_gradient_estimators", 0, "10 3", "score function 1.81"),
        ("06_gradient_estimators", 0, "70 0", "cross: 0, 0, 0"),
        ("07_robbins_monro", 0, "1.05 0 2 1", "last iterate 1.3e+13"),
        ("07_robbins_monro", 0, "1 1 0.1 1", "Σρ = ∞  ·  Σρ² is finite"),
        ("10_trusting_the_fit", 0, "0.6 1", "90.8% in the long run"),
        ("10_trusting_the_fit", 0, "2 1.85", "94.8% in the long run"),
        ("11_mixtures", 0, "200 0.01 0", "2 of 6 components"),
        ("12_topics", 1, "1813", "In 1813"),
        ("13_your_own_model", 0, "20 4", "t model: μ = 27.39"),
        ("15_hamiltonian", 0, "0.64 20", "the particle has left the picture"),
        ("17_flows", 0, "1 0 0.5", "KL to the banana: 0.00"),
        ("17_flows", 0, "1 0 0.8", "KL to the banana: 0.31"),
        ("17_flows", 0, "0 1 1", "KL to the funnel: 0.00"),
    ],
)
def test_a_reader_can_find_what_the_prose_asks_for(site, name, number, state, caption):
    assert caption in captions_of(widgets_in(site / f"{name}.html")[number])[state]


def test_a_page_at_rest_loads_one_picture_for_a_widget_once_it_is_near(page, address):
    asked = []
    page.route("**/sliders/*/*.webp", lambda route: asked.append(route))
    page.goto(f"{address}03_gaussian_mean_field.html")
    assert not asked
    picture = page.locator(".vi-widget-picture")
    with page.expect_request("**/still.webp"):
        picture.scroll_into_view_if_needed()
    before = picture.bounding_box()
    [still] = asked
    still.continue_()
    picture.locator("img").evaluate("image => image.decode()")
    assert picture.bounding_box()["height"] == before["height"] > 200
    assert len(asked) == 1


def test_a_slow_frame_is_waited_for_and_never_replaces_a_later_one(page, address):
    widget = opened(page, address, "18_diffusion", 1)
    slider, value = widget.get_by_role("slider"), widget.locator(".vi-widget-value")
    at_rest, held = seen(widget), []
    page.route("**/10.webp", lambda route: held.append(route))
    with page.expect_request("**/10.webp"):
        slider.press("ArrowRight")
    assert (seen(widget), value.inner_text()) == (at_rest, "10")
    press(widget, slider, "ArrowRight")
    latest = seen(widget)
    with page.expect_event("requestfinished"):
        held[0].continue_()
    page.wait_for_timeout(200)  # for it to be decoded
    assert (seen(widget), value.inner_text()) == (latest, "12")
    assert latest != at_rest


@pytest.mark.parametrize("lost", [FRAME, "**/background.webp"], ids=["frame", "background"])
def test_a_picture_that_fails_to_load_says_so_and_can_be_tried_again(page, address, lost):
    widget = opened(page, address, "18_diffusion", 1)
    slider, at_rest = widget.get_by_role("slider"), seen(widget)
    page.route(lost, lambda route: route.abort())
    press(widget, slider, "End")
    expect(widget.get_by_role("alert")).to_contain_text("could not be loaded")
    assert (seen(widget), slider.get_attribute("aria-valuetext")) == (at_rest, "10")
    page.unroute(lost)
    press(widget, slider, "End")
    assert widget.locator(".vi-widget-value").inner_text() == "60"
    expect(widget.get_by_role("alert")).to_be_empty()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_widgets_fit_a_phone_and_have_no_serious_fault(page, address, scheme):
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme=scheme)
    page.goto(f"{address}lecture.html")
    widget = page.locator(".vi-widget").first
    press(widget, widget.get_by_role("slider").first, "End")
    edges = page.locator(".vi-widget *").evaluate_all(
        "parts => parts.map(part => part.getBoundingClientRect().right)"
    )
    assert max(edges) <= 320
    only_these = "cells => document.querySelector('article').replaceChildren(...cells)"
    page.locator(".cell:has(.vi-widget)").evaluate_all(only_these)
    assert not serious_faults(page)


def presented(page, address, words):
    """The widget of the lecture that has these words, once the arrow key has brought it up."""
    page.goto(f"{address}lecture-slides.html")
    slides = page.locator(".vi-page").all_text_contents()
    number = next(number for number, text in enumerate(slides, start=1) if words in text)
    page.goto(f"{address}lecture-slides.html#{number}")
    expect(page.locator(".vi-current")).to_contain_text(words)
    for _ in range(page.locator(".vi-current .vi-step").count() - 1):
        page.keyboard.press("ArrowRight")
    return page.locator(".vi-current .vi-widget")


@pytest.mark.parametrize(
    ("words", "control", "key"),
    [
        ("degrees apart", "[type=range]", "Shift+ArrowRight"),
        ("(m, s²)", "[type=radio]", "Shift+ArrowRight"),
        ("factor n/B", "[type=checkbox]", "Enter"),
    ],
)
def test_on_a_slide_a_control_has_its_keys_and_an_arrow_still_turns_the_slide(
    page, address, words, control, key
):
    widget = presented(page, address, words)
    slide, caption = page.url, widget.get_by_role("status").text_content()
    press(widget, widget.locator(control).first, key)
    assert widget.get_by_role("status").text_content() != caption
    assert page.url == slide
    assert not serious_faults(page)
    page.keyboard.press("ArrowRight")
    page.wait_for_url(lambda url: url != slide)
