"""Every lecture, presented in real JupyterLab, and exported as a page to present and to print.

A lecture is run once, and its tests share that browser tab. The last of them closes it.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import jupyterlab_driver as lab
import lecture_driver as lecturer
import nbformat
import pytest
from bs4 import BeautifulSoup
from lecture_driver import SCREENS, SLIDE, position
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import Page, expect

from vi_helpers.cli import main
from vi_helpers.course.authoring.student_copy import KERNEL

SOLUTIONS = sorted((Path(__file__).parents[1] / "solutions").glob("lecture*.ipynb"))
every_lecture = pytest.mark.parametrize("path", SOLUTIONS, ids=lambda path: path.stem)
every_screen = pytest.mark.parametrize("screen", SCREENS, ids=str)
one_lecture = pytest.mark.parametrize("lecture_run", SOLUTIONS[:1], indirect=True, ids=["lecture"])
PATIENCE = 180_000


def kind(cell):
    return cell.metadata.get("slideshow", {}).get("slide_type")


def slides_in(path):
    """Each slide's cells, by their slide types. The presenter does not read those."""
    slides = []
    for cell in nbformat.read(path, 4).cells:
        slides += [[]] if kind(cell) == "slide" else []
        slides[-1].append(cell)
    return slides


def steps_of(slide):
    return [cell for cell in slide if kind(cell) in ("slide", "fragment")]


def numbered(slides):
    """Each slide's number, and how many steps it has."""
    return [(number, len(steps_of(slide))) for number, slide in enumerate(slides, start=1)]


def audience_sees(page):
    """As `numbered`, but from paging through the deck; and the faults on the way."""
    seen, faults = [], []
    for number, n_steps in lecturer.every_slide(page):
        seen.append((number, n_steps))
        faults += [f"slide {number} {fault}" for fault in lecturer.faults(page)]
    return seen, faults


def refuse_the_internet(page):
    """Returns a list, which will hold each address that was asked for."""
    asked = []
    outside = re.compile(r"^https?://(?!127\.0\.0\.1:)")
    page.route(outside, lambda route: (asked.append(route.request.url), route.abort()))
    return asked


@every_lecture
def test_every_slide_has_a_title_and_notes_and_leads_to_a_notebook(path):
    for number, (first, *rest) in enumerate(slides_in(path), start=1):
        notes = [cell for cell in rest if kind(cell) == "notes" and cell.cell_type == "markdown"]
        assert re.match("##? ", first.source), number
        assert notes and all(cell.source.startswith("**Notes.**") for cell in notes), number
        assert re.search(r"\]\(\w+\.ipynb\)", first.source), number


@pytest.fixture(scope="module")
def browser(program):
    with lab.browser_page(program("chromium")) as page:
        yield page.context.browser


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def url(scratch):
    with lab.lab_server(scratch, settings={}) as url:  # as on a first run
        yield url


