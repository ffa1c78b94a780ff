"""`vi-course book`: the steps, in order. Nothing is written to stay until the site is whole."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from vi_helpers.book import (
    boxes,
    chapters,
    contents,
    homework,
    manual,
    out_folder,
    sliders,
    sphinx_site,
)
from vi_helpers.book.boxes.browser_python import refuse_unless_it_runs
from vi_helpers.book.outputs import Outputs
from vi_helpers.book.registries import npm_package
from vi_helpers.book.term import Term, read_term
from vi_helpers.checking import CourseError
from vi_helpers.course import saving
from vi_helpers.course.assignments import seeds
from vi_helpers.course.authoring import own_chapter, slides
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.problems.families import families_in
from vi_helpers.course.problems.trial import try_families
from vi_helpers.course.working_folder import quoted


def book(out: Path, term_file: Path | None, course: Catalogue) -> Iterator[str]:
    """Writes the site into `out`, and yields the lines of a summary as it goes."""
    checkout = course.notebooks.parent
    if not (checkout / "solutions").is_dir():
        why = "The book is built from solutions/ and docs/, which an installed package lacks."
        todo = 'In a checkout of the course, run: pip install --editable ".[book]"'
        raise CourseError(f"{why} {todo}")
    term = read_term(term_file, course) if term_file else None
    assignments = term.assignments if term else {}
    own = homework.own_chapters(assignments.values())
    contents.refuse_taken_names(own, course)
    private = [*_files_of(term), *own.values()]
    out_folder.refuse_unfit(out, private)
    for folder in own.values():
        refuse_unless_it_runs(folder)
        yield from try_families(families_in(folder))

    with TemporaryDirectory() as scratch:
        site = Path(scratch, "site")
        yield from write_site(site, Path(scratch, "pages"), term, own, course)
        out_folder.refuse_unfit(out, private)  # again, since minutes may have passed
        yield from homework.keep_seeds(assignments.values())
        out_folder.replace(out, site)
    yield f"Wrote the book in {out}. To read it, serve that folder, and open http://localhost:8000:"
    yield f"  python -m http.server --bind 127.0.0.1 --directory {quoted(out)}"


def write_site(
    site: Path, pages: Path, term: Term | None, own: Mapping[str, Path], course: Catalogue
) -> Iterator[str]:
    """`pages` is an empty place for what Sphinx reads."""
    checkout, static = course.notebooks.parent, site / "_static"
    solutions = {name: checkout / "solutions" / f"{name}.ipynb" for name in course.copies}
    _copy_katex(static / "katex")
    boxes.write(static / "boxes", course, term.assignments if term else {})

    yield "Drawing the sliders' frames. The first time, this takes some minutes."
    copies = {name: chapters.run_copy(name, own[name], pages.with_name("own")) for name in own}
    widgets = sliders.draw([*solutions.values(), *copies.values()], static / "sliders")
    outputs = Outputs(site, widgets)

    yield "Writing the pages."
    pages.mkdir()
    for name, path in solutions.items():
        solution = nbformat.read(path, as_version=4)
        if name in course.chapters:
            page = chapters.chapter(name, solution, outputs)
        else:
            page = chapters.lecture(name, solution, outputs)
            list(slides.export(path, site / f"{name}-slides.html"))
            sliders.in_slides(site / f"{name}-slides.html", path, widgets)
        nbformat.write(page, pages / f"{name}.ipynb")
    for name, folder in own.items():
        saving.write_all(pages, own_chapter.files_to_hand_out(folder).items())  # for its pictures
        page = chapters.chapter(name, nbformat.read(copies[name], as_version=4), outputs)
        nbformat.write(page, pages / f"{name}.ipynb")
    documents = manual.write(pages, checkout)
    contents.write(pages, term, list(own), documents, course)
    sphinx_site.build(pages, site, left_out=[f"{folder.name}/**.*" for folder in own.values()])


def _files_of(term: Term | None) -> list[Path]:
    files = [given.path for given in term.assignments.values()] if term else []
    return [term.path, *files, *map(seeds.path_beside, files)] if term else []


def _copy_katex(folder: Path) -> None:
    package = npm_package("katex")
    not_woff2 = shutil.ignore_patterns("*.ttf", "*.woff")
    shutil.copytree(package / "dist" / "fonts", folder / "fonts", ignore=not_woff2)
    for name in ["dist/katex.min.js", "dist/katex.min.css", "dist/contrib/auto-render.min.js"]:
        shutil.copy(package / name, folder)
    shutil.copy(package / "LICENSE", folder)
