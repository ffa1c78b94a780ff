"""Drawing the widgets of an instructor's own notebook, and the cache of the course's."""

import json
import os

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_notebook, new_output

from vi_helpers.book import sliders
from vi_helpers.book.sliders import cache
from vi_helpers.book.sliders.recipes import Recipe
from vi_helpers.checking import CourseError
from vi_helpers.course.authoring.build import RUN_ME

SCENE = """
%matplotlib inline
from words import UNIT
from vi_helpers.explore.explorer import Explorer, slider
from vi_helpers.plots.style import panels

class Dot:
    def __init__(self):
        self.figure, [ax] = panels()
        self.moving = ax.plot([], [], "o")
        ax.set(xlim=(-1, 4), ylim=(-1, 1))

    def show(self, x):
        self.moving[0].set_data([x], [0])
        return f"{x} {UNIT}"
"""
SHOW = 'Explorer(Dot(), x=slider("<i>x", 0, 3, 2, step=1))'


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda name: tmp_path / "cache")


def solution(folder, unit, *shows):
    cells = [new_code_cell(SCENE), new_code_cell("raise SystemError('no widget needs this')")]
    output = new_output("display_data", {"text/plain": RUN_ME})
    cells += [new_code_cell(show, id=f"w{i}", outputs=[output]) for i, show in enumerate(shows)]
    path = folder / "solutions" / f"{folder.name}.ipynb"
    path.parent.mkdir(parents=True)
    path.with_name("words.py").write_text(f"UNIT = {unit!r}")
    nbformat.write(new_notebook(cells=cells), path)
    return path


@pytest.mark.slow
def test_own_chapters_get_their_own_widgets_and_their_words_stay_text(tmp_path):
    words = """<b>'inches'</b> & "so" on"""
    plain = "import ipywidgets\nipywidgets.IntSlider()"
    paths = [solution(tmp_path / "a", words, SHOW, plain), solution(tmp_path / "b", "m", SHOW)]
    widgets = sliders.draw(paths, tmp_path / "site/_static/sliders")
    for name, unit in (("a", words), ("b", "m")):
        widget = BeautifulSoup(widgets[name, "w0"], "html.parser").div
        assert json.loads(widget["data-captions"]) == [f"{x} {unit}" for x in range(4)]
        assert widget.select_one("[role=status]").text == f"2 {unit}"
        assert widget.label.text == "<i>x"
        frames = (tmp_path / "site" / widget["data-frames"]).glob("?.webp")
        assert len({frame.read_bytes() for frame in frames}) == 4
    assert "needs Python" in widgets["a", "w1"]
    assert not list(tmp_path.glob("cache/*/*"))


@pytest.mark.slow
def test_a_widget_that_fails_is_named_with_the_cause(tmp_path):
    path = solution(tmp_path / "a", "m", SHOW.replace("x=", "y="))
    with pytest.raises(CourseError, match="a.ipynb, cell 3: .* unexpected keyword argument 'y'"):
        sliders.draw([path], tmp_path / "site")


@pytest.fixture
def recipe(checkout):
    return Recipe(("widget()",), checkout / "solutions", "")


def test_the_cache_forgets_when_a_cell_or_the_drawing_code_changes(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", tmp_path)
    monkeypatch.setattr(cache, "_code", cache._code.__wrapped__)
    code = tmp_path / "plots" / "style.py"
    code.parent.mkdir()
    code.write_text("BLUE = 1")
    cache.keep(recipe, ["frames"])
    assert cache.recall(recipe) == ["frames"]
    assert cache.recall(Recipe(("widget(2)",), recipe.folder, "")) is None
    code.write_text("BLUE = 2")
    assert cache.recall(recipe) is None


def test_the_cache_drops_what_is_damaged_or_long_unused(recipe, tmp_path):
    cache.keep(recipe, ["frames"])
    [path] = tmp_path.glob("cache/sliders/*")
    path.write_bytes(path.read_bytes()[:-3])
    assert cache.recall(recipe) is None
    cache.forget_unused()
    assert path.exists()
    os.utime(path, (0, 0))
    cache.forget_unused()
    assert not path.exists()
