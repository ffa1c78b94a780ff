"""Bringing forward a written.csv from a release that stored no results.

That release made a key from an answer's text alone, and read some students' names wrongly.
Most keys are the same today. Each of the others is changed, once, to the key of the same work.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from vi_helpers.grading.digests import key_prefix
from vi_helpers.grading.store.marker_files import MarkerFile

if TYPE_CHECKING:
    from vi_helpers.grading.score.results import Answer, StudentResult

AS_CANVAS = re.compile(r".*?_(?:LATE_)?(\d+)_[1-9]\d*_.+")


def rekeyed(results: Iterable["StudentResult"], marker_file: MarkerFile) -> bytes | None:
    """The new written.csv, or None if it needs no change."""
    answers = [(result, answer) for result in results for answer in result.answers.values()]
    current = {answer.key for _, answer in answers}
    rows = dict(marker_file.typed)
    for result, answer in answers:
        for key in _keys_then(result, answer):
            if key in rows and key not in current and answer.key not in rows:
                who = {"student": result.student.name, "id": result.student.id, "key": answer.key}
                rows[answer.key] = rows.pop(key) | who | {"text": answer.text}
    return None if rows == marker_file.typed else marker_file.holding(rows.values())


def _keys_then(result: "StudentResult", answer: "Answer") -> Iterator[str]:
    if not answer.mark.first_work or not answer.file:
        return
    names = [result.student.key]
    for spelt in (names[0], unicodedata.normalize("NFD", names[0])):  # it read zips as cp437
        names.append(spelt.encode(errors="replace").decode("cp437"))
    if match := AS_CANVAS.fullmatch(answer.file.name):
        names.append(match[1])
    for name in names:
        yield f"{key_prefix(name, answer.subject)}-{answer.mark.first_work}"
