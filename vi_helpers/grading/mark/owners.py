"""Each student's files, once people have given any to another student or set them aside."""

from collections import defaultdict
from dataclasses import dataclass, field

from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.collect.submissions import Handed
from vi_helpers.grading.digests import digest, key_of
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.muddles import bare, doubts_about
from vi_helpers.grading.mark.results import Choice

SUBJECT = "owner"
OPTIONS = {
    "keep": "The student that its name says",
    "alone": "Another student, who has no other file here",
    "aside": "Nobody: leave it out",
}


@dataclass
class Submission:
    student: Student
    files: list[Handed] = field(default_factory=list)
    owners: list[Choice] = field(default_factory=list)  # one for each notebook, even if set aside
    remarks: list[str] = field(default_factory=list)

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


def submissions_of(files: list[Handed], decisions: Decisions) -> list[Submission]:
    groups = by_student(files)
    students = {token_of(group[0].student): group[0].student for group in groups.values()}
    options = OPTIONS | {token: str(student) for token, student in students.items()}
    found: dict[str, Submission] = {}

    def submission(student: Student) -> Submission:
        return found.setdefault(student.key, Submission(student))

    doubts = doubts_about(groups)
    for student_key, group in groups.items():
        first, doubt = group[0].student, doubts.get(student_key)
        for file in group:
            if file.kind != "notebook":
                submission(first).files.append(file)
                continue
            key = key_of(first.key, SUBJECT, f"{file.work} {bare(file.name)}")
            title = f"Whose is {file.name}?"
            choice = Choice(key, SUBJECT, title, options, decisions.about(key), doubt, (file,))
            chosen = (*choice.chosen, "keep")[0]
            alone = Student(file.path, "", "plain")
            owner = submission(alone if chosen == "alone" else students.get(chosen, first))
            if all(other.key != key for other in owner.owners):
                owner.owners.append(choice)
            if chosen == "aside":
                owner.remarks.append(f"{file.name} was left out by your instructor")
            else:
                owner.files.append(file)
    return sorted(found.values(), key=lambda each: (each.student.name.casefold(), each.student))
