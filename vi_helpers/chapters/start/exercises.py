"""Mark scheme for 00_start_here: practice in typing answers."""

import numpy as np
import sympy as sp

from vi_helpers.checking import Choice, Formula, Function, Mistake, Written

NOTEBOOK = "00_start_here"

x, m = sp.symbols("x m", real=True)

EXERCISES = [
    Formula(
        "example",
        points=0,
        answer=x**2 + 2 * x + 1,
        mistakes=[
            Mistake(x**2 + 1, "The cross term is missing: (a + b)² is more than a² + b²."),
            Mistake(x**2 + x + 1, "The cross term arises twice, once from each bracket."),
        ],
        hints=[
            "Write it as (x + 1)(x + 1).",
            "Multiply each term of one bracket by each of the other.",
        ],
    ),
    Formula(
        "quadratic",
        answer=-((x - m) ** 2) / 2,
        mistakes=[
            Mistake(
                (x - m) ** 2 / 2, "The exponent is never positive: the density peaks at x = m."
            ),
            Mistake(-((x - m) ** 2), "The 2 in the exponent's denominator is missing."),
            Mistake(
                sp.exp(-((x - m) ** 2) / 2),
                "This still has the exponential. Give only its exponent.",
            ),
            Mistake(-(x - m) / 2, "The difference x − m is squared. In Python, a square is `**2`."),
        ],
        hints=[
            "Put μ = m and σ² = 1 into the density, and read off what stands inside exp(…).",
            "In Python a square is written `(x - m)**2`.",
        ],
        remark="A log density that is a quadratic belongs to a normal. You will use that often.",
    ),
    Formula(
        "inverse",
        answer=sp.Matrix([[2, 1], [1, 2]]).inv(),
        mistakes=[
            Mistake([[2, -1], [-1, 2]], "It remains to divide by the determinant."),
            Mistake(
                [[1 / 2, 1], [1, 1 / 2]], "This inverts each entry, which is not the same thing."
            ),
            Mistake(sp.Matrix([[2, 1], [1, 2]]) / 3, "The entries off the diagonal change sign."),
        ],
        hints=[
            "The inverse of [[a, b], [c, d]] is [[d, −b], [−c, a]] divided by ad − bc.",
            "Or let SymPy do it: a `sp.Matrix` has the method `.inv()`.",
        ],
    ),
    Function(
        "variance",
        answer=lambda values: np.mean((values - np.mean(values)) ** 2),
        inputs=lambda rng: [(rng.normal(3, 2, size).round(1),) for size in (3, 5, 50)],
        mistakes=[
            Mistake(np.std, "This is the standard deviation, the variance's square root."),
            Mistake(lambda values: np.mean(values**2), "Subtract the mean before you square."),
            Mistake(
                lambda values: np.var(values, ddof=1), "This divides by n − 1. Here, divide by n."
            ),
            Mistake(
                lambda values: np.sum((values - values.mean()) ** 2),
                "This is the sum of the squared distances. Take their mean.",
            ),
        ],
        hints=[
            "`values - values.mean()` is the array of distances from the mean.",
            "Square that array with `**2`, take its `.mean()`, and `return` the result.",
        ],
    ),
    Choice(
        "notation",
        answer="b",
        options={
            "a": "That would be N(0, 16). In our formulas the second argument is a variance.",
            "b": "Formulas give the variance and NumPy takes the sd. Mixing them is a common bug.",
            "c": "This squares the 4, but NumPy wants a standard deviation.",
        },
        hints=["What is the standard deviation of N(0, 4)?", "NumPy's `scale` is an sd."],
    ),
    Written(
        "goal",
        points=1,
        hints=[
            "There is no wrong answer. Think of a quantity that you cannot measure directly.",
            "What data would tell you something about it?",
        ],
    ),
]
