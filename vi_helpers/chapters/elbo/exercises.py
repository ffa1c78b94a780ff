"""Mark scheme for 02_kl_and_elbo: the KL divergence, and the bound that replaces it."""

from collections.abc import Callable, Iterator

import numpy as np
import sympy as sp

from vi_helpers.checking import (
    Choice,
    Derivation,
    Formula,
    Function,
    Mistake,
    RandomFunction,
    Written,
)
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.monte_carlo import monte_carlo_elbo
from vi_helpers.inference.on_grid import integral, kl_on_grid

NOTEBOOK = "02_kl_and_elbo"

x, m, mu = sp.symbols("x m mu", real=True)
s, sigma = sp.symbols("s sigma", positive=True)
E_log_q, E_log_prior, E_log_lik, log_evidence = sp.symbols(
    "E_log_q E_log_prior E_log_lik log_evidence", real=True
)
half = sp.Rational(1, 2)

square = (m - mu) ** 2 + s**2
gaussian_kl = sp.log(sigma / s) + square / (2 * sigma**2) - half
posterior_kl = E_log_q - E_log_lik - E_log_prior + log_evidence
fit = -sp.log(2 * sp.pi) / 2 - ((x - m) ** 2 + s**2) / 2
complexity = gaussian_kl.subs({mu: 0, sigma: 1})
toy_elbo = fit - complexity
toy_evidence = -sp.log(4 * sp.pi) / 2 - x**2 / 4

Rng = np.random.Generator
LogJoint = Callable[[Array], Array]


def grid_kl(q: Array, p: Array, grid: Array) -> float:
    return float(integral(q * np.log(q / p), grid))


def densities(rng: Rng) -> Iterator[tuple[Array, Array, Array]]:
    for grid in (np.linspace(-10, 10, 201), np.linspace(-11, 13, 801)):
        log_q = log_normal(grid, rng.uniform(0.5, 1), rng.uniform(0.6, 0.8))
        log_p = log_normal(grid, rng.uniform(-1, 0), rng.uniform(1.1, 1.3))
        yield np.exp(log_q), np.exp(log_p), grid


def terms(log_joint: LogJoint, m: float, s: float, n_draws: int, rng: Rng) -> Array:
    z = rng.normal(m, s, n_draws)
    return log_joint(z) - log_normal(z, m, s)


def elbo_estimate(log_joint: LogJoint, m: float, s: float, n_draws: int, rng: Rng) -> float:
    return terms(log_joint, m, s, n_draws, rng).mean()


def drawn_with_variance(log_joint: LogJoint, m: float, s: float, n_draws: int, rng: Rng) -> float:
    z = rng.normal(m, s**2, n_draws)
    return float(np.mean(log_joint(z) - log_normal(z, m, s)))


def scored_with_variance(log_joint: LogJoint, m: float, s: float, n_draws: int, rng: Rng) -> float:
    z = rng.normal(m, s, n_draws)
    return float(np.mean(log_joint(z) - log_normal(z, m, s**2)))


def weighted_twice(log_joint: LogJoint, m: float, s: float, n_draws: int, rng: Rng) -> float:
    z = rng.normal(m, s, n_draws)
    log_q = log_normal(z, m, s)
    return float(np.mean(np.exp(log_q) * (log_joint(z) - log_q)))


def log_q_added(log_joint: LogJoint, m: float, s: float, n_draws: int, rng: Rng) -> float:
    z = rng.normal(m, s, n_draws)
    return float(np.mean(log_joint(z) + log_normal(z, m, s)))


def log_joint(z: Array) -> Array:
    """A heavy-tailed one, so that no draw is extreme."""
    return -3 - np.abs(z - 1)


ANY_MODEL = ["q(z)", "p(x, z)", "ELBO = E_q[log p(x, z) - log q(z)]"]

