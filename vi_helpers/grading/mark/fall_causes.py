"""Why a score differs from the finished one, in words for its review."""

from collections import defaultdict

from vi_helpers.grading.mark.finished import Finished
from vi_helpers.grading.mark.results import Answer, Result

MOST_NAMED = 5


def causes(result: Result, changed: list[str], earlier: Finished) -> str:
    if result.total.is_decided:
        return f"{_markers_of(result.total)} gave a score for everything"
    if earlier.by_hand:
        return "the score that was given for everything no longer counts"
    exercises = defaultdict(list)
    for exercise in changed:
        exercises[_cause(result.answers[exercise], earlier)].append(exercise)
    return "; ".join(f"{cause} ({_some_of(keys)})" for cause, keys in exercises.items())


def _cause(answer: Answer, earlier: Finished) -> str:
    if answer.subject not in earlier.shares:
        return f"{answer.question.notebook} now counts, because others handed it in"
    if not answer.file:
        return f"{answer.question.notebook} is no longer among the student's files"
    if earlier.works and answer.file.work not in earlier.works:
        return "the student's work has changed"
    if answer.is_decided:
        return f"the mark from {_markers_of(answer)} is lower"
    if answer.subject in earlier.decided:
        return "a person's mark no longer counts"
    return "the grader gives less for the same work, as it may after an upgrade"


def _markers_of(answer: Answer) -> str:
    return " and ".join(entry.marker for entry in answer.ruling.standing if entry.value)


def _some_of(exercises: list[str]) -> str:
    more = f", and {len(exercises) - MOST_NAMED} more" if exercises[MOST_NAMED:] else ""
    return ", ".join(exercises[:MOST_NAMED]) + more
