"""How an answer came out, in the same words on every page, with any decision of a person."""

from typing import NamedTuple

from vi_helpers.checking.verdict import LOOKS, PARTLY
from vi_helpers.grading.score.results import Answer
from vi_helpers.grading.store.records import Mark

HEADINGS = {status: heading for status, (heading, _) in LOOKS.items()} | {
    "wrong": "✗ Not correct",
    "written": "✎ Written answer",
    "missing": "○ Not handed in",
    "unjudged": "? For your instructor to judge",
    "partly": PARTLY,
}


class Outcome(NamedTuple):
    kind: str  # one of the keys of HEADINGS
    heading: str
    why: str = ""
    credit: str = ""


def outcome_by_the_grader(mark: Mark) -> Outcome:
    kind = "partly" if mark.status == "wrong" and mark.points else mark.status
    is_followed = mark.status == "correct" and mark.follows
    heading = f"✓ Follows from your {mark.follows}" if is_followed else HEADINGS[kind]
    return Outcome(kind, heading, mark.why, mark.credit)


def outcome_of(answer: Answer) -> Outcome:
    mark, is_full = answer.mark, answer.points == answer.question.points
    if answer.flag:  # the checker's advice on how to type it again would come too late
        return Outcome("unjudged", HEADINGS["unjudged"])
    if not answer.is_decided or answer.points == mark.points:
        return outcome_by_the_grader(mark)
    if answer.question.is_written:
        return Outcome("written", "✎ Marked by your instructor")
    if is_full:
        return Outcome("correct", "✓ Accepted by your instructor")
    why = mark.why if mark.status == "wrong" else ""
    if answer.points:
        return Outcome("partly", "◐ Part marks from your instructor", why)
    return Outcome("wrong", "✗ No points from your instructor", why)