def new_tab(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(PATIENCE)
    return page


@dataclass
class Room:
    page: Page
    url: str
    slides: list
    asked_of_the_internet: list

    def scroll_to(self, number):
        """A cell takes its true height only in view, so this may take a few turns of the wheel."""
        index = sum(map(len, self.slides[: number - 1]))
        scroll = """index => {
            const cell = document.querySelector(`.jp-Cell[data-windowed-list-index="${index}"]`);
            const before = cell.getBoundingClientRect().top;
            cell.scrollIntoView();
            window.atRest = before === cell.getBoundingClientRect().top ? window.atRest + 1 : 0;
            return window.atRest > 3;
        }"""
        self.page.evaluate("window.atRest = 0")
        self.page.wait_for_function(scroll, arg=index)

    def present_a_widget(self):
        """From the middle one of the slides that have a widget. Returns its position."""
        is_live = [any("live(" in cell.source for cell in slide) for slide in self.slides]
        live = [each for each, is_one in zip(numbered(self.slides), is_live, strict=True) if is_one]
        number, n_steps = live[len(live) // 2]
        self.scroll_to(number)
        lecturer.present(self.page)
        assert position(self.page) == (number, 1)
        for _ in range(n_steps - 1):
            self.page.keyboard.press("ArrowRight")
        return number, n_steps


@pytest.fixture(scope="module", params=SOLUTIONS, ids=lambda path: path.stem)
def lecture_run(request, browser, url):
    page, name = new_tab(browser), request.param.stem
    address = url(name).replace("/lab/", f"/lab/workspaces/{name}/")  # with no other's tabs
    asked = refuse_the_internet(page)
    lecturer.run_lecture(page, address)
    yield Room(page, address, slides_in(request.param), asked)
    page.close()


@pytest.fixture
def room(lecture_run):
    """The lecture after Run All, and not being presented."""
    if lecture_run.page.locator(SLIDE).count():
        lecture_run.page.locator("#vi-deck").press("Escape")
    lecturer.resize(lecture_run.page, *SCREENS[0])
    return lecture_run


@pytest.mark.long
def test_a_first_run_has_no_pop_up_and_starts_at_the_title(room):
    assert not room.page.evaluate("jupyterapp.listPlugins()").count(
        "@jupyterlab/apputils-extension:announcements"
    )
    assert not room.page.get_by_text("Jupyter news").count()
    lecturer.present(room.page)
    assert position(room.page) == (1, 1)


@pytest.mark.long
@every_screen
def test_every_slide_fills_the_screen_and_none_overflows_or_is_blank(room, screen):
    lecturer.resize(room.page, *screen)
    lecturer.present(room.page)
    assert audience_sees(room.page) == (numbered(room.slides), [])
    assert not room.page.locator("[data-mime-type$='stderr'], [data-mime-type$='error']").count()
    assert not room.asked_of_the_internet


@pytest.mark.long
def test_it_starts_mid_lecture_and_goes_on_by_an_arrow_after_a_true_drag(room):
    page = room.page
    lecturer.resize(page, 1920, 1080)
    number, n_steps = room.present_a_widget()
    assert lecturer.faults(page) == []
    picture = page.locator(f"{SLIDE} img.widget-image").first
    before = picture.get_attribute("src")

    # A drag that forgot the slide's scale would go half as far again.
    track = page.locator(f"{SLIDE} .noUi-base").first.bounding_box()
    handle = page.locator(f"{SLIDE} .noUi-handle").first
    start = middle(handle)
    share = 0.9 if start[0] < track["x"] + track["width"] / 2 else 0.1
    end = track["x"] + share * track["width"]
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(end, start[1], steps=2)
    page.mouse.up()
    expect(picture).not_to_have_attribute("src", before, timeout=PATIENCE)
    n_stops = handle.evaluate(STOPS)
    assert abs(middle(handle)[0] - end) <= 2 + track["width"] / n_stops / 2

    page.keyboard.press("ArrowRight")
    assert position(page) == (number + 1, 1)
    page.keyboard.press("ArrowLeft")
    assert position(page) == (number, n_steps)
    assert abs(middle(handle)[0] - end) <= 2 + track["width"] / n_stops / 2


STOPS = """handle => {
    const {range, step} = handle.closest('.noUi-target').noUiSlider.options;
    return (range.max - range.min) / step;
}"""


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def type_beside_a_slider(page):
    """Returns the slide's number, the slider, and the value that was typed."""
    lecturer.present(page)
    sliders = page.locator(f"{SLIDE} .widget-slider:has(.widget-readout[contenteditable=true])")
    number, _ = next(each for each in lecturer.every_slide(page) if sliders.count())
    handle = sliders.first.locator(".noUi-handle").element_handle()
    slider = handle.evaluate_handle("handle => handle.closest('.noUi-target').noUiSlider")
    now, ends = slider.evaluate("slider => [slider.get(), slider.options.range]")
    value = ends["min"] if now != ends["min"] else ends["max"]
    sliders.first.locator(".widget-readout").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(f"{value:.2f}")
    return number, slider, value


@pytest.mark.long
@pytest.mark.parametrize("keys", [["b"], ["Enter", "b"], ["Enter", "."]], ids=" ".join)
@one_lecture
def test_a_typed_value_is_taken_and_the_screen_can_still_be_blacked_out(room, keys):
    _, slider, value = type_beside_a_slider(room.page)
    for key in keys:
        room.page.keyboard.press(key)
    assert room.page.locator("#vi-deck.vi-dark").count()
    assert slider.evaluate("slider => slider.get()") == pytest.approx(value)


@pytest.mark.long
@one_lecture
def test_a_typed_value_is_taken_and_escape_still_leaves(room):
    _, slider, value = type_beside_a_slider(room.page)
    room.page.keyboard.press("Escape")
    assert not room.page.locator("#vi-deck").count()
    assert slider.evaluate("slider => slider.get()") == pytest.approx(value)


@pytest.mark.long
@pytest.mark.parametrize("keys", [["PageDown"], ["Enter", "ArrowRight"], ["Space"]], ids=" ".join)
@one_lecture
def test_a_typed_value_is_taken_and_the_clicker_still_turns_the_slide(room, keys):
    page = room.page
    number, slider, value = type_beside_a_slider(page)
    for key in keys:
        page.keyboard.press(key)
    assert position(page) == (number + 1, 1)
    assert slider.evaluate("slider => slider.get()") == pytest.approx(value)


@pytest.mark.long
@one_lecture
def test_leaving_gives_the_notebook_back_at_that_slide(room):
    page = room.page
    parts = ".jp-Cell :is(h2, .jp-OutputArea, img)"
    before = page.locator(parts).count()
    number, _ = room.present_a_widget()
    for key in ["x", "d", "d", "PageDown", "Escape"]:  # in a notebook, the first three delete
        page.keyboard.press(key)
    assert not page.locator("#vi-deck").count() and page.locator(parts).count() == before
    index = sum(map(len, room.slides[:number]))
    expect(page.locator(f"[data-windowed-list-index='{index}'] h2")).to_be_in_viewport(
        timeout=PATIENCE
    )
    lecturer.present(page)
    assert position(page) == (number + 1, 1)


@pytest.mark.long
@one_lecture
def test_practise_in_opens_that_notebook_and_the_slide_waits(room):
    page = room.page
    place = room.present_a_widget()
    name = re.search(r"\]\((\w+\.ipynb)\)", room.slides[place[0] - 1][0].source)[1]
    page.locator(f"{SLIDE} a:visible").first.click()
    page.wait_for_function(f"jupyterapp.shell.currentWidget.title.label === '{name}'")
    page.locator(".jp-NotebookPanel h1:visible").first.click()  # nothing covers it
    page.keyboard.press("PageDown")
    assert not page.locator("#vi-deck").count()

    page.locator(".lm-DockPanel-tabBar .lm-TabBar-tab", has_text="lecture").click()
    page.locator(SLIDE).wait_for()
    assert position(page) == place and lecturer.faults(page) == []
    page.keyboard.press("PageDown")
    assert position(page) == (place[0] + 1, 1)


@pytest.mark.long
@one_lecture
def test_present_as_soon_as_a_saved_lecture_opens_shows_every_slide(room, browser):
    lab.command(room.page, "docmanager:save")
    with new_tab(browser) as page:
        page.goto(room.url.replace("/workspaces/", "/workspaces/hasty-"))
        page.wait_for_function(PRESENT_AT_ONCE)
        expect(page.locator(".vi-slide")).to_have_count(len(room.slides), timeout=60_000)
        expect(page.locator("#vi-deck")).not_to_contain_text("$", timeout=60_000)
        assert position(page) == (1, 1)
        assert list(lecturer.every_slide(page)) == numbered(room.slides)


PRESENT_AT_ONCE = """() => {
    const button = document.querySelector('.vi-present');
    button?.click();
    return button;
}"""


@pytest.mark.long
@one_lecture
def test_closed_while_presenting_it_reopens_as_a_notebook_and_presents_with_stills(room):
    """With no kernel left, and with only the cells in view drawn, as JupyterLab 4.2 has it."""
    page = room.page
    lecturer.present(page)
    lab.command(page, "docmanager:save")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    setting = "raw => jupyterapp.serviceManager.settings.save('{}', raw)".format(
        "@jupyterlab/notebook-extension:tracker"
    )
    page.evaluate(setting, '{"windowingMode": "full"}')
    page.goto("about:blank")
    lab.open_notebook(page, room.url)
    page.evaluate(setting, "{}")  # for the next lecture
    page.locator(".vi-present:visible").wait_for()
    assert not page.locator("#vi-deck, .jp-Deck").count()
    assert page.locator(".jp-Cell").count() < sum(map(len, room.slides))

    lecturer.present(page)
    assert audience_sees(page) == (numbered(room.slides), [])
    page.keyboard.press("Escape")
    dead = page.locator(".jp-OutputArea-output", has_text="model not found").first
    dead.wait_for(state="attached")
    shown = "node => [getComputedStyle(node).fontSize, getComputedStyle(node, '::after').content]"
    assert dead.evaluate(shown) == ["0px", '"Run this cell to use its sliders."']


@pytest.mark.long
def test_a_figure_that_is_not_drawn_yet_has_a_sign_in_its_place(browser, url, scratch):
    go = scratch / "my-course" / "go"
    cells = [
        new_code_cell("from vi_helpers.explore.lecture import prepare\nprepare()"),
        new_markdown_cell("## First"),
        new_code_cell("import os, time\nwhile not os.path.exists('go'): time.sleep(0.1)\n6 * 7"),
        new_markdown_cell("## Second"),
    ]
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), f"{go}.ipynb")
    with new_tab(browser) as page:
        lab.open_notebook(page, url("go").replace("/lab/", "/lab/workspaces/go/"))
        lab.command(page, "notebook:run-cell")
        lecturer.present(page)
        page.keyboard.press("PageDown")
        step = page.locator(f"{SLIDE} .vi-shown").last
        assert "run all the cells" in step.evaluate(SIGN)

        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        expect(step).to_have_attribute("data-sign", re.compile("on its way"), timeout=PATIENCE)
        assert position(page) == (1, 2) and "on its way" in step.evaluate(SIGN)
        go.touch()
        expect(step).to_contain_text("42", timeout=PATIENCE)
        expect(step).to_have_attribute("data-sign", "", timeout=PATIENCE)
        assert position(page) == (1, 2)


