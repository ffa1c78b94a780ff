"""Where an exercise asks for a threshold, `rho < 2/a` is as good an answer as `2/a`."""

from typing import Any

import sympy as sp

from vi_helpers.checking.kinds.containers import nodes_of
from vi_helpers.checking.kinds.exercise import Unusable
from vi_helpers.checking.parse.from_sympy import as_text
from vi_helpers.checking.parse.grammar import parse_text
from vi_helpers.checking.parse.rows import rows_of
from vi_helpers.checking.parse.tokens import tokens_of
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.parse.vocabulary import Vocabulary


def threshold_in(answer: Any, expected: sp.Rel, vocabulary: Vocabulary) -> Any:
    """What bounds the left side of `expected`, or the answer itself if it is no inequality."""
    try:
        pairs = _smaller_and_larger(answer, vocabulary)
        if not pairs:
            return answer
        subject = as_text(expected.lhs)
        key = parse_text(subject, vocabulary).key

        def is_subject(side: Any) -> bool:
            return (
                parse_text(side if isinstance(side, str) else as_text(side), vocabulary).key == key
            )

        uppers = [larger for smaller, larger in pairs if is_subject(smaller)]
        lowers = [smaller for smaller, larger in pairs if is_subject(larger)]
    except Unchecked:
        return answer
    bounds, others = (uppers, lowers) if expected.lts == expected.lhs else (lowers, uppers)
    beside = [other for other in others if str(other).strip() not in ("0", "oo", "-oo")]
    if len(bounds) == 1 and not beside:
        return bounds[0]
    if others and not bounds:
        raise Unusable(f"This bounds `{subject}` on the wrong side.")
    why = f"I cannot tell the threshold from this. Give just the bound on `{subject}`."
    raise Unusable(why, "unchecked")


def _smaller_and_larger(answer: Any, vocabulary: Vocabulary) -> list[tuple[Any, Any]]:
    if isinstance(answer, sp.Rel | sp.And):
        nodes_of([answer])
        parts = answer.args if isinstance(answer, sp.And) else [answer]
        return [(part.lts, part.gts) for part in parts if hasattr(part, "lts")]
    pairs = []
    for row in rows_of(tokens_of(answer, vocabulary)) if isinstance(answer, str) else ():
        sides = [answer[piece.start : piece.end] for piece in row.pieces]
        for left, relation, right in zip(sides, row.relations, sides[1:], strict=False):
            if relation in ("<", "≤", ">", "≥"):
                pairs.append((left, right) if relation in ("<", "≤") else (right, left))
    return pairs
