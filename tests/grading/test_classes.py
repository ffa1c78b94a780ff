"""Made-up classes with awkward names, on each platform, who hand in again between runs."""

import csv
import io
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from handing_in import (
    LABEL,
    as_bytes,
    essay,
    grade,
    notebook,
    rewrite,
    rows,
    untouched,
    write,
    zipped,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from vi_helpers.grading.example import BORROWED

pytestmark = pytest.mark.slow

# A file, the score once any essay in it has its 2 points, and whether it needs a review.
WORKS = [
    (as_bytes(essay("One.")), 15, False),
    (as_bytes(essay("Two.", variance="variance = 2")), 14, False),
    (as_bytes(notebook(explain=LABEL, variance="variance = 2", gap="gap = 0")), 11, False),
    (as_bytes(untouched()), 0, False),
    (as_bytes(essay("One.", sweep=BORROWED)), 14, True),
    (b'{"cells": [', None, True),
]
NAMES = ["Zoë", "O'Neil", "李", "Łoś", "de la Cruz", "Same", "A_B", "X_1", "Late", "=Sum", "2026"]
FILES = ["hw", "week_3_1_final", "a_2026_10_14", "10_trust", "x_LATE_7_8_y", "hw (1)", "12_345_z"]
LAYOUTS = ["canvas", "moodle", "flat moodle", "teams", "blackboard", "folders", "dated files"]


@dataclass(frozen=True)
class Person:
    first: str
    last: str
    file: str
    work: int
    number: int = 0
    attempt: int = 1

    @property
    def login(self):
        return f"{self.last.lower()}_{self.number}"

    def path(self, layout):
        file, name = f"{self.file}.ipynb", f"{self.first} {self.last}".replace("_", " ")
        squashed = re.sub(
            r"\W", "", re.sub(r"_(\d+)_", r"\1", f"{self.last}, {self.first}").lower()
        )
        late, attachment = "LATE_" * (self.attempt > 1), 90_000 * self.attempt + self.number
        return {
            "canvas": f"{squashed}_{late}{self.number}_{attachment}_{file}",
            "moodle": f"{name}_{self.number}_assignsubmission_file/{file}",
            "flat moodle": f"{name}_{self.number}_assignsubmission_file_{file}",
            "teams": f"Team {self.number}_{self.number ^ 1}_assignsubmission_file/{file}",
            "blackboard": f"W_3_{self.login}_attempt_2026-03-0{self.attempt}-09-30-00_{file}",
            "folders": f"{self.login}/{file}",
            "dated files": f"{self.dated}.ipynb",
        }[layout]

    @property
    def dated(self):
        return f"{self.last}{self.number}_2026_10_14"

    def row(self, layout):
        name, login = f"{self.first} {self.last}", self.login
        if layout == "canvas":
            return {
                "Student": f"{self.last}, {self.first}",
                "ID": self.number,
                "Section": "s",
                "W": "",
            }
        if layout == "blackboard":
            return {"Last Name": self.last, "Username": login, "W |7": ""}
        if layout in ("folders", "dated files"):
            return {"Name": name, "Login": login if layout == "folders" else self.dated, "W": ""}
        group = f"Team {self.number}" if layout == "teams" else ""
        return {
            "Identifier": f"Participant {self.number}",
            "Full name": name,
            "Group": group,
            "W": "",
        }


def download(people, layout):
    files = {person.path(layout): WORKS[person.work][0] for person in people}
    for person in people if layout == "blackboard" else []:
        receipt = re.sub(r"(-00)_.*", r"\1.txt", person.path(layout))
        files[receipt] = f"Name: {person.first} {person.last} ({person.login})\n"
    return zipped(files)


def export(people, layout):
    text = io.StringIO()
    writer = csv.DictWriter(text, people[0].row(layout))
    writer.writeheader()
    writer.writerows(person.row(layout) for person in people)
    return text.getvalue()


names, works = st.sampled_from(NAMES), st.integers(0, len(WORKS) - 1)
persons = st.builds(Person, names, names, st.sampled_from(FILES), works)


@pytest.mark.usefixtures("each_notebook_runs_once")
@pytest.mark.parametrize(
    "layout", [LAYOUTS[0], *(pytest.param(each, marks=pytest.mark.long) for each in LAYOUTS[1:])]
)
@settings(max_examples=8)
@given(st.lists(persons, min_size=3, max_size=7), st.sampled_from([2, 340, 2026]), st.data())
def test_nobody_is_lost_or_merged_and_each_mark_is_right_or_a_review(layout, people, start, data):
    people = [replace(person, number=start + k) for k, person in enumerate(people)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = write(Path(scratch), {"export.csv": export(people, layout)})
        options = ["--gradebook", folder / "export.csv", "--column", "W", "--notebooks", "03"]
        present, marked, finished = people[:-1], {}, {}
        for _ in range(2):
            write(folder, {"class.zip": download(data.draw(st.permutations(present)), layout)})
            grades = grade(folder / "class.zip", folder / "out", *options)
            upload = rows(folder / "out" / "upload.csv")
            finished = check(present, marked, finished, layout, grades, upload)

            path = folder / "out" / "written.csv"
            if table := rows(path):
                essays = [row["text"] in ("One.", "Two.") for row in table]
                rewrite(path, [r | {"points": "2" * e} for r, e in zip(table, essays, strict=True)])
            marked = {person.number: essay_of(person) for person in present}
            present = [replace(each, work=data.draw(works), attempt=2) for each in people]


def essay_of(person):
    return {0: "One.", 1: "Two.", 4: "One."}.get(person.work)


def check(present, marked, finished, layout, grades, upload):
    """Returns the scores that are now finished."""
    assert len(grades) == len(present)
    uploaded = {tuple(row.values())[:2]: round(float([*row.values()][-1]), 5) for row in upload}
    scores = {}
    for person in present:
        _, score, is_flagged = WORKS[person.work]
        is_as_marked = marked.get(person.number) == essay_of(person)
        has_fallen = (score or 0) < finished.get(person.number, 0)
        if is_as_marked and not is_flagged and not has_fallen:
            scores[person.number] = score
        who = tuple(map(str, person.row(layout).values()))[:2]
        assert uploaded.pop(who, None) == scores.get(person.number)
    assert not uploaded
    return scores
