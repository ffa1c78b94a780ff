"""A student's first minutes, in real JupyterLab."""

import pytest
from jupyterlab_driver import browser_page, lab_server, open_notebook
from playwright.sync_api import expect

pytestmark = pytest.mark.long


def run(page, cell, source=None):
    cell.locator(".cm-content").click()
    if source:
        page.keyboard.press("Control+a")
        page.keyboard.insert_text(source)
    page.keyboard.press("Control+Enter")


def assert_it_is_accessible(page, cell):
    """Each part is found by its role and name, as a screen reader would find it."""
    expect(cell.get_by_role("img", name="the means take a staircase path")).to_be_visible()
    caption = cell.get_by_role("status").element_handle()
    cell.get_by_role("slider", name="sweeps").press("Home")
    expect(cell.get_by_role("textbox", name="sweeps")).to_have_text("1")
    page.wait_for_function("caption => !caption.innerText.includes('KL 0.144')", arg=caption)

    run(page, cell, "explore.natural.race()")
    coordinates = cell.get_by_role("combobox", name="steps in")
    coordinates.press("ArrowDown")
    expect(coordinates).to_have_value("(m, s)")

    run(page, cell, "plots.natural.rulers()")
    expect(cell.get_by_role("img", name="Rings around twelve points")).to_be_visible()


def test_a_wrong_answer_is_explained_and_mended_and_a_slider_moves_the_picture(program, tmp_path):
    expect.set_options(timeout=120_000)
    with lab_server(tmp_path) as url, browser_page(program("chromium"), 1100, 900) as page:
        open_notebook(page, url("03_gaussian_mean_field"))
        cells = page.locator(".jp-CodeCell")
        answer = cells.filter(has_text="update_m1 = ")
        check = cells.filter(has_text='check("mean_field.update_m1"')
        run(page, cells.first)

        run(page, answer, "update_m1 = (x + m2) / 2")
        run(page, check)
        expect(check.locator(".vi-panel")).to_contain_text("Look at the sign of the y₁y₂ term")
        expect(check.locator(".vi-panel mjx-container")).to_be_visible()

        run(page, answer, "update_m1 = (x - m2) / 2")
        run(page, check)
        expect(check.locator(".vi-panel")).to_contain_text("✓ Correct")

        widget = cells.filter(has_text="explore.mean_field.ascent()")
        run(page, widget)
        image = widget.locator("img")
        image.scroll_into_view_if_needed()
        before, source = image.screenshot(), image.get_attribute("src")
        slider = widget.locator(".widget-slider").filter(has_text="sweeps")
        slider.locator(".noUi-handle").drag_to(slider.locator(".widget-readout"))
        expect(slider.locator(".widget-readout")).to_have_text("50")
        expect(image).not_to_have_attribute("src", source)
        expect(widget).to_contain_text("KL 0.144")
        assert image.screenshot() != before
        number = widget.get_attribute("data-windowed-list-index")  # since its source will change
        assert_it_is_accessible(page, page.locator(f"[data-windowed-list-index='{number}']"))
