"""A search of only a few slips, for steps that are too slow to try every small change on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from vi_helpers.checking.compare.lines import Refutation
from vi_helpers.checking.parse.tree import Node, Unchecked, apply

MOST_SIGNS = 8  # to try in one line
UNDER_Q = Node("symbol", "q")


@dataclass(frozen=True)
class UsualSlip:
    kind: Literal["reversed KL", "no average", "sign"]
    site: Node
    mended: Node  # the whole side, with the slip undone


def usual_slip_in(refutation: Refutation) -> UsualSlip | None:
    """The first that makes the step hold when it is undone."""
    if refutation.step.relation != "=":  # many a change would make an inequality hold
        return None
    for slip in _candidates(refutation.step.after):
        with suppress(Unchecked):
            if not refutation.tester.failure_of(replace(refutation.step, after=slip.mended)):
                return slip
    return None


def _candidates(side: Node) -> Iterator[UsualSlip]:
    kls = [node for node in side.walk() if node.kind == "KL"]
    if reversed_kls := [kl for kl in kls if kl.marks[0].bare.name == "p"]:
        mended = side
        for kl in reversed_kls:
            mended = mended.with_(kl, replace(kl, marks=kl.marks[::-1]))
        yield UsualSlip("reversed KL", reversed_kls[0], mended)
    yield UsualSlip("no average", side, Node("average", "E", (side,), (UNDER_Q,)))
    terms = [term for node in side.walk() if node.kind == "add" for term in node.args]
    for term in terms[:MOST_SIGNS]:
        yield UsualSlip("sign", term, side.with_(term, apply("neg", term)))
