"""A platform or a kind of review is one file, and one line in a list."""

import re
from importlib import import_module
from pkgutil import iter_modules

import pytest
from grading.deciding import decide, outcome
from handing_in import LABEL, grade, notebook, rows, write

from vi_helpers.grading import review
from vi_helpers.grading.collect import platforms
from vi_helpers.grading.collect.gradebook import Gradebook
from vi_helpers.grading.collect.platforms.base import Attribution, Platform
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.review import class_results
from vi_helpers.grading.review.base import Review
from vi_helpers.grading.review.falling_scores import FallingScores
from vi_helpers.grading.review.kinds import KINDS
from vi_helpers.grading.store.records import ReviewFlag

WORK = notebook(explain=LABEL)  # it earns 13


def subclasses_in(package, base):
    for module in iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")
    return {each for each in base.__subclasses__() if each.__module__.startswith(package.__name__)}


def test_every_kind_of_review_and_every_platform_is_listed():
    assert subclasses_in(review, Review) == set(KINDS)
    listed = [*platforms.PLATFORMS, platforms.PLAIN]
    assert subclasses_in(platforms, Platform) == set(map(type, listed))


def test_no_two_kinds_of_review_share_a_subject_and_falling_scores_come_last():
    subjects = [kind.subject for kind in KINDS if kind.subject]
    assert len(subjects) == len(set(subjects))
    assert KINDS[-1] is FallingScores


class MadeUpGradebook(Gradebook):
    who_titles = "learner|name"
    id_title = "learner"

    @staticmethod
    def recognises(header, title):
        return "learner" in header


class MadeUp(Platform):
    name = "made up"
    gradebook = MadeUpGradebook
    has_unmistakable_names = True

    def attribute(self, files):
        matches = {file: re.match(r"(\d+) - (\w+) - ", file.name) for file in files}
        return [
            Attribution(Student(match[2], match[1], self.name), file)
            for file, match in matches.items()
            if match
        ]


class LateWork(Review):
    subject = "late"

    def apply(self, result):
        if result.late:
            flag = ReviewFlag("it is late", "Say whether it counts.")
            options = {"count": "Count it"}
            result.private_choices.append(self.choice(result, "", "Does it count?", options, flag))


@pytest.mark.slow
@pytest.mark.usefixtures("each_notebook_runs_once")
def test_a_new_platform_needs_only_its_adapter(tmp_path, monkeypatch):
    monkeypatch.setattr(platforms, "PLATFORMS", [MadeUp(), *platforms.PLATFORMS])
    export = "Learner,Name,Notes,W\n7,Ada L,stale,\n8,Bo,,\n"
    write(tmp_path, {"class/7 - Ada - hw.ipynb": WORK, "export.csv": export})
    options = ["--gradebook", tmp_path / "export.csv", "--column", "W"]
    grade(tmp_path / "class", tmp_path / "out", *options)
    assert rows(tmp_path / "out" / "upload.csv") == [{"Learner": "7", "Name": "Ada L", "W": "13"}]


@pytest.mark.slow
@pytest.mark.usefixtures("each_notebook_runs_once")
def test_a_new_kind_of_review_holds_a_score_back_until_it_is_settled(tmp_path, monkeypatch):
    monkeypatch.setattr(class_results, "KINDS", [*KINDS[:-1], LateWork, KINDS[-1]])
    files = {"ada_LATE_1_901_hw.ipynb": WORK, "bo_2_902_hw.ipynb": WORK}
    grades = grade(write(tmp_path / "class", files), tmp_path / "out")
    assert [row["status"] for row in grades.values()] == ["review", "graded"]
    assert "it is late" in (tmp_path / "out" / "report.html").read_text("utf-8")
    grades = decide(tmp_path / "out", "1", "late", choose=["Count"])
    assert outcome(grades["1"]) == ("graded", "13")
