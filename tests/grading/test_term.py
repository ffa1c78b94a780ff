"""A term's events in any order: no decision is lost, and no uploaded score falls unseen.

The test keeps its own account of what each student has earned, and of what the platform has.
"""

import random
import shutil
from dataclasses import dataclass, field, replace

import pytest
from assigning import refusal
from grading.deciding import decide
from handing_in import rewrite, rows
from seeds import some
from term import EXPLAIN, VARIANCE, Term, contents

from vi_helpers.grading import grade
from vi_helpers.grading.score import scorer
from vi_helpers.grading.score.scorer import judge_notebook

pytestmark = pytest.mark.slow

GAP, PART = "mean_field.gap", "problems.part_1b"
# The rest of each notebook is always right, and is counted as one exercise.
POINTS = {EXPLAIN: 2, VARIANCE: 1, GAP: 1, "lab": 11, PART: 3, "sheet": 7}
STUDENTS = ["101", "102"]
N_EVENTS = 14


@dataclass
class Student:
    earned: dict = field(default_factory=dict)  # the share of each exercise, but for the essay
    essay: str = ""
    marks: dict = field(default_factory=dict)  # the share that each essay was given
    disputed: set = field(default_factory=set)
    on_platform: dict | None = None  # the shares behind the last score that was uploaded
    seen: set = field(default_factory=set)  # the essays marked since, with that score on show

    @property
    def is_finished(self):
        return self.essay in self.marks and self.essay not in self.disputed


