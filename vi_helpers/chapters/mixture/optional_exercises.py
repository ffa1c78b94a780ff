"""Mark scheme for the end of 11_mixtures: the scatter in two parts, and the whole algorithm."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from vi_helpers.checking import Derivation, Function, Mistake
from vi_helpers.inference import dirichlet
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.normal_wishart import NormalWishart
from vi_helpers.models import mixture

Scores = Callable[[Array, Array, list[NormalWishart]], Array]


def scores(points: Array, alpha: Array, components: list[NormalWishart]) -> Array:
    densities = np.transpose([each.expected_log_density(points) for each in components])
    return dirichlet.expected_log(alpha) + densities


def repeat(
    score: Scores, points: Array, r: Array, alpha0: float, prior: tuple[Any, ...], n_sweeps: int
) -> Array:
    for _ in range(n_sweeps):
        components = [NormalWishart(*prior).update(points, column) for column in r.T]
        r, _ = mixture.normalise(score(points, alpha0 + r.sum(axis=0), components))
    return r


def run_cavi(
    points: Array, r: Array, alpha0: float, prior: tuple[Any, ...], n_sweeps: int
) -> Array:
    return repeat(scores, points, r, alpha0, prior, n_sweeps)


def without_the_weights(points: Array, alpha: Array, components: list[NormalWishart]) -> Array:
    return scores(points, np.ones_like(alpha), components)


def with_the_mean_weights(points: Array, alpha: Array, components: list[NormalWishart]) -> Array:
    return without_the_weights(points, alpha, components) + np.log(alpha / alpha.sum())


def with_the_mean_precision(points: Array, alpha: Array, components: list[NormalWishart]) -> Array:
    of_mean = [-np.linalg.slogdet(each.scatter / each.nu).logabsdet for each in components]
    expected = [each.expected_log_det for each in components]
    return scores(points, alpha, components) + np.subtract(of_mean, expected) / 2


def with_a_whole_log_det(points: Array, alpha: Array, components: list[NormalWishart]) -> Array:
    return scores(points, alpha, components) + [each.expected_log_det / 2 for each in components]


def adding_log_scatter(points: Array, alpha: Array, components: list[NormalWishart]) -> Array:
    log_dets = [np.linalg.slogdet(each.scatter).logabsdet for each in components]
    return scores(points, alpha, components) + log_dets


def with_known_centres(points: Array, alpha: Array, components: list[NormalWishart]) -> Array:
    return scores(points, alpha, components) + [each.dim / each.kappa / 2 for each in components]


def with_one_axis(points: Array, alpha: Array, components: list[NormalWishart]) -> Array:
    price = [1 / each.kappa / 2 for each in components]
    return with_known_centres(points, alpha, components) - price


def never_moving_on(points: Array, r: Array, alpha0: float, prior: Any, _: int) -> Array:
    return run_cavi(points, r, alpha0, prior, n_sweeps=1)


def starts(rng: np.random.Generator) -> Iterator[tuple[Any, ...]]:
    """A single sweep comes first. In the last case, one component starts with no points."""
    points = np.array([[0.0, 0], [1, 2], [3, 1]])
    r = np.array([[1, 0], [0.75, 0.25], [0, 1]])
    prior = np.array([1.0, 1]), 0.5, 3.0, np.eye(2)
    yield points, r, 1.0, prior, 1
    yield points, r, 1.0, prior, 2
    points, r = rng.normal(2, 1, (7, 3)).round(1), np.eye(3)[[0, 0, 0, 0, 1, 1, 1]]
    yield points, r, 0.5, (np.array([1.0, 2, 3]), 2.0, 4.0, 3 * np.eye(3) + 1), 3


FURTHER = [
    Derivation(
        "derive_scatter",
        optional=True,
        given=[
            "i = 1..n",
            "kappa_0, r_i > 0",
            "N = sum_i r_i",
            "xbar = sum_i r_i x_i / N",
            "S = sum_i r_i (x_i - xbar)^2",
            "m = (kappa_0 m_0 + N xbar)/(kappa_0 + N)",
        ],
        start="sum_i r_i (x_i - m)^2 + kappa_0 (m - m_0)^2",
        end="S + kappa_0 N/(kappa_0 + N) (xbar - m_0)^2",
        hints=[
            "Write xᵢ − m as (xᵢ − x̄) + (x̄ − m), and square it. The cross terms add up to zero.",
            "By Exercise #centre, both x̄ − m and m − m₀ are multiples of x̄ − m₀.",
        ],
        remark="So a cluster that is far from the prior's mean is taken to be wider than it is.",
    ),
    Function(
        "run_cavi",
        optional=True,
        answer=run_cavi,
        inputs=starts,
        keeps={"points": "the data", "prior": "the prior"},
        rebuilds=[
            mixture.cavi,
            mixture.global_step,
            mixture.local_step,
            mixture.normalise,
            NormalWishart.update,
            NormalWishart.expected_distance,
        ],
        mistakes=[
            Mistake(
                partial(repeat, without_the_weights),
                "The scores have no term for the weights, so a large component gains nothing.",
            ),
            Mistake(
                partial(repeat, with_the_mean_weights),
                "The scores have log E[πₖ], and need E[log πₖ]: see Exercise #log_weight.",
            ),
            Mistake(
                partial(repeat, with_the_mean_precision),
                "The scores have log |E[Λₖ]|, and need E[log |Λₖ|], with its digammas.",
            ),
            Mistake(
                partial(repeat, with_a_whole_log_det),
                "E[log |Λₖ|] counts double. Look at its factor in the normal's log density.",
            ),
            Mistake(
                partial(repeat, adding_log_scatter),
                "log |Cₖ| has the wrong sign. A larger scatter means a lower precision.",
            ),
            Mistake(
                partial(repeat, with_known_centres),
                "The expected square treats μₖ as known: see Exercise #expected_square.",
            ),
            Mistake(
                partial(repeat, with_one_axis),
                "The uncertainty in μₖ is counted along one axis only. There are d of them.",
            ),
            Mistake(
                never_moving_on,
                "This is the result of the first sweep. Does the loop run to its end, and does "
                "each global step see the newest r?",
            ),
        ],
        hints=[
            "In each sweep, loop over the components. Column k of r gives that component's factor, "
            "and the factor gives column k of the scores. Make the new r once all K are done.",
            "With `offsets = points - m`, each point's (x − m)ᵀC⁻¹(x − m) is in "
            "`np.sum(offsets @ np.linalg.inv(C) * offsets, axis=1)`, and log |C| is "
            "`np.linalg.slogdet(C)[1]`.",
        ],
    ),
]
