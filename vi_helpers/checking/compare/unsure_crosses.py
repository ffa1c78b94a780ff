"""Steps that fail, but may lean on something which was not said.

Each function raises `Unchecked` if it has such a doubt, with what to add.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from vi_helpers.checking.compare.lines import Refutation
from vi_helpers.checking.compare.steps import Step, in_distribution
from vi_helpers.checking.parse.tree import (
    NAMED,
    Node,
    Unchecked,
    has_power_t,
    is_free,
    number,
    substituted,
)
from vi_helpers.checking.resolve.definitions import reached_from
from vi_helpers.checking.resolve.factors import family_of, is_among
from vi_helpers.checking.resolve.givens import NUMBER, Givens, is_density, names_in

MOST_SUBSTITUTES = 12
NEW_NAME = (
    "No given or line above has this symbol. If it is short for something, or is a size, say what. "
    "If it is a constant, write `const`."
)
UNRELATED = "No given says how this is related to `{0}`. For an entry, give `{0} in R^d`."
WHICH_DISTRIBUTION = "Say which distribution you mean, as in `{0}(z)` or `{0}(z | x)`."
BEFORE_THE_UPDATE = (
    "This name has its value from before the update. For the value after it, use a new name."
)
SAME_DISTRIBUTION = (
    r"These are not equal, but may have the same distribution. For that, write `\overset{d}{=}`."
)


def doubt_a_cross(refutation: Refutation, known: Collection[str], left: Node) -> None:
    """`known` has the names that have a meaning by now, and `left` opens the step's row."""
    step, givens = refutation.step, refutation.tester.givens
    other_values_of_a_variable(step, givens)
    _gaps(step, givens)
    _inferred_shapes(refutation)
    _assumed_of_a_variable(refutation)
    _new_names(refutation, known)
    _sums_over_pairs(step, givens)
    _unnamed_distributions(step, givens)
    _updated_in_place(step, givens, left)
    _bits(step)
    _proportional_logs(refutation, left)
    _equal_in_distribution(refutation)


def _gaps(step: Step, givens: Givens) -> None:
    reached = reached_from([step.before, step.after], givens) if givens.gaps else set()
    for gap in givens.gaps:
        if gap.name in reached:
            raise Unchecked(gap.advice)


def _assumed_of_a_variable(refutation: Refutation) -> None:
    """An equation holds for a variable's value outside an average, and not for those inside."""
    givens = refutation.tester.givens
    equations = [each for each in givens.conditions if each.relation == "="]
    sides = [side for each in equations for side in (each.left, each.right)]
    random = {x.key for x in sides if x.kind == "symbol"} & names_in(givens.variables)
    if random and any(node.kind in ("average", "KL") for node in refutation.step.nodes):
        raise Unchecked(f"`{min(random)}` has a distribution and a formula. Give only one of them.")


def _inferred_shapes(refutation: Refutation) -> None:
    """Shapes that do not fit are a slip only if each was given, or is plain to see."""
    step, givens = refutation.step, refutation.tester.givens
    if refutation.failure.kind != "shape":
        return
    shapes, said = dict(givens.shapes), names_in([*dict(givens.declared), *dict(givens.structures)])
    said |= names_in(x.args[0] for x in step.nodes if x.kind == "transpose" or has_power_t(x))
    said |= names_in([step.before]) | names_in(each.head for each in givens.definitions)
    for symbol in step.after.symbols():
        if shapes.get(symbol.key, NUMBER) != NUMBER and symbol.key not in said and not symbol.style:
            why = f"The shapes here do not fit. Say what this is, as in `{symbol.key} in R^d`."
            raise Unchecked(why, symbol.start, symbol.end)


def _new_names(refutation: Refutation, known: Collection[str]) -> None:
    """A symbol on one side only may be short for something, unless it is one that was mistyped."""
    step, failure, givens = refutation.step, refutation.failure, refutation.tester.givens
    if failure.mismatch:
        return
    before, after = failure.before.context.read, failure.after.context.read
    on_one_side = {(before | after)[key].key for key in before.keys() ^ after.keys()}
    on_both = names_in([step.before]) & names_in([step.after])
    parts = [name.partition("_") for name in known]
    data = {letter for letter, _, subscript in parts if set(subscript) & givens.indices}
    conditions = [mark for node in step.nodes if node.kind == "call" for mark in node.marks]
    for symbol in (x for tree in (step.before, step.after, *conditions) for x in tree.symbols()):
        is_new = symbol.key in on_one_side - on_both and symbol.key not in known
        is_data = symbol.marks and symbol.name in data
        if not is_new or is_data or _cancels(symbol, refutation):
            continue
        if not _is_mistyped(symbol, refutation):
            raise Unchecked(NEW_NAME, symbol.start, symbol.end)


def _cancels(symbol: Node, refutation: Refutation) -> bool:
    """As the b of (a − b) + (b − c) does, whatever it is short for."""
    sides = refutation.step.before, refutation.step.after
    changes = [Step(side, "=", substituted(side, symbol.key, number(1))) for side in sides]
    with suppress(Unchecked):
        return not any(map(refutation.tester.failure_of, changes))
    return False


def _is_mistyped(symbol: Node, refutation: Refutation) -> bool:
    step = refutation.step
    for other in list({x.key: x for x in step.before.symbols()}.values())[:MOST_SUBSTITUTES]:
        mended = replace(step, after=substituted(step.after, symbol.key, other))
        with suppress(Unchecked):
            if not refutation.tester.failure_of(mended):
                return True
    return False


