"""The lecture, presented in real JupyterLab on a 1280 by 720 screen, and exported."""

import re
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import jupyterlab_driver as lab
import nbformat
import pytest
from bs4 import BeautifulSoup

SHOWN = ".jp-Cell.jp-deck-mod-visible"
FAULTS = """cells => cells.flatMap(cell => {
    const faults = [];
    const remote = document.querySelector('.jp-Deck-Remote').getBoundingClientRect();
    for (const node of cell.querySelectorAll('h1, h2, p, li, table, img, mjx-math, .widget-html')) {
        const box = node.getBoundingClientRect(), what = node.tagName + ' ' + node.textContent;
        if (!box.width) continue;
        const own = cell.getBoundingClientRect();
        if (box.left < 0 || box.top < 0 || box.right > own.right + 1 || box.bottom > innerHeight)
            faults.push('overflows: ' + what);
        if (node.tagName === 'IMG' && box.right > remote.left && box.bottom > remote.top)
            faults.push('under the arrows: ' + what);
    }
    if (cell.querySelector('mjx-merror, [mathcolor=red]')) faults.push('bad maths');
    if (/[$\\\\]/.test(cell.innerText)) faults.push('not typeset: ' + cell.innerText);
    if (cell.querySelector('.cm-editor')?.checkVisibility()) faults.push('shows its source');
    return faults;
})"""


def kind(cell):
    return cell.metadata.get("slideshow", {}).get("slide_type")


@pytest.fixture(scope="module")
def slides(checkout):
    """Each slide's cells, with their places in the notebook."""
    slides = []
    for index, cell in enumerate(nbformat.read(checkout / "notebooks/lecture.ipynb", 4).cells):
        if kind(cell) == "slide":
            slides.append({})
        slides[-1][index] = cell
    return slides


def test_every_slide_has_notes_and_leads_to_a_notebook(slides, checkout):
    for number, slide in enumerate(slides, start=1):
        first, *rest = slide.values()
        assert any(kind(cell) == "notes" and cell.cell_type == "markdown" for cell in rest), number
        links = re.findall(r"\]\((\w+\.ipynb)\)", first.source)
        assert links and all((checkout / "notebooks" / link).exists() for link in links), number


def test_presents_offline_with_every_slide_on_the_screen(
    slides, checkout, program, tmp_path, monkeypatch
):
    monkeypatch.delitem(lab.SETTINGS, "notebook-extension/tracker")  # as an instructor has it
    (tmp_path / "my-course").mkdir()
    shutil.copy(checkout / "notebooks/lecture.ipynb", tmp_path / "my-course")
    chromium, outside, faults = program("chromium"), [], []
    with lab.lab_server(tmp_path) as url, lab.browser_page(chromium, 1280, 720) as page:
        page.route(
            re.compile(r"^https?://(?!127\.0\.0\.1:)"),
            lambda route: (outside.append(urlsplit(route.request.url).netloc), route.abort()),
        )
        lab.open_notebook(page, url("lecture"))
        lab.command(page, "notebook:run-all-cells")
        page.locator(".jp-Cell").first.click()
        lab.command(page, "deck:start")
        page.set_default_timeout(60_000)
        for number, slide in enumerate(slides, start=1):
            steps = [index for index, cell in slide.items() if kind(cell) in ("slide", "fragment")]
            for index in steps:
                if index:
                    page.keyboard.press("Space")
                page.locator(f"{SHOWN}[data-windowed-list-index='{index}']").wait_for()
            shown = page.locator(SHOWN)
            assert shown.count() == len(steps)
            if any("$" in slide[index].source for index in steps):
                shown.locator("mjx-container").first.wait_for()
            if any("live(" in slide[index].source for index in steps):
                drag_a_slider(page, shown)
            page.wait_for_timeout(200)
            page.screenshot(path=tmp_path / f"slide-{number:02}.png")
            faults += [f"slide {number} {fault}" for fault in shown.evaluate_all(FAULTS)]
        assert not page.locator("[data-mime-type$='stderr'], [data-mime-type$='error']").count()
    assert not faults
    assert not outside


def drag_a_slider(page, shown):
    """Returns once the picture has changed."""
    picture = shown.locator("img.widget-image")
    before = picture.get_attribute("src")
    handle = shown.locator(".noUi-handle").first.bounding_box()
    x, y = handle["x"] + handle["width"] / 2, handle["y"] + handle["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 20, y)
    page.mouse.up()
    shown.locator(f"img.widget-image:not([src='{before}'])").wait_for()


def test_exports_with_every_slide_its_notes_and_its_figures(slides, checkout, tmp_path):
    export = [sys.executable, "-m", "nbconvert", "--to", "slides", "--no-input"]
    export += [checkout / "solutions/lecture.ipynb", "--output-dir", tmp_path]
    subprocess.run(export, check=True, capture_output=True)
    page = BeautifulSoup((tmp_path / "lecture.slides.html").read_text("utf-8"), "html.parser")
    for slide, section in zip(slides, page.select(".slides > section"), strict=True):
        figures = [
            cell for cell in slide.values() if cell.cell_type == "code" and kind(cell) == "fragment"
        ]
        assert section.select("h1, h2") and section.select("aside.notes")
        assert len(section.select("img[src^='data:image/png']")) == len(figures)
