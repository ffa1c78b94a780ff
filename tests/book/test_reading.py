"""The built book, read in Chromium."""

import pytest
from axe import serious_faults
from playwright.sync_api import expect

from vi_helpers.course.catalogue import installed

pytestmark = pytest.mark.book
LAPTOP, PHONE = {"width": 1280, "height": 900}, {"width": 360, "height": 740}
UNFOLD = "document.querySelectorAll('article details').forEach((each) => (each.open = true))"
LOAD_PICTURES = """Promise.all([...document.images].filter((each) => each.src).map((each) => {
    each.loading = "eager";
    return each.decode();
}))"""
SETTLE = """document.fonts.ready.then(() => new Promise((done) =>
    requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(done)))))"""
BYTES = "performance.getEntries().reduce((sum, each) => sum + (each.decodedBodySize ?? 0), 0)"
PROSE = """() => {
    const copy = document.querySelector("article").cloneNode(true);
    const others = copy.querySelectorAll(".katex, pre, code, textarea, .mathjax_ignore");
    others.forEach((each) => each.remove());
    return copy.textContent;
}"""
OUT_OF_REACH = """[...document.querySelectorAll("article *")].filter((each) =>
    each.scrollWidth > each.clientWidth + 1 && each.tabIndex < 0 && each.checkVisibility()
    && /auto|scroll/.test(getComputedStyle(each).overflowX)).map((each) => each.className)"""


def read(page, url):
    page.goto(url)
    page.evaluate(UNFOLD)
    page.evaluate(LOAD_PICTURES)
    page.evaluate(SETTLE)


@pytest.mark.parametrize("name", list(installed().copies))
def test_a_page_is_typeset_fits_a_phone_and_loads_under_3_megabytes(page, address, name):
    page.set_viewport_size(PHONE)
    read(page, f"{address}{name}.html")
    assert page.locator(".katex").count() > 10
    assert not page.locator(".katex-error, .katex [mathcolor='#cc0000']").all_inner_texts()
    assert not [line for line in page.evaluate(PROSE).splitlines() if "$" in line or "\\" in line]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert not page.evaluate(OUT_OF_REACH)
    assert not page.locator(".math[tabindex]:not(.vi-display, .vi-wide)").count()
    assert 500_000 < page.evaluate(BYTES) < 3_000_000


@pytest.mark.parametrize(("scheme", "screen"), [("light", LAPTOP), ("dark", PHONE)])
@pytest.mark.parametrize(
    "name",
    [
        "index.html",
        "00_start_here.html",
        "04_posterior_approximation.html",
        "docs/book.html",
        "files/vi_helpers/inference/gibbs.py.html",
        "search.html?q=leapfrog",
    ],
)
def test_axe_finds_no_serious_fault(page, address, name, scheme, screen):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size(screen)
    read(page, address + name)
    if name.startswith("search"):
        page.locator("ul.search p.context").first.wait_for()
    assert page.evaluate("document.documentElement.dataset.theme") == scheme
    assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]
    assert not serious_faults(page)


def test_the_keyboard_opens_a_solution_and_scrolls_a_wide_formula_in_it(page, address):
    page.set_viewport_size(PHONE)
    page.goto(f"{address}03_gaussian_mean_field.html")
    solution = page.locator("[data-exercise='mean_field.covariance'] + .vi-solution")
    formula = solution.locator(".vi-display").first
    expect(formula).to_be_hidden()
    solution.locator("summary").press("Enter")
    expect(formula).to_have_attribute("tabindex", "0")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(formula).not_to_have_js_property("scrollLeft", 0)


def test_a_phone_opens_the_contents_and_goes_to_a_chapter(page, address):
    page.set_viewport_size(PHONE)
    page.goto(address)
    page.locator(".primary-toggle:visible").press("Enter")
    page.locator("dialog[open]").get_by_role("link", name="07 · Robbins-Monro").click()
    expect(page).to_have_url(f"{address}07_robbins_monro.html")


def search(page, address, words):
    page.goto(address)
    page.get_by_role("button", name="Search").first.click()
    page.keyboard.type(f"{words}\n")
    expect(page.locator("#search-results h2")).to_have_text("Search Results")
    page.wait_for_load_state("networkidle")
    return page.locator("ul.search li").all_inner_texts()


def test_search_finds_the_prose_and_neither_finds_nor_quotes_a_solution(page, address, site):
    assert "03 · Mean field" in search(page, address, "cautious")[0]
    chapter = (site / "03_gaussian_mean_field.html").read_text("utf-8")
    assert "a heavier first person means a lighter second one" in chapter
    assert not [each for each in search(page, address, "heavier lighter") if "03 ·" in each]
    quoted = page.evaluate("(html) => Search.htmlToText(html)", chapter)
    assert "cautious" in quoted
    assert "heavier first person" not in quoted
