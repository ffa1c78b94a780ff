"""What two expressions have in common by general rules, with nothing given and nothing worked out.

Each name has made-up values, and each function that is only named is a made-up function. An average
is over three made-up outcomes, and a sum has two different terms. So here E[(x − m)²] equals
E[x²] − 2m E[x] + m², whatever the exercise says of x, and it does not equal Var[x].
"""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from vi_helpers.checking.parse.tree import Node, has_power_t, key_at, number
from vi_helpers.checking.resolve.givens import Givens
from vi_helpers.checking.resolve.unfolding import unfolded

Fingerprint = tuple[float, ...]
Signed = tuple[int, Node]  # a term with its sign, or a factor with its exponent of 1 or −1
# A value's axes: the index, the outcome, a pair that differs in the varied symbols, and a repeat.
SHAPE = (2, 3, 2, 2)
INDEX, OUTCOME = 0, 1
ALGEBRA = ("add", "neg", "mul", "div", "pow", "group", "function", "matrix", "row", "density")
CONSTANTS = {"pi": math.pi, "e": math.e}
FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "log": lambda x: np.log(abs(x)),
    "sqrt": lambda x: np.sqrt(abs(x)),
    "exp": np.exp,
    "abs": np.abs,
}


@dataclass(frozen=True)
class Algebra:
    varied: frozenset[str]
    indices: Mapping[str, Node]  # each with its last value
    variables: frozenset[str]  # the random ones, by their letters
    densities: Mapping[str, Node]  # q(z), for the q that stands for it in H[q]
    has_identity: bool  # unless I is given another meaning
    _values: dict[Node, np.ndarray] = field(default_factory=dict)
    _fingerprints: dict[Node, Fingerprint] = field(default_factory=dict)

    @classmethod
    def of(cls, givens: Givens, varied: frozenset[str]) -> "Algebra":
        """If there is a q, then what only p speaks of is observed."""
        of_q = [each for each in givens.factors if each.distribution.letter == "q"]
        letters = {x.letter for x in Givens(factors=tuple(of_q or givens.factors)).variables}
        for each in givens.definitions:
            parts = unfolded(each.body, givens.definitions).walk()
            is_averaged = any(part.kind in ("average", "integral") for part in parts)
            if not is_averaged and any(part.letter in letters for part in parts):
                letters.add(each.head.letter)
        densities = {each.name: each for each in givens.signatures if each.kind == "call"}
        indices = {each.index: each.last for each in givens.ranges}
        has_identity = all(each.head.name != "I" for each in givens.definitions)
        return cls(varied, indices, frozenset(letters), densities, has_identity)

    def value(self, node: Node) -> np.ndarray:
        if node not in self._values:
            with np.errstate(all="ignore"):
                self._values[node] = np.nan_to_num(self._computed(node) + np.zeros(SHAPE))
        return self._values[node]

    def fingerprint(self, node: Node) -> Fingerprint:
        """The same for two nodes that are equal."""
        if node not in self._fingerprints:
            self._fingerprints[node] = rounded(self.value(node))
        return self._fingerprints[node]

    def what_counts(self, node: Node) -> np.ndarray:
        """Its value, less any term that is free of the varied symbols, if there are such."""
        value = self.value(node)
        return value - value[:, :, ::-1] if self.varied else value

    def are_equal(self, one: Node, other: Node) -> bool:
        if self.varied:
            return rounded(self.what_counts(one)) == rounded(self.what_counts(other))
        return self.fingerprint(one) == self.fingerprint(other)

    def name_of(self, node: Node) -> str:
        """The same for xᵢ and xⱼ."""
        if node.kind == "symbol":
            return key_at(node, dict.fromkeys(self.indices, 0))
        return node.name or node.kind

    def is_number(self, node: Node) -> bool:
        return len(set(self.fingerprint(node))) == 1

    def unknowns(self, node: Node) -> set[Fingerprint]:
        return {self.fingerprint(part) for part in unknowns_in(node) if not self.is_number(part)}

    def ratio(self, one: Node, other: Node) -> float:
        """The number by which one is a multiple of the other, or 0 if it is none."""
        with np.errstate(all="ignore"):
            ratios = np.nan_to_num(
                self.what_counts(one) / self.what_counts(other), posinf=0, neginf=0
            )
            return rounded(ratios)[0] if np.allclose(ratios, ratios.flat[0], atol=0) else 0

    def _computed(self, node: Node) -> np.ndarray | float:
        parts = list(map(self.value, node.args))
        match node.kind, node.name:
            case "number", _:
                return float(node.name)
            case "const", _:
                return 0
            case "symbol", "I" if self.has_identity:
                return 1
            case "symbol", _ if node.key in self.densities:
                return self.value(self.densities[node.key])
            case "symbol" | "constant", _:
                return CONSTANTS.get(node.key) or self._symbol(node)
            case "group" | "add", _:
                return sum(parts)
            case "neg", _:
                return -parts[0]
            case "mul", _:
                return math.prod(parts)
            case "div", _:
                return parts[0] / parts[1]
            case "pow", _ if not has_power_t(node):
                is_whole = (parts[1] % 1 == 0).all()
                return (parts[0] if is_whole else abs(parts[0])) ** parts[1]
            case "function", name if name in FUNCTIONS:
                return FUNCTIONS[name](*parts)
            case "density", "N":
                x, mean, variance = parts
                return (
                    np.exp(-((x - mean) ** 2) / (2 * variance)) / abs(2 * np.pi * variance) ** 0.5
                )
            case "matrix" | "row", _:  # linear in its entries, so that a factor can move outside
                return sum(_weight(f"{node.kind} {k}") * part for k, part in enumerate(parts))
            case "series", "sum":
                n_terms = self.indices.get(node.marks[0].key, number(SHAPE[INDEX]))
                return self.value(n_terms) * parts[0].mean(axis=INDEX, keepdims=True)
            case "integral", _:
                return _mean(parts[0] / self._density_in(node))
            case "average", "E":
                return _mean(parts[0])
            case "average", _:
                return _mean(parts[0] * parts[-1]) - _mean(parts[0]) * _mean(parts[-1])
            case "call", "ELBO":  # the q of ELBO(q) is only a label
                return self._symbol(Node("symbol", "ELBO"))
            case "call", _:
                return self._any_function(node.name, parts + list(map(self.value, node.marks)))
            case "KL", _:  # KL(q || p) may be short for KL(q(z) || p(z | x))
                name = " ".join(mark.bare.letter for mark in node.marks)
                laws = [mark.bare for mark in node.marks if mark.bare.kind == "law"]
                return self._any_function(name, [self.value(x) for law in laws for x in law.args])
        return self._any_function(node.kind + node.name, parts, may_vary=False)

    def _density_in(self, integral: Node) -> np.ndarray | float:
        """So that ∫ q(z) f(z) dz is E[f(z)]."""
        for exponent, factor in signed_factors(integral.args[0]):
            is_a_law = factor.kind == "density" or (factor.kind, factor.letter) == ("call", "q")
            if is_a_law and exponent == 1 and factor.args[0].key == integral.marks[0].key:
                return self.value(factor)
        return self._any_function("a density", [self.value(integral.marks[0])])

    def _any_function(
        self, name: str, arguments: Sequence[np.ndarray], may_vary: bool = True
    ) -> np.ndarray:
        """Smooth, and between 0.3 and 0.9. A density `may_vary` with its unwritten parameters."""
        phase = 9 * _made_up(name, is_varied=may_vary and bool(self.varied), is_random=False)
        mixed = sum(_weight(f"{name} {k}") * np.arcsinh(x) for k, x in enumerate(arguments))
        return 0.6 + 0.3 * np.sin(phase + mixed)

    def _symbol(self, symbol: Node) -> np.ndarray:
        places = range(1, SHAPE[INDEX] + 1)
        keys = [key_at(symbol, dict.fromkeys(self.indices, k)) for k in places]
        if symbol.kind == "constant":
            keys = [symbol.key for _ in places]
        is_random = symbol.letter in self.variables
        varied = set(keys) if symbol.key in self.varied else self.varied  # as zᵢ may be
        return np.array([_made_up(key, key in varied, is_random) for key in keys])


