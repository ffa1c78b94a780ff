"""Facts about whose work a submission is, for an assignment. Each is a review, and no verdict."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from vi_helpers.course.problems.sheet import as_id
from vi_helpers.grading.collect.gradebook import Gradebook
from vi_helpers.grading.digests import key_of
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.marks import Doubt
from vi_helpers.grading.mark.results import Choice, Result

SUBJECT = "likeness"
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
class Fact:
    """A decision about it holds for as long as its `kind` and what it is `about` stay the same."""

    result: Result
    kind: str
    cause: str
    about: str
    others: Sequence[Result] = ()


def choices_among(
    results: Sequence[Result], gradebook: Gradebook | None, decisions: Decisions
) -> dict[str, list[Choice]]:
    """By each student's key."""
    facts = [*_shared_ids(results), *_classmates_answers(results), *_same_essays(results)]
    for result in results:
        facts += _published(result)
        facts += _strange_id(result, gradebook) if gradebook else []
    choices = defaultdict(list)
    for fact in facts:
        student = fact.result.student.key
        others = sorted(other.student.key for other in fact.others)
        key = key_of(student, f"{SUBJECT} {fact.kind}", f"{fact.about} {others}")
        everyone = [fact.result, *fact.others[:MOST_NAMED]]
        files = tuple(dict.fromkeys(file for each in everyone for file, _ in each.counted))
        title, doubt = "Do this student's marks stand?", Doubt(fact.cause, TODO)
        choice = Choice(key, SUBJECT, title, OPTIONS, decisions.about(key), doubt, files)
        choices[student].append(choice)
    return choices


def _in_common(groups: Mapping[str, list[Result]]) -> Iterator[tuple[str, Result, list[Result]]]:
    for shared, group in groups.items():
        for result in group if len(group) > 1 else []:
            yield shared, result, [other for other in group if other is not result]


def _shared_ids(results: Sequence[Result]) -> Iterator[Fact]:
    by_id = defaultdict(list)
    for result in results:
        if result.drawn:
            by_id[_bare(result.drawn.student_id)].append(result)
    for student_id, result, others in _in_common(by_id):
        cause = f"the problems of {_names(others)} are also drawn for the id {student_id}"
        yield Fact(result, "shared id", cause, student_id, others)


def _strange_id(result: Result, gradebook: Gradebook) -> list[Fact]:
    if not (result.drawn and result.rows):  # with no row, they are in review already
        return []
    columns = [k for k in gradebook.who_columns if gradebook.header[k] != "section"]
    cells = [row.cells[column] for row in result.rows for column in columns]
    own = [*cells, *(cell.partition("@")[0] for cell in cells), result.student.id]
    if _bare(result.drawn.student_id) in map(_bare, own):
        return []
    student_id = result.drawn.student_id
    cause = f"the problems are drawn for the id {student_id}, which is not in this student's row"
    return [Fact(result, "strange id", f"{cause} of the gradebook", student_id)]


def _bare(student_id: str) -> str:
    return as_id(student_id).removesuffix(".0").lstrip("0")  # as a spreadsheet may leave it


def _classmates_answers(results: Sequence[Result]) -> Iterator[Fact]:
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
            yield Fact(result, "answers", cause, " ".join(answer.key for answer in most), others)


def _same_essays(results: Sequence[Result]) -> Iterator[Fact]:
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
        yield Fact(result, key, cause, words, others)


def _published(result: Result) -> Iterator[Fact]:
    for file, graded in result.counted:
        if count := graded.n_published:
            cause = f"{file.name} has lines of the published solution in it, word for word: {count}"
            yield Fact(result, f"solution {min(graded.marks)}", cause, file.work)


def _names(results: Sequence[Result]) -> str:
    more = f", and {len(results) - MOST_NAMED} more" if results[MOST_NAMED:] else ""
    return "; ".join(result.name_and_id for result in results[:MOST_NAMED]) + more
