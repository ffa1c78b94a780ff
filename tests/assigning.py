"""Setting an assignment, as an instructor would."""

import json

import nbformat

from vi_helpers.cli import main
from vi_helpers.course.assignments.assignment_file import read_assignment_file
from vi_helpers.course.catalogue import installed

LAB, SHEET = "03_gaussian_mean_field.ipynb", "week_problems.ipynb"


class Week:
    """With a seed that was made earlier, so that a test draws the same each time."""

    def __init__(self, folder, text, seed="0123456789abcdef"):
        self.file, self.handout = folder / "week.toml", folder / "handout"
        self.file.write_text(f'title = "Week 3"\n{text}', "utf-8")
        kept = {"seed": seed, "problems": [], "families": []}
        (folder / "week.seed.json").write_text(json.dumps({"format": 1, "assign": kept}))
        self.assign()

    def assign(self):
        assert main(["assign", str(self.file), "--out", str(self.handout)]) == 0

    @property
    def sheet(self):
        return read_assignment_file(self.file, installed(), "assign").course.sheet

    def handed_out(self, name):
        return nbformat.read(self.handout / name, as_version=4)

    def edit(self, old, new):
        text = self.file.read_text("utf-8")
        assert old in text
        self.file.write_text(text.replace(old, new), "utf-8")


def refusal(capsys, *words):
    capsys.readouterr()
    assert main(list(map(str, words))) == 1
    return capsys.readouterr().err
