"""Keeping people's decisions, where results from before format 3 are graded again.

A decision's key has the grader's own outcome in it, and part marks, follow-through and the need for
working changed many outcomes. So the old keys are kept, and each serves while its work is the same.
"""

from collections.abc import Iterable, Iterator, Mapping

from vi_helpers.grading.collect.submissions import SubmittedFile
from vi_helpers.grading.digests import digest
from vi_helpers.grading.store.records import NotebookMarks


def works_in(
    files: Iterable[SubmittedFile], graded: Mapping[str, Mapping[str, NotebookMarks]]
) -> dict[str, str]:
    """The second half of each checked answer's key, under every name of that answer."""
    return {
        name: mark.work
        for file in files
        for marks in graded.get(file.digest, {}).values()
        for exercise, mark in marks.marks.items()
        if mark.status != "written"
        for name in names_of(exercise, file, marks)
    }


def names_of(exercise: str, file: SubmittedFile, marks: NotebookMarks) -> Iterator[str]:
    """An answer is the same in the same file, or if it has the same code and no working."""
    mark, whose = marks.marks[exercise], f"{file.student.key} {exercise}"
    yield digest(f"{whose} {file.work}", 12)
    if not mark.working:
        yield digest(f"{whose} {marks.drawn and marks.drawn.student_id} {mark.code.split()}", 12)
