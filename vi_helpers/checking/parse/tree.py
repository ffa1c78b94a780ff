"""An expression as a tree, in which each node knows its place in the text."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Literal

DEEPEST = 40
TOO_DEEP = f"This is nested over {DEEPEST} deep, which is more than I read."
LONGEST_QUOTE = 70
BRACES = {"{": 1, "}": -1}
NAMED = ("symbol", "call")

# fmt: off
Kind = Literal[
    "number", "constant", "symbol",  # a symbol's marks are its subscripts, and then its label
    "label", "separator",            # the (t) or the "old" of a superscript, and the | of σ_{t|0}
    "const",                         # the word in "+ const"
    "add", "neg", "mul", "div", "pow", "group", "function",
    "either",                        # 2 or −2
    "matrix", "row", "transpose",
    "entry",                         # (AB)_{ij}; marks: the subscripts
    "call",                          # f(z) or p(z | x); its marks are what follows the bar
    "event",                         # z = k, which is 1 where it holds and 0 elsewhere
    "law", "density",                # N(m, v), and N(z; m, v)
    "average",                       # E, Var or cov; marks: the subscript, and what follows the bar
    "KL",                            # marks: the two distributions
    "series",                        # a sum, product or list; marks: index, from, to, and left out
    "integral",                      # marks: the variable, from, and to
    "derivative", "gradient",        # marks: the variable
    "extremum",                      # max, min, argmax or argmin; marks: the variable
    "at",                            # f|_{t = 0}; marks: the event
    "choice",                        # several alternatives at once, when looking for a slip
    "nothing",                       # a mark that was not written
]
# fmt: on


class Unchecked(Exception):
    """Something that cannot be read or evaluated, and so is neither right nor wrong."""

    def __init__(self, why: str, start: int = 0, end: int = 0) -> None:
        super().__init__(why)
        self.start, self.end = start, end

    def placed_in(self, text: str) -> str:
        """The reason, after the place in the text that it is about."""
        if not self.end:
            return str(self)
        if self.start < self.end:
            return f"At {quoted(text[self.start : self.end])}: {self}"
        return f"After {quoted(text[: self.end].rpartition(chr(10))[2])}: {self}"


def on_one_line(excerpt: str) -> str:
    r"""With the braces that it lacks, if it starts or ends inside one such as \boxed{…}."""
    depths = [0, *accumulate(BRACES.get(sign, 0) for sign in re.findall(r"\\.|[{}]", excerpt))]
    return "{" * -min(depths) + " ".join(excerpt.split()) + "}" * (depths[-1] - min(depths))


def quoted(text: str) -> str:
    short = on_one_line(text.replace("`", "'"))
    if len(short) > LONGEST_QUOTE:
        short = f"{short[: LONGEST_QUOTE // 2]} … {short[-LONGEST_QUOTE // 2 :]}"
    return f"`{short}`"


@dataclass(frozen=True, eq=False)
class Node:
    """`args` have values. `marks` only say what an operation applies to, as an index does.

    A call's `head` is the symbol before its bracket. A symbol's `style` is no part of its name.
    """

    kind: Kind
    name: str = ""
    args: tuple["Node", ...] = ()
    marks: tuple["Node", ...] = ()
    start: int = 0
    end: int = 0
    head: "Node | None" = None
    style: Literal["", "bold", "capital"] = ""

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.args + self.marks), default=0)

    @cached_property
    def key(self) -> str:
        """One spelling for all the ways of writing a symbol: `m2`, `m_{2}` and `m₂` are `m_2`."""
        if self.kind == "symbol":
            return subscripted(self.name, list(map(_as_subscript, self.marks)))
        if self.kind in ("number", "constant", "separator"):
            return self.name
        inside = ",".join(child.key for child in self.args)
        if self.marks:  # so that p(x | z) is not p(x, z)
            inside += "|" + ",".join(mark.key for mark in self.marks)
        return inside if self.kind in ("group", "label") else f"{self.kind}:{self.name}({inside})"

    @property
    def bare(self) -> "Node":
        """Without the brackets around it."""
        return self.args[0].bare if self.kind == "group" else self

    @property
    def written(self) -> bool:
        return self.kind != "nothing"

    @property
    def subscripts(self) -> set[str]:
        """The names in a symbol's marks: t, for x_{t-1}."""
        return {symbol.key for mark in self.marks for symbol in mark.symbols()}

    @property
    def letter(self) -> str:
        """What x, x′, x* and xᵢ have in common."""
        return (self.head or self).name.rstrip("'*")

    @property
    def primes(self) -> int:
        """Of a call: 2, for f″(x)."""
        return self.head.name.count("'") if self.head else 0

    @property
    def unprimed(self) -> str:
        """The name of the function that a call is of."""
        return self.name.replace("'" * self.primes, "", 1)

    @property
    def is_list(self) -> bool:
        """As x_{1:T} and x₁, …, xₙ are."""
        return self.kind == "series" and self.name == "list"

    def walk(self, marks: bool = False) -> Sequence["Node"]:
        """Itself and all its parts, from the outside in."""
        return self._parts_and_marks if marks else self._parts

    @cached_property
    def _parts(self) -> tuple["Node", ...]:
        return self, *(part for child in self.args for part in child._parts)

    @cached_property
    def _parts_and_marks(self) -> tuple["Node", ...]:
        children = self.args + self.marks + (self.head.marks if self.head else ())
        return self, *(part for child in children for part in child._parts_and_marks)

    def symbols(self) -> list["Node"]:
        """But for the T of Aᵀ."""
        transposes = {node.args[1].bare for node in self.walk() if has_power_t(node)}
        return [node for node in self.walk() if node.kind == "symbol" and node not in transposes]

    def with_(self, old: "Node", new: "Node") -> "Node":
        """The tree with one node replaced. Whatever does not change is shared."""
        if self is old:
            return new
        if old not in self.walk(marks=True):
            return self
        args = tuple(child.with_(old, new) for child in self.args)
        marks = tuple(x.with_(old, new) for x in self.marks) if self.kind == "KL" else self.marks
        is_the_same = (args, marks) == (self.args, self.marks)
        return self if is_the_same else replace(self, args=args, marks=marks)


