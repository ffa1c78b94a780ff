"""A chapter's boxes, as a reader uses them. Starting Python is slow, so each test does a lot."""

import json
import re

import nbformat
import pytest
from axe import serious_faults
from handing_in import edited, essay, photo, with_cells, with_photo, write
from playwright.sync_api import expect
from reader import (
    PATIENCE,
    box,
    checked,
    download,
    field,
    heading,
    open_file,
    press,
    total,
    verdict,
    without_python,
)

from vi_helpers.course.catalogue import installed
from vi_helpers.grading.run.shell import parse

pytestmark = pytest.mark.book

NAME = "03_gaussian_mean_field"
UPDATE, SWEEP, EXPLAIN = "mean_field.update_m1", "mean_field.sweep", "mean_field.explain"
MARKUP = (
    "<img src=x onerror=alert(1)><script>alert(1)</script> [a](javascript:alert(1)) ![b](c.png) "
    r"$\href{javascript:alert(1)}{x} \includegraphics{d.png} <i>$ `<i>`"
)


@pytest.fixture
def chapter(page, address):
    page.goto(f"{address}{NAME}.html")
    box(page, UPDATE).wait_for()
    return page


def panel(page):
    return page.locator(".vi-points")


def test_a_reader_types_slips_mends_and_comes_back(chapter):
    page, fetched = chapter, []
    page.context.on("request", lambda request: fetched.append(request.url))
    field(page, UPDATE).press_sequentially("(x + m_2)/2")
    typeset = box(page, UPDATE).locator(".vi-preview annotation")
    expect(typeset).to_contain_text(r"\frac{{x} + {m}_{2}}{2}", timeout=PATIENCE)
    page.keyboard.press("Shift+Enter")
    expect(verdict(page, UPDATE)).to_contain_text("Look at the sign", timeout=PATIENCE)
    for hint in installed().exercise(UPDATE).hints:
        box(page, UPDATE).get_by_role("button", name=re.compile("^(Next h|H)int")).press("Enter")
        expect(box(page, UPDATE).get_by_role("status").last).to_contain_text(hint[:15])
    assert heading(checked(page, UPDATE, r"\frac{x - m_2}{2}")) == "✓ Correct"
    assert heading(checked(page, "mean_field.gap", "sp.log(sp.Rational(4, 3)) / 2")) == "✓ Correct"
    for text in ['"1/2"', "sp.pi/(2 sp.pi) + log(1)^2", "half = sp.S(1) / 2\n(half\n+ 0)\n# done"]:
        assert heading(checked(page, "mean_field.variance", text)) == "✓ Correct"
    field(page, "mean_field.variance").fill("")
    steps = checked(page, "mean_field.derive_fixed_point", "m_1 = (x - m_2)/2\n= x/2")
    assert steps.get_by_role("img", name="false").count() == 1

    for text in [MARKUP, f"x = 1\n= {MARKUP}"]:
        checked(page, "mean_field.derive_joint", text)
    printing = f"print({MARKUP!r})\nraise ValueError({MARKUP!r})"
    assert checked(page, SWEEP, printing).inner_text().count("<script>alert(1)</script>") == 2
    field(page, EXPLAIN).fill(f"Since $x^2 \\ge 0$. {MARKUP}")
    assert box(page, EXPLAIN).locator(".katex").count() == 2
    assert not page.locator(".vi-answer :is(img, script, a, i)").count()
    for look in ["light", "dark"]:
        page.evaluate("look => document.documentElement.dataset.theme = look", look)
        assert serious_faults(page) == []

    assert any("/python/" in url for url in fetched)
    fetched.clear()
    page.reload()
    assert heading(verdict(page, UPDATE)) == "✓ Correct"
    assert field(page, SWEEP).input_value() == printing
    assert total(panel(page)) == (2, 13)
    assert not any("/python/" in url for url in fetched)

    field(page, UPDATE).fill("x")
    expect(box(page, UPDATE)).to_contain_text("out of date")
    expect(panel(page)).to_contain_text("1 of 13 checked points, with 1 not known")


