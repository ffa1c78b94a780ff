"""Reverse-mode differentiation of a function of single numbers, as notebook 14 builds it.

Arithmetic on nodes records a graph, and one backward pass finds every derivative. This is
for reading. `autograd` does the same with whole arrays, and with graphs of any depth.
Baydin, Pearlmutter, Radul and Siskind, Automatic differentiation in machine learning (2018).
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

__all__ = ["Node", "backward", "gradient"]


class Node:
    """A number that remembers its parents, each with the local derivative ∂self/∂parent."""

    def __init__(self, value: float, parents: Sequence[tuple["Node", float]] = ()) -> None:
        self.value = value
        self.parents = parents

    def __repr__(self) -> str:
        return f"Node({self.value:g})"

    def __add__(self, other: "Node | float") -> "Node":
        other = as_node(other)
        return Node(self.value + other.value, [(self, 1.0), (other, 1.0)])

    def __mul__(self, other: "Node | float") -> "Node":
        other = as_node(other)
        return Node(self.value * other.value, [(self, other.value), (other, self.value)])

    def __pow__(self, power: float) -> "Node":
        slope = power * self.value ** (power - 1) if power else 0.0
        return Node(self.value**power, [(self, slope)])

    def exp(self) -> "Node":
        """NumPy calls this for `np.exp(node)`."""
        return Node(math.exp(self.value), [(self, math.exp(self.value))])

    def log(self) -> "Node":
        return Node(math.log(self.value), [(self, 1 / self.value)])

    # The other operations are made from those, so they need no derivatives of their own.
    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Node":
        return -1 * self

    def __sub__(self, other: "Node | float") -> "Node":
        return self + -other

    def __rsub__(self, other: float) -> "Node":
        return other + -self

    def __truediv__(self, other: "Node | float") -> "Node":
        return self * other**-1.0

    def __rtruediv__(self, other: float) -> "Node":
        return other * self**-1.0


def as_node(number: Node | float) -> Node:
    return number if isinstance(number, Node) else Node(number)


def parents_first(output: Node) -> list[Node]:
    """A topological order of the output and all that it depends on: each follows its parents."""
    order = []
    seen = set()

    def visit(node: Node) -> None:
        if node not in seen:
            seen.add(node)
            for parent, _ in node.parents:
                visit(parent)
            order.append(node)

    visit(output)
    return order


def backward(output: Node, inputs: Sequence[Node]) -> list[float]:
    """∂output/∂node for each of `inputs`. A node is processed once its adjoint is complete."""
    adjoint = defaultdict(float, {output: 1.0})
    for node in reversed(parents_first(output)):
        for parent, slope in node.parents:
            adjoint[parent] += adjoint[node] * slope
    return [adjoint[node] for node in inputs]


def gradient(f: Callable[..., Node | float], point: Sequence[float]) -> list[float]:
    """The derivative of f in each of its arguments, which have the values in `point`."""
    inputs = [Node(float(value)) for value in point]
    return backward(as_node(f(*inputs)), inputs)
