"""Mark scheme for my_chapter. List the exercises in the notebook's order."""

import numpy as np
import sympy as sp

from vi_helpers.checking import Formula, Function, Mistake, Written

NOTEBOOK = "my_chapter"

k, n = sp.symbols("k n", positive=True)

EXERCISES = [
    Formula(
        "posterior_mean",
        answer=(k + 1) / (n + 2),
        mistakes=[
            Mistake(k / n, "That is the posterior's peak. The prior moves the mean."),
            Mistake((k + 1) / (n + 1), "The prior adds a tail as well as a head."),
        ],
        hints=["The posterior is a beta distribution.", "Beta(a, b) has the mean a/(a + b)."],
    ),
    Function(
        "log_likelihood",
        answer=lambda theta, k, n: k * np.log(theta) + (n - k) * np.log(1 - theta),
        inputs=lambda rng: [(0.25, 1, 3), (rng.uniform(0.1, 0.9), 7, 20)],
        mistakes=[
            Mistake(lambda theta, k, n: k * np.log(theta), "The tails count too."),
            Mistake(lambda theta, k, n: theta**k * (1 - theta) ** (n - k), "Take its log."),
        ],
        hints=["The tosses are independent.", "There are n − k tails."],
    ),
    Written(
        "explain",
        hints=["Put k = 0 in Exercise #posterior_mean.", "What would a probability of 0 claim?"],
    ),
]
