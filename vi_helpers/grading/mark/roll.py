"""Which of the gradebook's rows each submission belongs to. A team's belongs to several."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from vi_helpers.grading.collect.gradebook import Listed
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.digests import key_of
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.marks import Doubt
from vi_helpers.grading.mark.matching import Matcher
from vi_helpers.grading.mark.results import Choice, with_chosen

SUBJECT, DRAFT = "gradebook", "draft"
NOBODY = {"nobody": "Nobody: leave it out of upload.csv"}
TODO = "Tick the student whose work it is, or each member of a team."
IS_A_DRAFT = Doubt("Moodle has this as a draft, which was not submitted", "Say whether it counts.")
FOR_A_DRAFT = {"count": "Count it", "leave": "Leave it out of upload.csv"}


@dataclass(frozen=True)
class Placing:
    rows: list[Listed]
    choices: list[Choice]
    remarks: list[str]


class Roll:
    """`placings` are by the student's key. `absent` are those in the gradebook with no work."""

    def __init__(
        self, matcher: Matcher, students: Mapping[Student, str], decisions: Decisions
    ) -> None:
        """`students` has what, besides their key, a choice of each one's rows is about."""
        self.matcher, self.decisions = matcher, decisions
        self.keys = {
            each: key_of(each.id or each.name, SUBJECT, work) for each, work in students.items()
        }
        claims = {student: self._claimed(student) for student in students}
        self.claims = Counter(row for rows in claims.values() for row in rows)
        self.absent = [row for row in matcher.gradebook.students if row not in self.claims]
        by_need = sorted(matcher.rows.items(), key=lambda pair: pair[1] in self.claims)
        self.options = {token: str(row) for token, row in by_need} | NOBODY
        self.placings = {each.key: self._placing(each, claims[each]) for each in students}

    def _claimed(self, student: Student) -> list[Listed]:
        """The rows that a person chose, or else those that the name points to."""
        tokens, rows = self.decisions.about(self.keys[student]).choice, self.matcher.known
        if not tokens or not all(token in rows or token in NOBODY for token in tokens):
            return self.matcher.guess(student)
        return [rows[token] for token in tokens if token in rows]

    def _placing(self, student: Student, rows: list[Listed]) -> Placing:
        who = self._who(student, rows)
        if who.doubt:
            return Placing([], [who], [])
        remarks = [f"the team is {'; '.join(row.name for row in rows)}"] if rows[1:] else []
        if not any(map(self.matcher.gradebook.is_draft, rows)):
            return Placing(rows, [who], remarks)
        key = key_of(student.key, DRAFT, "")
        ruling = self.decisions.about(key)
        draft = Choice(key, DRAFT, "Does this draft count?", FOR_A_DRAFT, ruling, IS_A_DRAFT)
        remarks += [IS_A_DRAFT.cause] if draft.chosen else []
        return Placing([] if draft.chosen == ("leave",) else rows, [who, draft], remarks)

    def _who(self, student: Student, rows: list[Listed]) -> Choice:
        key, title = self.keys[student], f"Who is {student} in the gradebook?"
        ruling, doubt = self.decisions.about(key), self._doubt(student)
        options = with_chosen(self.options, ruling, self.matcher.known)
        choice = Choice(key, SUBJECT, title, options, ruling, doubt, takes_several=True)
        if shared := [row for row in rows if self.claims[row] > 1]:
            cause = f"another submission is also matched to {shared[0]} in the gradebook"
            todo = (
                "If both are theirs, give one's files to the other, under Students. Or tick again."
            )
            return replace(choice, conflict=Doubt(cause, todo))
        return choice

    def _doubt(self, student: Student) -> Doubt | None:
        rows = self.matcher.guess(student)
        if not rows:
            return Doubt(f"{student} has no row of their own in the gradebook", TODO)
        # Canvas names a group's files for the group, but gives them one member's id.
        could_be_a_group = student.platform == "canvas" and self.absent
        if could_be_a_group and self.matcher.may_be_a_group(student, rows[0], self.absent):
            cause = f"the files are named for {student.name}, which may be a group"
            return Doubt(f"{cause}, and their id is that of {rows[0]}", TODO)
        return None
