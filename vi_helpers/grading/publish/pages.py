"""The feedback pages and the class report."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vi_helpers.grading.publish import advice
from vi_helpers.grading.publish.delivery import Delivery
from vi_helpers.grading.publish.outcome import outcome_of
from vi_helpers.grading.publish.upload import Upload
from vi_helpers.grading.review.class_results import ClassResults
from vi_helpers.grading.score.results import StudentResult, cause_of
from vi_helpers.grading.spreadsheet import as_mark
from vi_helpers.grading.store.cell_store import CellStore
from vi_helpers.pages.markdown import as_comment
from vi_helpers.pages.page import templates

MOST_MISTAKES = 15
IS_FEEDBACK = b"<title>Feedback for "

FILTERS: dict[str, Any] = {
    "number": as_mark,
    "comment": as_comment,
    "outcome": outcome_of,
    "cause": cause_of,
}

environment = templates("vi_helpers.grading.publish")
environment.filters |= FILTERS


def feedback_paths(class_results: ClassResults) -> list[tuple[StudentResult, str]]:
    """A file name for each student that is safe and distinct on any system.

    It is "" while the files may be someone else's, whose work the page would show.
    """
    paths, seen = [], Counter[str]()
    for result in class_results.students.values():
        name = re.sub(r"[^\w.]+", "-", str(result.student))[:60].strip("-.") or "student"
        seen[name.casefold()] += 1
        count = seen[name.casefold()]
        path = f"feedback/{name}{f'~{count}' if count > 1 else ''}.html"
        paths.append((result, "" if result.is_unsettled else path))
    return paths


def feedback(class_results: ClassResults, cell_store: CellStore) -> Iterator[tuple[str, bytes]]:
    for result, path in feedback_paths(class_results):
        if path:
            yield (
                path,
                _render(
                    "feedback",
                    result=result,
                    stored=class_results.stored,
                    picture=cell_store.picture,
                ),
            )


def old_feedback(out: Path) -> list[Path]:
    """The pages that an earlier run wrote. Anything else in their folder is the instructor's."""

    def is_ours(path: Path) -> bool:
        with path.open("rb") as stream:
            return IS_FEEDBACK in stream.read(1000)

    return list(filter(is_ours, (out / "feedback").glob("*.html")))


def report(
    class_results: ClassResults, upload: Upload | None, delivery: Delivery, out: Path
) -> bytes:
    stored, results = class_results.stored, class_results.students.values()
    outcomes = {each.id: Counter[str]() for each in stored.questions if not each.is_written}
    mistakes = Counter[tuple[str, str]]()
    for answer in (answer for result in results for answer in result.answers.values()):
        outcome = outcome_of(answer)
        if answer.subject in outcomes:
            outcomes[answer.subject][outcome.kind] += 1
        if answer.mark.known_mistake and outcome.kind in ("wrong", "partly") and outcome.why:
            mistakes[answer.subject, outcome.why] += 1
    absent = advice.absent(class_results)
    for counts in outcomes.values():
        counts["unjudged"] += len(results) - counts.total()  # their files could not be read
        counts["missing"] += len(absent)
    scores = [score for result in results if (score := result.score) is not None]
    return _render(
        "report",
        stored=stored,
        students=feedback_paths(class_results),
        to_do=advice.to_do(class_results),
        command=advice.mark_command(out.resolve()),
        notes=advice.cautions(class_results, out) + (upload.notes if upload else []),
        upload=upload,
        delivery=delivery,
        absent=absent,
        median=statistics.median(scores) if scores else None,
        histogram=_histogram(scores, math.ceil(stored.points)),
        outcomes=outcomes,
        mistakes=mistakes.most_common(MOST_MISTAKES),
    )


def _histogram(scores: list[float], most: int) -> list[tuple[int, int]]:
    """At most 16 bars, which fit a phone, as (lowest score, students)."""
    width = math.ceil(most / 15) or 1
    counts = Counter(int(score // width) * width for score in scores)
    return [(low, counts[low]) for low in range(0, most + 1, width)]


def _render(page: str, **values: Any) -> bytes:
    return environment.get_template(f"{page}.html").render(**values).encode(errors="replace")
