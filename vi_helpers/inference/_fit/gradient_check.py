"""Tests of a user's functions, for the slips that would otherwise give a wrong fit in silence."""

from typing import NamedTuple

import numpy as np

from vi_helpers.inference._fit.target import AUTOGRAD_ADVICE, NamedTarget, Target
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian

STEPS = 10.0 ** -np.arange(1, 8)  # of the differences, in q's sds
N_POINTS = 2


class Slopes(NamedTuple):
    """The slope along one direction by two routes, and how far apart they could fairly be."""

    by_gradient: float
    by_differences: float
    allowed: float

    @property
    def misfit(self) -> float:
        return abs(self.by_gradient - self.by_differences) / self.allowed


def check_model(target: Target, q: Gaussian) -> None:
    """Raise a ValueError if the functions mix their draws, or disagree, at some points from q."""
    if not (target.has_gradient or isinstance(target, NamedTarget)):
        return  # such a function may be random, as when it takes a minibatch
    rng = np.random.default_rng(0)  # of its own, so that a verdict does not depend on the seed
    z = q.sample(_unlike_any_shape(target), rng)
    _check_rows(target, z)
    if target.has_gradient:
        slopes = target.unchecked_gradient(z)
        usable = np.isfinite(slopes).all(axis=1)
        for point, slope in zip(z[usable][:N_POINTS], slopes[usable], strict=False):
            direction = q.sd * rng.uniform(0.5, 1, q.dim) * rng.choice([-1, 1], q.dim)
            _check_slope(target, point, slope, direction)


def _unlike_any_shape(target: Target) -> int:
    """A number of draws at which mistaking the draws' axis for another is an error."""
    lengths = {length for _, each in target.parameters.constraints for length in each.shape}
    return next(n for n in range(7, 8 + len(lengths)) if n not in lengths)


def _check_rows(target: Target, z: Array) -> None:
    try:
        together = target.unchecked_log_density(z)
        apart = np.concatenate([target.unchecked_log_density(part) for part in (z[:1], z[1:])])
    except (ValueError, IndexError, TypeError) as error:
        values = target.parameters.by_name(z)
        shapes = ", ".join(f"{name} {value.shape}" for name, value in values.items())
        error.add_note(
            f"log_density was given {len(z)} draws at once, along the first axis: {shapes}. To "
            "combine a number with data, write mu[:, None]. For a regression, write b @ X.T. "
            "Take data out of pandas with .to_numpy()."
        )
        raise
    if not np.allclose(together, apart, rtol=1e-4, atol=1e-3, equal_nan=True):
        raise ValueError(
            "log_density gives one draw different values in different calls. Each value must "
            "depend on its own draw alone, and not be random: look for a sum without `axis=1`."
        )


def _check_slope(target: Target, z: Array, gradient: Array, direction: Array) -> None:
    """Compare along one direction. If that fails, halve it until one coordinate is left."""

    def along(columns: range) -> Slopes:
        part = np.zeros(target.dim)
        part[columns] = direction[columns]
        return _slopes(target, z, gradient, part)

    columns = range(target.dim)
    if not along(columns).misfit > 1:
        return
    while len(columns) > 1:
        halves = columns[: len(columns) // 2], columns[len(columns) // 2 :]
        columns = max(halves, key=lambda half: along(half).misfit)
    [column] = columns
    slopes = along(columns)
    if slopes.misfit > 1:
        raise ValueError(_refusal(target, z, column, slopes, direction[column]))


def _slopes(target: Target, z: Array, gradient: Array, direction: Array) -> Slopes:
    """Long steps err by curvature, and short ones by rounding. Take two neighbours that agree."""
    moves = np.outer(STEPS, direction)
    ahead, behind = (target.unchecked_log_density(z + sign * moves) for sign in (1, -1))
    with np.errstate(all="ignore"):
        differences = (ahead - behind) / (2 * STEPS)
        sizes = np.abs(ahead) + np.abs(behind) + np.abs(gradient * z)[direction != 0].sum()
        rounding = machine_epsilon(target, z) * sizes / STEPS  # of log p, and of z itself
        errors = np.nan_to_num(np.abs(np.diff(differences)) + rounding[1:], nan=np.inf)
    slope = float(gradient @ direction)
    tolerance = 1e-3 * float(np.linalg.norm(gradient * direction)) + 1e-9
    matches = differences[np.abs(differences - slope) < tolerance]
    if matches.any():  # shorter steps can be lost in rounding inside the model, and still agree
        return Slopes(slope, matches[0], tolerance)
    best = int(errors.argmin())
    return Slopes(slope, differences[best + 1], 10 * errors[best] + tolerance)


def machine_epsilon(target: Target, z: Array) -> float:
    """The rounding in the user's own arithmetic, which for JAX is single precision by default."""
    with np.errstate(all="ignore"):
        value = np.asarray(target.call(target.function, target.parameters.by_name(z[None])))
    return float(np.finfo(np.float32 if value.dtype == np.float32 else float).eps)


def _refusal(target: Target, z: Array, column: int, slopes: Slopes, unit: float) -> str:
    name, constraint, columns = target.parameters.part_at(column)
    if constraint.dim < constraint.size:
        wrong = f"one of the entries of {name}"
    else:
        # Undo the chain rule, which is linear, so that both slopes are on the user's own scale.
        u = z[None, columns]
        entry = column - columns.start
        at_0, at_1 = (constraint.chain_rule(u, np.full_like(u, each))[0, entry] for each in (0, 1))
        given = (slopes.by_gradient / unit - at_0) / (at_1 - at_0)
        true = (slopes.by_differences / unit - at_0) / (at_1 - at_0)
        wrong = f"{target.name_of(column)}: it gives {given:.6g}, and differences give {true:.6g}"
    advice = "Correct it, or log_density." if callable(target.slope) else AUTOGRAD_ADVICE
    return f"gradient is wrong for {wrong}, at {target.place(z)}. {advice}"
