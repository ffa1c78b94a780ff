"""What goes back to the page. It is never HTML, so nothing that a reader typed can act there."""

from collections.abc import Sequence
from typing import Any

from vi_helpers.checking import Verdict
from vi_helpers.checking.compare.chain import as_read
from vi_helpers.checking.explain.table import table_of
from vi_helpers.checking.kinds.exercise import BLANK, Observation
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.resolve.derivations import resolve_derivation

Reply = dict[str, Any]


def shown(verdict: Verdict) -> Reply:
    """`points` is None where they are not known until the work is graded."""
    message = verdict.body.replace(BLANK, "Give your answer first.")
    return {
        "status": verdict.status,
        "heading": verdict.heading,
        "latex": verdict.latex,
        "steps": [step._asdict() for step in verdict.working.rows],
        "message": message.replace("`check_steps`", "The page “Check a derivation”"),
        "points": None if verdict.status == "unchecked" else verdict.points,
        "forMarker": bool(verdict.for_marker),
    }


def formula_as_read(seen: Observation) -> Reply:
    is_unread = seen.get("unusable") not in (None, "blank")
    return {"latex": seen.get("latex", ""), "message": seen["message"] if is_unread else ""}


def steps_as_read(text: str, given: Sequence[str], **known: Any) -> Reply:
    """`known` is whatever else `resolve_derivation` is to know."""
    try:
        working = as_read(resolve_derivation(text, given, **known))
    except Unchecked as problem:
        return {"message": str(problem)}
    unread = [line.problem.placed_in(text) for line in working.lines if line.problem]
    steps = [step._asdict() for step in table_of(working).rows]
    return {"steps": steps, "message": "".join(unread[:1])}
