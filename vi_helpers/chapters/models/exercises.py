"""Mark scheme for 01_two_models: a posterior in closed form, and one that has to be sampled."""

from collections.abc import Callable, Iterator
from math import lgamma

import numpy as np
import sympy as sp

from vi_helpers.chapters.models.optional_exercises import FURTHER
from vi_helpers.checking import Choice, Formula, Function, Mistake, RandomFunction, Written
from vi_helpers.inference import metropolis
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.on_grid import integral
from vi_helpers.models.poisson_lognormal.log_pmf import log_pmf
from vi_helpers.models.poisson_lognormal.moment_estimates import moment_estimates

NOTEBOOK = "01_two_models"

mu, m0, xbar, T1 = sp.symbols("mu m0 xbar T1", real=True)
sigma, kappa0, a0, b0, R, n, G, T2 = sp.symbols("sigma kappa0 a0 b0 R n G T2", positive=True)
spread = T2 / n - (T1 / n) ** 2
centre = (kappa0 * m0 + n * xbar) / (kappa0 + n)
mean_rate = sp.exp(mu + sigma**2 / 2)
rate_variance = mean_rate**2 * (sp.exp(sigma**2) - 1)

Rng = np.random.Generator
LogDensity = Callable[[float], float]
Step = Callable[[float, LogDensity, float, Rng], float]


def matched(mean: float, excess: float) -> tuple[float, float]:
    """μ and σ, for a rate with this mean and with variance `excess`."""
    sigma2 = np.log1p(excess / mean**2)
    return np.log(mean) - sigma2 / 2, np.sqrt(sigma2)


def excess(counts: Array, ddof: int = 0) -> float:
    return max(counts.var(ddof=ddof) - counts.mean(), 0)


def clipped_too_late(counts: Array) -> tuple[float, float]:
    mu, _ = matched(counts.mean(), counts.var() - counts.mean())
    return mu, moment_estimates(counts)[1]


def mean_for_mu(counts: Array) -> tuple[float, float]:
    return moment_estimates(counts) if excess(counts) else (counts.mean(), 0)


def some_counts(rng: Rng) -> Iterator[tuple[Array]]:
    yield (np.array([0, 1, rng.integers(8, 20)]),)
    yield (np.array([2, 3, 3, rng.integers(3, 6)]),)
    yield (np.append(rng.poisson(rng.lognormal(1, 1, 50)), 40),)


def likelihood(x: int, rate: Array) -> Array:
    return np.exp(x * np.log(rate) - rate - lgamma(x + 1))


def joint(x: int, mu: float, sigma: float, grid: Array) -> Array:
    return likelihood(x, np.exp(grid)) * np.exp(log_normal(grid, mu, sigma))


def log_factors(x: int, mu: float, sigma: float, grid: Array) -> Array:
    """A row for the log likelihood, and one for the log prior."""
    return np.array([x * grid - np.exp(grid) - lgamma(x + 1), log_normal(grid, mu, sigma)])


def evidence(x: int, mu: float, sigma: float, grid: Array) -> Array:
    return integral(joint(x, mu, sigma, grid), grid)


def patients(rng: Rng) -> Iterator[tuple[int, float, float, Array]]:
    yield 0, 0.0, 1.0, np.linspace(-10, 10, 201)
    mu, sigma = rng.uniform([0.2, 1.2], [1, 1.5]).round(1)
    yield int(rng.integers(2, 9)), mu, sigma, np.linspace(-12, 12, 801)
    yield 5, 2.0, 0.2, np.linspace(0.1, 4.1, 201)  # here z, taken for the rate, still has a log


def stepping(accept: Callable[[float, float, float], bool]) -> Step:
    """A step that moves if `accept(u, log density at the proposal, log density now)`."""

    def metropolis_step(z: float, log_density: LogDensity, proposal_sd: float, rng: Rng) -> float:
        proposal = rng.normal(z, proposal_sd)
        return proposal if accept(rng.random(), log_density(proposal), log_density(z)) else z

    return metropolis_step


metropolis_step = stepping(lambda u, new, old: np.log(u) < new - old)


def until_accepted(z: float, log_density: LogDensity, proposal_sd: float, rng: Rng) -> float:
    while (after := metropolis_step(z, log_density, proposal_sd, rng)) == z:
        pass
    return after


def centred_on_zero(z: float, log_density: LogDensity, proposal_sd: float, rng: Rng) -> float:
    proposal = rng.normal(0, proposal_sd)
    return proposal if np.log(rng.random()) < log_density(proposal) - log_density(z) else z


def bell(z: float) -> float:
    return -1 - z**2 / 2


def gentle_slope(z: float) -> float:
    return -5 - abs(z - 20) / 25


def ledge(z: float) -> float:
    return -5 + min(10 * z, -z / 20)