SIGN = "step => getComputedStyle(step, '::after').content"


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, marks=pytest.mark.long if place else pytest.mark.slow, id=path.stem)
        for place, path in enumerate(SOLUTIONS)
    ],
)
def test_the_exported_page_presents_offline_and_prints_a_slide_to_a_sheet(path, browser, tmp_path):
    slides, out, page = slides_in(path), tmp_path / "slides.html", new_tab(browser)
    assert main(["slides", str(path), "--out", str(out), "--notes"]) == 0
    asked = refuse_the_internet(page)
    page.goto(f"{out.as_uri()}#5")
    assert position(page) == (5, 1)
    for screen in SCREENS:
        lecturer.resize(page, *screen)
        assert audience_sees(page) == (numbered(slides), [])
    page.reload()
    assert position(page) == (len(slides), 1)

    for paper in ("A4", "Letter"):
        sheets = re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper, landscape=True))
        assert len(sheets) == len(slides)
    page.keyboard.press("Escape")
    assert page.locator(".vi-notes:visible").count() == len(slides)
    page.locator(".vi-frame").nth(2).click()
    assert position(page) == (3, 1) and not asked
    page.close()


@pytest.mark.long
def test_nbconvert_still_exports_a_lecture_as_the_first_release_said(tmp_path):
    path = SOLUTIONS[0]
    export = [sys.executable, "-m", "nbconvert", "--to", "slides", "--no-input"]
    subprocess.run([*export, path, "--output-dir", tmp_path], check=True, capture_output=True)
    page = BeautifulSoup((tmp_path / f"{path.stem}.slides.html").read_text("utf-8"), "html.parser")
    for slide, section in zip(slides_in(path), page.select(".slides > section"), strict=True):
        figures = [cell for cell in steps_of(slide) if cell.cell_type == "code"]
        assert section.select("h1, h2") and section.select("aside.notes")
        assert len(section.select("img[src^='data:image/png']")) == len(figures)
