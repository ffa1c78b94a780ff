"""Mark scheme for the end of 10_trusting_the_fit: the ratios' spread, and linear response."""

from collections.abc import Iterator

import numpy as np

from vi_helpers.checking import Derivation, Function, Mistake
from vi_helpers.inference.arrays import Array

SWEEPS = 200


def means(b: Array, J: Array, n_sweeps: int = SWEEPS) -> Array:
    """Coordinate ascent for variables that are each +1 or −1."""
    m = np.zeros(len(b))
    for _ in range(n_sweeps):
        for i in range(len(b)):
            m[i] = np.tanh(b[i] + J[i] @ m)
    return m


def tilted_means(b: Array, J: Array, t: float, n_sweeps: int = SWEEPS) -> Array:
    """Row i has the means when yᵢ is tilted."""
    return np.array([means(b + tilt, J, n_sweeps) for tilt in t * np.eye(len(b))])


def linear_response(b: Array, J: Array, t: float) -> Array:
    return (tilted_means(b, J, t) - means(b, J)) / t


def with_the_others_held(b: Array, J: Array, t: float) -> Array:
    m = means(b, J)
    return np.diag(np.tanh(b + t + J @ m) - m) / t


def after_one_sweep(b: Array, J: Array, t: float) -> Array:
    return (tilted_means(b, J, t, n_sweeps=1) - means(b, J, n_sweeps=1)) / t


def with_the_tilts_left_in(b: Array, J: Array, t: float) -> Array:
    piled_up = np.cumsum(t * np.eye(len(b)), axis=0)
    return np.array([means(b + tilt, J) - means(b, J) for tilt in piled_up]) / t


def models(rng: np.random.Generator) -> Iterator[tuple[Array, Array, float]]:
    """The couplings are weak, so that updates in any order converge to the same means."""
    yield np.array([0.2, -0.4]), np.array([[0, 0.5], [0.5, 0]]), 0.1
    above = np.triu(rng.uniform(-0.25, 0.25, (4, 4)).round(2), 1)
    yield rng.uniform(-1, 1, 4).round(1), above + above.T, 0.01


FURTHER = [
    Derivation(
        "derive_second_moment",
        optional=True,
        given=["0.8 < lambda < 1.2", "p(z) = N(0, 1)", "q(z) = N(0, lambda^2)", "w(z) = p(z)/q(z)"],
        start="E_q[w(z)^2]",
        end="lambda^2/sqrt(2 lambda^2 - 1)",
        hints=[
            "Write the average as `int ... dz`. One factor of q cancels, which leaves p²/q.",
            "Take the constants outside, and collect the exponents into one exp(−a z²).",
        ],
        remark="It is 1 when q is exact, and grows if q is either too narrow or too wide.",
    ),
    Function(
        "linear_response",
        optional=True,
        answer=linear_response,
        inputs=models,
        keeps={"b": "the model's b", "J": "the model's J"},
        mistakes=[
            Mistake(
                with_the_others_held,
                "Only the tilted variable's mean moves here, so this is about q's own variance. "
                "Fit all the factors again, so that they can respond to it.",
            ),
            Mistake(
                after_one_sweep,
                "Each mean responds only to those before it. Either a fit stops after one sweep, "
                "or the update of mᵢ leaves out every j above i.",
            ),
            Mistake(
                lambda b, J, t: linear_response(b, np.triu(J), t),
                "The update of mᵢ leaves out every j below i. In the sum over pairs, yᵢ is "
                "sometimes the first of its pair, and sometimes the second.",
            ),
            Mistake(
                with_the_tilts_left_in,
                "Each tilt is still there when the next is added. Always start from the given b.",
            ),
            Mistake(
                lambda b, J, t: linear_response(b, J / 2, t),
                "The couplings are halved. Each pair is in the sum once, so every Jᵢⱼ yⱼ "
                "multiplies yᵢ in full.",
            ),
            Mistake(
                lambda b, J, t: linear_response(b, 2 * J, t),
                "The couplings are doubled. The sum is over i < j, so it has each pair only once.",
            ),
            Mistake(
                lambda b, J, t: t * linear_response(b, J, t),
                "These are the distances that the means moved. A covariance is a slope.",
            ),
            Mistake(
                lambda b, J, t: linear_response(b, J, t).T,
                "This has a column for each tilt, where a row was asked for. The two agree only "
                "as t goes to zero.",
            ),
        ],
        hints=[
            "The terms of log p with yᵢ are yᵢ times a sum. Average that sum over the other "
            "factors, and you have the a of q(yᵢ). Write the fit as a function of b.",
            "Adding t yᵢ to log p is the same as adding t to bᵢ. The rows of `t * np.eye(len(b))` "
            "are the tilts.",
        ],
    ),
]
