"""Bringing forward a written.csv from a release that stored no results.

That release made a key from an answer's text alone, and read some students' names wrongly.
Most keys are the same today. Each of the others is changed, once, to the key of the same work.
"""

import re
import unicodedata
from collections.abc import Iterator

from vi_helpers.grading.digests import place_of
from vi_helpers.grading.mark.marking import Marking
from vi_helpers.grading.mark.results import Answer, Result
from vi_helpers.grading.mark.sheets import SHARED

AS_CANVAS = re.compile(r".*?_(?:LATE_)?(\d+)_[1-9]\d*_.+")


def rekeyed(marking: Marking) -> bytes | None:
    """The new written.csv, or None if it needs no change."""
    sheet = marking.decisions.sheets[SHARED]
    answers = [
        (each, answer) for each in marking.results.values() for answer in each.answers.values()
    ]
    current = {answer.key for _, answer in answers}
    rows = dict(sheet.typed)
    for result, answer in answers:
        for key in _keys_then(result, answer):
            if key in rows and key not in current and answer.key not in rows:
                who = {"student": result.student.name, "id": result.student.id, "key": answer.key}
                rows[answer.key] = rows.pop(key) | who | {"text": answer.text}
    return None if rows == sheet.typed else sheet.holding(rows.values())


def _keys_then(result: Result, answer: Answer) -> Iterator[str]:
    if not answer.mark.first_work or not answer.file:
        return
    names = [result.student.key]
    for spelt in (names[0], unicodedata.normalize("NFD", names[0])):  # it read zips as cp437
        names.append(spelt.encode(errors="replace").decode("cp437"))
    if match := AS_CANVAS.fullmatch(answer.file.name):
        names.append(match[1])
    for name in names:
        yield f"{place_of(name, answer.subject)}-{answer.mark.first_work}"
