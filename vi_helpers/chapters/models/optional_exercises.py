"""Mark scheme for the end of 01_two_models: a square completed, and a whole Metropolis sampler."""

from collections.abc import Callable, Iterator

import numpy as np

from vi_helpers.checking import Derivation, Function, Mistake
from vi_helpers.inference import metropolis
from vi_helpers.inference.arrays import Array

LogDensity = Callable[[Array], float]
Case = tuple[LogDensity, Array, Array, Array, int]
Chain = tuple[Array, float]


def walk(log_density: LogDensity, z: Array, jumps: Array, u: Array) -> tuple[Array, Array]:
    """The state after each step, and whether that step moved."""
    states, moved = [], []
    for jump, uniform in zip(jumps, u, strict=True):
        moved.append(np.log(uniform) < log_density(z + jump) - log_density(z))
        z = z + jump if moved[-1] else z
        states.append(z)
    return np.array(states), np.array(moved)


def metropolis_chain(
    log_density: LogDensity, start: Array, jumps: Array, u: Array, warmup: int
) -> Chain:
    states, moved = walk(log_density, start, jumps, u)
    return states[warmup:], moved[warmup:].mean()


def without_repeats(
    log_density: LogDensity, start: Array, jumps: Array, u: Array, warmup: int
) -> Chain:
    states, moved = walk(log_density, start, jumps, u)
    return states[warmup:][np.flatnonzero(moved[warmup:])], moved[warmup:].mean()


def with_warmup(log_density: LogDensity, start: Array, jumps: Array, u: Array, _: int) -> Chain:
    return metropolis_chain(log_density, start, jumps, u, 0)


def with_start(log_density: LogDensity, start: Array, jumps: Array, u: Array, warmup: int) -> Chain:
    states, moved = walk(log_density, start, jumps, u)
    return np.vstack([start, states])[warmup:], moved[warmup:].mean()


def share_of_all_steps(
    log_density: LogDensity, start: Array, jumps: Array, u: Array, warmup: int
) -> Chain:
    states, moved = walk(log_density, start, jumps, u)
    return states[warmup:], moved.mean()


def compared_with_start(
    log_density: LogDensity, start: Array, jumps: Array, u: Array, warmup: int
) -> Chain:
    z, states, moved = start, [], []
    for jump, uniform in zip(jumps, u, strict=True):
        moved.append(np.log(uniform) < log_density(z + jump) - log_density(start))
        z = z + jump if moved[-1] else z
        states.append(z)
    return np.array(states[warmup:]), float(np.mean(moved[warmup:]))


def one_array_throughout(*case: *Case) -> Chain:
    states, share = metropolis_chain(*case)
    return np.broadcast_to(states[-1], states.shape), share


def without_logs(
    log_density: LogDensity, start: Array, jumps: Array, u: Array, warmup: int
) -> Chain:
    return metropolis_chain(log_density, start, jumps, np.exp(u), warmup)


def underflowing(
    log_density: LogDensity, start: Array, jumps: Array, u: Array, warmup: int
) -> Chain:
    return metropolis_chain(lambda z: np.log(np.exp(log_density(z))), start, jumps, u, warmup)


def bowl(z: Array) -> float:
    return -float(z @ z) / 2


def bowl_far_below_zero(z: Array) -> float:
    return bowl(z) - 2000


def chains(rng: np.random.Generator) -> Iterator[Case]:
    """The first climbs, stays, goes downhill, stays and climbs."""
    jumps = np.array([[-1.0, 0], [1, 0], [0, 1], [0, 1], [-1, 0]])
    yield bowl, np.array([2.0, 0]), jumps, np.array([0.5, 0.5, 0.3, 0.9, 0.5]), 1
    for log_density, dim in [(bowl, 3), (bowl_far_below_zero, 2)]:
        yield log_density, np.full(dim, 3.0), rng.normal(size=(40, dim)), rng.random(40), 10


FURTHER = [
    Derivation(
        "derive_square",
        optional=True,
        given=[
            "i, j = 1..n",
            "kappa_0 > 0",
            "xbar = sum_i x_i / n",
            "c = (kappa_0 m_0 + n xbar)/(kappa_0 + n)",
            "R = sum_i (x_i - xbar)^2 + kappa_0 n/(kappa_0 + n) (xbar - m_0)^2",
        ],
        start="sum_i (x_i - mu)^2 + kappa_0 (mu - m_0)^2",
        end="R + (kappa_0 + n) (mu - c)^2",
        hints=[
            "Write xᵢ − μ as (xᵢ − x̄) + (x̄ − μ). The deviations xᵢ − x̄ add up to zero.",
            "Two squares in μ are left. Expand them, complete one square about c, and put what "
            "remains over the denominator κ₀ + n.",
        ],
        remark="Only the square has μ. Its integral is a constant times σ, and only R remains.",
    ),
    Function(
        "metropolis_chain",
        optional=True,
        answer=metropolis_chain,
        inputs=chains,
        keeps={"jumps": "the jumps", "u": "the uniform draws"},
        rebuilds=[metropolis.step],
        mistakes=[
            Mistake(
                without_repeats,
                "This records a state only when the chain moves. A rejection is a step too, and "
                "the repeats are what give probable places their weight.",
            ),
            Mistake(with_warmup, "The warm-up is still here. Those states depend on the start."),
            Mistake(
                with_start,
                "There is one row too many. Is the start counted as a state? It follows no step.",
            ),
            Mistake(
                share_of_all_steps,
                "The states are right. The acceptance rate should leave out the warm-up too.",
            ),
            Mistake(
                compared_with_start,
                "Every proposal is compared with the start. When the chain moves, the log density "
                "to compare with moves too.",
            ),
            Mistake(
                one_array_throughout,
                "Every row is the last state. `z += ...` changes the one array that every entry of "
                "the list refers to. Write `z = z + ...`, which makes a new one.",
            ),
            Mistake(
                without_logs,
                "u is compared with the log of the ratio. Take logs on both sides.",
            ),
            Mistake(
                underflowing,
                "This never moves when the log density is near −2000, as it is with much data: "
                "exp gives 0/0. Subtract the logs first.",
            ),
        ],
        hints=[
            "Loop over `zip(jumps, u)`. The body is your step from Exercise #metropolis_step, "
            "with its two random numbers given.",
            "Keep two lists, and add to both at every step: the state, and whether it moved. "
            "Remove the warm-up from both at the end.",
        ],
    ),
]