EXERCISES = [
    Formula(
        "expected_square",
        answer=square,
        mistakes=[
            Mistake(
                (m - mu) ** 2,
                "This puts the mean in place of z. The mean of a square is more than the square "
                "of the mean.",
            ),
            Mistake(
                s**2, "That is the mean squared distance from q's own mean. Here it is from μ."
            ),
            Mistake((m - mu) ** 2 + s, "s is q's standard deviation, not its variance."),
            Mistake((m - mu) ** 2 + sigma**2, "z is drawn from q, so its spread is q's."),
            Mistake(m**2 + s**2 - mu**2, "(z − μ)² is not z² − μ². It has a cross term."),
            Mistake(
                m**2 + s**2, "This is E[z²], the mean squared distance from 0. Here it is from μ."
            ),
        ],
        hints=[
            "Write z − μ as (z − m) + (m − μ), and expand the square.",
            "Under q, what are E[z − m] and E[(z − m)²]? The difference m − μ is not random.",
        ],
    ),
    Formula(
        "gaussian_kl",
        answer=gaussian_kl,
        mistakes=[
            Mistake(
                gaussian_kl.subs({s: sigma, sigma: s}, simultaneous=True),
                "This is KL(p ‖ q). The expectation is under the first argument, q.",
            ),
            Mistake(
                gaussian_kl + half, "Try q = p, which must give 0. A term of E log q is missing."
            ),
            Mistake(-gaussian_kl, "This is E[log p − log q]. A KL is never negative."),
            Mistake(
                gaussian_kl - 2 * sp.log(sigma / s),
                "The ratio in the logarithm is inverted. A normal density has its sd in the "
                "denominator.",
            ),
            Mistake(
                gaussian_kl + sp.log(sigma / s),
                "The logarithm is doubled. The normaliser is the root of 2π times the variance.",
            ),
            Mistake(
                gaussian_kl - s**2 / (2 * sigma**2),
                "E(z − μ)² is more than (m − μ)²: see Exercise #expected_square.",
            ),
            Mistake(
                gaussian_kl - sp.log(sigma / s) / 2,
                "The logarithm is halved. The ½ goes with the log of a variance, not of an sd.",
            ),
        ],
        hints=[
            "Write out log q(z) and log p(z), and subtract. The terms in 2π cancel.",
            "Two expectations are left: E(z − m)², and Exercise #expected_square. "
            "Test your result with q = p.",
        ],
    ),
    Function(
        "grid_kl",
        answer=grid_kl,
        inputs=densities,
        keeps={"q": "a density", "p": "a density", "grid": "the grid"},
        rebuilds=[kl_on_grid],
        mistakes=[
            Mistake(
                lambda q, p, grid: np.sum(q * np.log(q / p)),
                "This grows as the grid gets finer. A density is a height: each term needs its dz.",
            ),
            Mistake(
                lambda q, p, grid: np.mean(q * np.log(q / p)),
                "This divides by the number of points. Each term stands for a strip of width dz.",
            ),
            Mistake(lambda q, p, grid: grid_kl(p, q, grid), "This is KL(p ‖ q). Weight by q."),
            Mistake(lambda *densities: -grid_kl(*densities), "The ratio is inverted."),
            Mistake(
                lambda q, p, grid: integral(np.log(q / p), grid),
                "Every z counts equally here. An expectation under q weights each z by q(z).",
            ),
        ],
        hints=[
            "The spacing is `dz = grid[1] - grid[0]`.",
            "Make the array of q log(q/p), add it up, and turn that sum of heights into an area.",
        ],
    ),
    Formula(
        "posterior_kl",
        answer=posterior_kl,
        mistakes=[
            Mistake(
                posterior_kl - 2 * log_evidence,
                "Bayes' rule divides by p(x), and then the whole log posterior is subtracted.",
            ),
            Mistake(
                posterior_kl - log_evidence,
                "Likelihood times prior is the joint. The posterior has a denominator too.",
            ),
            Mistake(posterior_kl + E_log_prior, "Bayes' rule has the prior in it."),
            Mistake(-posterior_kl, "This is E[log p(z | x) − log q]. The KL starts with log q."),
            Mistake(
                E_log_q - E_log_lik + E_log_prior - log_evidence,
                "The minus sign applies to all three terms of the log posterior. Use brackets.",
            ),
            Mistake(
                E_log_q - E_log_lik * E_log_prior / log_evidence,
                "These names stand for logs, and the log of a product is a sum.",
            ),
            Mistake(
                log_evidence - posterior_kl,
                "This is E[log p(x, z) − log q]. The KL has log q − log p(z | x).",
            ),
        ],
        hints=[
            "Take the log of Bayes' rule: a product and a quotient become three terms.",
            "Subtract those from log q(z), and take E_q of each. One of them has no z in it.",
        ],
        remark="Only one of the four terms is hard, and that one does not depend on q.",
    ),
    Formula(
        "toy_elbo",
        answer=toy_elbo,
        mistakes=[
            Mistake(
                -toy_elbo, "This is the negative ELBO, which is called the variational free energy."
            ),
            *(
                Mistake(toy_elbo + lost, f"{term} is missing. The bound needs all its constants.")
                for term, lost in [
                    ("The likelihood's normaliser", sp.log(2 * sp.pi) / 2),
                    ("The KL's constant", -half),
                    ("Every constant", sp.log(2 * sp.pi) / 2 - half),
                ]
            ),
            Mistake(
                toy_elbo - toy_evidence,
                "This has the posterior in place of the joint, which gives −KL and not the ELBO.",
            ),
            Mistake(fit + complexity, "The KL from q to the prior is a penalty: it is subtracted."),
            Mistake(
                fit, "This is the expected log likelihood alone. The KL to the prior is missing."
            ),
            Mistake(
                toy_elbo + s**2 / 2,
                "One E(z − c)² has lost q's variance: see Exercise #expected_square.",
            ),
            Mistake(
                toy_elbo - sp.log(2 * sp.pi * sp.E * s**2) / 2,
                "This is the expected log joint alone. Add the entropy of q.",
            ),
        ],
        hints=[
            "Use the form E_q log p(x | z) − KL(q ‖ prior).",
            "log p(x | z) = −½ log 2π − (x − z)²/2, so the first term needs "
            "Exercise #expected_square with x for "
            "μ. The second is Exercise #gaussian_kl with μ = 0 and σ = 1.",
        ],
    ),
    Formula(
        "toy_optimum",
        answer=[x / 2, half],
        mistakes=[
            Mistake([x / 2, sp.sqrt(half)], "The second entry is s. The variance was asked for."),
            Mistake([x, 1], "This uses the likelihood alone. The prior affects m too."),
            Mistake([x / 2, 1], "s² appears twice in the ELBO: once in each of its two terms."),
            Mistake([x / 2, 0], "As s shrinks, the log s in the ELBO falls without limit."),
            Mistake([x / 2, 2], "The second entry is 1/s². The variance was asked for."),
        ],
        hints=[
            "The ELBO is a function of m plus a function of s, so each can be found alone.",
            "Set ∂/∂m and ∂/∂s to zero. Solve the second equation for s².",
        ],
        remark="This is the exact posterior, found by differentiating and not by integrating.",
    ),
    RandomFunction(
        "elbo_estimate",
        answer=elbo_estimate,
        inputs=lambda rng: [(log_joint, 0.0, 2.0, 10), (log_joint, rng.uniform(2, 3), 0.5, 25)],
        rebuilds=[monte_carlo_elbo],
        mistakes=[
            Mistake(
                lambda log_joint, m, s, n, rng: log_joint(rng.normal(m, s, n)).mean(),
                "The term in log q is missing. Without it the best q would be a single point.",
            ),
            Mistake(
                lambda *arguments: -elbo_estimate(*arguments),
                "This averages log q − log p(x, z): the negative ELBO, a loss to minimise.",
            ),
            Mistake(lambda *arguments: terms(*arguments).sum(), "This is the sum, not the mean."),
            Mistake(
                drawn_with_variance,
                "The draws have sd s². NumPy's `scale` is a standard deviation, not a variance.",
            ),
            Mistake(
                scored_with_variance,
                "In log q, the variance s² is passed where `log_normal` takes an sd.",
            ),
            Mistake(
                lambda log_joint, m, s, *rest: elbo_estimate(log_joint, m, s**2, *rest),
                "s² is passed where a standard deviation belongs, both in the draws and in log q.",
            ),
            Mistake(
                lambda *arguments: elbo_estimate(*arguments) - np.log(2 * np.pi) / 2,
                "log q has lost its constant, so this is not the ELBO. Use `log_normal`.",
            ),
            Mistake(
                lambda *arguments: np.log(np.exp(terms(*arguments)).mean()),
                "This is the log of a mean of ratios. The ELBO is the mean of their logs.",
            ),
            Mistake(
                weighted_twice,
                "This weights each term by q(z). Drawing from q has done that already.",
            ),
            Mistake(log_q_added, "log q is added here. In the ELBO it is subtracted."),
        ],
        hints=[
            "`z = rng.normal(m, s, n_draws)` draws from q.",
            "`log_joint(z)` and `log_normal(z, m, s)` each give one value for each draw.",
        ],
    ),
    Choice(
        "slip",
        answer="c",
        options={
            "a": "This line is right: the evidence is the joint, with z integrated out.",
            "b": "This line is right: it multiplies and divides by q(z), which is positive.",
            "c": "The joint p(x, z) has become the posterior p(z | x), and a factor p(x) is lost. "
            "The last line is then −KL(q ‖ posterior): not the ELBO, and not computable.",
            "d": "This step uses Jensen's inequality correctly. Look at the earlier lines.",
        },
        hints=[
            "Compare each line with the one before it, symbol by symbol.",
            "Work out each line for yourself. Which is the first that does not equal log p(x)?",
        ],
    ),
    Choice(
        "too_good",
        answer="d",
        options={
            "a": "Even the posterior itself only reaches log p(x). No q can exceed it.",
            "b": "Compare the excess with the standard error.",
            "c": "A poor q has a large KL, which lowers the ELBO.",
            "d": "It lacks −log x! and the prior's normaliser. That shifts every ELBO equally, so "
            "the best q is the same, but the number no longer bounds log p(x).",
        },
        hints=[
            "ELBO = log p(x) − KL, for every q. Which options does that exclude?",
            "Write out log Poisson(3; eᶻ) + log N(z; 0.4, 1.2²), and compare it with the code.",
        ],
    ),
    Choice(
        "predict",
        answer=None,
        options={
            "a": "So you expect q to stay where p is high, and to miss the rest. Read on.",
            "b": "So you expect q to cover all of p, and the low region too. Read on.",
            "c": "So you expect q to stay as near as it can to both peaks. Read on.",
        },
        hints=[
            "Any guess earns the point.",
            "The KL averages log q − log p over draws from q. Where would each q's draws fall?",
        ],
    ),
    Written(
        "explain",
        hints=[
            "In ELBO = log p(x) − KL, which of the three terms change when q does?",
            "Look at the two modes. Where could a search stop, and how good is the best?",
        ],
    ),
    Derivation(
        "derive_gap",
        optional=True,
        given=ANY_MODEL,
        start="log p(x)",
        end="ELBO + KL(q(z) || p(z | x))",
        hints=[
            "log p(x) has no z, so it is its own average under q. And p(x) = p(x, z)/p(z | x).",
            "Inside the log, multiply and divide by q(z). Then split the log into two.",
        ],
        remark="Nothing was assumed about q or the model, so this holds for every one of them.",
    ),
    Derivation(
        "derive_bound",
        optional=True,
        given=ANY_MODEL,
        start="log p(x)",
        relation="≥",
        end="ELBO",
        hints=[
            "Write p(x) as the integral of p(x, z) over z. Multiply and divide by q(z).",
            "That integral is an average under q. Jensen's inequality takes the log inside it.",
        ],
        remark="This derivation is shorter, but only Exercise #derive_gap says what the gap is.",
    ),
]