def other_values_of_a_variable(step: Step, givens: Givens) -> None:
    """Under E, is z₁ an entry of z, another draw of it, or a constant?"""
    plain = {each.key for each in givens.variables if not each.marks} - set(givens.groups)
    averages = [node for node in step.nodes if node.kind == "average"]
    counters = givens.indices | {*"123456789ijk"}
    for average in averages if plain else ():
        said = givens.names() | dict(givens.entries).keys() | names_in(average.marks)
        for symbol in average.symbols():
            is_counted = any(mark.key in counters for mark in symbol.marks)
            if symbol.name in plain and is_counted and symbol.key not in said:
                raise Unchecked(UNRELATED.format(symbol.name), symbol.start, symbol.end)


def _sums_over_pairs(step: Step, givens: Givens) -> None:
    """∑_{i≠j} and ∑_{i<j} are read as sums over i alone, but often mean sums over both."""
    for side, other in ((step.before, step.after), (step.after, step.before)):
        for node in (each for each in side.walk() if each.kind == "series"):
            _, _, last, left_out = node.marks
            partners = {x.key: "j < i" for x in last.symbols() if x.key in givens.indices}
            partners |= {left_out.key: "j != i"} if left_out.written else {}
            for index, condition in partners.items():
                if is_free(index, side) and not is_free(index, other):
                    why = (
                        f"For a sum over pairs, write both sums, as in `sum_i sum_{{{condition}}}`."
                    )
                    raise Unchecked(why, node.start, node.end)


def _unnamed_distributions(step: Step, givens: Givens) -> None:
    for node in step.nodes:
        if node.kind == "KL" and _may_be_the_posterior(node, givens):
            name, letter = node.marks[1], "p"
        elif node.kind == "average" and _is_one_of_a_joint(node.marks[0], givens):
            name, letter = node.marks[0], "p"
        elif node.kind == "average" and _is_always_conditional(node.marks[0], step, givens):
            name, letter = node.marks[0], node.marks[0].letter
        else:
            continue
        raise Unchecked(WHICH_DISTRIBUTION.format(letter), name.start, name.end)


def _variables(name: Node, givens: Givens) -> list[Node]:
    return [each for factor in family_of(givens, name) for each in factor.variables]


def _may_be_the_posterior(divergence: Node, givens: Givens) -> bool:
    """As the p of KL(q ‖ p) may, if it has more variables than q."""
    q, p = divergence.marks
    if p.kind != "symbol":
        return False
    own = q.args if q.kind == "call" else _variables(q, givens)
    defined = [each.head.args for each in givens.definitions if each.head.name == p.key]
    return any(names_in(theirs) > names_in(own) for theirs in [_variables(p, givens), *defined])


def _is_one_of_a_joint(under: Node, givens: Givens) -> bool:
    """With p(x, z), E_z may be under p(z) or p(z | x)."""
    is_random = under.key in {x.key for x in givens.variables}
    return is_random and any(under.key in names_in(x.variables[1:]) for x in givens.factors)


def _is_always_conditional(under: Node, step: Step, givens: Givens) -> bool:
    """If the step has q only as q(z | x), then E_q may be under that, and not under q(x, z)."""
    calls = [x for x in step.nodes if is_density(x) and x.letter == under.letter]
    if under.kind != "symbol" or not calls:
        return False
    always = set.intersection(*({x.key for x in call.marks} for call in calls))
    held = [x for x in calls[0].marks if x.key in always and x.kind == "symbol"]
    own = [x for each in _variables(under, givens) for x in each.symbols()]
    return any(is_among(givens, x, own) for x in held)


def _updated_in_place(step: Step, givens: Givens, left: Node) -> None:
    """Where q* is given, a row that opens with q(z), or with a mean under q, may be its update."""
    heads = [each.head for each in givens.definitions if is_density(each.head)]
    updated = {head.letter for head in heads if "*" in head.name}
    if step.before is not left or left.kind not in NAMED or "*" in left.name:
        return
    meaning = dict(givens.entries).get(left.key, left)
    if updated & {name.partition("_")[0] for name in reached_from([meaning], givens)}:
        raise Unchecked(BEFORE_THE_UPDATE, left.start, left.end)


def _bits(step: Step) -> None:
    names = {node.name for node in step.nodes}
    if "logarithm" in names and (names & {"H", "I"} or any(x.kind == "KL" for x in step.nodes)):
        raise Unchecked("I take an entropy or a KL in natural logarithms, and this has others.")


def _proportional_logs(refutation: Refutation, left: Node) -> None:
    """After log q, people write ∝ for "equal up to a constant"."""
    step = refutation.step
    if step.relation != "∝" or not any(x.name == "log" for x in (*left.walk(), *step.nodes)):
        return
    if not refutation.tester.failure_of(Step(step.before, "= + const", step.after)):
        raise Unchecked("`∝` allows a constant factor. For a constant term, write `= … + const`.")


def _equal_in_distribution(refutation: Refutation) -> None:
    step, failure = refutation.step, refutation.failure
    random = {each.letter for each in refutation.tester.givens.variables}
    before, after = (
        {key for key, node in side.context.read.items() if node.letter in random}
        for side in (failure.before, failure.after)
    )
    if step.relation != "=" or not (before and after - before) or any(map(is_density, step.nodes)):
        return
    moments = in_distribution(step.before, step.after)
    with suppress(Unchecked):
        if any(map(refutation.tester.failure_of, moments)):
            return
    raise Unchecked(SAME_DISTRIBUTION)
