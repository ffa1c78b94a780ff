"""Mark scheme for 03_gaussian_mean_field: x = y₁ + y₂ + n, all three standard normal."""

from collections.abc import Iterator

import numpy as np
import sympy as sp

from vi_helpers.chapters.mean_field.optional_exercises import FURTHER
from vi_helpers.checking import Choice, Derivation, Formula, Function, Mistake, Written
from vi_helpers.inference import Gaussian, mean_field
from vi_helpers.inference.arrays import Array

NOTEBOOK = "03_gaussian_mean_field"

x, y1, y2, m1, m2 = sp.symbols("x y1 y2 m1 m2", real=True)
third = sp.Rational(1, 3)
squares, products = 2 * y1**2 + 2 * y2**2 + x**2, y1 * y2 - y1 * x - y2 * x


def update(name: str, other_mean: sp.Symbol, other_variable: sp.Symbol) -> Formula:
    """The updates of m₁ and m₂ mirror each other."""
    return Formula(
        name,
        answer=(x - other_mean) / 2,
        mistakes=[
            Mistake(
                (x + other_mean) / 2,
                "Look at the sign of the y₁y₂ term: the more of x that one cause explains, "
                "the less is left for the other.",
            ),
            Mistake(
                (x - other_mean / 2) / 2,
                "The y₁y₂ term is counted once. It arises twice, from both sides of the diagonal.",
            ),
            Mistake(
                (x - other_variable) / 2,
                f"`{other_variable}` is still here. The expectation replaces it by its mean.",
            ),
            Mistake(x - other_mean, "This is the linear coefficient, m/σ². Solve that for m."),
            Mistake(
                x / 3, "That is the exact posterior's mean. An update depends on the other factor."
            ),
            Mistake(2 * (x - other_mean), "The linear coefficient is m/σ², so multiply it by σ²."),
        ],
        hints=[
            "Which terms of this factor's log are linear in its own variable?",
            "In a normal's log density, y has the coefficient m/σ², and you have found σ².",
        ],
    )


def sweep(means: Array, mu: Array, precision: Array) -> Array:
    return mean_field.sweep(means, Gaussian(mu, np.linalg.inv(precision)))


def parallel_sweep(means: Array, mu: Array, precision: Array) -> Array:
    return means - precision @ (means - mu) / np.diag(precision)


def sweep_with_own_term(means: Array, mu: Array, precision: Array) -> Array:
    for i, row in enumerate(precision):
        means[i] = mu[i] - row @ (means - mu) / row[i]
    return means


def sweep_with_plus(means: Array, mu: Array, precision: Array) -> Array:
    return sweep(means, mu, 2 * np.diag(np.diag(precision)) - precision)


def sweep_without_dividing(means: Array, mu: Array, precision: Array) -> Array:
    for i, row in enumerate(precision):
        means[i] = mu[i] - np.delete(row * (means - mu), i).sum()
    return means


def sweep_without_centring(means: Array, mu: Array, precision: Array) -> Array:
    for i, row in enumerate(precision):
        means[i] = mu[i] - np.delete(row * means, i).sum() / row[i]
    return means


def targets(rng: np.random.Generator) -> Iterator[tuple[Array, Array, Array]]:
    for dim in (2, 3, 5):
        coupling = rng.choice([-1.0, -0.5, 0.5, 1.0], (dim, dim))
        precision = np.triu(coupling, 1) + np.triu(coupling, 1).T + np.diag(dim + np.arange(dim))
        yield rng.uniform(1, 3, dim).round(1), rng.uniform(-2, -0.5, dim).round(1), precision


