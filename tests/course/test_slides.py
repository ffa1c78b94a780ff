"""`vi-course slides` on a lecturer's own small notebooks. test_lecture.py has the real ones."""

import base64
from io import BytesIO

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell
from PIL import Image

from vi_helpers.cli import main

SET_UP = """from vi_helpers import explore, plots
from vi_helpers.explore.lecture import live, prepare
prepare()"""


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(*cells, name="talk.ipynb"):
    nbformat.write(new_notebook(cells=list(cells)), name)


def has_run(source, *outputs):
    return new_code_cell(source, execution_count=1, outputs=list(outputs))


def exported(tmp_path, *flags):
    assert main(["slides", "talk.ipynb", "--out", "site/talk.html", *flags]) == 0
    return BeautifulSoup((tmp_path / "site/talk.html").read_text("utf-8"), "html.parser")


def steps(page):
    for latex in page.select("annotation"):  # which is not shown
        latex.decompose()
    return [[step.text.split() for step in slide.select(".vi-step")] for slide in page("section")]


@pytest.mark.slow
def test_a_copy_with_no_outputs_is_run_and_left_as_it_was(tmp_path):
    save(
        new_markdown_cell("# Talk"),
        new_code_cell(SET_UP),
        new_markdown_cell("## A figure"),
        new_code_cell("plots.elbo.integrand(m=0, s=1)"),
        new_markdown_cell("## A widget"),
        new_code_cell("live(explore.elbo.bound())"),
    )
    before = (tmp_path / "talk.ipynb").read_bytes()
    page = exported(tmp_path)
    assert (tmp_path / "talk.ipynb").read_bytes() == before
    assert [len(slide) for slide in steps(page)] == [1, 2, 2] and len(page("script")) == 1
    assert "ELBO + KL" in page.figcaption.text and "m: 0 · s: 1" in page.figcaption.text
    assert "Run this cell" not in page.main.text and len(page("img")) == 2
    for picture in page("img"):
        png = Image.open(BytesIO(base64.b64decode(picture["src"].partition(",")[2])))
        assert png.width > 1.9 * int(picture["width"])


def test_headings_divide_the_slides_and_notes_come_only_on_request(tmp_path):
    save(
        new_markdown_cell("Before any slide"),
        has_run(SET_UP),
        new_markdown_cell("## 1. One <!-- aside -->\n\nFirst"),
        new_markdown_cell("**Notes.** Secret"),
        new_markdown_cell("### Second"),
        new_raw_cell("## Left out"),
        has_run(
            "raise NotRunAgain",
            new_output("stream", text="<third>"),
            new_output("stream", name="stderr", text="A warning"),
            new_output("display_data", data={}),
        ),
        has_run("nothing = 0"),
        new_markdown_cell("## Two, $x$"),
    )
    page = exported(tmp_path)
    assert steps(page) == [[["1.", "OneFirst"], ["Second"], ["<third>"]], [["Two,", "x"]]]
    assert page("h2")[1].math and "Secret" not in str(page)
    assert exported(tmp_path, "--notes").section.aside.text.split() == ["Notes.", "Secret"]


def test_a_pasted_picture_and_one_in_a_file_are_carried_in_the_page(tmp_path):
    Image.new("RGB", (4, 4), "red").save("my photo.png")
    content = base64.b64encode((tmp_path / "my photo.png").read_bytes()).decode()
    cell = new_markdown_cell(
        '## A\n![](attachment:a.png) ![A "red" <square>](my%20photo.png) ![](gone.png)'
    )
    cell.attachments = {"a.png": {"image/png": content}}
    save(has_run(SET_UP), cell)
    page = exported(tmp_path)
    assert [picture["src"][:11] for picture in page("img")] == ["data:image/"] * 2
    assert [picture["alt"] for picture in page("img")] == ["A pasted picture", 'A "red" <square>']
    assert "cannot be shown: gone.png" in page.main.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("notebook", "out", "message"),
    [
        ("lecture.ipynb", "a.html", "no notebook lecture.ipynb. These are here: my/lecture.ipynb"),
        ("my", "a.html", "no notebook my."),
        ("page.html", "a.html", "page.html: it is a web page"),
        ("homework.ipynb", "a.html", "not a lecture"),
        ("untitled.ipynb", "a.html", "has no slides"),
        ("my/lecture.ipynb", "my/lecture.ipynb", "such as lecture.html"),
        ("my/lecture.ipynb", "my", "such as lecture.html"),
        ("my/lecture.ipynb", "a.pdf", "such as lecture.html"),
        ("broken.ipynb", "a.html", "broken.ipynb, cell 2: "),
    ],
)
def test_what_cannot_be_exported_is_named(tmp_path, capsys, notebook, out, message):
    (tmp_path / "my").mkdir()
    (tmp_path / "page.html").write_text("<html>")
    title = new_markdown_cell("# Title")
    save(title, has_run(SET_UP), name="my/lecture.ipynb")
    save(title, name="homework.ipynb")
    save(has_run(SET_UP), name="untitled.ipynb")
    save(title, new_code_cell("prepare()"), name="broken.ipynb")
    assert main(["slides", notebook, "--out", out]) == 1
    error = capsys.readouterr().err
    assert message in error and "\x1b" not in error and not (tmp_path / "a.html").exists()
