"""What two expressions have in common by plain algebra, with nothing given and nothing worked out.

Each name has a few values of its own. So has each average, sum or other such part, and those depend
only on the values inside it. So here E[(x − m)²] equals E[x² − 2xm + m²], and it does not equal
E[x²] − 2m E[x] + m².
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from vi_helpers.checking.parse.tree import COUNTER, Node, has_power_t, substituted

Fingerprint = tuple[float, ...]
N_POINTS = 3
ALGEBRA = ("add", "neg", "mul", "div", "pow", "group", "function", "matrix", "row")
CONSTANTS = {"pi": math.pi, "e": math.e}
FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "log": lambda x: np.log(abs(x)),
    "sqrt": lambda x: np.sqrt(abs(x)),
    "exp": np.exp,
    "abs": np.abs,
}


@dataclass(frozen=True)
class Algebra:
    """Each value has two rows, which differ only in the `varied` symbols."""

    varied: frozenset[str] = frozenset()
    _values: dict[Node, np.ndarray] = field(default_factory=dict)

    def value(self, node: Node) -> np.ndarray:
        if node not in self._values:
            with np.errstate(all="ignore"):
                self._values[node] = np.nan_to_num(self._computed(node) + np.zeros((2, N_POINTS)))
        return self._values[node]

    def fingerprint(self, node: Node) -> Fingerprint:
        """The same for two nodes that are equal."""
        return rounded(self.value(node))

    def what_counts(self, node: Node) -> np.ndarray:
        """Its values, less any term that is free of the varied symbols, if there are such."""
        first, second = self.value(node)
        return first - second if self.varied else first

    def are_equal(self, one: Node, other: Node) -> bool:
        return rounded(self.what_counts(one)) == rounded(self.what_counts(other))

    def is_number(self, node: Node) -> bool:
        return len(set(self.fingerprint(node))) == 1

    def unknowns(self, node: Node) -> set[Fingerprint]:
        """Its symbols, and its outermost parts that are more than algebra."""
        return {self.fingerprint(part) for part in unknowns_in(node) if not self.is_number(part)}

    def _computed(self, node: Node) -> np.ndarray | float:
        if node.kind in ("series", "integral"):  # whatever its variable is called
            inside = [substituted(part, node.marks[0].key, COUNTER) for part in node.args]
            return _any_function(node.kind + node.name, list(map(self.value, inside)))
        parts = list(map(self.value, node.args))
        match node.kind:
            case "number":
                return float(node.name)
            case "const":
                return 0
            case "symbol" | "constant":
                return CONSTANTS.get(node.key) or self._symbol(node.key)
            case "group" | "add":
                return sum(parts)
            case "neg":
                return -parts[0]
            case "mul":
                return math.prod(parts)
            case "div":
                return parts[0] / parts[1]
            case "pow" if not has_power_t(node):
                is_whole = (parts[1] % 1 == 0).all()
                return (parts[0] if is_whole else abs(parts[0])) ** parts[1]
            case "function" if node.name in FUNCTIONS:
                return FUNCTIONS[node.name](*parts)
            case "matrix" | "row":  # linear in its entries, so that a factor can move outside
                return sum(_weight(f"{node.kind} {k}") * part for k, part in enumerate(parts))
            case "call" if node.name == "ELBO":  # the q of ELBO(q) is only a label
                return self._symbol(node.name)
            case "call":
                return _any_function(node.name, parts + list(map(self.value, node.marks)))
            case "KL":  # KL(q || p) may be short for KL(q(z) || p(z | x))
                return self._symbol(" ".join(["KL", *(mark.bare.letter for mark in node.marks)]))
        return _any_function(node.kind + node.name, parts)

    def _symbol(self, key: str) -> np.ndarray:
        rows = [key, f"{key} varied" if key in self.varied else key]
        return np.array([[_weight(f"{row} {k}") for k in range(N_POINTS)] for row in rows])


def rounded(values: np.ndarray) -> Fingerprint:
    return tuple(round(float(f"{value:.7g}"), 9) for value in values.ravel())


def unknowns_in(node: Node) -> list[Node]:
    n_matrices = sum(
        has_power_t(part) or part.bare.kind in ("matrix", "transpose") for part in node.args
    )
    if node.kind in ALGEBRA and not (node.kind == "mul" and n_matrices > 1):
        return [unknown for part in node.args for unknown in unknowns_in(part)]
    return [node]


def _any_function(name: str, arguments: Sequence[np.ndarray]) -> np.ndarray:
    """Smooth, and between 0.3 and 0.9."""
    phase = np.array([9 * _weight(f"{name} {k}") for k in range(N_POINTS)])
    mixed = sum(_weight(f"{name} of {k}") * np.arcsinh(x) for k, x in enumerate(arguments))
    return 0.6 + 0.3 * np.sin(phase + mixed)


@lru_cache(maxsize=4096)
def _weight(name: str) -> float:
    return random.Random(name).uniform(0.3, 0.9)