NOTHING = Node("nothing")
NAMELESS = Node("symbol", "the variable")  # of N(m, v), where it is written with none
COUNTER = Node("symbol", "iota")  # the index of a list that was written without one


def subscripted(name: str, subscripts: list[str]) -> str:
    return f"{name}_{''.join(subscripts)}" if subscripts else name


def _as_subscript(mark: Node) -> str:
    """As a message can quote it: `{t-1}`."""
    if mark.kind == "neg":
        return f"-{_as_subscript(mark.args[0])}"
    if mark.kind == "add":
        return "{" + "+".join(map(_as_subscript, mark.args)).replace("+-", "-") + "}"
    if mark.kind in ("mul", "label", "group"):
        return "".join(map(_as_subscript, mark.args))
    return mark.key


def number(value: float) -> Node:
    return Node("number", str(value))


def apply(kind: Kind, *args: Node, name: str = "") -> Node:
    """A node that spans its arguments."""
    return Node(kind, name, args, start=args[0].start, end=args[-1].end)


def logged(node: Node) -> Node:
    return apply("function", node, name="log")


def called(head: Node, args: Sequence[Node], conditions: Sequence[Node] = ()) -> Node:
    return Node("call", head.key, tuple(args), tuple(conditions), head=head)


def substituted(tree: Node, key: str, new: Node) -> Node:
    """The tree with `new` wherever a symbol is, even in a subscript."""
    if tree.kind == "symbol" and tree.key == key:
        return new
    args = tuple(substituted(part, key, new) for part in tree.args)
    marks = tuple(substituted(part, key, new) for part in tree.marks)
    head = tree.head and substituted(tree.head, key, new)
    return replace(tree, name=head.key if head else tree.name, args=args, marks=marks, head=head)


def is_free(key: str, node: Node) -> bool:
    """Whether a symbol is in the tree, outside every sum or integral over it."""
    if node.kind in ("series", "integral") and node.marks[0].key == key:
        return False
    if node.kind in ("average", "KL"):  # which may well be over it, unless it is an index
        return _is_a_free_subscript(key, node)
    if node.kind == "symbol" and node.key == key:
        return True
    children = node.args + node.marks + (node.head.marks if node.head else ())
    return any(is_free(key, child) for child in children)


def _is_a_free_subscript(key: str, node: Node) -> bool:
    if node.kind == "series" and node.marks[0].key == key:
        return False
    if node.kind in NAMED and key in (node.head or node).subscripts:
        return True
    return any(_is_a_free_subscript(key, child) for child in node.args + node.marks)


def is_variable(node: Node) -> bool:
    """Whether it is a symbol, or a symbol's square as σ² is."""
    is_square = node.kind == "pow" and node.args[1].bare.key == "2"
    return (node.args[0] if is_square else node).kind == "symbol"


def symbol_in(variable: Node) -> Node:
    """The σ of σ², the z of z = k, and the x_t of x_{1:T}."""
    return symbol_in(variable.args[0]) if variable.kind in ("pow", "event", "series") else variable


def has_const(node: Node) -> bool:
    return any(part.kind == "const" for part in node.walk())


def has_power_t(node: Node) -> bool:
    """A transpose, unless T is a number."""
    return node.kind == "pow" and node.args[1].bare.key == "T"


def terms(node: Node) -> tuple[Node, ...]:
    return node.bare.args if node.bare.kind == "add" else (node.bare,)


def factors(node: Node) -> tuple[Node, ...]:
    return node.bare.args if node.bare.kind == "mul" else (node.bare,)


def whole_number(node: Node, known: Mapping[str, int]) -> int | None:
    """The value of a limit or a subscript such as `n - 1`, if it is made of known whole numbers."""
    if node.kind == "number":
        return int(node.name) if node.name.isdigit() else None
    if node.kind == "symbol":
        return known.get(node.key)
    if node.kind not in ("group", "label", "add", "neg", "mul"):
        return None
    parts = [part for arg in node.args if (part := whole_number(arg, known)) is not None]
    if len(parts) < len(node.args):
        return None
    return (
        math.prod(parts) if node.kind == "mul" else -parts[0] if node.kind == "neg" else sum(parts)
    )


def key_at(symbol: Node, indices: Mapping[str, int]) -> str:
    """The symbol's key with its indices filled in: `x_i` is `x_2` where i is 2."""
    if symbol.kind == "symbol" and not symbol.marks:
        return symbol.name
    places = [(whole_number(mark, indices), mark) for mark in symbol.marks]
    filled = [key_at(mark, indices) if place is None else str(place) for place, mark in places]
    return subscripted(symbol.name, filled) if symbol.kind == "symbol" else _as_subscript(symbol)
