"""A page as a notebook."""

import nbformat
import pytest
from bs4 import BeautifulSoup
from handing_in import photo
from jupyterlab_driver import browser_page, lab_server, open_notebook
from playwright.sync_api import expect

from vi_helpers.pages.markdown import as_html
from vi_helpers.pages.notebook import as_notebook
from vi_helpers.pages.page import templates
from vi_helpers.pages.pictures import data_address

PAGE = """{% extends "page.html" %}
{% block style %}
.box, .other { border-left: 5px solid var(--blue) }
.box { padding: 1em }
{% endblock %}
{% block body %}<section class="box"><h3>{{ "Title" | markdown }}</h3>{{ text }}</section>
{% endblock %}"""
CODE = 'def f():\n\n    return "$a$ `b` \\(c\\)"\n'
TEXT = rf"""It costs \$5 or \$6, if $a<b$ and $a_1 * b_2 * c$.

```
{CODE}```

\begin{{align}} a &= b \\

c &= d \end{{align}}

![](attachment:a)"""


def notebook_of(text):
    shown = as_html(text, lambda name: data_address(photo()))
    return as_notebook(templates().from_string(PAGE).render(text=shown).encode())


def source_of(text):
    work = nbformat.reads(notebook_of(text).decode(), as_version=4)
    nbformat.validate(work)
    return work.cells[0].source


def test_formulas_are_latex_again_and_no_other_dollar_or_blank_line_is_left():
    source = source_of(TEXT)
    assert "$a< b$" in source and "$a_1 * b_2 * c$" in source
    assert "$$\\begin{aligned} a &= b \\\\\nc &= d \\end{aligned}$$" in source
    assert source.count("$") == 8 and "\n\n" not in source and "<math" not in source


def test_code_pictures_and_styles_are_kept():
    cell = BeautifulSoup(source_of(TEXT), "html.parser")
    assert cell.pre.text == CODE and cell.img["src"] == data_address(photo())
    assert cell.section["style"] == "border-left: 5px solid #3a76d0; padding: 1em"
    assert cell.h3.text.strip() == "Title" and not cell.h3.p


def test_a_tag_that_is_typed_in_a_formula_stays_text():
    cell = BeautifulSoup(source_of(r"$\text{</annotation></math><iframe>}$ $x$"), "html.parser")
    assert not cell.iframe and "iframe>}$ $x$" in cell.text


@pytest.mark.long
def test_jupyterlab_shows_it_though_it_is_not_trusted(program, tmp_path):
    with lab_server(tmp_path) as url, browser_page(program("chromium")) as page:
        (tmp_path / "my-course" / "page.ipynb").write_bytes(notebook_of(TEXT))
        open_notebook(page, url("page"))
        shown = page.locator(".jp-MarkdownOutput section")
        expect(shown.locator("mjx-container")).to_have_count(3, timeout=60_000)
        expect(shown.locator("mjx-merror")).to_have_count(0)
        expect(shown).to_contain_text("It costs $5 or $6")
        expect(shown).to_have_css("border-left-width", "5px")
        expect(shown.locator("img")).to_have_js_property("naturalWidth", 40)
        assert shown.locator("pre").text_content() == CODE