def test_a_failed_download_and_an_endless_loop_lose_nothing(chapter, tmp_path):
    page, state = chapter, box(chapter, SWEEP).locator(".vi-state")
    endless = "def sweep(means, mu, precision):\n    while True:\n        pass"
    failures = {
        "**/worker.js": lambda route: route.abort(),
        "**/python/course-*": lambda route: route.fulfill(status=404),
        "**/python/wasm-*": lambda route: route.fulfill(body="<h1>Log in to the wi-fi</h1>"),
    }
    for pattern, failure in failures.items():
        page.evaluate("async () => (await caches.keys()).map((name) => caches.delete(name))")
        page.context.route(pattern, failure, times=1)
        checked(page, SWEEP, endless)
        expect(state).to_contain_text(re.compile("could not be loaded .* Your answer is kept"))
    assert json.dumps(endless) in download(panel(page), tmp_path).read_text("utf-8")

    page.clock.install()
    press(box(page, SWEEP), "Check")
    expect(state).to_have_text("Checking…", timeout=PATIENCE)
    field(page, EXPLAIN).fill("The page still answers.")
    page.clock.fast_forward(30_000)
    expect(state).to_contain_text("Look for an endless loop. Your answer is kept.")
    assert field(page, SWEEP).input_value() == endless

    assert heading(checked(page, UPDATE, "(x - m_2)/2")) == "✓ Correct"
    recursion = "def sweep(a, b, c):\n    return sweep(a, b, c)"
    assert "RecursionError" in checked(page, SWEEP, recursion).inner_text()
    for unknown_here in ["import pandas", "%time 1", "from scipy import stats"]:
        code = f"{unknown_here}\ndef sweep(*given): return 0"
        assert heading(checked(page, SWEEP, code)) == "? Could not be checked"
    checked(page, SWEEP, "def sweep(*given):\n    return sweep(*given)")  # the browser's own stack
    expect(state).to_contain_text(re.compile("calls itself .* Your answer is kept"))
    field(page, SWEEP).fill(endless)
    press(box(page, SWEEP), "Check")
    press(box(page, SWEEP), "Stop")
    expect(state).to_have_text("You stopped it. Your answer is kept.")


def test_two_tabs_lose_nothing(chapter):
    without_python(chapter)
    first, second = chapter, chapter.context.new_page()
    second.goto(first.url)
    field(first, UPDATE).fill("one")
    field(second, EXPLAIN).fill("two")
    expect(field(second, UPDATE)).to_have_value("one")
    field(second, UPDATE).press("End")
    field(second, UPDATE).press_sequentially(" more")
    box(first, "mean_field.compare").get_by_label("b").check()
    for tab in [first, second]:
        tab.reload()
        expect(field(tab, UPDATE)).to_have_value("one more")
        expect(field(tab, EXPLAIN)).to_have_value("two")
        expect(box(tab, "mean_field.compare").get_by_label("b")).to_be_checked()


STORED_1 = {
    "vi-course /course/ format": "1",
    f"vi-course /course/ answer {NAME} {UPDATE}": "(x - m_2)/2",
    f"vi-course /course/ answer {NAME} {EXPLAIN}": "It is quadratic.",
    f"vi-course /course/ verdict {NAME} {UPDATE} 1": json.dumps(
        {"status": "correct", "heading": "✓ Correct", "points": 1, "basis": "1-2", "answer": "3-4"}
    ),
}


def test_what_version_1_stored_opens_and_another_editions_tick_does_not_count(chapter):
    chapter.evaluate("stored => Object.assign(localStorage, stored)", STORED_1)
    chapter.reload()
    expect(field(chapter, UPDATE)).to_have_value("(x - m_2)/2")
    expect(field(chapter, EXPLAIN)).to_have_value("It is quadratic.")
    expect(panel(chapter)).to_contain_text("0 of 13 checked points, with 1 not known")


def test_what_a_later_version_stored_is_left_alone(chapter):
    later = STORED_1 | {"vi-course /course/ format": "2"}
    chapter.evaluate("stored => Object.assign(localStorage, stored)", later)
    field(chapter, EXPLAIN).fill("Something else.")
    expect(box(chapter, EXPLAIN)).to_contain_text("saved by a later edition")
    assert later.items() <= chapter.evaluate("({...localStorage})").items()


