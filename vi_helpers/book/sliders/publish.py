"""Writing the widgets' frames into the site, and the HTML that shows them."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from multiprocessing import get_context
from pathlib import Path

import nbformat

from vi_helpers.book.sliders import cache
from vi_helpers.book.sliders.frames import Drawn, drawn
from vi_helpers.book.sliders.recipes import Recipe, explorers, recipes_in, start_in
from vi_helpers.checking import CourseError
from vi_helpers.course.authoring.slides import STILL
from vi_helpers.course.saving import write_all
from vi_helpers.pages.page import templates

ADDRESS = "_static/sliders"  # of the frames' folder, from a page
MOST_PROCESSES = 8
Widgets = dict[tuple[str, str], str]


def draw(solutions: Sequence[Path], folder: Path) -> Widgets:
    """Write the frames, sliders.js and sliders.css into `folder`, which is SITE/_static/sliders.

    Returns the HTML that takes the place of each cell's widgets, by notebook name and cell id.
    """
    recipes = {(path.stem, id): recipe for path in solutions for id, recipe in recipes_in(path)}
    made = _made(list(dict.fromkeys(recipes.values())))
    ours = files(__package__)
    write_all(
        folder, [(name, (ours / name).read_bytes()) for name in ("sliders.js", "sliders.css")]
    )
    placed = {recipe: [(each, _write(each, folder)) for each in made[recipe]] for recipe in made}
    template = templates(__package__).get_template("widgets.html")
    return {key: template.render(widgets=placed[each], id=key[1]) for key, each in recipes.items()}


def in_slides(page: Path, lecture: Path, widgets: Mapping[tuple[str, str], str]) -> None:
    """Make the stills move in the `page` of a lecture's slides, with what `draw` returned."""
    html = page.read_text(encoding="utf-8")
    for cell in nbformat.read(lecture, as_version=4).cells:
        shown = [each.get("data", {}).get("text/html", "") for each in cell.get("outputs", [])]
        stills = [each for each in shown if STILL in each]
        if stills and (widget := widgets.get((lecture.stem, cell.id))):
            html = html.replace("".join(stills), _resting_on(stills, widget), 1)
    nonce = re.search(r"script-src 'nonce-(\w+)'", html)
    assert nonce, "The slides' policy names the nonce of their script."
    html = html.replace("img-src ", "img-src 'self' ", 1)
    html = html.replace("style-src ", "style-src 'self' ", 1)
    links = (
        f'<link rel="stylesheet" href="{ADDRESS}/sliders.css">\n'
        f'<script nonce="{nonce[1]}" src="{ADDRESS}/sliders.js" defer></script>\n'
    )
    page.write_text(html.replace("</head>", f"{links}</head>", 1), encoding="utf-8")


def _resting_on(stills: list[str], widget: str) -> str:
    """A lecture's stills are finer than the frames, so they stay until a control is moved."""
    for picture in re.findall(r'src="data:[^"]+"', "".join(stills)):
        widget = re.sub(r'src="[^"]+/still\.webp" loading="lazy"', picture, widget, count=1)
    return widget


def _made(recipes: list[Recipe]) -> dict[Recipe, list[Drawn]]:
    """Each folder has its own processes, since two chapters' modules may have the same name."""
    made = {each: widgets for each in recipes if (widgets := cache.recall(each)) is not None}
    missing = [recipe for recipe in recipes if recipe not in made]
    missing.sort(key=lambda recipe: -len(recipe.sources))  # those that train a model start first
    n_processes = min(os.cpu_count() or 1, MOST_PROCESSES)
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # or each process would use every core
    for folder in dict.fromkeys(recipe.folder for recipe in missing):
        here = [recipe for recipe in missing if recipe.folder == folder]
        with ProcessPoolExecutor(n_processes, get_context("spawn"), start_in, (folder,)) as pool:
            for recipe, widgets in zip(here, pool.map(_make, here), strict=True):
                cache.keep(recipe, widgets)
                made[recipe] = widgets
    cache.forget_unused()
    return made


def _make(recipe: Recipe) -> list[Drawn]:
    try:
        return [drawn(explorer) for explorer in explorers(recipe)]
    except Exception as problem:
        cause = problem if isinstance(problem, CourseError) else repr(problem)
        raise CourseError(f"{recipe.place}: its widget could not be drawn. {cause}") from None


def _write(widget: Drawn, folder: Path) -> str:
    """The address of its pictures. That is a hash of them, so no browser shows an older one."""
    pictures = {"still": widget.still, "background": widget.background}
    pictures |= {str(number): frame for number, frame in enumerate(widget.frames)}
    name = hashlib.sha256(b"".join(pictures.values())).hexdigest()[:12]
    write_all(folder / name, ((f"{stem}.webp", webp) for stem, webp in pictures.items()))
    return f"{ADDRESS}/{name}"
