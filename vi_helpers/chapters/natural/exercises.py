"""Mark scheme for 08_natural_gradient: metrics, Fisher matrices and natural parameters."""

import numpy as np
import sympy as sp

from vi_helpers.chapters.natural.optional_exercises import FURTHER
from vi_helpers.checking import Choice, Derivation, Formula, Function, Mistake, Written
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.natural import natural_gradient

NOTEBOOK = "08_natural_gradient"

m, dm, ds, lat, g1, g2, eta1, xbar = sp.symbols("m dm ds lat g1 g2 eta1 xbar", real=True)
s, R, lam, n, sigma, sigma0 = sp.symbols("s R lambda n sigma sigma0", positive=True)
eta2 = sp.Symbol("eta2", negative=True)
precision = 1 / sigma0**2 + n / sigma**2


def natural_step(phi: Array, scores: Array, gradient: Array, rho: float) -> Array:
    return phi + rho * np.linalg.solve(second_moment(scores), gradient)


def second_moment(scores: Array) -> Array:
    return scores.T @ scores / len(scores)


EXERCISES = [
    Choice(
        "predict",
        answer=None,
        options={
            "a": "So you expect equal steps to be equal changes. The figure has the answer.",
            "b": "So you expect the wide q to change more. The figure has the answer.",
            "c": "So you expect the KL to grow as 1/s. The figure has the answer.",
            "d": "So you expect the KL to grow as 1/s². The figure has the answer.",
        },
        hints=["Any guess earns the point.", "Sketch both pairs. How much does each overlap?"],
    ),
    Formula(
        "globe_metric",
        answer=sp.diag(R**2 * sp.cos(lat) ** 2, R**2),
        mistakes=[
            Mistake(sp.diag(R * sp.cos(lat), R), "These are lengths. G gives a squared length."),
            Mistake(sp.diag(R**2, R**2), "A step east is shorter near a pole than at the equator."),
            Mistake(
                sp.diag(R**2, R**2 * sp.cos(lat) ** 2),
                "The order is longitude, then latitude. Which step shortens near the pole?",
            ),
            Mistake(
                sp.diag(R**2 * sp.sin(lat) ** 2, R**2),
                "Latitude is zero at the equator, where a step east is at its longest.",
            ),
        ],
        hints=[
            "An arc's length is its circle's radius times its angle. Find both steps' lengths.",
            "East and north are at right angles, so the squares add, with no cross term.",
        ],
    ),
    Formula(
        "local_kl",
        answer=dm**2 / (2 * s**2) + ds**2 / s**2,
        mistakes=[
            Mistake(
                dm**2 / (2 * s**2) + 3 * ds**2 / (2 * s**2),
                "The logarithm has a second-order term too.",
            ),
            Mistake(
                dm**2 / (2 * s**2) - ds**2 / (2 * s**2),
                "A KL is never negative. Expand 1/(1 + u)² to second order as well.",
            ),
            Mistake(
                (dm**2 + ds**2) / (2 * s**2),
                "The term in ds² has two sources: the logarithm, and the fraction. Add them again.",
            ),
            Mistake(dm**2 / s**2 + 2 * ds**2 / s**2, "This is twice the KL."),
            Mistake(
                sp.log(1 + ds / s) + (s**2 + dm**2) / (2 * (s + ds) ** 2) - sp.Rational(1, 2),
                "This is the exact KL. Expand it, and keep the terms up to second order.",
            ),
        ],
        hints=[
            "With u = ds/s, the KL is log(1 + u) + (1 + dm²/s²)/(2(1 + u)²) − ½.",
            "dm² is of second order already, so drop its products with u. The terms in u cancel.",
        ],
    ),
    Formula(
        "fisher_normal",
        answer=sp.diag(1 / s**2, 2),
        mistakes=[
            Mistake(sp.diag(1 / s**2, 2 / s**2), "This is F for (m, s). Here φ₂ is log s."),
            Mistake(sp.diag(1 / s**2, 3), "The second entry of the score is ε² − 1, and not ε²."),
            Mistake(sp.diag(s**2, sp.Rational(1, 2)), "This is the inverse of F."),
            Mistake(sp.diag(1 / s**2, 4), "(ε² − 1)² has a cross term."),
            Mistake(sp.diag(1 / s**2, 0), "E ε⁴ is not the square of E ε²."),
        ],
        hints=[
            "Multiply the entries of the score in pairs, and take the mean of each product.",
            "The off-diagonal entry has only odd powers of ε. For the last, expand (ε² − 1)².",
        ],
    ),
    Formula(
        "fisher_poisson",
        answer=1 / lam,
        mistakes=[
            Mistake(lam, "This is the variance of z, which is F for log λ. The parameter is λ."),
            Mistake(1 / lam**2, "The variance of z is not 1."),
            Mistake(0, "This is the mean of the score. F is the mean of its square."),
        ],
        hints=[
            "Differentiate log q in λ, and write the result over a common denominator.",
            "E(z − λ)² is the variance of a Poisson.",
        ],
    ),
    Formula(
        "direction",
        answer=[s**2 * g1, g2 / 2],
        mistakes=[
            Mistake([g1 / s**2, 2 * g2], "This is F∇. A narrow q would take the longest steps."),
            Mistake([s**2 * g1, s**2 * g2 / 2], "This uses F for (m, s). Here φ₂ is log s."),
            Mistake([s * g1, g2 / sp.sqrt(2)], "This divides by the square root of F."),
        ],
        hints=[
            "Use F from Exercise #fisher_normal.",
            "To invert a diagonal matrix, invert each entry.",
        ],
    ),
    Function(
        "natural_step",
        answer=natural_step,
        inputs=lambda rng: [
            (np.zeros(2), np.array([[1.0, 2], [-1, 0], [0, -2]]), np.array([1.0, 3]), 0.5),
            (rng.normal(size=3), rng.normal(size=(20, 3)), rng.normal(size=3), 0.1),
        ],
        rebuilds=[natural_gradient],
        mistakes=[
            Mistake(
                lambda phi, h, g, rho: phi + rho * second_moment(h) @ g,
                "This is F∇. The step must be short in the directions where F is large.",
            ),
            Mistake(
                lambda phi, h, g, rho: phi + rho * g / np.diag(second_moment(h)),
                "This uses only the diagonal of F. Solve with the whole matrix.",
            ),
            Mistake(
                lambda phi, h, g, rho: natural_step(phi, h, g, rho / len(h)),
                "F is a mean over the draws, and this sums over them.",
            ),
            Mistake(
                lambda phi, h, g, rho: phi + rho * np.linalg.solve(np.cov(h.T), g),
                "`np.cov` subtracts the sample mean, and divides by S − 1. The score's mean is "
                "known to be zero, so take the plain mean of the outer products.",
            ),
            Mistake(
                lambda phi, h, g, rho: phi + rho * (1 / second_moment(h)) @ g,
                "`1 / F` inverts each entry, which is not the inverse of the matrix.",
            ),
            Mistake(
                lambda phi, h, g, rho: natural_step(phi, h, g, rho) - phi,
                "This is the step. Return φ after the step.",
            ),
            Mistake(lambda phi, h, g, rho: natural_step(phi, h, g, -rho), "The sign is wrong."),
        ],
        hints=[
            "`scores.T @ scores` adds up the outer product of each row with itself.",
            "`np.linalg.solve(F, gradient)` is F⁻¹∇, with no need to form the inverse.",
        ],
    ),
    Formula(
        "natural_parameters",
        answer=[m / s**2, -1 / (2 * s**2)],
        mistakes=[
            Mistake([m / s**2, 1 / s**2], "η₂ is the whole coefficient of z², with its sign."),
            Mistake(
                [m / s**2, 1 / (2 * s**2)],
                "Check the sign. The density must fall when |z| is large.",
            ),
            Mistake([m / (2 * s**2), -1 / (2 * s**2)], "The cross term of (z − m)² has a 2."),
            Mistake([-m / s**2, -1 / (2 * s**2)], "The term with z has two minus signs."),
            Mistake([m, s**2], "These are the usual parameters. What multiplies z, and z²?"),
        ],
        hints=["Expand −(z − m)²/(2s²).", "Read off the coefficients of z and of z²."],
    ),
    Formula(
        "log_normaliser",
        answer=-(eta1**2) / (4 * eta2) - sp.log(-2 * eta2) / 2,
        up_to_constant_in=[eta1, eta2],
        mistakes=[
            Mistake(-(eta1**2) / (4 * eta2), "The density's own normaliser has an s in it too."),
            Mistake(
                eta1**2 / (4 * eta2) + sp.log(-2 * eta2) / 2,
                "These are the remaining terms of log q, but A enters with a minus sign.",
            ),
            Mistake(-(eta1**2) / (4 * eta2) - sp.log(-2 * eta2), "log s is half of log s²."),
        ],
        hints=[
            "Collect the terms of log q that have no z, in m and s. They make up −A.",
            "Solve Exercise #natural_parameters for s² and for m, and substitute. "
            "Remember that η₂ is negative.",
        ],
    ),
    Formula(
        "unit_step",
        answer=[n * xbar / sigma**2, -precision / 2],
        mistakes=[
            Mistake([n * xbar / sigma**2, -n / (2 * sigma**2)], "The prior has a term in z² too."),
            Mistake(
                [xbar / sigma**2, -(1 / sigma0**2 + 1 / sigma**2) / 2],
                "This counts one measurement. Each of the n adds its own terms.",
            ),
            Mistake([n * xbar / sigma**2, precision], "The second entry is the precision, not η₂."),
            Mistake(
                [n * xbar / sigma**2 / precision, 1 / precision],
                "These are the mean and the variance. Give the natural parameters.",
            ),
        ],
        hints=[
            "A step of size 1 reaches η̂, so you need only the log joint's coefficients.",
            "Expand −z²/(2σ₀²) − Σ(xᵢ − z)²/(2σ²), and use Σxᵢ = n x̄.",
        ],
    ),
    Choice(
        "invariance",
        answer="c",
        options={
            "a": "The gradient changes with the coordinates, but F does too. Look at the figure.",
            "b": "A straight step in s is not straight in log s. Does that matter if it is long?",
            "c": "The direction is the same, but a long step depends on the coordinates.",
            "d": "F has 2/s² in one set of coordinates where it has 2 in the other.",
        },
        hints=[
            "The figure used ρ = 0.01. Try a large ρ in the widget, and change the coordinates.",
            "One moves s to s(1 + ρg₂/2), and the other to s·exp(ρg₂/2).",
        ],
    ),
    Written(
        "explain",
        hints=[
            "½ δᵀFδ came from a Taylor expansion. For which steps does it hold?",
            "If one noisy step makes s tiny, what does Exercise #direction say about the next "
            "steps in m?",
        ],
    ),
    Derivation(
        "derive_coin",
        optional=True,
        given=[
            "q(z) = Bernoulli(r)",
            "h(z) = d/dr (z log r + (1 - z) log(1 - r))",
            "F = E_q[h(z)^2]",
        ],
        start="E_q[h(z)^2]",
        end="1/(r (1 - r))",
        hints=[
            "Find h(z) on a row of its own, and put it over one denominator.",
            "Its numerator is z − r, whose mean square is the variance of a coin.",
        ],
        remark="So the natural gradient is r(1 − r) times the ordinary one: smaller near 0 and 1.",
    ),
    *FURTHER,
]
