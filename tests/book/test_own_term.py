"""A whole build of a term that has an instructor's own chapter, and an exam in the same folder."""

import json
import lzma
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell
from PIL import Image
from playwright.sync_api import expect
from reader import checked, heading, press

from vi_helpers.book import sphinx_site
from vi_helpers.book.boxes.browser_python import refuse_unless_it_runs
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
WIDGET = """from vi_helpers.explore.explorer import Explorer, slider
from vi_helpers.plots.style import panels

class Scene:
    figure, [ax] = panels()
    moving = ax.plot([0, 1], [0, 1])

    def show(self, heads):
        return f"{heads} heads"

Explorer(Scene(), heads=slider("heads", 0, 3, 2, step=1))"""
ADDED = [
    new_markdown_cell("![A red square](coins/square.png)"),
    new_markdown_cell(f"Why?\n<!-- ### BEGIN SOLUTION -->\n{SECRET}\n<!-- ### END SOLUTION -->"),
    new_code_cell(f'word = ...\n### BEGIN SOLUTION\nword = "{SECRET}"\n### END SOLUTION'),
    new_code_cell("print(word.title())"),
    new_code_cell("from IPython.display import Markdown\n\nMarkdown(f'It is $x^{6 * 7}$.')"),
    new_code_cell(WIDGET),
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


@pytest.fixture(scope="module")
def site(folder):
    return folder / "site"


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


def test_its_sliders_move_and_its_exercises_and_problems_are_checked(page, address):
    page.goto(f"{address}coins.html")
    page.get_by_role("slider", name="heads").press("ArrowRight")
    expect(page.locator("article")).to_contain_text("3 heads")
    assert "posterior's peak" in checked(page, "coins.posterior_mean", "k/n").inner_text()
    page.goto(f"{address}assignment-w.html")
    page.get_by_label("Your student id").fill("7")
    press(page, "Show my problems")
    assert heading(checked(page, "problems.part_1a", "17")) == "✗ Not yet"


@pytest.mark.parametrize(
    ("file", "old", "new", "place"),
    [
        (
            "exercises.py",
            "import numpy as np",
            "import numpy as np, pandas",
            "exercises.py: line 3",
        ),
        (
            "exercises.py",
            "k * np.log(theta) +",
            "__import__('scipy').stats.norm.pdf(k) +",
            "log_lik",
        ),
        ("problems.py", "COIN =", "import matplotlib\nCOIN =", "problems.py"),
    ],
)
def test_a_chapter_that_needs_what_a_browser_lacks_is_refused(
    folder, tmp_path, file, old, new, place
):
    chapter = shutil.copytree(folder / "coins", tmp_path / "coins")
    (chapter / file).write_text((chapter / file).read_text("utf-8").replace(old, new, 1), "utf-8")
    with pytest.raises(
        CourseError, match=f"in a browser. .*{place}.*(pandas|scipy.stats|matplotlib)"
    ):
        refuse_unless_it_runs(chapter)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("target", ["missing.md", "https://example.org/coin.png"])
def test_a_warning_stops_the_build(tmp_path, target):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "index.md").write_text(f"# A page\n\n![A coin]({target})")
    with pytest.raises(CourseError, match=f"index.md.*{target}"):
        sphinx_site.build(tmp_path / "pages", tmp_path / "site", left_out=[])
