"""grades.csv, and written.csv with all that was typed in it."""

from vi_helpers.grading.mark.marking import Marking
from vi_helpers.grading.mark.results import Answer, Result, cause_of
from vi_helpers.grading.mark.sheets import SHARED, Row, out_of, typed_cells, with_our_note
from vi_helpers.grading.spreadsheet import Table, as_number

WAITING = "some files that came with these have not yet been given to anyone"
KEPT = "not counted: this answer has changed, or was not in the latest run"


def grades(marking: Marking) -> bytes:
    exercises = [question.id for question in marking.stored.questions]

    def row(result: Result) -> list[str]:
        notes = [*map(cause_of, result.reviews), *result.remarks]
        if result.is_unsettled and not result.reviews:
            notes.append(WAITING)
        if result.total.is_decided:
            notes.append(f"the score was given by hand: {result.total.ruling.comment}")
        if result.unmarked:
            notes.append(f"not yet marked: {', '.join(each.subject for each in result.unmarked)}")
        points = {key: answer.points for key, answer in result.answers.items()}
        return [
            result.student.name,
            result.student.id,
            result.status,
            as_number(result.score),
            as_number(marking.stored.points),
            "yes" if result.late else "",
            "; ".join(notes),
            *(as_number(points.get(key)) for key in exercises),
        ]

    header = ["student", "id", "status", "score", "max_score", "late", "notes", *exercises]
    return Table().holding(header, map(row, marking.results.values())).to_bytes()


def written(marking: Marking) -> bytes:
    """One exercise at a time. A typed row that no longer counts is kept at the bottom."""
    sheet = marking.decisions.sheets[SHARED]
    rows, left = [], dict(sheet.typed)
    for question in marking.stored.questions:
        for result in marking.results.values():
            answer = result.answers.get(question.id)
            if answer and (answer.key in left or _is_for_a_person(answer)):
                typed = left.pop(answer.key, {})
                row = row_of(result, answer) | typed_cells(typed)
                if typed.get("points") and out_of(typed):  # the two only mean anything together
                    row["max_points"] = typed["max_points"]
                rows.append(with_our_note(row, _note(answer)))
    in_use = (
        {item.key for result in marking.results.values() for item in result.items} if left else ()
    )
    rows += [with_our_note(row, "" if key in in_use else KEPT) for key, row in left.items()]
    return sheet.holding(rows)


def row_of(result: Result, answer: Answer) -> Row:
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
    elsewhere = [each for each in answer.ruling.standing if each.marker != SHARED and each.value]
    notes = [answer.reason.cause] if answer.reason else []
    notes += [f"{each.marker} gave it {each.value}" for each in elsewhere]
    if any(each.marker == SHARED and each.points != each.typed for each in answer.ruling.standing):
        notes.append(f"it is now out of {answer.question.points:g}, and this counts in proportion")
    notes += [f"an earlier answer got {each.value}" for each in answer.lapsed[-1:]]
    return "; ".join(notes + ["markers disagree"] * answer.ruling.is_clash)
