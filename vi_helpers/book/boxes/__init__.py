"""The boxes in which a reader answers, and all that they need. Start at static/main.js.

browser_python.py  Pyodide, with the checker and its libraries in one archive
page_data.py       each notebook and assignment, as the scripts read it
static/            the scripts
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from vi_helpers.book.boxes import browser_python, page_data
from vi_helpers.book.registries import npm_package
from vi_helpers.course.assignments.assignment_file import AssignmentFile
from vi_helpers.course.catalogue import Catalogue

__all__: list[str] = []


def write(folder: Path, course: Catalogue, assignments: Mapping[str, AssignmentFile]) -> None:
    shutil.copytree(Path(__file__).parent / "static", folder, dirs_exist_ok=True)
    markdown = npm_package("markdown-it")
    shutil.copy(markdown / "dist/browser/markdown-it.esm.min.mjs", folder / "markdown-it.js")
    shutil.copy(markdown / "LICENSE", folder / "markdown-it.LICENSE.txt")

    own = {chapter for given in assignments.values() for chapter in given.course.own}
    course = course.with_own(sorted(own - set(course.own)))
    browser_python.write(folder / "python", course.own)
    data = {"families": page_data.families(course)}
    for name in course.chapters:
        data[f"notebook-{name}"] = page_data.chapter(name, course)
    for name, given in assignments.items():
        data[f"assignment-{name}"] = page_data.assignment(given)
    (folder / "data").mkdir()
    for name, content in data.items():
        (folder / "data" / f"{name}.json").write_text(json.dumps(content))
