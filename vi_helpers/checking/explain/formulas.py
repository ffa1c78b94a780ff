"""Why a formula differs from the one that it should equal, when no known mistake fits."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import sympy as sp

from vi_helpers.checking.compare.step_tester import Setting, Step
from vi_helpers.checking.equivalence import Points, Table, differing, is_real
from vi_helpers.checking.evaluate.scope import Budget
from vi_helpers.checking.explain.messages import boxed, is_whole, told
from vi_helpers.checking.explain.patterns import CLOSE, SHIFTED, describe_entries, diagnose
from vi_helpers.checking.locate.search import WORK, Slip, slips_in
from vi_helpers.checking.parse.answers import Expressions
from vi_helpers.checking.parse.from_sympy import domains_of, name_of, vocabulary_of
from vi_helpers.checking.parse.grammar import parse_text
from vi_helpers.checking.parse.tree import Node, Unchecked
from vi_helpers.checking.parse.typeset import typeset
from vi_helpers.checking.parse.vocabulary import Vocabulary
from vi_helpers.checking.resolve.givens import read_givens

UNDEFINED = "For some values of its symbols this is undefined, complex or enormous."
ONLY_FAR_OUT = "The two agree for everyday values of the symbols, but not for large or small ones."


@dataclass(frozen=True)
class Explanation:
    """`latex` is the formula with a box around each of the `slips`."""

    why: str = ""
    latex: str = ""
    slips: tuple[Slip, ...] = ()


@dataclass(frozen=True)
class Attempt:
    """A formula as it was `written`, in the notation, and its values."""

    written: str
    vocabulary: Vocabulary
    table: Table
    rounded: bool


def explain(attempt: Attempt, right: Expressions, want: Table, points: Points) -> Explanation:
    """For an attempt of the right shape."""
    got, wanted = points.comparable(attempt.table, want, everyday=True)
    entries = differing(got, wanted, attempt.rounded)
    if got and not entries:
        return Explanation(ONLY_FAR_OUT)
    is_defined = all(is_real(value) for row in got for value in row)
    if right.shape and len(entries) == 1:
        place = _place_of_slip(attempt, right, points, entries[0])
        why = f"{describe_entries(entries, right.shape)} {place.why}"
        return Explanation(why.strip(), place.latex, place.slips)
    pattern = diagnose(_floats(got), _floats(wanted)) if is_defined else ""
    place = Explanation() if right.shape else _place_of_slip(attempt, right, points, 0)
    if place.why and pattern in ("", CLOSE, SHIFTED):
        return place
    if pattern:
        return Explanation(pattern, slips=place.slips)
    if not is_defined:
        return Explanation(UNDEFINED)
    return Explanation(describe_entries(entries, right.shape) if right.shape and entries else "")


def _floats(table: Table) -> np.ndarray:
    return np.array([[float(value.real) for value in row] for row in table])


def _place_of_slip(attempt: Attempt, right: Expressions, points: Points, entry: int) -> Explanation:
    """One fraction can be made into any other by changing any of its parts, so it has no place."""
    if right.entries[entry].is_Rational or not attempt.written:
        return Explanation()
    symbols: Collection[sp.Symbol] = points.domains.values()
    vocabulary = attempt.vocabulary | vocabulary_of(symbols)
    try:
        whole = parse_text(attempt.written, vocabulary)
        wrong = _entry(whole, entry, right.shape)
        wanted = _entry(parse_text(right.written, vocabulary), entry, right.shape)
        givens = read_givens(domains_of(symbols), vocabulary)
    except Unchecked:
        return Explanation()
    names = {symbol.key for symbol in (*wanted.symbols(), *wrong.symbols())}
    varied = frozenset(name for name in names if name_of(name) in points.varied)
    step = Step(wanted, "= + const" if varied else "=", wrong)
    setting = Setting(givens, [wanted, wrong], Budget(WORK), varied)
    slips = slips_in(step, setting, attempt.written)
    has_place = any(not is_whole(slip, whole) for slip in slips)
    latex = typeset(whole, boxed(slips, whole)) if has_place else ""
    return Explanation(told(slips, wrong, attempt.written), latex, tuple(slips))


def _entry(tree: Node, entry: int, shape: tuple[int, ...]) -> Node:
    if not shape:
        return tree
    if tree.bare.kind != "matrix":
        raise Unchecked("It is not written entry by entry.")
    return [each for row in tree.bare.args for each in row.args][entry]


def about_symbols(used: set[str], wanted: set[str]) -> str:
    if used - wanted:
        allowed = f"It needs only {_listed(wanted)}." if wanted else "It is made of plain numbers."
        return f"The answer does not depend on {_listed(used - wanted)}. {allowed}"
    if wanted - used:
        return f"The answer depends on {_listed(wanted - used)}, and this does not."
    return ""


def _listed(names: set[str]) -> str:
    return ", ".join(f"`{'lam' if name == 'lambda' else name}`" for name in sorted(names))
