"""A model's named parameters, and where each one lies in a row z of unconstrained values."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from vi_helpers.inference.arrays import Array, finite_array
from vi_helpers.inference.constraints import Constraint


@dataclass(frozen=True)
class Parameters:
    """Each name with its constraint, in the order of z's columns."""

    constraints: tuple[tuple[str, Constraint], ...]

    @cached_property
    def dim(self) -> int:
        return sum(constraint.dim for _, constraint in self.constraints)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """One for each entry: mu, a[0], a[1], and so on."""
        return tuple(
            entry for name, each in self.constraints for entry in entry_names(name, each.shape)
        )

    def parts(self) -> Iterator[tuple[str, Constraint, slice]]:
        """Each parameter, with its columns of z."""
        first = 0
        for name, constraint in self.constraints:
            yield name, constraint, slice(first, first + constraint.dim)
            first += constraint.dim

    def by_name(self, z: Array) -> dict[str, Array]:
        """Each parameter on its own scale, of shape (draws, *its shape)."""
        return {
            name: constraint.constrain(z[:, columns]).reshape(len(z), *constraint.shape)
            for name, constraint, columns in self.parts()
        }

    def constrain(self, z: Array) -> Array:
        """The same values, with a column for each of `names`."""
        return np.hstack([each.constrain(z[:, columns]) for _, each, columns in self.parts()])

    def log_jacobian(self, z: Array) -> Array:
        terms = (each.log_jacobian(z[:, columns]) for _, each, columns in self.parts())
        return reduce(np.add, terms)

    def chain_rule(self, z: Array, slopes: Mapping[str, Array]) -> Array:
        """The gradient in z, log-Jacobian included, from the slopes on each parameter's scale."""
        return np.hstack(
            [
                constraint.chain_rule(z[:, columns], slopes[name].reshape(len(z), -1))
                for name, constraint, columns in self.parts()
            ]
        )

    def part_at(self, column: int) -> tuple[str, Constraint, slice]:
        """The one of `parts` that holds this column of z."""
        return next((name, each, its) for name, each, its in self.parts() if column < its.stop)

    def name_of(self, column: int) -> str:
        """The entry that this column of z controls."""
        name, constraint, columns = self.part_at(column)
        return entry_names(name, constraint.shape)[column - columns.start]

    def entry_at(self, index: int) -> tuple[Constraint, slice, int]:
        """For one of `names`: its parameter's constraint and columns, and which entry it is."""
        for _, constraint, columns in self.parts():
            if index < constraint.size:
                return constraint, columns, index
            index -= constraint.size
        raise IndexError(index)

    def split(self, row: Array) -> dict[str, Array]:
        """A value for each of `names`, gathered by parameter."""
        ends = np.cumsum([constraint.size for _, constraint in self.constraints])
        pieces = zip(self.constraints, np.split(row, ends[:-1]), strict=True)
        return {name: piece.reshape(constraint.shape) for (name, constraint), piece in pieces}

    def unconstrain(self, start: Mapping[str, Any]) -> Array:
        """The z at which some parameters have these values. It is zero for the others."""
        known = [name for name, _ in self.constraints]
        if unknown := [name for name in start if name not in known]:
            raise ValueError(f"start has {unknown[0]!r}. Choose from {', '.join(known)}.")
        z = np.zeros(self.dim)
        for name, constraint, columns in self.parts():
            if name in start:
                z[columns] = _unconstrained(f"start[{name!r}]", start[name], constraint)
        return z


def entry_names(name: str, shape: tuple[int, ...]) -> list[str]:
    if not shape:
        return [name]
    return [f"{name}[{', '.join(map(str, index))}]" for index in np.ndindex(shape)]


def gathered(names: Sequence[str]) -> dict[str, tuple[list[int], tuple[int, ...]]]:
    """Undo `entry_names`: each parameter, with where its entries are in `names`, and its shape."""
    by_stem = defaultdict(list)
    for place, name in enumerate(names):
        by_stem[name.partition("[")[0]].append(place)
    parameters: dict[str, tuple[list[int], tuple[int, ...]]] = {}
    for stem, places in by_stem.items():
        entries = [names[place] for place in places]
        shape = tuple(int(last) + 1 for last in re.findall(r"[0-9]+", entries[-1][len(stem) :]))
        if math.prod(shape) == len(entries) and entries == entry_names(stem, shape):
            parameters[stem] = (places, shape)
        else:
            parameters |= {names[place]: ([place], ()) for place in places}
    return parameters


def read_parameters(parameters: Mapping[str, Constraint]) -> Parameters:
    example = 'such as {"mu": inference.real(), "tau": inference.positive()}'
    if not (isinstance(parameters, Mapping) and parameters):
        raise ValueError(f"parameters = {parameters!r}. Pass a dict, {example}.")
    for name, constraint in parameters.items():
        if not (isinstance(name, str) and name.isidentifier()):
            why = "Each key must be the name of one of your function's arguments."
            raise ValueError(f"parameters has the key {name!r}. {why}")
        if not isinstance(constraint, Constraint):
            why = f"Call real, positive, interval or simplex, with its brackets, {example}."
            raise ValueError(f"parameters[{name!r}] = {constraint!r}. {why}")
    return Parameters(tuple(parameters.items()))


def _unconstrained(name: str, value: Any, constraint: Constraint) -> Array:
    """One number may stand for every entry of an array."""
    if np.shape(value) not in ((), constraint.shape):
        raise ValueError(f"{name} has shape {np.shape(value)}. Give it shape {constraint.shape}.")
    x = finite_array(name, np.broadcast_to(value, constraint.shape).ravel(), 1)
    with np.errstate(all="ignore"):
        [u] = constraint.unconstrain(x[None])
    if not np.isfinite(u).all():
        kind = type(constraint).__name__.lower()
        raise ValueError(f"{name} is not inside the limits of its `{kind}`. Start within them.")
    return u
