"""Each student's files, once people have given any to another student or set them aside."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.collect.submissions import Handed
from vi_helpers.grading.digests import digest, key_of
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.marks import Doubt
from vi_helpers.grading.mark.results import Choice

SUBJECT = "owner"
OPTIONS = {
    "keep": "The student that its name says",
    "alone": "Another student, who has no other file here",
    "aside": "Nobody: leave it out",
}
TODO = "Look at its cells, and say whose it is."


@dataclass
class Submission:
    student: Student
    files: list[Handed] = field(default_factory=list)
    owners: list[Choice] = field(default_factory=list)  # one for each notebook, even if set aside
    remarks: list[str] = field(default_factory=list)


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

    for group in groups.values():
        first, doubt = group[0].student, _may_be_several(group, is_alone=len(groups) == 1)
        for file in group:
            if file.kind != "notebook":
                submission(first).files.append(file)
                continue
            key = key_of(first.key, SUBJECT, f"{file.work} {_bare(file.name)}")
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


def _may_be_several(files: list[Handed], is_alone: bool) -> Doubt | None:
    """A folder, or a name that only looks like Canvas's, may hold several people's work."""
    if files[0].student.platform not in ("plain", "canvas"):
        return None
    names = sorted({file.student.name for file in files})
    if len(names) > 1:
        return Doubt(f"files with one id have the names {' and '.join(names)}", TODO)
    for notebook in sorted({name for file in files for name in file.notebooks}):
        versions = {_bare(file.path) for file in files if notebook in file.notebooks}
        if len(versions) >= (2 if is_alone else 3):
            cause = f"{len(versions)} copies of {notebook} have unlike names"
            return Doubt(f"{cause}, and may be different students'", TODO)
    return None


def _bare(name: str) -> str:
    """Without what a platform or a browser adds to a later copy."""
    return re.sub(r"(?i)_(late_)?\d+_\d+_|[ -]*(\(\d+\)|copy\d*|-\d)(?=\.\w+$)", "", name)