class Events:
    def __init__(self, folder, rng, monkeypatch, capsys):
        self.term, self.rng = Term(folder, STUDENTS), rng
        self.monkeypatch, self.capsys = monkeypatch, capsys
        self.students = {key: Student() for key in STUDENTS}
        self.points, self.is_strict, self.n_falls = dict(POINTS), False, 0
        (folder / "week4").mkdir()
        self.week_4 = Term(folder / "week4", STUDENTS, seed="fedcba9876543210")
        for key in STUDENTS:
            self.term.hand_in(key, self.new_lab(key) | self.new_sheet(key))
            self.week_4.hand_in(key, self.week_4.lab() | self.week_4.sheet(key))
        self.term.grade()
        for key in STUDENTS:
            self.mark_in_the_page(key)

    def new_lab(self, key):
        student, is_right = self.students[key], self.rng.random() < 0.5
        student.essay = self.rng.choice(["One.", "One.", "One.", "Two."])
        student.earned |= {"lab": 1, VARIANCE: is_right}
        return self.term.lab(
            student.essay, variance=f"variance = {0.5 if is_right else 2}  # {key}"
        )

    def new_sheet(self, key):
        is_right = self.rng.random() < 0.5
        self.students[key].earned |= {"sheet": 1, PART: is_right}
        return self.term.sheet(key) if is_right else self.term.sheet(key, part_1b="...")

    def hand_in_a_part_again(self, key):
        self.term.hand_in(key, self.rng.choice([self.new_lab, self.new_sheet])(key))
        self.term.grade()

    def change_the_points(self, key):
        self.points |= {EXPLAIN: self.rng.choice([1, 2, 6]), VARIANCE: self.rng.choice([0, 1])}
        drop = [] if self.points[VARIANCE] else [VARIANCE]
        self.term.set(f'drop = {drop}\npoints = {{ "{EXPLAIN}" = {self.points[EXPLAIN]} }}')
        self.term.grade()

    def grade_another_week_into_the_folder(self, key):
        before, options = contents(self.term.out), self.week_4.command("Week 4")
        command = ["grade", self.week_4.folder / "class.zip", "--out", self.term.out, *options]
        assert "holds the results of Week 3" in refusal(self.capsys, *command)
        assert contents(self.term.out) == before

    def upgrade(self, key):
        """To a release whose checker refuses an answer that the last one took, or the reverse."""

        def judged(*arguments):
            marks = judge_notebook(*arguments)
            refused = replace(marks[GAP], status="wrong", points=0, work="0" * 8)
            return marks | {GAP: refused} if self.is_strict else marks

        self.is_strict = not self.is_strict
        self.monkeypatch.setattr(scorer, "judge_notebook", judged)
        self.monkeypatch.setattr(grade, "release_of", lambda course: str(self.is_strict))
        self.term.grade()

    def mark_in_the_page(self, key):
        student, share = self.students[key], self.rng.choice([0, 0.5, 1])
        marker = self.rng.choice(["ada", "cy"])
        self.term.decide(key, EXPLAIN, share * self.points[EXPLAIN], marker=marker)
        student.marks[student.essay] = share
        student.disputed.discard(student.essay)
        student.seen.add(student.essay)

    def get_an_assistants_marks(self, key):
        """From a copy in which nothing had been marked or finished."""
        student, share, copy = self.students[key], self.rng.choice([0, 0.5, 1]), self.term.copy()
        for path in [*copy.glob("written*"), copy / "finished.json", copy / "grades.csv"]:
            path.unlink()
        marker = f"bo{self.rng.getrandbits(32)}"
        decide(copy, key, EXPLAIN, share * self.points[EXPLAIN], marker=marker)
        shutil.copy(copy / f"written-{marker}.csv", self.term.out)
        if student.marks.setdefault(student.essay, share) != share:
            student.disputed.add(student.essay)
        self.term.grade()

    def change_every_mark_in_a_spreadsheet(self, key):
        student = self.students[key]
        if not student.is_finished:
            return
        for path in self.term.out.glob("written-*.csv"):
            table = rows(path)
            for row in table:
                if (row["id"], row["text"]) == (key, student.essay):
                    row |= {"points": "0", "vi_overrules": ""}
            rewrite(path, table)
        student.marks[student.essay] = 0
        student.seen.discard(student.essay)
        self.term.grade()

    def score(self, shares):
        earned = sum(shares[key] * worth for key, worth in self.points.items())
        return 100 * earned / sum(self.points.values())

    def check(self, key):
        """Any fall is accepted, and then upload.csv goes to the platform."""
        student = self.students[key]
        if not student.is_finished:
            assert key not in self.term.upload
            return
        now = student.earned | {GAP: not self.is_strict, EXPLAIN: student.marks[student.essay]}
        before = now | (student.on_platform or {})
        as_seen = before | ({EXPLAIN: now[EXPLAIN]} if student.essay in student.seen else {})
        if self.score(now) < min(self.score(before), self.score(as_seen)) - 1e-9:
            assert key not in self.term.upload
            [row] = [row for row in rows(self.term.out / "grades.csv") if row["id"] == key]
            assert row["status"] == "review" and "would fall from" in row["notes"]
            self.term.decide(key, "fall", choose=["The new score"])
            self.n_falls += 1
        assert self.term.upload[key] == pytest.approx(self.score(now), abs=0.006)
        student.on_platform = {each: now[each] for each in now if self.points[each]}
        student.seen.clear()


@pytest.mark.usefixtures("each_notebook_runs_once")
@pytest.mark.parametrize("seed", some(range(30), usually=1))
def test_no_decision_is_lost_and_no_uploaded_score_falls_without_a_review(
    seed, tmp_path, monkeypatch, capsys
):
    rng = random.Random(seed)
    events = Events(tmp_path, rng, monkeypatch, capsys)
    kinds = [
        events.hand_in_a_part_again,
        events.change_the_points,
        events.grade_another_week_into_the_folder,
        events.upgrade,
        events.mark_in_the_page,
        events.get_an_assistants_marks,
        events.change_every_mark_in_a_spreadsheet,
    ]
    more = rng.choices(kinds, [5, 2, 0, 1, 3, 1, 1], k=N_EVENTS - len(kinds))
    for event in [*rng.sample(kinds + more, N_EVENTS), None]:
        for key in STUDENTS:
            events.check(key)
        if event:
            event(rng.choice(STUDENTS))
