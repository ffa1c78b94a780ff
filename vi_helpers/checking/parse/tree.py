"""An expression as a tree, in which each node knows its place in the text."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

LONGEST_QUOTE = 70

# fmt: off
Kind = Literal[
    "number", "constant", "symbol",  # a symbol's marks are its subscripts
    "const",                         # the word in "+ const"
    "add", "neg", "mul", "div", "pow", "group", "function",
    "matrix", "row", "transpose",
    "call",                          # f(z) or p(z | x); its marks are what follows the bar
    "law", "density",                # N(m, v), and N(z; m, v)
    "average",                       # E, Var or cov; marks: the subscript, and what follows the bar
    "KL",                            # marks: the two distributions
    "series",                        # a sum or product; marks: index, from, to, and index left out
    "integral",                      # marks: the variable, from, and to
    "derivative", "gradient",        # marks: the variable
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


def quoted(text: str) -> str:
    short = " ".join(text.replace("`", "'").split())
    if len(short) > LONGEST_QUOTE:
        short = f"{short[: LONGEST_QUOTE // 2]} … {short[-LONGEST_QUOTE // 2 :]}"
    return f"`{short}`"


@dataclass(frozen=True, eq=False)
class Node:
    """`args` have values. `marks` only say what an operation applies to, as an index does."""

    kind: Kind
    name: str = ""
    args: tuple["Node", ...] = ()
    marks: tuple["Node", ...] = ()
    start: int = 0
    end: int = 0

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.args + self.marks), default=0)

    @cached_property
    def key(self) -> str:
        """One spelling for all the ways of writing a symbol: `m2`, `m_{2}` and `m₂` are `m_2`."""
        if self.kind == "symbol":
            return subscripted(self.name, [mark.key for mark in self.marks])
        if self.kind in ("number", "constant"):
            return self.name
        inside = ",".join(child.key for child in self.args + self.marks)
        return inside if self.kind == "group" else f"{self.kind}:{self.name}({inside})"

    @property
    def bare(self) -> "Node":
        """Without the brackets around it."""
        return self.args[0].bare if self.kind == "group" else self

    @property
    def written(self) -> bool:
        return self.kind != "nothing"

    @property
    def subscripts(self) -> set[str]:
        return {mark.key for mark in self.marks}

    def walk(self, marks: bool = False) -> Iterator["Node"]:
        yield self
        for child in self.args + (self.marks if marks else ()):
            yield from child.walk(marks)

    def symbols(self) -> list["Node"]:
        return [node for node in self.walk() if node.kind == "symbol"]

    def with_(self, old: "Node", new: "Node") -> "Node":
        """The tree with one node replaced. Whatever does not change is shared."""
        if self is old:
            return new
        args = tuple(child.with_(old, new) for child in self.args)
        return self if args == self.args else replace(self, args=args)


NOTHING = Node("nothing")


def subscripted(name: str, subscripts: list[str]) -> str:
    return f"{name}_{''.join(subscripts)}" if subscripts else name


def number(value: float) -> Node:
    return Node("number", str(value))


def apply(kind: Kind, *args: Node, name: str = "") -> Node:
    """A node that spans its arguments."""
    return Node(kind, name, args, start=args[0].start, end=args[-1].end)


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
    if node.kind not in ("group", "add", "neg", "mul"):
        return None
    parts = [part for arg in node.args if (part := whole_number(arg, known)) is not None]
    if len(parts) < len(node.args):
        return None
    return (
        math.prod(parts) if node.kind == "mul" else -parts[0] if node.kind == "neg" else sum(parts)
    )


def key_at(symbol: Node, indices: Mapping[str, int]) -> str:
    """The symbol's key with its indices filled in: `x_i` is `x_2` where i is 2."""
    places = [(whole_number(mark, indices), mark) for mark in symbol.marks]
    filled = [key_at(mark, indices) if place is None else str(place) for place, mark in places]
    return subscripted(symbol.name, filled) if symbol.kind == "symbol" else symbol.key
