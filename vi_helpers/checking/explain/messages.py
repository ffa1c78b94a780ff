"""A slip in words. They name the place and the kind of slip, and leave the mend to the student."""

from collections.abc import Sequence

from vi_helpers.checking.locate.edits import Kind
from vi_helpers.checking.locate.search import Slip
from vi_helpers.checking.locate.usual_slips import UsualSlip
from vi_helpers.checking.parse.tree import Node, quoted

OF_A_PART: dict[Kind, str] = {
    "sign": "the sign of {} is wrong",
    "transpose": "a transpose is missing, or is one too many, at {}",
    "order": "the factors of {} are in the wrong order",
    "inverse": "an inverse is missing, or is one too many, at {}",
    "extra": "the term {} should not be there",
    "symbol": "{} is the wrong symbol there",
    "side": "{} is on the wrong side of a fraction, as when a bracket is left out",
    "power": "the power of {} is wrong",
    "coefficient": "{} is off by a constant factor",
    "bracket": "the brackets are wrong at {}",
    "missing": "a term is missing beside {}",
    "factor": "{} lacks a factor, or has one too many",
}
OF_THE_WHOLE: dict[Kind, str] = {
    "sign": "the sign is wrong, for the whole of it",
    "coefficient": "the form is right, but it is off by a constant factor",
    "bracket": "the brackets are wrong",
    "missing": "a term is missing",
    "factor": "the whole of it lacks a factor, or has one too many",
}
OF_A_USUAL_SLIP = {
    "reversed KL": (
        "A KL is a mean under its first argument. Under which distribution is the ELBO's mean?"
    ),
    "no average": "Something here still depends on a latent variable, so it needs an `E_q[...]`.",
    "sign": "The sign of {} is wrong.",
}
NO_USUAL_SLIP = (
    "Compare the two sides term by term, and factor by factor. Look at each sign, number and "
    "variable, and at what follows any bar."
)


def describe_slips(slips: Sequence[Slip], whole: Node | None, text: str) -> str:
    """Where different changes would each put it right, it says so, and does not choose."""
    clauses = list(dict.fromkeys(_clause(slip, whole, text) for slip in slips))
    if len(clauses) > 1:
        return f"One change would put it right: either {', or '.join(clauses)}."
    return f"One change would put it right: {clauses[0]}." if clauses else ""


def describe_usual_slip(slip: UsualSlip | None, text: str) -> str:
    if not slip:
        return NO_USUAL_SLIP
    return OF_A_USUAL_SLIP[slip.kind].format(quoted(text[slip.site.start : slip.site.end]))


def is_whole(slip: Slip, whole: Node) -> bool:
    return slip.start <= whole.bare.start and whole.bare.end <= slip.end


def _clause(slip: Slip, whole: Node | None, text: str) -> str:
    if whole and is_whole(slip, whole) and slip.kind in OF_THE_WHOLE:
        return OF_THE_WHOLE[slip.kind]
    place = quoted(text[slip.start : slip.end])
    if slip.kind == "coefficient" and slip.site and slip.site.kind == "number":
        return f"the number {place} is wrong"
    return OF_A_PART[slip.kind].format(place)


def boxed(slips: Sequence[Slip], tree: Node) -> list[Node]:
    """The widest parts of the tree in the slips' places, or else the least that holds one."""
    inside = [slip for slip in slips if tree.start <= slip.start and slip.end <= tree.end]
    return [node for slip in inside for node in _covering(tree, slip)]


def _covering(node: Node, slip: Slip) -> list[Node]:
    if slip.site:
        return [slip.site]
    for child in node.args:
        if child.start <= slip.start and slip.end <= child.end:
            return _covering(child, slip)
    touched = [x for x in node.args if x.start < slip.end and slip.start < x.end]
    return touched if 0 < len(touched) < len(node.args) else [node]
