import doctest
import importlib
import pkgutil
import re
import subprocess
import sys

import nbformat
import pytest

import vi_helpers
from vi_helpers.course.catalogue import installed


def pages(checkout):
    return [
        checkout / "README.md",
        checkout / "CHANGELOG.md",
        *sorted((checkout / "docs").glob("*.md")),
    ]


def cells(checkout, kind):
    for path in sorted((checkout / "solutions").glob("*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        yield from ((path, cell.source) for cell in notebook.cells if cell.cell_type == kind)


@pytest.mark.parametrize(
    ("page", "at_least"), [("reference.md", 20), ("notation.md", 5), ("problems.md", 4)]
)
def test_the_manuals_examples_run(checkout, page, at_least):
    text = (checkout / "docs" / page).read_text("utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > at_least and not failed


def test_the_examples_of_fitting_run(checkout, tmp_path):
    """In a process of their own, since JAX's threads would make other tests' forks unsafe."""
    text = (checkout / "docs" / "fitting.md").read_text("utf-8").replace("```", "")
    (tmp_path / "page.txt").write_text(text, "utf-8")
    command = [
        sys.executable,
        "-X",
        "utf8",
        "-W",
        "error::UserWarning",
        "-m",
        "doctest",
        "page.txt",
    ]
    assert ">>>" in text and subprocess.run(command, cwd=tmp_path).returncode == 0


def test_every_link_leads_to_a_file(checkout):
    texts = [(path, path.read_text("utf-8")) for path in pages(checkout)]
    links = [
        path.parent / target
        for path, text in [*texts, *cells(checkout, "markdown")]
        for target in re.findall(r"\]\(((?!http)[\w./]+\.(?:md|ipynb|png|py))[#)]", text)
    ]
    assert len(links) > 50 and not [link for link in links if not link.exists()]


def public_modules():
    """Each module's `__all__`, by the module's name."""
    found = pkgutil.walk_packages(vi_helpers.__path__, "vi_helpers.")
    modules = map(importlib.import_module, ["vi_helpers", *(each.name for each in found)])
    return {module.__name__: vars(module).get("__all__", []) for module in modules}


def undocumented(checkout, public):
    """The public names that are not shown as code, together with their module.

    A notebook shows one as `module.name`, or by importing it. The manual may also show one by
    itself, in a section whose code names its module.
    """
    sections = [
        " ".join(re.findall(r"```.*?```|`[^`]+`", section, re.S))
        for path in pages(checkout)
        for section in re.split(r"^## ", path.read_text("utf-8"), flags=re.M)
    ]
    code = re.sub(r"#.*", "", "\n".join(source for _, source in cells(checkout, "code")))

    def is_shown(module, name):
        *_, parent, last = f".{module}".split(".")
        if module.startswith("vi_helpers.chapters."):  # chapters.svi.plots is written plots.svi
            last = f"{last}.{parent}" if last in ("plots", "explore") else last
        if re.search(rf"\b{last}(\.| import [\w, ]*)\b{name}\b", code):
            return True
        alone = rf"(`|\b{last}\.|\b{last} import [\w, ]*)\b{name}\b"
        return any(re.search(rf"\b{last}\b", each) and re.search(alone, each) for each in sections)

    listed = [(module, name) for module, names in public.items() for name in names]
    return [f"{module}.{name}" for module, name in listed if not is_shown(module, name)]


def test_every_public_name_is_shown_by_a_notebook_or_the_manual(checkout):
    assert undocumented(checkout, public_modules()) == []


@pytest.mark.parametrize("name", ["the", "mean", "replicate", "np"])
def test_a_word_of_the_prose_or_another_modules_name_does_not_count(checkout, name):
    assert undocumented(checkout, {"vi_helpers.inference": [name]})


@pytest.mark.parametrize("chapter", installed().chapters.values(), ids=installed().chapters)
def test_a_notebook_points_to_what_it_rebuilds_and_each_name_has_source_to_read(chapter):
    cells = installed().editions[chapter.notebook]
    text = "\n".join(cell.source for cell in cells.current if "## In the library" in cell.source)
    names = re.findall(r"`(?:%pfile )?(\w+\.[\w.]+)`", text)
    script = ["import inspect", cells.set_up]
    for cell in cells.current:
        if cell.cell_type == "code" and cell.source.endswith("??"):
            *imports, last = cell.source.split("\n")
            script += [line for line in imports if not line.startswith("%")]
            names.append(last.removesuffix("??"))
    script += [f"assert 'vi_helpers' in inspect.getsourcefile({name})" for name in names]
    assert names or not any(getattr(each, "rebuilds", ()) for each in chapter.required.values())
    exec("\n".join(script), {})
