"""Parameters with limits, as functions x = g(u) of values u that have none.

A Gaussian q, or a Hamiltonian path, lives among the u. Their log density is that of x plus the
log-Jacobian, log |dx/du|, as in notebook 13. Every array here has a row for each draw.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array, finite_array, whole_number


@dataclass(frozen=True)
class Constraint(ABC):
    """The values that a parameter of this shape may take. Its entries are laid out in a row."""

    shape: tuple[int, ...]

    @cached_property
    def size(self) -> int:
        """How many entries x has."""
        return math.prod(self.shape)

    @property
    def dim(self) -> int:
        """How many entries u has."""
        return self.size

    @abstractmethod
    def constrain(self, u: Array) -> Array:
        """x = g(u)."""

    @abstractmethod
    def unconstrain(self, x: Array) -> Array:
        """u = g⁻¹(x), which is not finite if x breaks the limits."""

    @abstractmethod
    def log_jacobian(self, u: Array) -> Array:
        """log |dx/du|, of shape (draws,)."""

    @abstractmethod
    def chain_rule(self, u: Array, slope: Array) -> Array:
        """The gradient in u of f(x) + log |dx/du|, given the `slope` of f in x."""


@dataclass(frozen=True)
class Real(Constraint):
    """x = u."""

    def constrain(self, u: Array) -> Array:
        return u.copy()

    def unconstrain(self, x: Array) -> Array:
        return x

    def log_jacobian(self, u: Array) -> Array:
        return np.zeros(len(u))

    def chain_rule(self, u: Array, slope: Array) -> Array:
        return slope


@dataclass(frozen=True)
class Positive(Constraint):
    """x = exp u."""

    def constrain(self, u: Array) -> Array:
        return np.exp(u)

    def unconstrain(self, x: Array) -> Array:
        return np.log(x)

    def log_jacobian(self, u: Array) -> Array:
        return u.sum(axis=1)

    def chain_rule(self, u: Array, slope: Array) -> Array:
        return slope * np.exp(u) + 1


@dataclass(frozen=True)
class Interval(Constraint):
    """x lies the fraction v = 1/(1 + exp −u) of the way from `low` to `high`."""

    low: float
    high: float

    def constrain(self, u: Array) -> Array:
        return self.low + (self.high - self.low) * scipy.special.expit(u)

    def unconstrain(self, x: Array) -> Array:
        return np.log(x - self.low) - np.log(self.high - x)

    def log_jacobian(self, u: Array) -> Array:
        log_v = scipy.special.log_expit(u)
        log_rest = scipy.special.log_expit(-u)
        return np.sum(np.log(self.high - self.low) + log_v + log_rest, axis=1)

    def chain_rule(self, u: Array, slope: Array) -> Array:
        v = scipy.special.expit(u)
        rest = scipy.special.expit(-u)
        return slope * (self.high - self.low) * v * rest + rest - v


@dataclass(frozen=True)
class Simplex(Constraint):
    """Break a stick: xᵢ is the fraction vᵢ of what is left, and the last entry takes the rest.

    Under a Dirichlet distribution the fractions are independent, which suits a diagonal q.
    """

    @property
    def dim(self) -> int:
        return self.size - 1

    @property
    def _even_odds(self) -> Array:
        """The log odds of the fractions that give equal pieces. u is measured from these."""
        return -np.log(np.arange(self.dim, 0, -1))

    def constrain(self, u: Array) -> Array:
        return np.exp(self._log_pieces(u))

    def unconstrain(self, x: Array) -> Array:
        log_odds = np.log(x[:, :-1]) - np.log(_sums_to_the_end(x)[:, 1:])
        sums_to_one = np.abs(x.sum(axis=1, keepdims=True) - 1) < 0.011  # 0.33 may stand for ⅓
        return np.where(sums_to_one, log_odds - self._even_odds, np.nan)

    def log_jacobian(self, u: Array) -> Array:
        """dxᵢ/duᵢ = xᵢ (1 − vᵢ), and the product of all the 1 − vᵢ is the last piece."""
        return self._log_pieces(u).sum(axis=1)

    def chain_rule(self, u: Array, slope: Array) -> Array:
        """d log xⱼ/duᵢ is 1 − vᵢ for j = i, and −vᵢ for each later j."""
        in_log_x = slope * self.constrain(u) + 1
        v = scipy.special.expit(u + self._even_odds)
        return in_log_x[:, :-1] - v * _sums_to_the_end(in_log_x)[:, :-1]

    def _log_pieces(self, u: Array) -> Array:
        log_odds = u + self._even_odds
        log_pieces = np.zeros((len(u), self.size))
        log_pieces[:, 1:] = scipy.special.log_expit(-log_odds).cumsum(axis=1)  # what is left
        log_pieces[:, :-1] += scipy.special.log_expit(log_odds)
        return log_pieces


def _sums_to_the_end(x: Array) -> Array:
    return x[:, ::-1].cumsum(axis=1)[:, ::-1]


def real(*shape: int) -> Constraint:
    """Any number. `real(85)` is a vector of 85 of them, and `real(3, 4)` a matrix."""
    return Real(_checked(shape))


def positive(*shape: int) -> Constraint:
    """A number above zero, or an array of them with this shape."""
    return Positive(_checked(shape))


def interval(low: float, high: float, *shape: int) -> Constraint:
    """A number between `low` and `high`, or an array of them with this shape."""
    low = float(finite_array("low", low, 0))
    high = float(finite_array("high", high, 0))
    if not low < high:
        raise ValueError(f"low = {low:g} is not below high = {high:g}. Pass the lower one first.")
    return Interval(_checked(shape), low, high)


def simplex(size: int) -> Constraint:
    """A vector of `size` positive numbers that sum to 1."""
    return Simplex((whole_number("size", size, least=2),))


def _checked(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(whole_number("each length of the shape", length) for length in shape)