EXERCISES = [
    Formula(
        "mean",
        answer=[0, 0, 0],
        mistakes=[
            Mistake([0, 0, x], "Nothing has been observed yet: x is random too, and has a mean."),
            Mistake(
                [0, 0, y1 + y2], "That is the mean of x given y₁ and y₂. Average over them too."
            ),
            Mistake([1, 1, 3], "These are variances. In N(0, 1) the mean comes first."),
            Mistake(
                [0, 0, 3], "The reading of 3 was only an example. Nothing has been observed yet."
            ),
        ],
        hints=[
            "The means of y₁, y₂ and n are stated in the model.",
            "The expectation of a sum is the sum of the expectations.",
        ],
    ),
    Formula(
        "covariance",
        answer=[[1, 0, 1], [0, 1, 1], [1, 1, 3]],
        mistakes=[
            Mistake([[1, 0, 1], [0, 1, 1], [1, 1, 2]], "Var x leaves out the noise n."),
            Mistake(
                [[1, 0, 0], [0, 1, 0], [0, 0, 3]],
                "The variances are right, but x contains y₁ and y₂, so it varies with them.",
            ),
            Mistake(
                [[2, 1, -1], [1, 2, -1], [-1, -1, 1]],
                "This is the precision Σ⁻¹, the inverse of what was asked.",
            ),
            Mistake(
                [[1, 0, 1], [0, 1, 1], [1, 1, 1]],
                "The last entry is the variance of x given y₁ and y₂. Here they vary too.",
            ),
            Mistake(
                sp.eye(3), "This is the covariance of (y₁, y₂, n). The third variable here is x."
            ),
        ],
        hints=[
            "Variances of independent variables add. How many such terms does x have?",
            "cov(y₁, x) = cov(y₁, y₁) + cov(y₁, y₂) + cov(y₁, n). Which of those are zero?",
        ],
    ),
    Formula(
        "posterior_mean",
        answer=[x / 3, x / 3],
        mistakes=[
            Mistake(
                [x / 2, x / 2], "This gives all of x to y₁ and y₂. The noise takes a share too."
            ),
            Mistake([3 * x, 3 * x], "The formula has Σ_bb⁻¹: divide by Var x."),
            Mistake([0, 0], "That is the mean before x is seen. Add the term that depends on x."),
            Mistake([1, 1], "That is right for a reading of 3. Give it for any `x`."),
            Mistake([x, x], "The factor Σ_bb⁻¹ is missing, and Var x is not 1."),
        ],
        hints=[
            "Take a = (y₁, y₂) and b = x. Then Σ_ab is a column of two, and Σ_bb is a number.",
            "Σ_ab is the top of Σ's last column, and Σ_bb is its bottom entry. Both means are 0.",
        ],
    ),
    Formula(
        "posterior_covariance",
        answer=sp.Matrix([[2, -1], [-1, 2]]) / 3,
        mistakes=[
            Mistake(
                sp.Matrix([[2, 1], [1, 2]]) / 3,
                "Look at the sign off the diagonal. With x fixed, can y₁ and y₂ rise together?",
            ),
            Mistake(
                [[2, 1], [1, 2]], "This is the posterior's precision, the covariance's inverse."
            ),
            Mistake(
                sp.Matrix([[4, 1], [1, 4]]) / 3,
                "The second term is subtracted: seeing x cannot make us less sure.",
            ),
            Mistake(
                2 * third * sp.eye(2),
                "The variances are right. But a column times a row fills a whole 2 × 2 matrix.",
            ),
            Mistake(sp.Matrix([[1, -1], [-1, 1]]) / 2, "This takes Var x without the noise n."),
            Mistake(
                third * sp.eye(2),
                "This takes a row times a column. Σ_ab Σ_ba is a column times a row.",
            ),
        ],
        hints=[
            "Σ_aa is the top left 2 × 2 block of Σ.",
            "Σ_ab Σ_ba is a column times a row, so a 2 × 2 matrix. Divide it by Var x; subtract.",
        ],
    ),
    Formula(
        "log_joint",
        answer=-(squares + 2 * products) / 2,
        up_to_constant_in=[y1, y2],
        mistakes=[
            Mistake(
                -(squares + products) / 2,
                "Each product of two different variables arises twice, as Λᵢⱼ and as Λⱼᵢ.",
            ),
            Mistake(
                -(y1**2 + y2**2 + 3 * x**2 + 2 * y1 * x + 2 * y2 * x) / 2,
                "This uses the covariance Σ. The exponent has its inverse.",
            ),
            Mistake(-(squares + 2 * products), "The exponent's factor ½ is missing."),
            Mistake(
                -squares / 2, "This has only the diagonal of Σ⁻¹. The other entries are needed too."
            ),
            Mistake(
                -(squares + 2 * products) / 2 + y1 * y2,
                "The term in y₁y₂ is missing. Σ has a zero there, but its inverse does not.",
            ),
        ],
        hints=[
            "With v = (y₁, y₂, x) and Λ = Σ⁻¹, vᵀΛv is the sum of Λᵢⱼ vᵢ vⱼ over all nine entries.",
            "Three terms are squares. The other six come in equal pairs. Then multiply by −½.",
        ],
    ),
    Formula(
        "log_q1",
        answer=-(y1**2) + y1 * (x - m2),
        up_to_constant_in=[y1],
        mistakes=[
            Mistake(
                -(y1**2) + y1 * (x - y2),
                "y₂ is still here. Take the expectation over y₂, which leaves its mean m₂.",
            ),
            Mistake(
                -(y1**2) + y1 * (x + m2),
                "Look at the sign of the y₁y₂ term, once the −½ is multiplied in.",
            ),
            Mistake(
                -(y1**2) + y1 * (x - m2 / 2),
                "The y₁y₂ term is counted once. It arises twice, from both sides of the diagonal.",
            ),
            Mistake(-(y1**2) + y1 * x, "This takes E y₂ = 0, its prior mean. Under q₂ it is m₂."),
            Mistake(
                -(y1**2) / 2 + y1 * (x - m2),
                "Look at the coefficient of y₁²: the −½ multiplies the top left entry of Σ⁻¹.",
            ),
        ],
        hints=[
            "Remove every term of the log joint that has no y₁ in it: those are constants.",
            "One of the terms left has y₂. Under q₂ only y₂ is random, so E[y₁y₂] = y₁ E[y₂].",
        ],
    ),
    Formula(
        "variance",
        answer=sp.Rational(1, 2),
        mistakes=[
            Mistake(
                2 * third,
                "That is the exact posterior's variance of y₁. Read q₁'s own from log q₁.",
            ),
            Mistake(2, "That is the precision, 1/σ²."),
            Mistake(sp.sqrt(2) / 2, "That is the standard deviation. The variance was asked for."),
            Mistake(1, "The coefficient of y² is −1/(2σ²), not −1/σ²."),
        ],
        hints=["What multiplies y₁² in log q₁?", "Set that equal to −1/(2σ²), and solve for σ²."],
    ),
    update("update_m1", m2, y2),
    update("update_m2", m1, y1),
    Formula(
        "fixed_point",
        answer=x / 3,
        mistakes=[
            Mistake(
                x / 2, "That is m₁ after one update from m₂ = 0. But then m₂ moves, and m₁ again."
            ),
            Mistake(
                x, "Check the sign as you substitute: a larger value of one mean lowers the other."
            ),
            Mistake(
                (x - m2) / 2, "This is still the update. Eliminate m₂ with the other equation."
            ),
            Mistake([x / 3, x / 3], "These are both means. Give m₁ alone, with no brackets."),
            Mistake(1, "That is right for a reading of 3. Give it for any `x`."),
            Mistake(x / 4, "After you substitute, m₁ is on both sides. Collect its terms."),
        ],
        hints=[
            "At the fixed point both updates hold at once: two equations in m₁ and m₂.",
            "Substitute the equation for m₂ into the one for m₁, and collect the terms in m₁.",
        ],
    ),
    Choice(
        "compare",
        answer="c",
        options={
            "a": "A product q₁q₂ makes y₁ and y₂ independent. Are they, in the posterior?",
            "b": "Compare q₁'s variance with the top left entry of the posterior's covariance.",
            "c": "Its variance is 1/2, against the posterior's 2/3: q is too narrow.",
            "d": "Compare the fixed point with the posterior's mean, and then the variances.",
        },
        hints=[
            "Compare three things: the means, the variances and the covariance.",
            "You found the posterior's in Exercises #posterior_mean and #posterior_covariance, "
            "and q's in Exercises #variance and #fixed_point.",
        ],
    ),
    Written(
        "explain",
        hints=[
            "Look back at how you found log q₁. What kind of function of y₁ was it, and why?",
            "For the width: fix y₂ in the figure, and see how far y₁ can vary within the contours.",
        ],
    ),
    Function(
        "sweep",
        answer=sweep,
        inputs=targets,
        keeps={"mu": "the target's mean", "precision": "the target's precision"},
        rebuilds=[mean_field.sweep, mean_field.update_mean],
        mistakes=[
            Mistake(
                parallel_sweep,
                "This updates every mean from the old values. Each update should see the ones "
                "before it: with three or more factors, a parallel sweep can diverge.",
            ),
            Mistake(
                sweep_with_own_term, "The sum includes j = i. Leave the factor's own term out."
            ),
            Mistake(sweep_with_plus, "The sum over the other factors has the wrong sign."),
            Mistake(sweep_without_dividing, "The sum is not divided by Λᵢᵢ."),
            Mistake(
                sweep_without_centring, "The sum is over Λᵢⱼ mⱼ here. Measure each mⱼ from its μⱼ."
            ),
            Mistake(
                lambda means, mu, precision: [sweep(means, mu, precision)[0], *means[1:]],
                "Only the first mean is updated. Is the `return` inside the loop?",
            ),
        ],
        hints=[
            "Copy `means`, loop over i, and overwrite entry i of the copy at once.",
            "With `row = precision[i]`, the sum over all j is `row @ (new - mu)`. "
            "Subtract its term for j = i.",
        ],
    ),
    Formula(
        "gap",
        answer=sp.log(4 * third) / 2,
        mistakes=[
            Mistake(sp.log(4 * third), "The formula's factor ½ is missing."),
            Mistake(
                -sp.log(4 * third) / 2,
                "A KL is never negative. Which determinant is in the numerator?",
            ),
            Mistake(
                third - sp.log(4 * third) / 2,
                "This is KL(p ‖ q). The order matters: the expectation is under q.",
            ),
            Mistake(0, "The KL is zero only if q is the posterior, and they differ in shape."),
            Mistake(1 + sp.log(4 * third) / 2, "The term −d is missing, and here d = 2."),
            Mistake(
                sp.log(2 * third) / 2,
                "A KL is never negative. For det Σq, multiply both of its variances.",
            ),
        ],
        hints=[
            "The means are equal, so their term vanishes. Σq is diagonal, so the trace is easy.",
            "Σp⁻¹ is the top left 2 × 2 block of the Σ⁻¹ in Exercise #log_joint. Use `sp.log`.",
        ],
    ),
    Derivation(
        "derive_joint",
        optional=True,
        given=[
            "i = 1..2",
            "y_1, y_2, n ~ N(0, 1)",
            "x = y_1 + y_2 + n",
            "Sigma = cov((y_1, y_2, x))",
        ],
        start="Sigma",
        end="[[1, 0, 1], [0, 1, 1], [1, 1, 3]]",
        hints=[
            "Give each entry that needs work a row of its own, as in `cov(y_1, x) = … = …`.",
            "Put y₁ + y₂ + n in place of x, and use linearity. End with `Sigma = [[…], […], […]]`.",
        ],
    ),
    Derivation(
        "derive_update",
        optional=True,
        given=[
            "p(y_1, y_2, x) = N(y_1; 0, 1) N(y_2; 0, 1) N(x; y_1 + y_2, 1)",
            "q_2(y_2)",
            "m_2 = E_{q_2}[y_2]",
            "m_1 = (x - m_2)/2",  # so that a row which states it is checked
            "log q_1(y_1) = E_{q_2}[log p(y_1, y_2, x)] + const",
        ],
        up_to_constant_in=["y_1"],
        start="log q_1(y_1)",
        end="log N(y_1; (x - m_2)/2, 1/2)",
        hints=[
            "Start from the rule, and put in the log joint of Exercise #log_joint.",
            "Take the expectation term by term, and then complete the square in y₁.",
        ],
        remark="It was checked for a q₂ of any shape. By symmetry, the update of q₂ is the same.",
    ),
    Derivation(
        "derive_fixed_point",
        optional=True,
        given=["m_1 = (x - m_2)/2", "m_2 = (x - m_1)/2"],
        start="m_1",
        end="x/3",
        hints=[
            "Put the second equation into the first, so that only m₁ and x are left.",
            "On a new row, collect the terms in m₁ on the left.",
        ],
    ),
    *FURTHER,
]
