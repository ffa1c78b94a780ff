"""Does log p jump, as it does at a change point or a truncation? Its gradient would not show that.

Along any line, the change in a smooth log p is the integral of its slope. Where the two differ, a
fit that follows the gradient ends in the wrong place, and nothing in its steps looks wrong.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vi_helpers.inference._fit import scales
from vi_helpers.inference._fit.gradient_check import machine_epsilon
from vi_helpers.inference._fit.target import Target
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.diagonal import in_own_units, times_scale
from vi_helpers.inference.gaussian import Gaussian

N_LINES = 4  # in random directions
PIECES = 8  # of a line, and then of each piece that is in doubt
MOST_IN_DOUBT = 8  # pieces
LEVELS = 3  # of cutting. A rise within one of the last pieces is as good as a jump
NUDGE = 1e-3  # of a piece, for a difference in place of a gradient
SMALLEST_JUMP = 0.02  # in log p
LARGE_GAP = 0.2  # which stays in doubt even if it has shrunk
EDGE = 2.5  # of q's sds, beyond which it has 0.6% of its mass on each side


class Jump(ValueError):
    """The values of a log density disagree with its gradient."""


@dataclass(frozen=True)
class Pieces:
    """Straight pieces of line. A gap is the change in log p that the slope does not explain.

    A bend is the change in the slope, times the length of the piece.
    """

    starts: Array
    ends: Array
    gaps: Array
    bends: Array

    def __getitem__(self, index: NDArray[np.intp | np.bool_]) -> "Pieces":
        return Pieces(self.starts[index], self.ends[index], self.gaps[index], self.bends[index])

    def worst(self) -> "Pieces":
        return self[np.argsort(-np.abs(self.gaps))[:MOST_IN_DOUBT]]


def check_smooth(target: Target, q: Gaussian) -> None:
    if target.has_gradient and (place := find_jump(target, q)):
        raise Jump(
            f"log_density jumps near {place}, and a gradient cannot show a jump. Smooth it, or sum "
            "over its cases, or use inference.fit with no gradient."
        )


def find_jump(target: Target, q: Gaussian) -> str:
    """Where log p jumps within q's reach, in words, or ""."""
    moves = directions(target, q)
    # The mean is often a round number, and so a special point, on which no piece should end.
    pieces = cut(target, q.mean - 0.97 * moves, q.mean + moves).worst()
    pieces = pieces[np.abs(pieces.gaps) > SMALLEST_JUMP]
    for _ in range(LEVELS - 1):
        if pieces.gaps.size == 0:
            return ""
        finer = cut(target, pieces.starts, pieces.ends)
        pieces = finer[is_unexplained(pieces.gaps, finer).repeat(PIECES)].worst()
    return target.place(pieces.starts[0]) if pieces.gaps.any() else ""


@np.errstate(all="ignore")
def is_unexplained(gaps: Array, finer: Pieces) -> NDArray[np.bool_]:
    """Whether each gap is still there once its piece has been cut finer.

    One that came from curvature has shrunk. One from a kink is at most about half of its bend.
    """
    gaps_now = np.abs(finer.gaps.reshape(-1, PIECES).sum(axis=1))
    bends = finer.bends.reshape(-1, PIECES)
    kinks = np.abs(bends.sum(axis=1) - PIECES * np.median(bends, axis=1))
    is_more_than_curvature = gaps_now > np.minimum(np.abs(gaps) / 2, LARGE_GAP)
    is_more_than_a_kink = gaps_now > 0.7 * kinks
    return is_more_than_curvature & is_more_than_a_kink


def directions(target: Target, q: Gaussian) -> Array:
    """From q's mean to its edge: one for each single unknown, and a few at random for the rest."""
    axes = single_axes(target, q)
    n_random = N_LINES if len(axes) < q.dim else 0
    at_random = np.random.default_rng(0).standard_normal((n_random, q.dim))
    at_random *= np.sqrt(q.dim) / np.linalg.norm(at_random, axis=1, keepdims=True)
    return times_scale(q, np.vstack([4 * axes, 3 * at_random]))


def single_axes(target: Target, q: Gaussian) -> Array:
    """Unit vectors in q's own units. Each moves one unknown by its sd, and the others follow."""
    one_hot = np.equal.outer(scales.single_columns(target), np.arange(q.dim))
    return in_own_units(q, one_hot / q.sd)


def cut(target: Target, starts: Array, ends: Array) -> Pieces:
    """Each line in equal pieces, with the slope integrated over each by the trapezium rule."""
    z = np.linspace(starts, ends, PIECES + 1, axis=1)
    rows = z.reshape(-1, target.dim)
    moves = np.repeat((ends - starts) / PIECES, PIECES + 1, axis=0)
    with np.errstate(all="ignore"):
        values = scales.log_p_or_minus_inf(target, rows)
        rises, rounding = predicted_rises(target, rows, moves, values)
        values, rises, rounding = (each.reshape(len(z), -1) for each in (values, rises, rounding))
        end_correction = np.diff(np.gradient(rises, axis=1, edge_order=2)) / 12  # Euler-Maclaurin
        gaps = np.diff(values) - (rises[:, 1:] + rises[:, :-1]) / 2 + end_correction
        gaps = np.where(np.abs(gaps) > 10 * (rounding[:, 1:] + rounding[:, :-1]), gaps, 0)
        bends = np.diff(rises)
    starts = z[:, :-1].reshape(-1, target.dim)
    ends = z[:, 1:].reshape(-1, target.dim)
    return Pieces(starts, ends, gaps.ravel(), bends.ravel())


def predicted_rises(target: Target, z: Array, moves: Array, values: Array) -> tuple[Array, Array]:
    """What the slope at each row says that its move adds to log p, and the rounding in that."""
    eps = machine_epsilon(target, z[0])
    if target.has_gradient:
        slopes = target.unchecked_gradient(z)
        rises = np.sum(slopes * moves, axis=1)
        sizes = np.abs(values) + np.abs(slopes * z).sum(axis=1)
        return rises, eps * sizes
    rises = (scales.log_p_or_minus_inf(target, z + NUDGE * moves) - values) / NUDGE
    sizes = np.abs(values) + np.abs(rises) * np.abs(z / moves).max(axis=1)
    return rises, eps * sizes / NUDGE


def check_limits(target: Target, q: Gaussian) -> None:
    """Raise a ValueError if the density is zero somewhere that q goes. No Gaussian fits that."""
    moves = EDGE * times_scale(q, single_axes(target, q))
    z = np.vstack([q.mean + moves, q.mean - moves, scales.fixed_draws(q, 32)])
    outside = z[scales.log_p_or_minus_inf(target, z) == -np.inf]
    if outside.size:
        target.log_density(outside)  # which says where, and what to do
