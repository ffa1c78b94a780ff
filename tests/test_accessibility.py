"""axe-core finds no serious fault in any page that the course writes, outside the book."""

import pytest
from axe import serious_faults
from handing_in import essay, grade, notebook, photo, with_photo, write, zipped
from jupyterlab_driver import browser_page
from lecture_driver import position
from marking_driver import keys, marking_server, settled

from vi_helpers.cli import main
from vi_helpers.grading.example import BORROWED

pytestmark = [pytest.mark.book, pytest.mark.slow]

WIDE = " + ".join(rf"\frac{{x_{{{i}}}}}{{\sigma^2}}" for i in range(40))
LOOKS = [("light", 1280), ("dark", 1280), ("light", 375)]


@pytest.fixture(scope="module")
def browser(program):
    with browser_page(program("chromium")) as page:
        yield page.context.browser


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    yield page
    page.close()


def faults_in_each_look(page):
    faults = []
    for scheme, width in LOOKS:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 720})
        faults += [f"{scheme}, {width} px: {fault}" for fault in serious_faults(page)]
    return faults


@pytest.mark.parametrize("flags", [[], ["--notes"]], ids=["plain", "notes"])
@pytest.mark.parametrize("name", ["lecture", "lecture_modern"])
def test_the_slides_are_accessible_and_work_by_keyboard(checkout, tmp_path, page, name, flags):
    out = tmp_path / "slides.html"
    assert main(["slides", f"{checkout}/solutions/{name}.ipynb", "--out", str(out), *flags]) == 0
    page.goto(f"{out.as_uri()}#3")
    assert serious_faults(page) == []
    assert page.get_by_role("status").inner_text().startswith("Slide 3 of")
    assert page.locator(".vi-step:not([inert])").count() == 1

    page.keyboard.press("Escape")  # which lists every slide
    assert page.locator(".vi-step[inert]").count() == 0
    assert serious_faults(page) == []
    alts = [picture.get_attribute("alt") for picture in page.locator("img").all()]
    assert alts and all(len(alt.split()) > 10 for alt in alts)
    page.keyboard.press("Enter")
    assert position(page) == (3, 1)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A class with a wide formula, a photo, wrong answers, a review and an unreadable file."""
    folder = tmp_path_factory.mktemp("class")
    files = {
        "a_1_91_hw.ipynb": essay(f"It is wide: $${WIDE}$$"),
        "b_2_92_hw.ipynb": with_photo(photo(size=(400, 300)), "![](attachment:image.png)"),
        "c_3_93_hw.ipynb": notebook(sweep=BORROWED, variance="variance = 2 / 3", gap="gap = ("),
        "d_4_94_hw.ipynb": '{"cells": [',
    }
    export = ["Student,ID,Section,W (1)", "Points Possible,,,30"]
    export += [f"{name},{number},s," for number, name in enumerate("abcde", start=1)]
    write(folder, {"class.zip": zipped(files), "export.csv": "\n".join(export)})
    options = ["--gradebook", folder / "export.csv", "--column", "W"]
    grade(folder / "class.zip", folder / "out", *options)
    return folder / "out"


def test_the_feedback_and_the_report_are_accessible(results, page):
    paths = [results / "report.html", *sorted(results.glob("feedback/*.html"))]
    assert len(paths) == 5
    for path in paths:
        page.goto(path.as_uri())
        assert faults_in_each_look(page) == [], path.name


def test_every_view_of_the_marking_page_is_accessible(results, page):
    def visit(address):
        page.evaluate("address => go(address)", address)
        settled(page)

    def audit(sign):
        assert page.locator(sign).count()
        assert faults_in_each_look(page) == [], page.url

    with marking_server(results) as (_, url):
        page.goto(url)
        settled(page)
        for _ in range(2):  # the reviews: one is a choice, and one wants points
            audit("form")
            keys(page, "PageDown")
        visit("mean_field.explain")
        audit(".answer math")
        keys(page, "1", "Tab", "Good: $x^2$", "Enter")
        audit(".comment")
        page.locator(".answer img").press("Enter")
        assert page.locator(".answer img.whole").count() == 1
        keys(page, "Escape", "o")
        audit("[data-back]")
        visit("students")
        audit("[aria-label='Find a student']")
        keys(page, "a", "Enter")
        audit("[aria-label='Find an exercise']")
        visit("done")
        audit("h1:text('There is more to do')")
        page.locator("#finish").press("Enter")
        page.get_by_text("The results are rewritten").wait_for()
        audit("#view p")


def test_an_exam_paper_and_its_key_are_accessible(tmp_path, page):
    write(tmp_path, {"exam.toml": 'title = "Exam"\nproblems = ["mean_field"]'})
    out = tmp_path / "exam"
    assert main(["paper", str(tmp_path / "exam.toml"), "--out", str(out), "--large-print"]) == 0
    for name in ("paper-1", "paper-1-large", "key-1"):
        page.goto((out / f"{name}.html").as_uri())
        assert faults_in_each_look(page) == [], name
