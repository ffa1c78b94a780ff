import doctest
import importlib
import json
import pkgutil
import re
import subprocess
import sys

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
        for cell in json.loads(path.read_text("utf-8"))["cells"]:
            if cell["cell_type"] == kind:
                yield path, "".join(cell["source"])


def examples_in(page):
    return page.read_text("utf-8").replace("```", "")


@pytest.mark.parametrize(
    ("page", "at_least"),
    [
        ("students.md", 4),
        ("marks.md", 4),
        ("notation.md", 5),
        pytest.param("reference.md", 20, marks=pytest.mark.slow),
    ],
)
def test_a_pages_examples_give_what_it_shows(checkout, page, at_least):
    text = examples_in(checkout / "docs" / page)
    examples = doctest.DocTestParser().get_doctest(text, {}, page, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > at_least and not failed


@pytest.mark.long
def test_the_examples_of_fitting_give_what_the_page_shows(checkout, tmp_path):
    """In a process of their own, since JAX's threads would make other tests' forks unsafe."""
    text = examples_in(checkout / "docs" / "fitting.md")
    (tmp_path / "page.txt").write_text(text, "utf-8")
    python = [sys.executable, "-X", "utf8", "-W", "error::UserWarning"]
    result = subprocess.run([*python, "-m", "doctest", "page.txt"], cwd=tmp_path)
    assert ">>>" in text and result.returncode == 0


def prose(text):
    """Markdown without its code and its maths, in which a bracket or a # means something else."""
    return re.sub(r"```.*?```|`[^`\n]+`|\$\$.*?\$\$|\$[^$\n]+\$", "", text, flags=re.S)


def local_links(text):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(text))


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    text = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
    headings = re.findall(r"^#+ (.+)", text, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_leads_to_a_file_and_to_its_heading(checkout):
    texts = [(path, path.read_text("utf-8")) for path in pages(checkout)]
    texts += cells(checkout, "markdown")
    links = [(link, path) for path, text in texts for link in local_links(text)]
    broken = [f"{path.name}: {link}" for link, path in links if not leads_somewhere(link, path)]
    assert len(links) > 50 and not broken


@pytest.mark.parametrize("link", ["gone.md", "students.md#gone", "#gone"])
def test_a_link_to_a_missing_file_or_heading_is_noticed(checkout, link):
    [found] = local_links(f"See [this]({link}).")
    assert not leads_somewhere(found, checkout / "docs" / "students.md")


def test_every_page_that_the_code_or_a_notebook_names_exists(checkout):
    texts = [path.read_text("utf-8") for path in (checkout / "vi_helpers").rglob("*.py")]
    texts += [source for _, source in cells(checkout, "markdown")]
    named = set(re.findall(r"docs/[\w-]+\.md", "\n".join(texts)))
    assert named and not [page for page in named if not (checkout / page).exists()]


def test_the_readme_links_to_every_page(checkout):
    linked = local_links((checkout / "README.md").read_text("utf-8"))
    assert {f"docs/{page.name}" for page in (checkout / "docs").glob("*.md")} <= set(linked)


def public_modules():
    """Each module's `__all__`, by the module's name."""
    found = pkgutil.walk_packages(vi_helpers.__path__, "vi_helpers.")
    modules = map(importlib.import_module, ["vi_helpers", *(each.name for each in found)])
    return {module.__name__: vars(module).get("__all__", []) for module in modules}


def undocumented(checkout, public):
    """The public names that are not shown as code, together with their module.

    A notebook shows one as `module.name`, or by importing it. A user's page may also show one by
    itself, in a section whose code names its module.
    """
    sections = [
        " ".join(re.findall(r"```.*?```|`[^`]+`", section, re.S))
        for path in pages(checkout)
        if path.name not in ("CHANGELOG.md", "contributing.md")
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


@pytest.mark.slow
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
