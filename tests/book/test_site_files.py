"""The built book's files, read without a browser."""

import re
from functools import cache
from tempfile import gettempdirb
from urllib.parse import parse_qs, unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup

from vi_helpers.course.catalogue import installed

pytestmark = pytest.mark.book
CHAPTERS = list(installed().chapters)


@cache
def parsed(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def article(site, name):
    return parsed(site / f"{name}.html").article


def test_every_link_stays_in_the_subfolder_and_leads_to_a_file_and_its_heading(site):
    broken = []
    for path in site.rglob("*.html"):
        for tag in parsed(path).select("[href], [src]"):
            link = urlsplit(tag.get("href") or tag.get("src") or "")
            if link.scheme == "data" or (tag.name == "a" and link.scheme in ("http", "https")):
                continue
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            is_there = not link.netloc and target.is_relative_to(site) and target.is_file()
            if not is_there or (link.fragment and unquote(link.fragment) not in ids_in(target)):
                broken.append(f"{path.name}: {link.geturl()}")
    assert not broken


@cache
def ids_in(path):
    return {tag["id"] for tag in parsed(path).select("[id]")}


def test_the_site_names_no_folder_of_this_machine_and_is_under_100_megabytes(site, checkout):
    files = [path for path in site.rglob("*") if path.is_file()]
    scratch = re.escape(gettempdirb()) + rb"/tmp\w+/(pages|site)"
    folders = re.compile(b"|".join([re.escape(bytes(checkout)), scratch]))
    assert not [path.name for path in files if folders.search(path.read_bytes())]
    assert sum(path.stat().st_size for path in files) < 100e6


def test_every_page_of_the_manual_is_in_the_contents(site, checkout):
    links = {link["href"] for link in parsed(site / "index.html").select(".bd-docs-nav a")}
    assert {f"docs/{path.stem}.html" for path in checkout.glob("docs/*.md")} <= links
    assert {f"{name}.html" for name in installed().copies} <= links


@pytest.mark.parametrize("name", CHAPTERS)
def test_each_exercise_has_its_box_and_then_its_solution_folded(site, name):
    page = article(site, name)
    boxes = page.select(".vi-box")
    assert [box["data-exercise"] for box in boxes] == list(installed().chapters[name].exercises)
    solutions = [box.find_next_sibling() for box in boxes]
    assert solutions == page.select(".vi-solution:has(> details:not([open]))")
    for box, solution in zip(boxes, solutions, strict=True):
        if "    return " in solution.text:
            assert f"def {box['data-exercise'].partition('.')[2]}(" in solution.text
    assert [each["data-notebook"] for each in page.select(".vi-work")] == [name]


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_chapter_shows_nothing_that_is_for_the_tests_or_for_jupyter(site, name):
    html = str(article(site, name))
    for leftover in ["SOLUTION", "<!--", "&lt;!--", "checked points", "Double-click", "Run this c"]:
        assert leftover not in html
    assert "??" not in article(site, name).text


@pytest.mark.parametrize("name", list(installed().copies))
def test_a_page_has_its_notebooks_figures_and_no_verdict_of_a_solution(site, checkout, name):
    cells = nbformat.read(checkout / "solutions" / f"{name}.ipynb", as_version=4).cells
    shown = [cell for cell in cells if "nbgrader" not in cell.metadata]
    outputs = [output for cell in shown for output in cell.get("outputs", [])]
    figures = [
        each.metadata["image/png"] for each in outputs if "image/png" in each.get("data", ())
    ]
    page = article(site, name)
    assert [each["alt"] for each in page.select(".output > img.vi-figure")] == [
        f["alt"] for f in figures
    ]
    assert len(page.select(".vi-widget")) == str(outputs).count("'Run this cell to use its")
    assert len(page.select(".vi-panel")) == str(outputs).count('class="vi-panel"')


def test_a_chapter_links_to_its_problem_and_to_the_derivation_to_mend(site):
    problem = article(site, "03_gaussian_mean_field").select_one("a[href^='practice.html']")
    assert problem["href"] == "practice.html?family=mean_field&number=2"
    links = article(site, "00_start_here").select("a[href^='check.html']")
    slip, given, constant = (parse_qs(urlsplit(link["href"]).query) for link in links)
    assert slip["steps"][0].endswith("= (x - m)^2 + m^2")
    assert (given["given"], constant["constant"]) == (["z ~ N(m, s^2)"], ["x"])


def test_the_instructors_text_stays_text_on_every_page(site):
    front = article(site, "index")
    assert front.h1.text.rstrip("#") == "Inference <b>for</b> *everyone* & $5 or $6"
    assert r"Week 2: The bound <script>alert(1)</script> \(x\)" in front.text
    assert "Bishop, [chapter](10) `one` <img src=x>" in front.text
    assert front.find("a", string="Notes on _Jensen_")["href"].endswith('?a=1&b="2"')
    quiz = article(site, "assignment-quiz")
    assert quiz.h1.text.rstrip("#") == 'A quiz on the <i>ELBO</i> & "KL"'
    assert "Week 2 · 18 to 22 January" in quiz.text
    assert quiz.select(".vi-assignment[data-name=quiz]")
    for path in site.glob("*.html"):
        assert not re.search("<b>for</b>|<i>ELBO|<script>alert", path.read_text("utf-8")), path.name
