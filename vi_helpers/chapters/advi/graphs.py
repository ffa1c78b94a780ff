"""For the two exercises on reverse mode: the functions to try, and wrong backward passes."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from vi_helpers.inference.autodiff import Node, parents_first

DOUBLINGS = 10
EVERY_PATH = (
    "The numbers are right, but this follows each path through the graph separately. Doubling a "
    f"number {DOUBLINGS} times, by `x = x + x`, makes {DOUBLINGS + 1} nodes and "
    f"{2**DOUBLINGS:,} paths. Process each node just once, when its adjoint is complete."
)


def product(x: Any, y: Any) -> Any:
    return x * y


def square(x: Any) -> Any:
    return x * x


def cube(x: Any) -> Any:
    return x**3


def exponential(x: Any) -> Any:
    return np.exp(2 * x)


def logarithm(x: Any) -> Any:
    return np.log(x + 1)


def log_squared(x: Any) -> Any:
    return np.log(x) ** 2


def log_normal(z: Any, m: Any, s: Any) -> Any:
    return -0.5 * (z - m) ** 2 * s**-2 - np.log(s)


def short_way_first(x: Any, y: Any) -> Any:
    a = x * y
    return a + np.exp(a)


def long_way_first(x: Any, y: Any) -> Any:
    a = x * y
    return np.exp(np.log(a) * 2) + a


def tangle(x: Any, y: Any, z: Any) -> Any:
    a = x + y
    b = np.log(a * z + 1)
    return a * b**2 + np.exp(b - a) * (a * b + x)


def branch(x: Node) -> Node:
    """It looks inside its node, so an answer that only calls autograd cannot run it."""
    return x * x if x.value > 0 else 3 * x


class Labelled(Node):
    """A node that a failing call can show by its formula."""

    def __init__(self, label: str, node: Node) -> None:
        super().__init__(node.value, node.parents)
        self.label = label

    def __repr__(self) -> str:
        return f"<{self.label}>"


def graph(label: str, f: Callable[..., Node], *point: float) -> tuple[Node, list[Node]]:
    """The output of f, and its inputs, which are called x, y and z."""
    named = zip("xyz", point, strict=False)
    inputs: list[Node] = [Labelled(f"{name} = {value:g}", Node(value)) for name, value in named]
    return Labelled(label, f(*inputs)), inputs


def graphs(rng: np.random.Generator) -> list[tuple[Node, list[Node]]]:
    return [
        graph("x * y", product, 2.0, 3.0),
        graph("exp(2 * x)", exponential, 0.5),
        graph("x * x", square, 3.0),
        graph("exp(x) * exp(y)", lambda x, y: x.exp() * y.exp(), 1.0, 1.0),
        graph("a + exp(a), where a = x * y", short_way_first, 0.5, 2.0),
        graph("exp(log(a) * 2) + a, where a = x * y", long_way_first, 2.0, 3.0),
        graph("a graph that uses several nodes three times", tangle, *_point(rng)),
    ]


def functions(rng: np.random.Generator) -> list[tuple[Callable[..., Any], list[float]]]:
    return [
        (product, [2.0, 3.0]),
        (square, [3.0]),
        (cube, [2.0]),
        (logarithm, [3.0]),
        (exponential, [0.5]),
        (log_squared, [2.0]),
        (log_normal, [1.0, 4.0, 2.0]),
        (short_way_first, [0.5, 2.0]),
        (tangle, _point(rng)),
        (branch, [-2.0]),
    ]


def _point(rng: np.random.Generator) -> list[float]:
    return rng.uniform(0.5, 1.5, 3).round(2).tolist()


class CountedParents(list[tuple[Node, float]]):
    """Counts the loops over it."""

    visits = 0

    def __iter__(self) -> Any:
        self.visits += 1
        return super().__iter__()


def follows_every_path(backward: Callable[..., Any]) -> str:
    """What to tell a student whose backward pass visits a node once for every path to it."""
    x = Node(1.0)
    parents = CountedParents([(x, 1.0), (x, 1.0)])
    output = Node(2.0, parents)
    for _ in range(DOUBLINGS - 1):
        output = output + output
    with suppress(Exception):
        backward(output, [x])
    return EVERY_PATH if parents.visits >= 2 ** (DOUBLINGS - 1) else ""


def sweep(order: Iterable[Node], output: Node, inputs: Sequence[Node]) -> list[float]:
    """The right backward pass, in an order that may be wrong."""
    adjoint = defaultdict(float, {output: 1.0})
    for node in order:
        for parent, slope in node.parents:
            adjoint[parent] += adjoint[node] * slope
    return [adjoint[node] for node in inputs]


def overwrites(output: Node, inputs: Sequence[Node]) -> list[float]:
    adjoint = defaultdict(float, {output: 1.0})
    for node in reversed(parents_first(output)):
        for parent, slope in node.parents:
            adjoint[parent] = adjoint[node] * slope
    return [adjoint[node] for node in inputs]


def adds_bare_slopes(output: Node, inputs: Sequence[Node]) -> list[float]:
    edges = [edge for node in parents_first(output) for edge in node.parents]
    return [sum(slope for parent, slope in edges if parent is node) for node in inputs]


def never_started(output: Node, inputs: Sequence[Node]) -> list[float]:
    return [0.0 for _ in inputs]


def inputs_first(output: Node, inputs: Sequence[Node]) -> list[float]:
    return sweep(parents_first(output), output, inputs)


def lists_a_node_at_each_use(output: Node, inputs: Sequence[Node]) -> list[float]:
    def listed(node: Node) -> list[Node]:
        return [each for parent, _ in node.parents for each in listed(parent)] + [node]

    return sweep(reversed(listed(output)), output, inputs)


def recurses_at_each_use(output: Node, inputs: Sequence[Node]) -> list[float]:
    adjoint = defaultdict(float, {output: 1.0})

    def visit(node: Node) -> None:
        for parent, slope in node.parents:
            adjoint[parent] += adjoint[node] * slope
            visit(parent)

    visit(output)
    return [adjoint[node] for node in inputs]


def as_first_met(output: Node, inputs: Sequence[Node]) -> list[float]:
    """Lists each node before visiting its parents, and processes them in that order."""
    order: list[Node] = []

    def visit(node: Node) -> None:
        if node not in order:
            order.append(node)
            for parent, _ in node.parents:
                visit(parent)

    visit(output)
    return sweep(order, output, inputs)


def from_a_queue(output: Node, inputs: Sequence[Node]) -> list[float]:
    return sweep(_searched(output, deque.popleft), output, inputs)


def from_a_stack(output: Node, inputs: Sequence[Node]) -> list[float]:
    return sweep(_searched(output, deque.pop), output, inputs)


def _searched(output: Node, take: Callable[[deque[Node]], Node]) -> list[Node]:
    order, waiting = [], deque([output])
    while waiting:
        node = take(waiting)
        if node not in order:
            order.append(node)
            waiting.extend(parent for parent, _ in node.parents)
    return order
