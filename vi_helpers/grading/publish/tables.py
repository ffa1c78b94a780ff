"""grades.csv, and written.csv with all that was typed in it."""

from vi_helpers.grading.review.class_results import ClassResults
from vi_helpers.grading.score.results import Answer, StudentResult, cause_of
from vi_helpers.grading.spreadsheet import Table, as_number
from vi_helpers.grading.store.marker_files import SHARED, Row, out_of, typed_cells, with_our_note

WAITING = "some files that came with these have not yet been given to anyone"
KEPT = "not counted: this answer has changed, or was not in the latest run"


def grades(class_results: ClassResults) -> bytes:
    exercises = [question.id for question in class_results.stored.questions]

    def row(result: StudentResult) -> list[str]:
        notes = [*map(cause_of, result.reviews), *result.remarks]
        if result.is_unsettled and not result.reviews:
            notes.append(WAITING)
        if result.total.is_decided:
            notes.append(f"the score was given by hand: {result.total.decision.comment}")
        if result.unmarked:
            notes.append(f"not yet marked: {', '.join(each.subject for each in result.unmarked)}")
        points = {key: answer.points for key, answer in result.answers.items()}
        return [
            result.student.name,
            result.student.id,
            result.status,
            as_number(result.score),
            as_number(class_results.stored.points),
            "yes" if result.late else "",
            "; ".join(notes),
            *(as_number(points.get(key)) for key in exercises),
        ]

    header = ["student", "id", "status", "score", "max_score", "late", "notes", *exercises]
    return Table().holding(header, map(row, class_results.students.values())).to_bytes()


def written(class_results: ClassResults) -> bytes:
    """One exercise at a time. A typed row that no longer counts is kept at the bottom."""
    marker_file = class_results.decisions.marker_files[SHARED]
    rows, left = [], dict(marker_file.typed)
    for question in class_results.stored.questions:
        for result in class_results.students.values():
            answer = result.answers.get(question.id)
            if answer and (answer.key in left or _is_for_a_person(answer)):
                typed = left.pop(answer.key, {})
                row = row_of(result, answer) | typed_cells(typed)
                if typed.get("points") and out_of(typed):  # the two only mean anything together
                    row["max_points"] = typed["max_points"]
                rows.append(with_our_note(row, _note(answer)))
    in_use = (
        {item.key for result in class_results.students.values() for item in result.items}
        if left
        else ()
    )
    rows += [with_our_note(row, "" if key in in_use else KEPT) for key, row in left.items()]
    return marker_file.holding(rows)


def row_of(result: StudentResult, answer: Answer) -> Row:
    return {
        "student": result.student.name,
        "id": result.student.id,
        "exercise": answer.subject,
        "text": answer.text,
        "max_points": as_number(answer.question.points),
        "key": answer.key,
    }


def _is_for_a_person(answer: Answer) -> bool:
    return bool(answer.reason) or (answer.question.is_written and answer.mark.status != "missing")


def _note(answer: Answer) -> str:
    elsewhere = [each for each in answer.decision.standing if each.marker != SHARED and each.value]
    notes = [answer.reason.cause] if answer.reason else []
    notes += [f"{each.marker} gave it {each.value}" for each in elsewhere]
    if any(
        each.marker == SHARED and each.points != each.typed for each in answer.decision.standing
    ):
        notes.append(f"it is now out of {answer.question.points:g}, and this counts in proportion")
    notes += [f"an earlier answer got {each.value}" for each in answer.lapsed[-1:]]
    return "; ".join(notes + ["markers disagree"] * answer.decision.is_disputed)