def steep_ledge(z: float) -> float:
    return -5 + min(10 * z, -z)


def bell_far_below_zero(z: float) -> float:
    return -2001 - z**2 / 2


UNDERFLOW = (
    "This fails when the log density is near −2000, as it is with much data: exp gives 0/0. "
    "Subtract the logs first."
)

EXERCISES = [
    Formula(
        "estimates",
        answer=[T1 / n, spread],
        mistakes=[
            Mistake(
                [T1 / n, spread * n / (n - 1)],
                "Dividing by n − 1 gives the unbiased estimate, not the likelihood's peak.",
            ),
            Mistake([T1 / n, T2 / n], "This is the spread about zero, not about the mean."),
            Mistake(
                [T1 / n, (T2 - T1**2) / n],
                "Expand Σ(xᵢ − μ)² again: it is the mean that gets squared, not the sum.",
            ),
            Mistake([T1 / n, sp.sqrt(spread)], "The second entry is σ. Give the variance."),
            Mistake([T1 / n, n * spread], "The second entry is a sum, which grows with n."),
            Mistake(
                [xbar, T2 / n - xbar**2],
                "This is right if `xbar` is the sample mean. Write that in `T1` and `n`.",
            ),
            Mistake(
                [T1 / n, (T2 - 2 * mu * T1 + n * mu**2) / n],
                "This is the best variance for a given μ. Put your estimate of μ into it.",
            ),
        ],
        hints=[
            "Set the derivative in μ to zero first. Then do the same in σ², as one variable.",
            "Σ(xᵢ − μ)² = Σxᵢ² − 2μ Σxᵢ + nμ². Put your estimate of μ into it.",
        ],
    ),
    Formula(
        "mu_posterior",
        answer=[centre, sigma**2 / (kappa0 + n)],
        mistakes=[
            Mistake([xbar, sigma**2 / n], "This is the likelihood alone. Add the log prior."),
            Mistake([centre, (kappa0 + n) / sigma**2], "The second entry is 1/variance."),
            Mistake([centre, sigma / sp.sqrt(kappa0 + n)], "The second entry is the sd."),
            Mistake(
                [centre, sigma**2 / kappa0 + sigma**2 / n],
                "Data cannot leave us less sure than the prior. Add the coefficients of μ², "
                "not the variances.",
            ),
            Mistake(
                [(kappa0 * m0 + xbar) / (kappa0 + 1), sigma**2 / (kappa0 + 1)],
                "This counts one measurement. Each of the n adds a term to the log likelihood.",
            ),
            Mistake(
                [centre.subs(xbar, T1 / n), sigma**2 / (kappa0 + n)],
                "This is right, but in `T1`. Write that as `n * xbar`.",
            ),
            Mistake([centre, sigma / (kappa0 + n)], "`sigma` is σ, so σ² is `sigma**2`."),
            Mistake(
                [centre, 2 * sigma**2 / (kappa0 + n)], "The coefficient of μ² is −1/(2v), not −1/v."
            ),
            Mistake(
                [(kappa0 * m0 + n * xbar) / sigma**2, sigma**2 / (kappa0 + n)],
                "The first entry is the coefficient of μ, which is c/v. Solve that for c.",
            ),
        ],
        hints=[
            "Keeping only terms with μ, the log likelihood is −(nμ² − 2n x̄ μ)/(2σ²). Do the same "
            "for the log prior, and add.",
            "The coefficient of μ² is −1/(2 × variance). That of μ is mean/variance.",
        ],
        remark="The mean is a weighted average, in which the prior counts as κ₀ measurements.",
    ),
    Formula(
        "variance_posterior",
        answer=[a0 + n / 2, b0 + R / 2],
        mistakes=[
            Mistake([a0 + n, b0 + R / 2], "The powers are of σ², and σ⁻ⁿ is not (σ²)⁻ⁿ."),
            Mistake([a0 + n / 2 + 1, b0 + R / 2], "The power of σ² is −a − 1, not −a."),
            Mistake([a0 + n / 2, b0 + R], "The likelihood's exponent has a 2 in its denominator."),
            Mistake([a0 - n / 2, b0 + R / 2], "The power is −a − 1: a lower power is a larger a."),
            Mistake([a0 + n, b0 + R], "In the likelihood, both n and R are divided by 2."),
            Mistake([b0 + R / 2, a0 + n / 2], "The shape comes first, and then the scale."),
        ],
        hints=[
            "Multiply the two: the powers of σ² add, and so do the exponents.",
            "Write the product as (σ²)^(−a − 1) exp(−b/σ²), and read off a and b.",
        ],
    ),
    Formula(
        "count_mean",
        answer=mean_rate,
        mistakes=[
            Mistake(
                sp.exp(mu),
                "This is the median rate. E[exp z] is more than exp E[z], since exp stretches "
                "the high values.",
            ),
            Mistake(mu, "μ is the mean of the log rate. A count's mean is the rate itself."),
            Mistake(sp.exp(mu + sigma**2), "The ½ in E[exp(tz)] is missing."),
            Mistake(sp.exp(mu + sigma / 2), "E[exp(tz)] has the variance in it, and σ is the sd."),
            Mistake(mu + sigma**2 / 2, "This is the log of the mean."),
        ],
        hints=[
            "Given z, the count is Poisson. What is E[x | z]?",
            "Average that over z, with t = 1.",
        ],
    ),
    Formula(
        "count_variance",
        answer=mean_rate + rate_variance,
        mistakes=[
            Mistake(mean_rate, "This is the Poisson noise alone. The rates vary too."),
            Mistake(
                rate_variance, "This is the rates' variance alone. At σ = 0 a count still varies."
            ),
            Mistake(mean_rate + sigma**2, "σ² is the variance of the log rate, not of the rate."),
            Mistake(
                mean_rate + rate_variance + mean_rate**2,
                "This is E[x²]. A variance subtracts the square of the mean.",
            ),
            Mistake(
                mean_rate + sp.exp(2 * mu) * (sp.exp(sigma**2) - 1),
                "The rate's variance uses exp μ as the mean rate here, but that is the median.",
            ),
        ],
        hints=[
            "Given z, the mean and the variance are both eᶻ. So you need E[eᶻ] + Var(eᶻ).",
            "Var(eᶻ) = E[e²ᶻ] − E[eᶻ]², and E[e²ᶻ] is the case t = 2.",
        ],
        remark="It exceeds the mean whenever σ > 0.",
    ),
    Function(
        "moment_estimates",
        answer=moment_estimates,
        inputs=some_counts,
        keeps={"counts": "the data"},
        rebuilds=[moment_estimates],
        mistakes=[
            Mistake(
                lambda x: matched(x.mean(), x.var()),
                "This takes all the variance to come from the rates. Some of it is Poisson noise.",
            ),
            Mistake(
                lambda x: matched(x.mean(), x.var() - x.mean()),
                "When the variance is below the mean, this takes the root of a negative number.",
            ),
            Mistake(
                lambda x: matched(x.mean(), excess(x, ddof=1)),
                "This divides by n − 1. Use `counts.var()`, which divides by n.",
            ),
            Mistake(
                lambda x: (moment_estimates(x)[0], moment_estimates(x)[1] ** 2),
                "The second value is σ². Return the standard deviation.",
            ),
            Mistake(
                lambda x: (np.log(x.mean()), moment_estimates(x)[1]),
                "σ is right. But the mean count is not exp μ: see Exercise #count_mean.",
            ),
            Mistake(
                lambda x: matched(x.mean(), x.var() if excess(x) else 0),
                "This takes all the variance to come from the rates. Some of it is Poisson noise.",
            ),
            Mistake(
                clipped_too_late,
                "When the variance is below the mean, μ still uses a negative σ².",
            ),
            Mistake(
                mean_for_mu, "With σ = 0 this returns the mean count as μ. But μ is a log rate."
            ),
        ],
        hints=[
            "Write the variance in terms of the mean and σ alone. Solve for σ² first, then for μ.",
            "variance = mean + mean² (exp(σ²) − 1). `max(..., 0)` handles a small variance.",
        ],
    ),
    Function(
        "evidence",
        answer=evidence,
        inputs=patients,
        keeps={"grid": "the grid"},
        rebuilds=[log_pmf],
        mistakes=[
            Mistake(
                lambda *patient: joint(*patient).sum(),
                "This grows as the grid gets finer. Each height needs its width, dz.",
            ),
            Mistake(
                lambda *patient: joint(*patient).mean(),
                "This divides by the number of points. Each stands for a strip of width dz.",
            ),
            Mistake(lambda *patient: np.log(evidence(*patient)), "This is log p(x). Return p(x)."),
            Mistake(
                lambda x, mu, sigma, grid: integral(likelihood(x, np.exp(grid)), grid),
                "The prior is missing. Each z counts in proportion to N(z; μ, σ²).",
            ),
            Mistake(
                lambda x, mu, sigma, grid: evidence(x, mu, sigma**2, grid),
                "`log_normal` takes a standard deviation, and this passes the variance.",
            ),
            Mistake(
                lambda x, mu, sigma, grid: integral(
                    likelihood(x, grid) * np.exp(log_normal(grid, mu, sigma)), grid
                ),
                "This takes z for the rate, and so the log of a negative number. The rate is eᶻ.",
            ),
            Mistake(
                lambda x, mu, sigma, grid: joint(x, mu, sigma, grid).mean() * np.ptp(grid),
                "The spacing is a little too small: G points have only G − 1 gaps between them.",
            ),
            Mistake(
                lambda x, mu, sigma, grid: integral(
                    log_factors(x, mu, sigma, grid).sum(axis=0), grid
                ),
                "This is the area under the log of the joint. Exponentiate before you sum.",
            ),
            Mistake(
                lambda x, mu, sigma, grid: integral(
                    log_factors(x, mu, sigma, grid).prod(axis=0), grid
                ),
                "This multiplies the two logs. It is the densities that multiply.",
            ),
        ],
        hints=[
            "`log_poisson(x, np.exp(grid))` is the log likelihood at every point of the grid.",
            "Add the log prior, exponentiate, and sum. The spacing is `grid[1] - grid[0]`.",
        ],
    ),
    Formula(
        "grid_points",
        answer=G ** (n + 2),
        mistakes=[
            Mistake(G * (n + 2), "Every combination of values is needed, so the counts multiply."),
            Mistake(G**n, "μ and σ are unknown too."),
            Mistake(G**2, "That covers μ and σ. Each count has an unknown zᵢ of its own."),
            Mistake(G**3, "The counts do not share one z: each has its own."),
            Mistake(n * G**3, "That uses a shortcut, which comes next. Count the plain grid."),
            Mistake(
                (n + 2) ** G, "The base and the power are swapped. Try two axes of ten values each."
            ),
            Mistake(G ** (n + 1), "μ and σ each need an axis of their own."),
            Mistake(n * G**2, "Each zᵢ is an axis too, with G values along it."),
        ],
        hints=["How many unknowns are there?", "Two axes make G² points, and three make G³."],
    ),
    RandomFunction(
        "metropolis_step",
        answer=metropolis_step,
        inputs=lambda rng: [
            (round(rng.uniform(1.8, 2.2), 1), bell, 2.0),
            (0.0, gentle_slope, 3.0),
            (0.0, ledge, 1.0),
            (2.0, bell_far_below_zero, 0.5),
            (0.0, steep_ledge, 2.0),  # the mean shows how often a downhill move is taken
        ],
        calls=3000,
        rebuilds=[metropolis.step],
        mistakes=[
            Mistake(
                stepping(lambda u, new, old: True),
                "Every proposal is accepted, so the chain ignores the density.",
            ),
            Mistake(
                stepping(lambda u, new, old: new > old),
                "This moves only to a higher density, so it ends at the peak. Some moves to a "
                "lower density must be accepted.",
            ),
            Mistake(
                stepping(lambda u, new, old: u < new - old),
                "u is compared with the log of the ratio. Take logs on both sides, or on neither.",
            ),
            Mistake(
                stepping(lambda u, new, old: np.log(u) < old - new),
                "The ratio is inverted, so the chain prefers improbable places.",
            ),
            Mistake(
                stepping(lambda u, new, old: np.log(u) > new - old),
                "The comparison is reversed: this moves exactly when it should stay.",
            ),
            Mistake(
                stepping(lambda u, new, old: u < new / old),
                "This divides the logs. The log of a ratio is a difference.",
            ),
            Mistake(stepping(lambda u, new, old: u < np.exp(new) / np.exp(old)), UNDERFLOW),
            Mistake(stepping(lambda u, new, old: u < min(1, np.exp(new) / np.exp(old))), UNDERFLOW),
            Mistake(
                until_accepted,
                "This proposes until one is accepted. A rejection is a step too, which stays at z.",
            ),
            Mistake(centred_on_zero, "The proposal is centred on zero. Centre it on z."),
            Mistake(
                lambda z, log_density, sd, rng: metropolis_step(z, log_density, sd**2, rng),
                "The proposal's sd is squared. NumPy's `scale` is a standard deviation.",
            ),
        ],
        hints=[
            "`rng.normal(z, proposal_sd)` is the proposal, and `rng.random()` is u.",
            "In logs, u < r reads log u < log_density(proposal) − log_density(z). Return a value "
            "in both cases.",
        ],
    ),
    Choice(
        "predict",
        answer=None,
        options={
            "a": "So you expect a sharper posterior to be easier to explore. Read on.",
            "b": "So you expect the cost to depend on the two parameters alone. Read on.",
            "c": "So you expect about as many sweeps, but more work in each. Read on.",
            "d": "So you expect the sampler's cost to grow as the grid's does. Read on.",
        },
        hints=["Any guess earns the point.", "What has to happen in one sweep, for each count?"],
    ),
    Written(
        "explain",
        hints=[
            "As a function of the unknown, what form has each model's log joint?",
            "What happens to p(x) in the ratio r? And what did the last table show?",
        ],
    ),
    *FURTHER,
]
