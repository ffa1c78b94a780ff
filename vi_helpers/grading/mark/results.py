"""A student's result for the whole assignment, from the marks of each version of each notebook."""

from dataclasses import dataclass, field

from vi_helpers.course.assignment import Assignment
from vi_helpers.grading.collect.platforms import Student
from vi_helpers.grading.collect.submissions import Submission, Version, latest_first
from vi_helpers.grading.mark.judging import Mark


@dataclass(frozen=True)
class Graded:
    """One version of one notebook."""

    marks: dict[str, Mark]
    skipped: dict[str, str]
    finished: bool

    @property
    def points(self) -> float:
        return sum(mark.points or 0 for mark in self.marks.values())

    @property
    def attempted(self) -> int:
        return sum(mark.status != "blank" and not mark.doubt for mark in self.marks.values())


@dataclass
class Result:
    student: Student
    late: bool = False
    marks: dict[str, Mark] = field(default_factory=dict)  # none for work that could not be read
    remarks: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def score(self) -> float | None:
        return sum(mark.points or 0 for mark in self.marks.values()) if self.marks else None

    @property
    def doubts(self) -> list[str]:
        """Every reason for which a person must look."""
        return self.problems + [f"{key}: {m.doubt}" for key, m in self.marks.items() if m.doubt]

    @property
    def unmarked(self) -> list[str]:
        return [key for key, m in self.marks.items() if m.points is None and not m.doubt]


def result_of(
    submission: Submission, assignment: Assignment, graded: dict[tuple[str, int], Graded]
) -> Result:
    """`graded` holds each notebook's versions, numbered from the latest."""
    result = Result(submission.student, problems=list(submission.damaged))
    handed_in = [name for name in assignment.notebooks if name in submission.versions]
    for name in handed_in:
        versions, certain = latest_first(submission.versions[name])
        _add_notebook(result, versions, [graded[name, k] for k in range(len(versions))], certain)
    if not handed_in:
        result.late = submission.late
        result.problems += [f"{name} is not part of the assignment" for name in submission.versions]
        result.problems += submission.others[:5]
        result.problems = result.problems or ["no notebook was handed in"]
        return result
    for name in assignment.notebooks:
        if name not in handed_in:
            # One of the files that could not be read may be this notebook.
            unread = submission.damaged or submission.others
            result.remarks.append(f"no readable {name}" if unread else f"{name} was not handed in")
            result.problems += [why for why in submission.others[:5] if why not in result.problems]
            mark = Mark("missing", 0)
            result.marks |= {} if unread else dict.fromkeys(assignment.exercises_in(name), mark)
    return result


def _add_notebook(
    result: Result, versions: list[Version], graded: list[Graded], certain: bool
) -> None:
    latest, name = graded[0], versions[0].file_name
    result.marks |= latest.marks
    result.late |= versions[0].late
    result.remarks += [
        f"{name}, {step} was left out: {why}" for step, why in latest.skipped.items()
    ]
    if not latest.finished:
        result.problems.append(f"{name} still did not run to its end")
    for version, other in zip(versions[1:], graded[1:], strict=True):
        note = f"graded {name} as the later version; {version.file_name} earns {other.points:g}"
        if other.attempted > latest.attempted:
            result.problems.append(f"{note} and has more answers")
        elif not certain and other.points != latest.points:
            result.problems.append(f"{note}, and may be the later one")
        else:
            result.remarks.append(note)
