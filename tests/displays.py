"""The displayed maths of the solution notebooks. Run this file to count each one's steps."""

from pathlib import Path

import nbformat

from vi_helpers.course.authoring.displays import displays_among, tally

SOLUTIONS = sorted((Path(__file__).parents[1] / "solutions").glob("*.ipynb"))


def displays_in(path):
    cells = enumerate(nbformat.read(path, 4).cells, start=1)
    prose = [(number, cell.source) for number, cell in cells if cell.cell_type == "markdown"]
    return displays_among({f"{path.name}, cell {number}": source for number, source in prose})


if __name__ == "__main__":
    for notebook in SOLUTIONS:
        steps = tally(displays_in(notebook))
        print(f"{notebook.stem:<30} {steps.checked:>3} checked, {steps.unchecked:>2} unchecked")
