"""Whose each notebook is. A person may give any to another student, or leave it out.

identity_conflicts.py finds the cases in which they are asked to.
"""

from vi_helpers.grading.collect.platforms.plain import Plain
from vi_helpers.grading.collect.row_matcher import RowMatcher
from vi_helpers.grading.collect.students import ROW_ONLY, Student
from vi_helpers.grading.collect.submissions import SubmittedFile, by_student
from vi_helpers.grading.digests import decision_key, digest
from vi_helpers.grading.review.base import Review
from vi_helpers.grading.review.identity_conflicts import conflicts_in, original_name
from vi_helpers.grading.score.results import ReviewChoice, StudentResult, Submission, with_chosen
from vi_helpers.grading.store.decisions import Decisions
from vi_helpers.grading.store.records import ReviewFlag

SUBJECT = "owner"
OPTIONS = {
    "keep": "The student that its name says",
    "alone": "Another student, who is not in this list",
    "aside": "Nobody: leave it out",
}
MOVED = ReviewFlag(
    "this is from an earlier download, and the same work is now among another student's files",
    "If it was this student's only by mistake, leave it out.",
)


class FileOwners(Review):
    """`submissions_of` has acted on these choices already, since all else depends on them."""

    subject = SUBJECT

    def apply(self, result: StudentResult) -> None:
        result.private_choices += result.submission.owner_choices


def student_token(student: Student) -> str:
    return "s" + digest(student.key, 10)


def submissions_of(
    files: list[SubmittedFile],
    kept: list[SubmittedFile],
    decisions: Decisions,
    matcher: RowMatcher | None,
) -> list[Submission]:
    """A `kept` file counts if its student has others here, or if a marker gave it to someone."""
    here = {file.student.key for file in files}
    kept = [file for file in kept if file.student.key in here or _is_given_away(file, decisions)]
    groups = by_student(files + kept)
    owners, conflicts = PossibleOwners(groups, decisions, matcher), conflicts_in(groups)
    found: dict[str, Submission] = {}

    def submission(student: Student) -> Submission:
        return found.setdefault(student.key, Submission(student))

    for student_key, group in groups.items():
        first, flag = group[0].student, conflicts.get(student_key)
        choices = {file: owners.choice(file, flag) for file in group if file.notebooks}
        is_unsettled = any(choice.flag for choice in choices.values())
        for file in group:
            if file not in choices:
                submission(first).files.append(file)
                continue
            choice = choices[file]
            chosen = (*choice.chosen, "keep")[0]
            owner = submission(_alone(file) if chosen == "alone" else owners.get(chosen, first))
            owner.is_unsettled |= is_unsettled
            if all(other.key != choice.key for other in owner.owner_choices):
                owner.owner_choices.append(choice)
            if chosen == "aside":
                owner.remarks.append(f"{file.name} was left out by your instructor")
            else:
                owner.files.append(file)
    return sorted(found.values(), key=lambda each: (each.student.name.casefold(), each.student))


class PossibleOwners:
    """Whom a file can be given to: any row of the gradebook, and anyone who has a file."""

    def __init__(
        self,
        groups: dict[str, list[SubmittedFile]],
        decisions: Decisions,
        matcher: RowMatcher | None,
    ) -> None:
        self.decisions = decisions
        notebooks = [file for group in groups.values() for file in group if file.notebooks]
        separated = [file for file in notebooks if decisions.about(_key(file)).choice == ("alone",)]
        students = [*(group[0].student for group in groups.values()), *map(_alone, separated)]
        rows = matcher.rows if matcher else {}
        matches = {each: tuple(matcher.rows_for(each)) if matcher else () for each in students}
        holders = {matched: student for student, matched in matches.items()}

        # A row stands for the student who is matched to it, so only one of the two is offered.
        self.students = {
            token: holders.get((row,), Student(row.name or row.key, row.key, ROW_ONLY))
            for token, row in rows.items()
        }
        self.students |= {student_token(student): student for student in students}
        self.options = {token: str(row) for token, row in rows.items()}
        self.options |= {
            student_token(each): str(each) for each in students if len(matches[each]) != 1
        }
        self.options = self.options | OPTIONS if matcher else OPTIONS | self.options

    def get(self, token: str, default: Student) -> Student:
        return self.students.get(token, default)

    def choice(self, file: SubmittedFile, flag: ReviewFlag | None) -> ReviewChoice:
        flag = flag or (MOVED if file.has_moved else None)
        key, title = _key(file), f"Whose is {file.name}?"
        decision = self.decisions.about(key)
        options = with_chosen(self.options, decision, self.students)
        return ReviewChoice(key, SUBJECT, title, options, decision, flag, (file,))


def _is_given_away(file: SubmittedFile, decisions: Decisions) -> bool:
    return not file.has_moved and bool(set(decisions.about(_key(file)).choice) - OPTIONS.keys())


def _key(file: SubmittedFile) -> str:
    return decision_key(file.student.key, SUBJECT, f"{file.work} {original_name(file.name)}")


def _alone(file: SubmittedFile) -> Student:
    return Student(file.path, "", Plain.name)
