"""For the exercise that records the graph: node classes, each with one wrong derivative."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from vi_helpers.inference.autodiff import Node, as_node, backward


class Rules(Node):
    """The right rules, each in a method of its own, so that a subclass can replace it."""

    def product_slopes(self, other: Node) -> tuple[float, float]:
        return other.value, self.value

    def power_slope(self, power: float) -> float:
        return power * self.value ** (power - 1)

    def exp_slope(self) -> float:
        return math.exp(self.value)

    def log_slope(self) -> float:
        return 1 / self.value

    def __add__(self, other: Node | float) -> Node:
        total = super().__add__(other)
        return type(self)(total.value, total.parents)

    def __mul__(self, other: Node | float) -> Node:
        other = as_node(other)
        in_self, in_other = self.product_slopes(other)
        return type(self)(self.value * other.value, [(self, in_self), (other, in_other)])

    def __pow__(self, power: float) -> Node:
        return type(self)(self.value**power, [(self, self.power_slope(power))])

    def exp(self) -> Node:
        return type(self)(math.exp(self.value), [(self, self.exp_slope())])

    def log(self) -> Node:
        return type(self)(math.log(self.value), [(self, self.log_slope())])

    __radd__, __rmul__ = __add__, __mul__


class SwappedProduct(Rules):
    def product_slopes(self, other: Node) -> tuple[float, float]:
        return self.value, other.value


class ProductLikeASum(Rules):
    def product_slopes(self, other: Node) -> tuple[float, float]:
        return 1, 1


class PowerNotLowered(Rules):
    def power_slope(self, power: float) -> float:
        return power * self.value**power


class PowerWithoutItsFactor(Rules):
    def power_slope(self, power: float) -> float:
        return self.value ** (power - 1)


class ExpSlopeIsItsInput(Rules):
    def exp_slope(self) -> float:
        return self.value


class LogSlopeAtItsOutput(Rules):
    def log_slope(self) -> float:
        return 1 / math.log(self.value)


def reverse_mode(
    kind: type[Node], sweep: Callable[[Node, list[Node]], list[float]] = backward
) -> Callable[..., list[float]]:
    """The answer of a student who wrote this class and this backward pass."""

    def answer(f: Callable[..., Any], point: Sequence[float]) -> list[float]:
        inputs = [kind(value) for value in point]
        return sweep(f(*inputs), inputs)

    return answer