def rounded(values: np.ndarray) -> Fingerprint:
    """Of a value, with its indices and outcomes mixed together."""
    mixed = np.einsum("i,k,ikvp->vp", [0.3, 0.7], [0.5, 0.2, 0.3], values)
    return tuple(round(float(f"{value:.7g}"), 9) for value in mixed.ravel())


def unknowns_in(node: Node) -> list[Node]:
    """Its symbols, and its outermost parts that are more than algebra."""
    is_about_matrices = multiplies_matrices(node) or has_power_t(node) or node.name in ("tr", "det")
    if node.kind in ALGEBRA and not is_about_matrices:
        return [unknown for part in node.args for unknown in unknowns_in(part)]
    return [node]


def multiplies_matrices(node: Node) -> bool:
    matrices = [x for x in node.args if has_power_t(x) or x.bare.kind in ("matrix", "transpose")]
    return node.kind == "mul" and len(matrices) > 1


def signed_factors(node: Node, exponent: int = 1) -> list[Signed]:
    if node.kind == "div":
        return signed_factors(node.args[0], exponent) + signed_factors(node.args[1], -exponent)
    if node.kind in ("mul", "group", "neg"):
        return [factor for part in node.args for factor in signed_factors(part, exponent)]
    return [(exponent, node)]


def _mean(value: np.ndarray) -> np.ndarray:
    return value.mean(axis=OUTCOME, keepdims=True)


@lru_cache(maxsize=1024)
def _made_up(name: str, is_varied: bool, is_random: bool) -> np.ndarray:
    shape = (SHAPE[OUTCOME] if is_random and not is_varied else 1, 2 if is_varied else 1, SHAPE[-1])
    values = [_weight(f"{name} {k}") for k in range(math.prod(shape))]
    return np.broadcast_to(np.reshape(values, shape), SHAPE[1:])


@lru_cache(maxsize=4096)
def _weight(name: str) -> float:
    return random.Random(name).uniform(0.3, 0.9)
