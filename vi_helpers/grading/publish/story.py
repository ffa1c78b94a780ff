"""How an answer came out, told the same way on every page once a person has had their say."""

from typing import NamedTuple

from vi_helpers.checking.verdict import LOOKS
from vi_helpers.grading.mark.results import Answer

HEADINGS = {status: heading for status, (heading, _) in LOOKS.items()} | {
    "wrong": "✗ Not correct",
    "written": "✎ Written answer",
    "missing": "○ Not handed in",
    "unjudged": "? For your instructor to judge",
    "partly": "◐ Part marks",
}


class Story(NamedTuple):
    outcome: str  # one of the keys of HEADINGS
    heading: str
    why: str = ""


def story_of(answer: Answer) -> Story:
    mark, is_full = answer.mark, answer.points == answer.question.points
    if answer.doubt:  # the checker's advice on how to type it again would come too late
        return Story("unjudged", HEADINGS["unjudged"])
    if not answer.is_decided or answer.points == mark.points:
        return Story(mark.status, HEADINGS[mark.status], mark.why)
    if answer.question.is_written:
        return Story("written", "✎ Marked by your instructor")
    if is_full:
        return Story("correct", "✓ Accepted by your instructor")
    if answer.points:
        return Story("partly", "◐ Part marks from your instructor")
    return Story("wrong", "✗ No points from your instructor")
