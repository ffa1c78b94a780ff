"""Making submissions out of the real notebooks, and reading what grading makes of them."""

import base64
import csv
import io
import zipfile

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell
from PIL import Image

from vi_helpers.cli import main
from vi_helpers.course.catalogue import installed
from vi_helpers.grading.example import RIGHT, answered
from vi_helpers.grading.run.sandbox import Sandbox

FULL = 13  # the checked points of notebook 03
LABEL = "**Answer (mean_field.explain):**"
# On a machine with no sandbox, this lets the tests' own notebooks run.
IF_UNCONFINED = ["--no-sandbox"] if Sandbox([]).why_unavailable() else []


def notebook(**changes):
    """Notebook 03 with every answer right, but for the changed cells."""
    return answered(RIGHT | changes, installed())


def untouched():
    return answered({}, installed())


def position(work, text):
    return next(k for k, cell in enumerate(work.cells) if text in cell.source)


def with_cells(*sources, after="import sympy", work=None, markdown=False):
    work = work or notebook()
    place = position(work, after) + 1
    work.cells[place:place] = map(new_markdown_cell if markdown else new_code_cell, sources)
    return work


def edited(old, new, work=None):
    work = work or notebook()
    cell = work.cells[position(work, old)]
    cell.source = cell.source.replace(old, new)
    return work


def without(*texts, work=None):
    work = work or notebook()
    work.cells = [cell for cell in work.cells if not any(text in cell.source for text in texts)]
    return work


def essay(text, **changes):
    return notebook(explain=f"{LABEL}\n\n{text}", **changes)


def photo(colour="navy", size=(40, 30), **options):
    stream = io.BytesIO()
    Image.new("RGB", size, colour).save(stream, "JPEG", **options)
    return stream.getvalue()


def with_photo(content, text="![image.png](attachment:image.png)"):
    """As Jupyter saves a picture that was pasted into the written answer."""
    work = essay(text)
    bundle = {"image/jpeg": base64.b64encode(content).decode()}
    work.cells[position(work, LABEL)].attachments = {"image.png": bundle}
    return work


def as_bytes(content):
    if isinstance(content, nbformat.NotebookNode):
        content = nbformat.v4.writes(content)
    return content.encode() if isinstance(content, str) else content


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return stream.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def rows(path, **dialect):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream, **dialect))


def rewrite(path, table, encoding="utf-8-sig", **dialect):
    with path.open("w", encoding=encoding, newline="") as stream:
        writer = csv.DictWriter(stream, table[0], **dialect)
        writer.writeheader()
        writer.writerows(table)


def type_in(path, **cells):
    """Types the same into every row of a written.csv."""
    rewrite(path, [row | cells for row in rows(path)])


def grade(submissions, out, *options):
    """The rows of grades.csv, by id or else by name. One job, since the tests fill the cores."""
    words = ["grade", submissions, "--out", out, "--jobs", 1, *options, *IF_UNCONFINED]
    assert main(list(map(str, words))) == 0
    return {row["id"] or row["student"]: row for row in rows(out / "grades.csv")}
