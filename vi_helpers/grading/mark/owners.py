"""Each student's files, once people have given any to another student or set them aside."""

from collections import defaultdict
from dataclasses import dataclass, field

from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.collect.submissions import Handed
from vi_helpers.grading.digests import digest, key_of
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.marks import Doubt
from vi_helpers.grading.mark.matching import Matcher
from vi_helpers.grading.mark.muddles import bare, doubts_about
from vi_helpers.grading.mark.results import Choice, with_chosen

SUBJECT = "owner"
OPTIONS = {
    "keep": "The student that its name says",
    "alone": "Another student, who is not in this list",
    "aside": "Nobody: leave it out",
}
MOVED = Doubt(
    "this is from an earlier download, and the same work is now among another student's files",
    "If it was this student's only by mistake, leave it out.",
)


@dataclass
class Submission:
    student: Student
    files: list[Handed] = field(default_factory=list)
    owners: list[Choice] = field(default_factory=list)  # one for each notebook, even if set aside
    remarks: list[str] = field(default_factory=list)
    is_unsettled: bool = False  # whether it may yet gain or lose a file that is in review

    @property
    def unnamed_work(self) -> str:
        """With no id, the same name may be someone else's next time. So the work stands for it."""
        works = sorted({file.work or file.digest for file in self.files})
        return "" if self.student.id else " ".join(works)


def by_student(files: list[Handed]) -> dict[str, list[Handed]]:
    groups = defaultdict(list)
    for file in files:
        groups[file.student.key].append(file)
    return groups


def token_of(student: Student) -> str:
    return "s" + digest(student.key, 10)


def submissions_of(
    files: list[Handed], kept: list[Handed], decisions: Decisions, matcher: Matcher | None
) -> list[Submission]:
    """A `kept` file counts if its student has others here, or if a marker gave it to someone."""
    here = {file.student.key for file in files}
    kept = [file for file in kept if file.student.key in here or _is_given_away(file, decisions)]
    groups = by_student(files + kept)
    candidates, doubts = Candidates(groups, decisions, matcher), doubts_about(groups)
    found: dict[str, Submission] = {}

    def submission(student: Student) -> Submission:
        return found.setdefault(student.key, Submission(student))

    for student_key, group in groups.items():
        first, doubt = group[0].student, doubts.get(student_key)
        choices = {file: candidates.choice(file, doubt) for file in group if file.notebooks}
        is_unsettled = any(choice.doubt for choice in choices.values())
        for file in group:
            if file not in choices:
                submission(first).files.append(file)
                continue
            choice = choices[file]
            chosen = (*choice.chosen, "keep")[0]
            owner = submission(_alone(file) if chosen == "alone" else candidates.get(chosen, first))
            owner.is_unsettled |= is_unsettled
            if all(other.key != choice.key for other in owner.owners):
                owner.owners.append(choice)
            if chosen == "aside":
                owner.remarks.append(f"{file.name} was left out by your instructor")
            else:
                owner.files.append(file)
    return sorted(found.values(), key=lambda each: (each.student.name.casefold(), each.student))


class Candidates:
    """Whom a file can be given to: any row of the gradebook, and anyone who has a file."""

    def __init__(
        self, groups: dict[str, list[Handed]], decisions: Decisions, matcher: Matcher | None
    ) -> None:
        self.decisions = decisions
        notebooks = [file for group in groups.values() for file in group if file.notebooks]
        parted = [file for file in notebooks if decisions.about(_key(file)).choice == ("alone",)]
        students = [*(group[0].student for group in groups.values()), *map(_alone, parted)]
        rows = matcher.rows if matcher else {}
        matches = {each: tuple(matcher.guess(each)) if matcher else () for each in students}
        holders = {matched: student for student, matched in matches.items()}

        # A row stands for the student who is matched to it, so only one of the two is offered.
        self.students = {
            token: holders.get((row,), Student(row.name or row.key, row.key, "gradebook"))
            for token, row in rows.items()
        }
        self.students |= {token_of(student): student for student in students}
        self.options = {token: str(row) for token, row in rows.items()}
        self.options |= {token_of(each): str(each) for each in students if len(matches[each]) != 1}
        self.options = self.options | OPTIONS if matcher else OPTIONS | self.options

    def get(self, token: str, default: Student) -> Student:
        return self.students.get(token, default)

    def choice(self, file: Handed, doubt: Doubt | None) -> Choice:
        doubt = doubt or (MOVED if file.has_moved else None)
        key, title = _key(file), f"Whose is {file.name}?"
        ruling = self.decisions.about(key)
        options = with_chosen(self.options, ruling, self.students)
        return Choice(key, SUBJECT, title, options, ruling, doubt, (file,))


def _is_given_away(file: Handed, decisions: Decisions) -> bool:
    return not file.has_moved and bool(set(decisions.about(_key(file)).choice) - OPTIONS.keys())


def _key(file: Handed) -> str:
    return key_of(file.student.key, SUBJECT, f"{file.work} {bare(file.name)}")


def _alone(file: Handed) -> Student:
    return Student(file.path, "", "plain")
