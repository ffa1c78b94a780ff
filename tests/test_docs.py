import doctest
import importlib
import pkgutil
import re

import nbformat

import vi_helpers


def pages(checkout):
    return [checkout / "README.md", *sorted((checkout / "docs").glob("*.md"))]


def cells(checkout, kind):
    for path in sorted((checkout / "solutions").glob("*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        yield from ((path, cell.source) for cell in notebook.cells if cell.cell_type == kind)


def test_the_references_examples_run(checkout):
    text = (checkout / "docs" / "reference.md").read_text("utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, "reference.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > 20 and not failed


def test_every_link_leads_to_a_file(checkout):
    texts = [(path, path.read_text("utf-8")) for path in pages(checkout)]
    links = [
        path.parent / target
        for path, text in [*texts, *cells(checkout, "markdown")]
        for target in re.findall(r"\]\(((?!http)[\w./]+\.(?:md|ipynb|png))[#)]", text)
    ]
    assert len(links) > 50 and not [link for link in links if not link.exists()]


def test_every_public_name_is_used_by_a_notebook_or_the_manual(checkout):
    code = [source for _, source in cells(checkout, "code")]
    text = "\n".join([*code, *(path.read_text("utf-8") for path in pages(checkout))])
    modules = [each.name for each in pkgutil.walk_packages(vi_helpers.__path__, "vi_helpers.")]
    unused = [
        f"{module}.{name}"
        for module in modules
        for name in vars(importlib.import_module(module)).get("__all__", [])
        if not re.search(rf"\b{name}\b", text)
    ]
    assert not unused
