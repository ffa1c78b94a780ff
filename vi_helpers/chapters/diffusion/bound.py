"""The derivation of the chain's ELBO: the form that it must reach, and its usual slips."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from vi_helpers.checking import Derivation
from vi_helpers.checking.compare.chain import follow
from vi_helpers.checking.compare.lines import Line, Refutation, Working
from vi_helpers.checking.explain.causes import evidence
from vi_helpers.checking.explain.table import table_of
from vi_helpers.checking.kinds.exercise import Observation
from vi_helpers.checking.parse.tree import Node, Unchecked, apply, quoted
from vi_helpers.checking.verdict import Verdict

MOST_SIGNS = 8  # to try in one line
UNDER_Q = Node("symbol", "q")
BACKWARDS = "A KL is a mean under its first argument. Under which distribution is the ELBO's mean?"
UNAVERAGED = "Something here still depends on a latent variable, so it needs an `E_q[...]`."
NO_CAUSE = "Compare the two sides factor by factor: its sign, its variable, and what it is given."


class ChainBound(Derivation):
    """Many sums of KLs equal the ELBO, so this also asks for the ones that the decoder needs.

    It tries only a few slips in a false step. Each trial averages over three arbitrary densities,
    and the checker's search of every small change would take up to ten seconds.
    """

    def _judge(self, seen: Observation, seed: int) -> Verdict:
        with suppress(Unchecked):
            text = self._with_its_start(str(seen["derivation"]))
            working = follow(text, self._givens, known=self._ends, may_assume=False)
            for line in working.marked("wrong"):
                return _false_step(line, working)
        return super()._judge(seen, seed)

    def _not_the_result(self, line: Line, working: Working) -> str:
        if why := super()._not_the_result(line, working):
            return why
        assert line.node
        factors = {kl.marks[1].key for kl in _kls(self._ends[1])}
        where = f"Line {working.typed_line(line.start)}"
        for kl in _kls(line.node):
            q, p = (mark.bare for mark in kl.marks)
            if p.key not in factors:
                return f"{where} has {_quote(p, working.text)}, which is not a factor of p."
            # The givens hold x fixed, so in their arithmetic it makes no difference.
            if "x" not in {given.key for given in q.marks}:
                return (
                    f"{where} has {_quote(q, working.text)}. Unless it is given x, "
                    "that density depends on the unknown distribution of the data."
                )
        return ""


def _false_step(line: Line, working: Working) -> Verdict:
    assert line.refutation
    fails = f"The step marked ✗ in line {working.typed_line(line.start)} does not hold."
    message = f"{fails} {_cause(line.refutation, working.text)} {evidence(line.refutation)}"
    return Verdict("wrong", message, line.number, working=table_of(working))


def _cause(refutation: Refutation, text: str) -> str:
    """A cause is named only if undoing it makes the step hold."""
    if refutation.step.relation != "=":  # many a change would make an inequality hold
        return NO_CAUSE
    for mended, why in _mends(refutation.step.after, text):
        with suppress(Unchecked):
            if not refutation.setting.failure_of(replace(refutation.step, after=mended)):
                return why
    return NO_CAUSE


def _mends(side: Node, text: str) -> Iterator[tuple[Node, str]]:
    """The side of an equation with each usual slip undone, and what to say of that slip."""
    backwards = [kl for kl in _kls(side) if kl.marks[0].bare.name == "p"]
    if backwards:
        turned = side
        for kl in backwards:
            turned = turned.with_(kl, replace(kl, marks=kl.marks[::-1]))
        yield turned, BACKWARDS
    yield Node("average", "E", (side,), (UNDER_Q,)), UNAVERAGED
    terms = [term for node in side.walk() if node.kind == "add" for term in node.args]
    for term in terms[:MOST_SIGNS]:
        yield side.with_(term, apply("neg", term)), f"The sign of {_quote(term, text)} is wrong."


def _kls(tree: Node) -> list[Node]:
    return [node for node in tree.walk() if node.kind == "KL"]


def _quote(node: Node, text: str) -> str:
    return quoted(text[node.start : node.end])
