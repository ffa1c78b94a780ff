"""Mark scheme for 13_your_own_model: log densities, Jacobians, and predictions from draws."""

import numpy as np
import sympy as sp

from vi_helpers.checking import (
    Case,
    Choice,
    Derivation,
    Formula,
    Function,
    LogDensity,
    Mistake,
    Written,
)
from vi_helpers.inference.arrays import Array
from vi_helpers.models import o_rings, student_t

NOTEBOOK = "13_your_own_model"

x, mu, u, w = sp.symbols("x mu u w", real=True)
sigma, nu, b = sp.symbols("sigma nu b", positive=True)
bracket = sp.log(1 + (x - mu) ** 2 / (nu * sigma**2))
pull = (nu + 1) * (x - mu) / (nu * sigma**2 + (x - mu) ** 2)
substituted = -sp.log(b) - sp.exp(u) / b
softplus = sp.log(1 + sp.exp(u))


def readings(rng: np.random.Generator) -> list[Case]:
    sizes = [(3, 2), (5, 7)]
    return [
        (rng.normal([25, 1.5], [5, 0.5], (draws, 2)).round(2), rng.normal(25, 9, n).round())
        for draws, n in sizes
    ]


def newcomb(z: Array, x: Array) -> Array:
    return student_t.log_density(z, x)


def t_terms(z: Array, x: Array) -> Array:
    return student_t.log_likelihood(x, z[:, :1], np.exp(z[:, 1:]), student_t.NU)


def flights(rng: np.random.Generator) -> list[Case]:
    """In the last case exp(η) overflows. The one before differs from it only in the size of z."""
    ordinary = [
        (rng.normal(-1, 1, (draws, 2)).round(2), rng.integers(50, 69, n), rng.integers(1, 3, n))
        for draws, n in [(3, 2), (5, 7)]
    ]
    far = np.array([[0.0, 0.0], [900.0, 1.0], [-900.0, 1.0]])
    two_flights = np.array([60, 75]), np.array([2, 0])
    return [*ordinary, (far / [900, 1], *two_flights), (far, *two_flights)]


def challenger(z: Array, temperature: Array, x: Array) -> Array:
    return o_rings.log_density(z, temperature, x)


def one_ring(z: Array, temperature: Array, x: Array) -> Array:
    five_rings = 5 * np.logaddexp(0, o_rings.log_odds(z, temperature)).sum(axis=1)
    return challenger(z, temperature, x) + five_rings


def overflowing(z: Array, temperature: Array, x: Array) -> Array:
    return challenger(z, temperature, x) + 0 * np.exp(o_rings.log_odds(z, temperature)).sum(axis=1)


def risk(z: Array, temperature: float) -> float:
    return o_rings.risk(z, temperature)


