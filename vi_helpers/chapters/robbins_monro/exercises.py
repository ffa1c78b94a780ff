"""Mark scheme for 07_robbins_monro: the running mean, the conditions, the algorithm, averaging."""

from collections.abc import Callable, Iterable

import numpy as np
import sympy as sp

from vi_helpers.chapters.robbins_monro.optional_exercises import FURTHER
from vi_helpers.checking import Choice, Derivation, Formula, Function, Mistake, Written
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.robbins_monro import stochastic_ascent, tail_average

NOTEBOOK = "07_robbins_monro"

phi, x = sp.symbols("phi x", real=True)
t, T, rho, sigma, V, a = sp.symbols("t T rho sigma V a", positive=True)
Direction = Callable[[Array], Array]


def direction(phi: Array) -> Array:
    return np.tanh(1 - phi)


def walk(direction: Direction, start: Array, sizes: Iterable[float]) -> Array:
    path = [start]
    for size in sizes:
        path.append(path[-1] + size * direction(path[-1]))
    return np.array(path)


def ascend(direction: Direction, start: Array, first: float, power: float, n_steps: int) -> Array:
    return walk(direction, start, first * np.arange(1.0, n_steps + 1) ** -power)


def late_average(path: Array) -> Array:
    return path[len(path) // 2 :].mean(axis=0)


EXERCISES = [
    Formula(
        "running_mean",
        answer=phi + (x - phi) / t,
        mistakes=[
            Mistake((phi + x) / 2, "This gives one draw the same weight as all earlier draws."),
            Mistake(phi + x / t, "The weights must add up to 1, so the weight of φ must fall."),
            Mistake(phi + (x - phi) / (t + 1), "φ is the mean of t − 1 draws, and x is the t-th."),
        ],
        hints=["What is the total of the first t − 1 draws?", "Add x to that, and divide by t."],
    ),
    Formula(
        "mean_square",
        answer=(1 - rho) ** 2 * V + rho**2 * sigma**2,
        mistakes=[
            Mistake((1 - rho) * V + rho * sigma**2, "Squaring the error squares its coefficients."),
            Mistake((1 - rho) ** 2 * V + sigma**2, "The noise is multiplied by the step size too."),
            Mistake(
                (1 - rho) ** 2 * V + rho**2 * sigma, "The noise's mean square is its variance."
            ),
            Mistake((1 - rho) ** 2 * V**2 + rho**2 * sigma**2, "V is a mean square already."),
            Mistake((1 - rho) ** 2 * V, "The noise has mean zero, but its square does not."),
            Mistake((1 - rho**2) * V + rho**2 * sigma**2, "(1 − ρ)² is not 1 − ρ²."),
        ],
        hints=[
            "Square both sides. There are three terms.",
            "The new noise is independent of the old error, and has mean zero. So one term is 0.",
        ],
    ),
    Formula(
        "floor",
        answer=rho * sigma**2 / (2 - rho),
        mistakes=[
            Mistake(0, "With a constant step size, every step adds the same amount of new noise."),
            Mistake(rho**2 * sigma**2, "This is one step's noise. Some earlier noise remains too."),
            Mistake(rho * sigma**2 / 2, "This is right only as ρ → 0. Keep the term in ρ²."),
        ],
        hints=[
            "After it has converged, the mean square is the same V before and after a step.",
            "Set your answer to Exercise #mean_square equal to V. "
            "Expand 1 − (1 − ρ)², and cancel a ρ.",
        ],
    ),
    Choice(
        "predict",
        answer=None,
        options={
            "a": "So you expect less noise to mean a better answer sooner. "
            "Exercise #stall has the answer.",
            "b": "So you expect any steps to arrive in the end. Exercise #stall has the answer.",
            "c": "So you expect the steps to stop too early. Exercise #stall has the answer.",
        },
        hints=["Any guess earns the point.", "Add up the first few step sizes: 1/4, 1/9, 1/16."],
    ),
    Formula(
        "stall",
        answer=(T + 2) / (2 * (T + 1)),
        mistakes=[
            Mistake(sp.Rational(1, 2), "This is the limit. Give the product for any T."),
            Mistake((T + 1) / (2 * T), "One factor is missing. At T = 1 the product is 1 − ¼."),
            Mistake(1 / (T + 1), "This is the product for steps of 1/(t + 1), without the square."),
            Mistake((T + 2) / (T + 1), "One number at the start of the product does not cancel."),
        ],
        hints=[
            "1 − 1/(t + 1)² is a difference of two squares, over (t + 1)².",
            "Each factor is t/(t + 1) times (t + 2)/(t + 1). Multiply the first kind together, "
            "and the second kind together: nearly everything cancels.",
        ],
    ),
    Choice(
        "both_sums",
        answer="c",
        options={
            "a": "Σρ is finite, so the iterates can stop before they reach the root.",
            "b": "Square it: Σρ² is the harmonic series, which is infinite.",
            "c": "Σ t^−0.7 is infinite, and Σ t^−1.4 is finite.",
            "d": "However small a constant is, Σρ² is infinite, and the iterates stay noisy.",
            "e": "This geometric series has a finite sum, so the iterates can stop too early.",
        },
        hints=[
            "Test Σρ and Σρ² separately, for each option.",
            "If ρ = t^−κ, then ρ² = t^−2κ. One sum must be infinite, and the other finite.",
        ],
    ),
    Formula(
        "largest_step",
        answer=2 / a,
        inequality=rho < 2 / a,
        mistakes=[
            Mistake(1 / a, "This step reaches the root. A longer one passes it, but by how much?"),
            Mistake(2, "That is for a = 1. A steeper slope makes the same ρ go further."),
            Mistake(2 * a, "A steeper slope needs shorter steps, not longer."),
        ],
        hints=[
            "Subtract φ* from both sides of the update. What is the error multiplied by?",
            "The error shrinks while that factor lies between −1 and 1.",
        ],
    ),
    Function(
        "ascend",
        answer=ascend,
        inputs=lambda rng: [
            (direction, np.array([0.0]), 0.5, 1.0, 2),
            (direction, rng.uniform(2, 4, 2).round(1), 0.8, 0.6, 5),
        ],
        rebuilds=[stochastic_ascent],
        mistakes=[
            Mistake(
                lambda way, start, first, *rest: ascend(way, start, -first, *rest),
                "This steps against the direction. This is ascent, so the step is added.",
            ),
            Mistake(
                lambda way, start, first, power, n: ascend(way, start, first, -power, n),
                "These steps grow. The power of t is negative.",
            ),
            Mistake(
                lambda way, start, first, power, n: ascend(way, start, first, 0, n),
                "Every step has the same size. Calculate ρ again at each step, inside the loop.",
            ),
            Mistake(
                lambda way, start, first, power, n: walk(
                    way, start, first * np.arange(2.0, n + 2) ** -power
                ),
                "The first step is too short. It has t = 1.",
            ),
            Mistake(
                lambda *arguments: ascend(*arguments)[:-1],
                "One step is missing. `range(1, n_steps)` stops before n_steps.",
            ),
            Mistake(
                lambda *arguments: ascend(*arguments)[1:], "The path should begin with the start."
            ),
            Mistake(
                lambda *arguments: ascend(*arguments)[[-1] * (arguments[4] + 1)],
                "Every row is the last φ. `phi += ...` changes one array, and every entry of the "
                "list is that array. Write `phi = phi + ...`, which makes a new one.",
            ),
        ],
        hints=[
            "Keep a list that begins as `[start]`, and loop over `range(1, n_steps + 1)`.",
            "At each t, compute ρ, call `direction` at the newest φ, and append the new φ.",
        ],
    ),
    Function(
        "late_average",
        answer=late_average,
        inputs=lambda rng: [(np.arange(8.0).reshape(4, 2) ** 2,), (rng.normal(size=(10, 3)),)],
        keeps={"path": "the iterates"},
        rebuilds=[tail_average],
        mistakes=[
            Mistake(
                lambda path: path.mean(axis=0),
                "This averages the whole path, including the early rows that depend on the start.",
            ),
            Mistake(
                lambda path: late_average(path).mean(),
                "This mixes the parameters together. Average each column by itself.",
            ),
            Mistake(lambda path: late_average(path[::-1]), "This is the first half."),
        ],
        hints=["`len(path) // 2` is the first row to keep.", "`axis=0` averages down the rows."],
    ),
    Written(
        "explain",
        hints=[
            "Can a change to the first ten steps affect either condition?",
            "Compare the first step with the limit in Exercise #largest_step. "
            "What is the slope where that step ends?",
        ],
    ),
    Derivation(
        "derive_best_step",
        optional=True,
        given=[
            "V, sigma > 0",
            "W(rho) = (1 - rho)^2 V + rho^2 sigma^2",
            "W'(rho) = 0",
        ],
        start="1/W(rho)",
        end="1/V + 1/sigma^2",
        hints=[
            "Solve W′(ρ) = 0 for ρ first, on rows of their own.",
            "Put that ρ into W(ρ). Both terms have the denominator (V + σ²)², and a common factor.",
        ],
        remark="Each step adds 1/σ² to the precision. So V is σ²/t after t steps, and ρ is 1/t.",
    ),
    *FURTHER,
]
