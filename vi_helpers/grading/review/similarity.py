"""Work that is like a classmate's or the published solution, or is drawn for another's id.

Each finding is a fact about the files, and no verdict. They are sought only in an assignment.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from vi_helpers.course.problems.sheet import as_id
from vi_helpers.grading.collect.gradebook import Gradebook
from vi_helpers.grading.digests import decision_key
from vi_helpers.grading.review.base import Review
from vi_helpers.grading.score.results import ReviewChoice, StudentResult
from vi_helpers.grading.store.records import ReviewFlag

FEWEST_PARTS = 3
FEWEST_WORDS = 20  # outside its maths: two students may well write the same shorter answer
MOST_NAMED = 5
MATHS = re.compile(r"\$\$.*?\$\$|\$.*?\$", re.S)
OPTIONS = {"stand": "I have looked. Let this student's marks stand, with any that I have changed"}
TODO = (
    "This is a fact about the files, and says nothing of how it came about. Look at the work, "
    "and change any mark under Students."
)


@dataclass(frozen=True)
class Finding:
    """A decision about it holds for as long as its `kind` and what it is `about` stay the same."""

    result: StudentResult
    kind: str
    cause: str
    about: str
    others: Sequence[StudentResult] = ()


class Similarity(Review):
    subject = "likeness"
    is_about_files = False

    def apply(self, result: StudentResult) -> None:
        if self.stored.title:
            result.private_choices += map(self._choice, self._findings[result.student.key])

    @cached_property
    def _findings(self) -> dict[str, list[Finding]]:
        """By each student's key."""
        results, gradebook = list(self.students.values()), self.stored.gradebook
        findings = [
            *_shared_ids(results),
            *_classmates_answers(results),
            *_same_written_answers(results),
        ]
        for result in results:
            findings += _published(result)
            findings += _strange_id(result, gradebook) if gradebook else []
        by_key = defaultdict(list)
        for finding in findings:
            by_key[finding.result.student.key].append(finding)
        return by_key

    def _choice(self, finding: Finding) -> ReviewChoice:
        others = sorted(other.student.key for other in finding.others)
        subject, about = f"{self.subject} {finding.kind}", f"{finding.about} {others}"
        key = decision_key(finding.result.student.key, subject, about)
        everyone = [finding.result, *finding.others[:MOST_NAMED]]
        files = tuple(dict.fromkeys(file for each in everyone for file, _ in each.counted))
        title, flag = "Do this student's marks stand?", ReviewFlag(finding.cause, TODO)
        return ReviewChoice(
            key, self.subject, title, OPTIONS, self.decisions.about(key), flag, files
        )


def _in_common(
    groups: Mapping[str, list[StudentResult]],
) -> Iterator[tuple[str, StudentResult, list[StudentResult]]]:
    for shared, group in groups.items():
        for result in group if len(group) > 1 else []:
            yield shared, result, [other for other in group if other is not result]


def _shared_ids(results: Sequence[StudentResult]) -> Iterator[Finding]:
    by_id = defaultdict(list)
    for result in results:
        if result.drawn:
            by_id[_bare(result.drawn.student_id)].append(result)
    for student_id, result, others in _in_common(by_id):
        cause = f"the problems of {_names(others)} are also drawn for the id {student_id}"
        yield Finding(result, "shared id", cause, student_id, others)


def _strange_id(result: StudentResult, gradebook: Gradebook) -> list[Finding]:
    if not (result.drawn and result.rows):  # with no row, they are in review already
        return []
    columns = [k for k in gradebook.who_columns if gradebook.header[k] != "section"]
    cells = [row.cells[column] for row in result.rows for column in columns]
    own = [*cells, *(cell.partition("@")[0] for cell in cells), result.student.id]
    if _bare(result.drawn.student_id) in map(_bare, own):
        return []
    student_id = result.drawn.student_id
    cause = f"the problems are drawn for the id {student_id}, which is not in this student's row"
    return [Finding(result, "strange id", f"{cause} of the gradebook", student_id)]


def _bare(student_id: str) -> str:
    return as_id(student_id).removesuffix(".0").lstrip("0")  # as a spreadsheet may leave it


def _classmates_answers(results: Sequence[StudentResult]) -> Iterator[Finding]:
    right_for = defaultdict(list)
    for place, result in enumerate(results):
        for key, value in result.drawn.values.items() if result.drawn else []:
            right_for[key, value].append(place)
    for result in results:
        parts = defaultdict(list)  # by the classmate for whom they are right
        for key, answer in result.answers.items():
            for place in right_for.get((key, answer.mark.value), []) if answer.mark.value else []:
                parts[place].append(answer)
        most = max(parts.values(), key=len, default=[])
        if len(most) >= FEWEST_PARTS:
            others = [results[place] for place, answers in parts.items() if answers == most]
            cause = (
                f"{len(most)} answers ({', '.join(answer.question.title for answer in most)}) are "
                f"wrong for this student's problems, and right for those of {_names(others)}"
            )
            yield Finding(result, "answers", cause, " ".join(answer.key for answer in most), others)


def _same_written_answers(results: Sequence[StudentResult]) -> Iterator[Finding]:
    by_words = defaultdict(list)
    for result in results:
        for key, answer in result.answers.items():
            text = answer.mark.answer.casefold() if answer.mark.status == "written" else ""
            is_long = len(re.findall(r"\w+", MATHS.sub("", text))) >= FEWEST_WORDS
            if is_long or "](attachment:" in text:
                by_words[" ".join([key, *re.findall(r"\w+", text)])].append(result)
    for words, result, others in _in_common(by_words):
        key = words.partition(" ")[0]
        cause = f"the written answer {key} is the same as that of {_names(others)}"
        yield Finding(result, key, cause, words, others)


def _published(result: StudentResult) -> Iterator[Finding]:
    for file, graded in result.counted:
        if count := graded.n_published:
            cause = f"{file.name} has lines of the published solution in it, word for word: {count}"
            yield Finding(result, f"solution {min(graded.marks)}", cause, file.work)


def _names(results: Sequence[StudentResult]) -> str:
    more = f", and {len(results) - MOST_NAMED} more" if results[MOST_NAMED:] else ""
    return "; ".join(result.name_and_id for result in results[:MOST_NAMED]) + more