EXERCISES = [
    Choice(
        "predict",
        answer=None,
        options={
            "a": "So you expect heavy tails to make each reading less informative. Read on.",
            "b": "So you expect two readings in 66 to matter little. Read on.",
            "c": "So you expect that the outliers widen the normal model's interval. Read on.",
        },
        hints=[
            "Any guess earns the point.",
            "The interval's width is about 4σ/√n. What do the two outliers do to σ in each model?",
        ],
    ),
    Formula(
        "log_likelihood",
        answer=-sp.log(sigma) - (nu + 1) / 2 * bracket,
        up_to_constant_in=[mu, sigma],
        mistakes=[
            Mistake(-(nu + 1) / 2 * bracket, "The factor 1/σ is not a constant: σ is an unknown."),
            Mistake(-sp.log(sigma) + (nu + 1) / 2 * bracket, "The bracket's power is negative."),
            Mistake(sp.log(sigma) - (nu + 1) / 2 * bracket, "σ divides the density."),
        ],
        hints=[
            "The log of a product is a sum, and the log of a power is a multiple.",
            "There are three factors. Only one of them has neither μ nor σ in it.",
        ],
    ),
    Formula(
        "pull",
        answer=pull,
        mistakes=[
            Mistake(-pull, "The derivative of (x − μ)² in μ has a minus sign of its own."),
            Mistake(pull / 2, "The derivative of the square has a factor 2."),
            Mistake(
                (nu + 1) * (x - mu) / (nu * sigma**2),
                "The derivative of log g is g′/g, and this has g′ only.",
            ),
            Mistake(
                -(nu + 1) / 2 / sp.exp(bracket),
                "The derivative of log g is g′/g, and this has 1/g only.",
            ),
            Mistake((x - mu) / sigma**2, "This is the normal model's, which is the limit ν → ∞."),
        ],
        hints=[
            "Only the term with the bracket depends on μ.",
            "The derivative of log g is g′/g. Then multiply both g′ and g by νσ².",
        ],
        remark="Far from μ this falls back to zero, so an outlier has little influence.",
    ),
    Formula(
        "log_prior",
        answer=substituted + u,
        up_to_constant_in=[u],
        mistakes=[
            Mistake(substituted, "The log-Jacobian is missing: σ was only replaced by exp u."),
            Mistake(substituted - u, "The log-Jacobian has the wrong sign. Take dσ/du, not du/dσ."),
            Mistake(substituted + sp.exp(u), "This adds the Jacobian itself. Add its log."),
            Mistake(-u / b + u, "The prior is a density of σ. Evaluate it at σ, and not at u."),
            Mistake(-b * sp.exp(u) + u, "Here b is the prior's mean, and not its rate."),
        ],
        hints=[
            "Take the log of the prior density of σ, and write σ in terms of u.",
            "Here g(u) = exp u. Add log |g′(u)|, and simplify it.",
        ],
    ),
    Formula(
        "log_jacobian",
        answer=u - 2 * softplus,
        mistakes=[
            Mistake(2 * softplus - u, "The sign is wrong. Take dθ/du, not du/dθ."),
            Mistake(sp.exp(u) / (1 + sp.exp(u)) ** 2, "This is the Jacobian. Take its log."),
            Mistake(u - softplus, "This is log θ. Differentiate θ before you take the log."),
            Mistake(u, "That is for exp u. Each transform has its own Jacobian."),
        ],
        hints=[
            "Differentiate θ by the quotient rule.",
            "Two terms of the numerator cancel. Take the log of what is left, as a formula in u.",
        ],
        remark="This equals log θ + log(1 − θ).",
    ),
    LogDensity(
        "newcomb_log_density",
        answer=newcomb,
        inputs=readings,
        keeps={"z": "the draws", "x": "the data"},
        rebuilds=[student_t.log_density],
        mistakes=[
            Mistake(
                lambda z, x: newcomb(z, x) - z[:, 1],
                "This is too small by u: the log-Jacobian is missing.",
            ),
            Mistake(
                lambda z, x: newcomb(z, x) - 2 * z[:, 1], "The log-Jacobian has the wrong sign."
            ),
            Mistake(
                lambda z, x: newcomb(z, x) + (len(x) - 1) * z[:, 1],
                "Every reading has its own factor 1/σ, and there is only one Jacobian.",
            ),
            Mistake(
                lambda z, x: newcomb(z, x) + len(x) * z[:, 1],
                "The likelihood's factor 1/σ is missing.",
            ),
            Mistake(
                lambda z, x: newcomb(z, x) - t_terms(z, x).sum(axis=1) + t_terms(z, x).mean(axis=1),
                "This averages over the readings. Their log likelihoods add.",
            ),
            Mistake(
                lambda z, x: newcomb(z, x) + z[:, 0] ** 2 / (2 * 100**2),
                "The prior on μ is missing. It is weak, but it is part of the model.",
            ),
            Mistake(
                lambda z, x: newcomb(z, x) + z[:, 0] ** 2 * (1 / 100**2 - 1 / 100) / 2,
                "The prior on μ has sd 100, so its variance is 100².",
            ),
            Mistake(
                lambda z, x: newcomb(z, x) - (10 - 1 / 10) * np.exp(z[:, 1]),
                "In the prior on σ, b = 10 is the mean, and not the rate.",
            ),
            Mistake(
                lambda z, x: len(x) * newcomb(z, x) - (len(x) - 1) * t_terms(z, x).sum(axis=1),
                "The priors are inside the sum over the readings. Add them once, after it.",
            ),
            Mistake(
                lambda z, x: t_terms(z, x).sum(axis=1), "This is the likelihood, with no prior."
            ),
            Mistake(
                lambda z, x: newcomb(z, x).sum(),
                "This is one number, and each row of `z` needs its own. Sum along `axis=1` only.",
            ),
        ],
        hints=[
            "`mu, u = z[:, 0], z[:, 1]` have shape (draws,), and `x - mu[:, None]` has a row for "
            "each draw and a column for each reading.",
            "Sum Exercise #log_likelihood along `axis=1`, with σ = exp u. "
            "Add the log prior of μ, and Exercise #log_prior "
            "with b = 10, once each.",
        ],
    ),
    Choice(
        "unnoticed",
        answer="d",
        options={
            "a": "The steps converge to the best Gaussian for whatever function they are given.",
            "b": "Pareto k compares q with your function, and with nothing else.",
            "c": "The ELBO is computed from your function too, and the steps still raise it.",
            "d": "All three compare q with the function that you wrote, and not with the model "
            "that you meant.",
        },
        hints=[
            "Without the Jacobian, the function is still the log density of some posterior.",
            "What does each of the three take as its input?",
        ],
    ),
    LogDensity(
        "challenger_log_density",
        answer=challenger,
        inputs=flights,
        keeps={"z": "the draws", "temperature": "the data", "x": "the data"},
        rebuilds=[o_rings.log_density],
        mistakes=[
            Mistake(
                overflowing,
                "The algebra is right, but it overflows when η is large, and a fit may try such a "
                "value. Work with `np.logaddexp`, and never form θ or exp η.",
            ),
            Mistake(
                lambda z, temperature, x: challenger(z, temperature, 6 - x),
                "θ and 1 − θ are swapped. x counts the rings that were distressed.",
            ),
            Mistake(
                one_ring, "This counts one ring for each flight. How many were not distressed?"
            ),
            Mistake(
                lambda z, temperature, x: challenger(z, 10 * temperature + 70, x),
                "This uses the temperature as it is. Centre and scale it first.",
            ),
            Mistake(
                lambda z, temperature, x: challenger(z, temperature, x) + (z**2).sum(axis=1) / 200,
                "This is the likelihood, with no prior.",
            ),
            Mistake(
                lambda *case: o_rings.log_density(*case, prior_sd=10**0.5),
                "The priors have sd 10, so their variance is 10².",
            ),
        ],
        hints=[
            "With `alpha, beta = z[:, :1], z[:, 1:]` as columns, η has a row for each draw and a "
            "column for each flight.",
            "log θ = η − log(1 + exp η), and log(1 − θ) = −log(1 + exp η). A flight has x of the "
            "first and 6 − x of the second. Sum along `axis=1`, and add both priors.",
        ],
    ),
    Function(
        "risk",
        answer=risk,
        inputs=lambda rng: [
            (rng.normal([-3, -1], 0.5, (draws, 2)).round(2), temperature)
            for draws, temperature in [(3, 50.0), (40, 31.0), (40, 75.0)]
        ],
        keeps={"z": "the draws"},
        rebuilds=[o_rings.risk],
        mistakes=[
            Mistake(
                lambda z, temperature: risk(z.mean(axis=0, keepdims=True), temperature),
                "This averages α and β first, which discards their uncertainty. Average last.",
            ),
            Mistake(
                lambda z, temperature: 1 - (1 - o_rings.probability(z, temperature).mean()) ** 6,
                "This averages θ first. The six rings share one θ, and are independent only given "
                "it. Average last.",
            ),
            Mistake(
                lambda z, temperature: o_rings.probability(z, temperature).mean(),
                "This is the chance for one ring. There are six.",
            ),
            Mistake(
                lambda z, temperature: 6 * o_rings.probability(z, temperature).mean(),
                "This is the expected number of distressed rings, which can exceed 1.",
            ),
            Mistake(
                lambda z, temperature: 1 - risk(z, temperature),
                "This is the chance that none of the six is distressed.",
            ),
            Mistake(
                lambda z, temperature: risk(z, 10 * temperature + 70),
                "This uses the temperature as it is. Centre and scale it, as the model does.",
            ),
        ],
        hints=[
            "For one draw, find θ. What is the chance then that none of the six is distressed?",
            "Take the complement of that for every draw, and only then the mean.",
        ],
    ),
    Written(
        "advise",
        hints=[
            "Compare two gaps: that between q and the exact posterior, and the width of either.",
            "Where on the temperature axis are the data? What decides the curve at 31 °F?",
        ],
    ),
    Formula(
        "encoder",
        answer=w / (w**2 + sigma**2),
        mistakes=[
            Mistake(1 / w, "This inverts the decoder, and ignores the prior's pull towards zero."),
            Mistake(sigma**2 / (w**2 + sigma**2), "This is the best variance v. Give a."),
            Mistake(w / (w**2 + 1), "The noise has variance σ², and not 1."),
            Mistake(w / (w**2 + sigma), "The likelihood divides by the variance; σ is the sd."),
            Mistake(w * x / (w**2 + sigma**2), "This is q's mean, ax. Give a, which has no x."),
            Mistake(
                w / (w**2 - sigma**2), "The log prior has the same sign as the log likelihood."
            ),
        ],
        hints=[
            "Under q, E z² = (ax)² + v, and E (x − wz)² = (x − wax)² + w²v. The entropy has no a.",
            "Differentiate the two terms that contain a. The factor x² cancels.",
        ],
        remark="The same number is best for every x, including those not yet seen.",
    ),
    Derivation(
        "derive_student_t",
        optional=True,
        given=["tau ~ Gamma(nu/2, nu/2)"],
        start="E[N(x; 0, 1/tau)]",
        end="Gamma((nu + 1)/2)/(Gamma(nu/2) sqrt(pi nu)) (1 + x^2/nu)^(-(nu + 1)/2)",
        hints=[
            "Write the average as `int_0^infty ... dtau`, of the normal density times the gamma's.",
            "Collect the powers of τ, and the exponents. What is left is a gamma density without "
            "its constant, whose shape is (ν + 1)/2.",
        ],
        remark="So an outlier is a reading that drew a low precision, and so has less weight.",
    ),
]