def test_with_no_room_to_save_the_page_says_so_and_still_downloads(chapter, tmp_path):
    fill = """for (let size = 2 ** 22, n = 0; size >= 1; n++)
        try { localStorage.setItem(n, "x".repeat(size)); } catch { size /= 2; }"""
    chapter.evaluate(f"() => {{ {fill} }}")
    field(chapter, EXPLAIN).fill("Not to be lost.")
    expect(box(chapter, EXPLAIN)).to_contain_text("cannot save your answers")
    assert "Not to be lost." in download(panel(chapter), tmp_path).read_text("utf-8")


def test_whatever_is_typed_is_that_text_in_the_file_and_comes_back(chapter, tmp_path):
    texts = ['a"', "b\\", '"""c', "'''", "d\\\ne", "%time\n!ls", "\\n\\u", "f\tg", "𝜇²"]
    without_python(chapter)
    chapter.on("dialog", lambda dialog: dialog.accept())
    for text in texts:
        field(chapter, UPDATE).fill(text)
        saved = nbformat.read(path := download(panel(chapter), tmp_path), as_version=4)
        nbformat.validate(saved)
        source = next(cell.source for cell in saved.cells if cell.source.startswith("update_m1"))
        [assignment] = parse(source, "cell").body
        assert assignment.value.value.strip() == text.strip()
        field(chapter, UPDATE).fill("another")
        open_file(panel(chapter), path)
        assert field(chapter, UPDATE).input_value() == text.strip()


def test_opening_a_file_replaces_nothing_unasked_and_says_what_it_leaves(chapter, tmp_path):
    without_python(chapter)
    files = {
        "paper.pdf": "%PDF-1.7",
        "other.ipynb": installed().copies["04_posterior_approximation"].read_bytes(),
        "photo.ipynb": with_cells("helper = 1", work=with_photo(photo())),
        "jupyter.ipynb": edited("gap = ", "gap = 0 * ", essay("From Jupyter.")),
    }
    write(tmp_path, files)
    field(chapter, EXPLAIN).fill("Mine.")
    assert "not a notebook" in open_file(panel(chapter), tmp_path / "paper.pdf")
    assert f"not a copy of this {NAME}" in open_file(panel(chapter), tmp_path / "other.ipynb")
    assert "unchanged" in open_file(panel(chapter), tmp_path / "jupyter.ipynb")  # it is dismissed
    assert field(chapter, EXPLAIN).input_value() == "Mine."
    assert field(chapter, UPDATE).input_value() == ""

    chapter.on("dialog", lambda dialog: dialog.accept())
    assert "other cell" not in open_file(panel(chapter), tmp_path / "jupyter.ipynb")
    assert field(chapter, EXPLAIN).input_value() == "From Jupyter."
    assert field(chapter, "mean_field.gap").input_value().startswith("gap = 0 * ")
    assert "2 other cells of that file, such as “helper = 1”" in open_file(
        panel(chapter), tmp_path / "photo.ipynb"
    )


def test_practice_and_a_derivation_of_ones_own(page, address):
    page.goto(f"{address}practice.html?family=mean_field&number=0")
    expect(page.locator("section h2")).to_contain_text("two causes", timeout=PATIENCE)
    assert heading(checked(page, "problems.part_0c", "m_1 = x/3, m_2 = x/3")) == "✓ Correct"
    page.get_by_text("Solution of (c)").click()
    assert page.locator("details[open] .katex").count() and not page.locator(".katex-error").count()
    assert serious_faults(page) == []

    page.context.route("**/python/*-*", lambda route: route.abort())  # it was downloaded once
    page.goto(f"{address}check.html")
    page.get_by_label("What is given").fill("z ~ N(m, s^2)")
    assert heading(checked(page, "steps", "E[z^2] = Var[z] + E[z]^2\n= s^2 + m^2")) == "✓ Correct"
    page.get_by_label("What is given").fill("z ~ N(m, s)")
    assert heading(checked(page, "steps")) == "✗ Not yet"
    assert serious_faults(page) == []
