"""The q from which a fit sets out, given a user's `start`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vi_helpers.inference._fit.result import BlackBoxFit
from vi_helpers.inference._fit.target import NamedTarget, Target
from vi_helpers.inference.arrays import Array, finite_array
from vi_helpers.inference.diagonal import Diagonal
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.labels import is_numbering, row_labels
from vi_helpers.inference.reporting import abridged

SD_AT_A_POINT = 0.1  # narrow, so that q keeps to the mode that the user chose


def read_start(start: Any, target: Target) -> Gaussian:
    """N(0, I) by default."""
    if isinstance(start, BlackBoxFit):
        return q_of(start, target)
    if start is None:
        return Diagonal(np.zeros(target.dim), np.ones(target.dim))
    return Diagonal(_point(start, target), np.full(target.dim, SD_AT_A_POINT**2))


def q_of(fitted: BlackBoxFit, target: Target) -> Gaussian:
    """An earlier fit's q, if its columns mean what they do in this model."""
    earlier = fitted._target
    if earlier.parameters != target.parameters or earlier.names != target.names:
        raise ValueError(
            f"start is a fit of other parameters ({abridged(earlier.names)}). Give both the same "
            "names and constraints, in the same order."
        )
    return fitted.q


def _point(start: Any, target: Target) -> Array:
    labels = row_labels(start)
    if labels is not None and not is_numbering(labels):
        if labels.has_duplicates:
            raise ValueError("start has a label more than once. Give each parameter one value.")
        start = dict(start)
    if isinstance(start, Mapping) and set(start) == set(target.names):
        start = [start[name] for name in target.names]
    if isinstance(start, Mapping):
        if not isinstance(target, NamedTarget):
            raise ValueError(f"start must name just these: {abridged(target.names)}.")
        return target.parameters.unconstrain(start)
    row = finite_array("start", np.atleast_1d(start) if np.isscalar(start) else start, 1)
    if len(row) != len(target.names):
        why = f"Give one for each of {len(target.names)}: {abridged(target.names)}."
        raise ValueError(f"start has {len(row)} values. {why}")
    return target.parameters.unconstrain(target.parameters.split(row))
