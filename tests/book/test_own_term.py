"""A whole build of a term that has an instructor's own chapter, and an exam in the same folder."""

import json
import lzma
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell
from PIL import Image

from vi_helpers.book import sphinx_site
from vi_helpers.checking import CourseError
from vi_helpers.cli import main

pytestmark = pytest.mark.book
VI_COURSE = [sys.executable, "-c", "import sys; from vi_helpers.cli import main; sys.exit(main())"]
SECRET = "zanzibar"
FILES = {
    "term.toml": 'title = "T"\n[[weeks]]\ntitle = "W"\nreadings = ["coins"]\nassignment = "w.toml"',
    "w.toml": 'title = "Coins"\nchapters = ["coins"]\nproblems = ["coins"]',
    "final.toml": 'title = "Final"\nproblems = ["elbo"]',
}
ADDED = [
    new_markdown_cell("![A red square](coins/square.png)"),
    new_markdown_cell(f"Why?\n<!-- ### BEGIN SOLUTION -->\n{SECRET}\n<!-- ### END SOLUTION -->"),
    new_code_cell(f'word = ...\n### BEGIN SOLUTION\nword = "{SECRET}"\n### END SOLUTION'),
    new_code_cell("print(word.title())"),
    new_code_cell("from IPython.display import Markdown\n\nMarkdown(f'It is $x^{6 * 7}$.')"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, checkout):
    folder = tmp_path_factory.mktemp("term")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    assert main(["new", str(folder / "coins")]) == 0
    Image.new("RGB", (8, 8), "red").save(folder / "coins" / "square.png")
    solution = nbformat.read(folder / "coins/solutions/coins.ipynb", as_version=4)
    solution.cells += ADDED
    nbformat.write(solution, folder / "coins/solutions/coins.ipynb")
    environment = os.environ | {"CI": "", "PYTHONPATH": str(checkout)}
    for words in ["build coins", "paper final.toml --out exam", "book --out site --term term.toml"]:
        subprocess.run([*VI_COURSE, *words.split()], cwd=folder, env=environment, check=True)
    return folder


def holding(text, folder):
    """The files that have this text, in capitals or not, and those inside archives."""
    found = []
    for path in filter(Path.is_file, folder.rglob("*")):
        contents = [path.read_bytes()]
        if path.suffix in (".zip", ".whl"):
            with zipfile.ZipFile(path) as archive:
                contents += map(archive.read, archive.namelist())
        if path.suffix == ".txz":
            contents.append(lzma.decompress(contents[0]))
        found += [path.name for content in contents if text.encode().lower() in content.lower()]
    return found


def test_the_site_has_no_exam_seed_no_solution_and_no_path_of_the_instructors(folder):
    seed = json.loads((folder / "final.seed.json").read_text())["paper"]["seed"]
    assert holding(SECRET, folder / "coins") == ["coins.ipynb"]
    family = (folder / "coins" / "coin.md").read_text("utf-8").splitlines()[0]
    assert any(name.endswith(".txz") for name in holding(family, folder / "site"))
    for secret in (seed, SECRET, str(folder)):
        assert not holding(secret, folder / "site")


def test_an_own_chapter_has_its_boxes_pictures_and_outputs(folder):
    page = BeautifulSoup((folder / "site" / "coins.html").read_text("utf-8"), "html.parser").article
    assert page.select(".vi-box[data-exercise='coins.posterior_mean']")
    assert not page.select(".vi-solution")
    assert "Why?" in page.text
    assert (folder / "site" / page.find("img", alt="A red square")["src"]).is_file()
    assert page.select_one(".cell_output .math").text == r"\(x^42\)"
    assert 'href="coins.html"' in (folder / "site" / "index.html").read_text("utf-8")


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("target", ["missing.md", "https://example.org/coin.png"])
def test_a_warning_stops_the_build(tmp_path, target):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "index.md").write_text(f"# A page\n\n![A coin]({target})")
    with pytest.raises(CourseError, match=f"index.md.*{target}"):
        sphinx_site.build(tmp_path / "pages", tmp_path / "site", left_out=[])
