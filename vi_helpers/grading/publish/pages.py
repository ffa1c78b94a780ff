"""The feedback pages and the class report."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vi_helpers.grading.collect.shelf import Shelf
from vi_helpers.grading.mark.marking import Marking
from vi_helpers.grading.mark.results import Result, cause_of
from vi_helpers.grading.publish import advice
from vi_helpers.grading.publish.story import story_of
from vi_helpers.grading.publish.upload import Upload
from vi_helpers.grading.spreadsheet import as_mark
from vi_helpers.pages.markdown import as_comment
from vi_helpers.pages.page import templates

MOST_MISTAKES = 15
IS_FEEDBACK = b"<title>Feedback for "

FILTERS: dict[str, Any] = {
    "number": as_mark,
    "comment": as_comment,
    "story": story_of,
    "cause": cause_of,
}

environment = templates("vi_helpers.grading.publish")
environment.filters |= FILTERS


def feedback_paths(marking: Marking) -> list[tuple[Result, str]]:
    """A file name for each student that is safe and distinct on any system.

    It is "" while the files may be someone else's, whose work the page would show.
    """
    paths, seen = [], Counter[str]()
    for result in marking.results.values():
        name = re.sub(r"[^\w.]+", "-", str(result.student))[:60].strip("-.") or "student"
        seen[name.casefold()] += 1
        count = seen[name.casefold()]
        path = f"feedback/{name}{f'~{count}' if count > 1 else ''}.html"
        paths.append((result, "" if result.is_unsettled else path))
    return paths


def feedback(marking: Marking, shelf: Shelf) -> Iterator[tuple[str, bytes]]:
    for result, path in feedback_paths(marking):
        if path:
            yield (
                path,
                _render("feedback", result=result, stored=marking.stored, picture=shelf.picture),
            )


def old_feedback(out: Path) -> list[Path]:
    """The pages that an earlier run wrote. Anything else in their folder is the instructor's."""

    def is_ours(path: Path) -> bool:
        with path.open("rb") as stream:
            return IS_FEEDBACK in stream.read(1000)

    return list(filter(is_ours, (out / "feedback").glob("*.html")))


def report(marking: Marking, upload: Upload | None, out: Path) -> bytes:
    stored, results = marking.stored, marking.results.values()
    outcomes = {each.id: Counter[str]() for each in stored.questions if not each.is_written}
    mistakes = Counter[tuple[str, str]]()
    for answer in (answer for result in results for answer in result.answers.values()):
        story = story_of(answer)
        if answer.subject in outcomes:
            outcomes[answer.subject][story.outcome] += 1
        if answer.mark.known_mistake and story.outcome == "wrong" and story.why:
            mistakes[answer.subject, story.why] += 1
    absent = advice.absent(marking)
    for counts in outcomes.values():
        counts["unjudged"] += len(results) - counts.total()  # their files could not be read
        counts["missing"] += len(absent)
    scores = [score for result in results if (score := result.score) is not None]
    return _render(
        "report",
        stored=stored,
        students=feedback_paths(marking),
        to_do=advice.to_do(marking),
        command=advice.mark_command(out.resolve()),
        notes=advice.cautions(marking, out) + (upload.notes if upload else []),
        upload=upload,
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
