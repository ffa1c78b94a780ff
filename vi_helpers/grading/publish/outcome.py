"""How an answer came out, in the same words on every page, with any decision of a person."""

from typing import NamedTuple

from vi_helpers.checking.verdict import LOOKS
from vi_helpers.grading.score.results import Answer

HEADINGS = {status: heading for status, (heading, _) in LOOKS.items()} | {
    "wrong": "✗ Not correct",
    "written": "✎ Written answer",
    "missing": "○ Not handed in",
    "unjudged": "? For your instructor to judge",
    "partly": "◐ Part marks",
}


class Outcome(NamedTuple):
    kind: str  # one of the keys of HEADINGS
    heading: str
    why: str = ""


def outcome_of(answer: Answer) -> Outcome:
    mark, is_full = answer.mark, answer.points == answer.question.points
    if answer.flag:  # the checker's advice on how to type it again would come too late
        return Outcome("unjudged", HEADINGS["unjudged"])
    if not answer.is_decided or answer.points == mark.points:
        return Outcome(mark.status, HEADINGS[mark.status], mark.why)
    if answer.question.is_written:
        return Outcome("written", "✎ Marked by your instructor")
    if is_full:
        return Outcome("correct", "✓ Accepted by your instructor")
    if answer.points:
        return Outcome("partly", "◐ Part marks from your instructor")
    return Outcome("wrong", "✗ No points from your instructor")
