"""Mark scheme for 11_mixtures: coordinate ascent for a Bayesian mixture of Gaussians."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

from vi_helpers.chapters.mixture.optional_exercises import FURTHER
from vi_helpers.checking import Choice, Formula, Function, Mistake, Written
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.normal_wishart import NormalWishart
from vi_helpers.models import mixture

NOTEBOOK = "11_mixtures"

x, m, m0, xbar = sp.symbols("x m m0 xbar", real=True)
alpha0, alpha1, alpha2, alpha3 = sp.symbols("alpha:4", positive=True)
kappa, kappa0, nu, C, N, K = sp.symbols("kappa kappa0 nu C N K", positive=True)
total, psi = alpha1 + alpha2 + alpha3, sp.digamma
Update = tuple[Array, float, float, Array]
LOGS = "These are the logs of the responsibilities."


def responsibilities(scores: Array) -> Array:
    return mixture.normalise(scores)[0]


def by_rows(odds: Array) -> Array:
    return odds / odds.sum(axis=1, keepdims=True)


def some_scores(rng: np.random.Generator) -> Iterator[tuple[Array]]:
    yield (rng.uniform(-4, -1, (3, 3)).round(2),)
    yield (rng.uniform(-4, -1, (2, 3)).round(2) - 2000,)
    yield (rng.uniform(-4, -1, (4, 2)).round(2) - np.array([[0], [2000], [0], [5000]]),)
    yield (np.array([[-2000.0, -2001, -6000], [-6000, -2000, -5000]]),)


def update(points: Array, r: Array, m0: Array, kappa0: float, nu0: float, C0: Array) -> Update:
    q = NormalWishart(m0, kappa0, nu0, C0).update(points, r)
    return q.mean, q.kappa, q.nu, q.scatter


def some_components(rng: np.random.Generator) -> Iterator[tuple[Any, ...]]:
    """The last has no points."""
    for n, dim, share in [(3, 2, 1), (7, 3, 1), (4, 2, 0)]:
        points, r = rng.normal(3, 1, (n, dim)).round(2), share * rng.uniform(0.1, 0.9, n).round(2)
        yield points, r, rng.uniform(-1, 0, dim).round(2), 0.5, dim + 1.0, np.eye(dim) + 0.5


def through_the_average(points: Array, r: Array, *prior: Any) -> Update:
    mean, kappa, nu, scatter = update(points, r, *prior)
    undefined = 0 * (r @ points / r.sum())
    return mean + undefined, kappa, nu, scatter + undefined


def without_the_shift(points: Array, r: Array, m0: Array, kappa0: float, *rest: Any) -> Update:
    mean, kappa, nu, scatter = update(points, r, m0, kappa0, *rest)
    return mean, kappa, nu, scatter - kappa0 * np.outer(mean - m0, mean - m0)


def scatter_weighted_by(power: int) -> Any:
    def mistaken(points: Array, r: Array, *prior: Any) -> Update:
        mean, kappa, nu, scatter = update(points, r, *prior)
        return mean, kappa, nu, scatter + (r**power - r) * (points - mean).T @ (points - mean)

    return mistaken


def inner_for_outer(points: Array, r: Array, m0: Array, kappa0: float, *rest: Any) -> Update:
    mean, kappa, nu, scatter = without_the_shift(points, r, m0, kappa0, *rest)
    return mean, kappa, nu, scatter + kappa0 * (mean - m0) @ (mean - m0)


def entrywise_for_outer(points: Array, r: Array, m0: Array, kappa0: float, *rest: Any) -> Update:
    mean, kappa, nu, scatter = without_the_shift(points, r, m0, kappa0, *rest)
    return mean, kappa, nu, scatter + kappa0 * (mean - m0) ** 2


def counting_rows(points: Array, r: Array, *prior: Any) -> Update:
    mean, kappa, nu, scatter = update(points, r, *prior)
    return mean, kappa + len(r) - r.sum(), nu + len(r) - r.sum(), scatter


EXERCISES = [
    Formula(
        "log_weight",
        answer=psi(alpha1) - psi(total),
        mistakes=[
            Mistake(
                sp.log(alpha1 / total),
                "This is log E[π₁]. The log is curved, so the expectation cannot move inside it.",
            ),
            Mistake(psi(alpha1), "α₁ is in the denominator of B as well, inside the sum."),
            Mistake(
                psi(alpha1) / psi(total), "Take the log first: a quotient becomes a difference."
            ),
            Mistake(-psi(alpha2) - psi(alpha3), "ψ of a sum is not the sum of the ψs."),
            Mistake(psi(alpha1) - psi(alpha2 + alpha3), "B's denominator sums all three α."),
            Mistake(
                psi(alpha1 / total), "Unlike the log, ψ does not turn a difference into a ratio."
            ),
        ],
        hints=[
            "Write log B(α) as a sum of four log Γ terms. Which of them contain α₁?",
            "The derivative of log Γ(u) in α₁ is ψ(u) times the derivative of u.",
        ],
    ),
    Formula(
        "expected_square",
        answer=nu * (x - m) ** 2 / C + 1 / kappa,
        mistakes=[
            Mistake(
                nu * (x - m) ** 2 / C,
                "This puts the means in for μ and Λ. But μ is uncertain, and E[μ²] is not m².",
            ),
            Mistake(
                nu * ((x - m) ** 2 + 1 / kappa) / C,
                "Given Λ, the variance of μ is 1/(κΛ), and not 1/κ.",
            ),
            Mistake(nu * C * (x - m) ** 2 + 1 / kappa, "A larger C means a smaller precision."),
            Mistake(nu * (x - m) ** 2 / C + kappa, "κΛ is the precision of μ, not its variance."),
        ],
        hints=[
            "Hold Λ fixed at first. The mean of a square is the squared mean plus the variance.",
            "Multiply by Λ, and see it cancel in one term. Then average the other over Λ.",
        ],
    ),
    Function(
        "responsibilities",
        answer=responsibilities,
        inputs=some_scores,
        rebuilds=[mixture.normalise],
        mistakes=[
            Mistake(
                lambda scores: by_rows(np.exp(scores)),
                "This is right on paper. But exp(−2000) underflows to 0, so a point far from every "
                "component gets 0/0. What can be added to a row without changing its result?",
            ),
            Mistake(
                lambda scores: by_rows(np.exp(scores - scores.max())),
                "One shift for the whole array protects only the best point. A far point's row "
                "still underflows to 0/0.",
            ),
            Mistake(
                lambda scores: by_rows(np.exp(scores - scores.mean(axis=1, keepdims=True))),
                "When the scores in a row are far apart, this shift leaves some far above zero, "
                "and exp overflows. Which shift leaves none above zero?",
            ),
            Mistake(
                lambda scores: responsibilities(scores.T).T,
                "Here each column sums to 1. It is each point that is shared among the components.",
            ),
            Mistake(
                lambda scores: by_rows(np.exp(scores) + 1e-300),
                "A tiny constant hides the 0/0, but then a far point is shared equally, whatever "
                "its scores. What can be added to a row of scores without changing its result?",
            ),
            Mistake(by_rows, "The scores are logs. They must be exponentiated."),
            Mistake(lambda scores: scores - np.logaddexp.reduce(scores, 1, keepdims=True), LOGS),
            Mistake(lambda scores: np.log(responsibilities(scores)), LOGS),
        ],
        hints=[
            "Adding one number to a whole row multiplies its numerators and denominator alike.",
            "Shift each row so that its largest score is 0. With `axis=1, keepdims=True`, a row's "
            "maximum or sum keeps a shape that broadcasts.",
        ],
    ),
    Formula(
        "concentration",
        answer=alpha0 + N,
        mistakes=[
            Mistake(alpha0 + N - 1, "This is the power of πₖ. A Dirichlet's power is αₖ − 1."),
            Mistake(N, "The prior's term is missing. With no points, q(π) must be the prior."),
            Mistake(alpha0 + N + 1, "The prior's power of πₖ is α₀ − 1, and not α₀."),
            Mistake(alpha0 * N, "Multiplying two powers of πₖ adds their exponents."),
        ],
        hints=[
            "π appears in log p(π) and in each log p(zᵢ | π). Average the latter over q(zᵢ).",
            "Collect the coefficient of log πₖ, and compare it with a Dirichlet's log density.",
        ],
    ),
    Formula(
        "centre",
        answer=(kappa0 * m0 + N * xbar) / (kappa0 + N),
        mistakes=[
            Mistake(xbar, "This leaves out the prior. What should a component with no points get?"),
            Mistake(kappa0 * m0 + N * xbar, "Divide by the coefficient of μ² to find the centre."),
            Mistake((kappa0 * m0 + xbar) / (kappa0 + N), "Σᵢ rᵢ xᵢ is N times the average x̄."),
            Mistake(
                (N * m0 + kappa0 * xbar) / (kappa0 + N),
                "The weights are swapped: more points should move the centre towards x̄.",
            ),
        ],
        hints=[
            "A quadratic is centred where its derivative is zero.",
            "Differentiate the bracket in μ. Then use Σᵢ rᵢ = N and Σᵢ rᵢ xᵢ = N x̄.",
        ],
    ),
    Function(
        "update",
        answer=update,
        inputs=some_components,
        keeps={
            "points": "the data",
            "r": "the responsibilities",
            "m0": "its prior",
            "C0": "its prior",
        },
        rebuilds=[NormalWishart.update],
        mistakes=[
            Mistake(
                through_the_average,
                "This fails only for a component with no points, where x̄ is 0/0. "
                "Can you reach N x̄ without dividing?",
            ),
            Mistake(
                lambda points, r, *prior: update(points, np.ones(len(r)), *prior),
                "Every point is counted in full. Point i counts rᵢ times.",
            ),
            Mistake(scatter_weighted_by(0), "In C, each point's outer product needs its weight."),
            Mistake(
                scatter_weighted_by(2),
                "In C, both factors of the outer product are weighted, which gives rᵢ².",
            ),
            Mistake(without_the_shift, "C lacks the term for how far m has moved from m₀."),
            Mistake(
                inner_for_outer,
                "C's last term is one number here. `.T` does nothing to a flat array, so `@` "
                "gives the inner product: use `np.outer`.",
            ),
            Mistake(
                entrywise_for_outer,
                "C's last term is a flat array of squares here. For the matrix, use `np.outer`.",
            ),
            Mistake(counting_rows, "In κ and ν, N is the sum of the rᵢ, not the number of rows."),
        ],
        hints=[
            "`r.sum()` is N, and `r @ points` is Σᵢ rᵢ xᵢ. Find κ and m before C.",
            "With `offsets = points - m`, the sum in C is `(r * offsets.T) @ offsets`.",
        ],
    ),
    Choice(
        "symmetry",
        answer="c",
        options={
            "a": "Something would have to make the two differ. Compare their updates' inputs.",
            "b": "The larger one would grow, but which is larger? Compare their N after a sweep.",
            "c": "Equal responsibilities give equal components, which give equal responsibilities.",
            "d": "Each step maximises the ELBO over one factor, from any start. It cannot fall.",
        },
        hints=[
            "Imagine calling your `update` for each component. What differs between the calls?",
            "If two components are the same, how do their scores for a point compare?",
        ],
    ),
    Choice(
        "predict",
        answer=None,
        options={
            "a": "So you expect more components always to fit better. Now run the next cell.",
            "b": "So you expect the extra ones to specialise. Now run the next cell.",
            "c": "So you expect the ELBO to penalise each one in use. Now run the next cell.",
            "d": "So you expect the prior to outweigh the data. Now run the next cell.",
        },
        hints=[
            "Any guess earns the point.",
            "Look at the ELBO's KL terms. What is the KL of a component that holds no points?",
        ],
    ),
    Written(
        "explain",
        hints=[
            "What does a component in use add to the ELBO's KL terms? What does an empty one add?",
            "Follow a component that loses a few points through one more sweep: α, then its score.",
        ],
    ),
    Formula(
        "gap",
        answer=sp.log(sp.factorial(K)),
        mistakes=[
            Mistake(sp.log(K), "Every ordering of the K labels is a mode. Count them for K = 3."),
            Mistake(K * sp.log(K), "No two clusters can take the same label."),
            Mistake(-sp.log(sp.factorial(K)), "A KL is never negative. Which is larger, q or p?"),
            Mistake(sp.factorial(K), "This is the ratio q/p. The KL averages its log."),
            Mistake(0, "q has the shape of one mode, but all of its mass is there. Is all of p's?"),
        ],
        hints=[
            "In how many ways can K labels be given to K clusters? Each is a mode of equal mass.",
            "Wherever q has mass, p is q divided by the number of modes. Put that in E_q log(q/p).",
        ],
    ),
    *FURTHER,
]
