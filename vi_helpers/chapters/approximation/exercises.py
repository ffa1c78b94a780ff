"""Mark scheme for 04_posterior_approximation: an isotropic q for a posterior with two scales."""

import numpy as np
import sympy as sp

from vi_helpers.checking import Choice, Derivation, Formula, Mistake, RandomFunction, Written
from vi_helpers.inference import kl
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import log_normal

NOTEBOOK = "04_posterior_approximation"

lam, sigma1, sigma2 = sp.symbols("lambda sigma1 sigma2", positive=True)
precisions = 1 / sigma1**2 + 1 / sigma2**2
objective = -2 * sp.log(lam) + lam**2 * precisions / 2
harmonic_mean, arithmetic_mean = 2 / precisions, (sigma1**2 + sigma2**2) / 2
Rng = np.random.Generator


def log_ratios(x: Array, lam: float, sigma1: float, sigma2: float) -> Array:
    """log q − log p, with a column for each axis."""
    sds = np.array([sigma1, sigma2])
    return np.log(sds / lam) + ((x / sds) ** 2 - (x / lam) ** 2) / 2


def kl_estimate(lam: float, sigma1: float, sigma2: float, n_draws: int, rng: Rng) -> float:
    return log_ratios(rng.normal(0, lam, (n_draws, 2)), lam, sigma1, sigma2).sum(axis=1).mean()


def drawn_with_variance(lam: float, sigma1: float, sigma2: float, n_draws: int, rng: Rng) -> float:
    return log_ratios(rng.normal(0, lam**2, (n_draws, 2)), lam, sigma1, sigma2).sum(axis=1).mean()


def drawn_from_p(lam: float, sigma1: float, sigma2: float, n_draws: int, rng: Rng) -> float:
    x = rng.normal(0, [sigma1, sigma2], (n_draws, 2))
    return log_ratios(x, lam, sigma1, sigma2).sum(axis=1).mean()


def logs_multiplied(lam: float, sigma1: float, sigma2: float, n_draws: int, rng: Rng) -> float:
    x1, x2 = rng.normal(0, lam, (2, n_draws))
    log_q = log_normal(x1, 0, lam) * log_normal(x2, 0, lam)
    return float(np.mean(log_q - log_normal(x1, 0, sigma1) * log_normal(x2, 0, sigma2)))


def bracket_lost(lam: float, sigma1: float, sigma2: float, n_draws: int, rng: Rng) -> float:
    x1, x2 = rng.normal(0, lam, (2, n_draws))
    log_q = log_normal(x1, 0, lam) + log_normal(x2, 0, lam)
    return float(np.mean(log_q - log_normal(x1, 0, sigma1) + log_normal(x2, 0, sigma2)))


EXERCISES = [
    Choice(
        "predict",
        answer=None,
        options={
            "a": "So you expect q to fit inside p on both axes. See part (b).",
            "b": "So you expect the narrow axis to have more effect. See part (b).",
            "c": "So you expect both axes to have the same effect. See part (b).",
            "d": "So you expect q to stretch until it covers p. See part (b).",
        },
        hints=[
            "Any guess earns the point.",
            "The KL averages log q − log p over draws from q. Which draws add the most?",
        ],
    ),
    Formula(
        "entropy_term",
        answer=-sp.log(lam),
        up_to_constant_in=[lam],
        mistakes=[
            Mistake(sp.log(lam), "This is the entropy, −E log q. A wider q has a lower density."),
            Mistake(
                -2 * sp.log(lam),
                "This is twice too much for one axis. The normaliser has a root: ½ log λ².",
            ),
            Mistake(-sp.log(lam) - lam**2 / 2, "The exponent divides x² by λ² as well as by 2."),
            Mistake(-sp.log(lam) - 1 / (2 * lam), "E x² is the variance, λ², and not λ."),
            Mistake(-sp.log(lam) / 2, "The normaliser is ½ log λ², and log λ² is 2 log λ."),
            Mistake(-sp.log(lam) - 1 / (2 * lam**2), "Under q, E x² is not 1: it depends on λ."),
        ],
        hints=[
            "Write out log N(xᵢ; 0, λ²). Only one of its terms is random.",
            "Under q, xᵢ has mean 0, so E xᵢ² is its variance. Does that term still depend on λ?",
        ],
    ),
    Formula(
        "cross_term",
        answer=-(lam**2) / (2 * sigma1**2),
        up_to_constant_in=[lam],
        mistakes=[
            Mistake(
                0,
                "This does not depend on λ. The expectation is under q, where E x₁² is neither "
                "σ₁² nor zero.",
            ),
            Mistake(-lam / (2 * sigma1**2), "E x₁² is q's variance, and λ is its sd."),
            Mistake(-(lam**2) / sigma1**2, "The exponent's factor ½ is missing."),
            Mistake(
                -(lam**2) / (2 * sigma1), "The exponent divides by the variance; σ₁ is the sd."
            ),
            Mistake(
                -(sigma1**2) / (2 * lam**2),
                "The roles are swapped. The density is p's, and the draws are q's.",
            ),
        ],
        hints=[
            "Write out log N(x₁; 0, σ₁²). Its normaliser has no λ in it.",
            "The density is p's, but the average is over x₁ drawn from q. What is E x₁² then?",
        ],
    ),
    Formula(
        "objective",
        answer=objective,
        up_to_constant_in=[lam],
        mistakes=[
            Mistake(
                objective + sp.log(lam), "E log q is counted for one axis only. q has two factors."
            ),
            Mistake(-objective, "This is the ELBO, up to a constant. The KL is its negative."),
            Mistake(
                objective - lam**2 * precisions,
                "E log p is subtracted, and it was negative already.",
            ),
            Mistake(
                objective + 4 * sp.log(lam), "E log q has the wrong sign: it falls as λ grows."
            ),
            Mistake(
                -2 * sp.log(lam) + lam**2 / (2 * (sigma1**2 + sigma2**2)),
                "Each axis has a fraction of its own, and 1/a + 1/b is not 1/(a + b).",
            ),
        ],
        hints=[
            "The log of a product is a sum, so J has four terms: two from q and two from p.",
            "Add Exercise #entropy_term once for each axis. "
            "Subtract Exercise #cross_term, and the same with σ₂.",
        ],
    ),
    Formula(
        "derivative",
        answer=-2 / lam + lam * precisions,
        mistakes=[
            Mistake(-1 / lam + lam * precisions, "The logarithm is counted for one axis only."),
            Mistake(-2 / lam + lam * precisions / 2, "The derivative of λ² has a factor 2."),
            Mistake(-1 / lam**2 + precisions / 2, "This is the derivative in λ². Take it in λ."),
            Mistake(-2 / lam**2 + lam * precisions, "The derivative of log λ is 1/λ, not 1/λ²."),
        ],
        hints=[
            "σ₁ and σ₂ are constants here.",
            "The derivative of log λ is 1/λ; that of λ² is 2λ.",
        ],
    ),
    Formula(
        "optimum",
        answer=harmonic_mean,
        mistakes=[
            Mistake(
                arithmetic_mean,
                "This averages the variances, which minimises the forward KL, KL(p ‖ q). "
                "Note that 1/(1/a + 1/b) is not a + b.",
            ),
            Mistake(
                harmonic_mean / 2,
                "Try σ₁ = σ₂, where q can equal p. Was E log q counted for one axis only?",
            ),
            Mistake(sp.sqrt(harmonic_mean), "This is λ. The variance λ² was asked for."),
            Mistake(1 / harmonic_mean, "This is the precision, 1/λ²."),
            Mistake(
                2 * (sigma1**2 + sigma2**2), "1/(1/a + 1/b) is not a + b. Use a common denominator."
            ),
        ],
        hints=[
            "Set J′ = 0 and multiply both sides by λ.",
            "Solve for λ² as one unknown. As a test, σ₁ = σ₂ = σ must give σ².",
        ],
        remark="This is the harmonic mean of the two variances.",
    ),
    Formula(
        "curvature",
        answer=2 / lam**2 + precisions,
        mistakes=[
            Mistake(-2 / lam**2 + precisions, "The derivative of 1/λ is −1/λ²: two signs cancel."),
            Mistake(1 / lam**2 + precisions, "The logarithm is counted for one axis only."),
            Mistake(2 * precisions, "This is J″ at the optimum only. Give it for any λ."),
        ],
        hints=["Differentiate J′ once more.", "Write 1/λ as λ⁻¹, and use the power rule."],
        remark="Every term is positive, so J is convex and its stationary point is the minimum.",
    ),
    Written(
        "interpret",
        hints=[
            "In the widget, set λ to σ₂ and then to σ₁. Which penalty is larger, on which axis?",
            "The KL averages log q − log p over q's draws. Where is p tiny? Does q draw there?",
        ],
    ),
    RandomFunction(
        "kl_estimate",
        answer=kl_estimate,
        inputs=lambda rng: [(2.0, 1.0, 3.0, 10), (0.5, *rng.uniform(1, 2, 2).round(1), 25)],
        rebuilds=[kl],
        mistakes=[
            Mistake(
                drawn_with_variance,
                "The draws have sd λ². NumPy's `scale` is a standard deviation, not a variance.",
            ),
            Mistake(
                lambda lam, sd1, sd2, *rest: kl_estimate(lam**2, sd1**2, sd2**2, *rest),
                "Variances are passed as `scale`, which is a standard deviation.",
            ),
            Mistake(
                lambda *arguments: kl_estimate(*arguments) / 2,
                "This is half the KL. Average over the draws, but sum over the two axes.",
            ),
            Mistake(lambda *arguments: -kl_estimate(*arguments), "This averages log p − log q."),
            Mistake(drawn_from_p, "These draws come from p. The expectation is under q."),
            Mistake(logs_multiplied, "The densities of the two axes multiply, so their logs add."),
            Mistake(bracket_lost, "Both terms of log p are subtracted. Is a bracket missing?"),
        ],
        hints=[
            "`rng.normal(0, lam, size=(n_draws, 2))` gives a row for each draw from q.",
            "`log_normal(x, 0, lam)` and `log_normal(x, 0, np.array([sigma1, sigma2]))` have the "
            "shape of x. Subtract, sum along `axis=1`, and take the mean.",
        ],
    ),
    Formula(
        "forward_kl",
        answer=arithmetic_mean,
        mistakes=[
            Mistake(harmonic_mean, "This minimises KL(q ‖ p). Now the expectation is under p."),
            Mistake(2 * arithmetic_mean, "The log λ of q's normaliser arises once for each axis."),
            Mistake(sp.sqrt(arithmetic_mean), "This is λ. The variance λ² was asked for."),
            Mistake(((sigma1 + sigma2) / 2) ** 2, "This averages the sds. What is E x₁² under p?"),
            Mistake(5, "That is right for variances 1 and 9. Give it in `sigma1` and `sigma2`."),
        ],
        hints=[
            "E_p log p has no λ in it, so only −E_p log q matters.",
            "Repeat Exercise #cross_term with the roles swapped: under p, E xᵢ² = σᵢ². "
            "Then differentiate.",
        ],
    ),
    Derivation(
        "derive_objective",
        optional=True,
        given=[
            "i = 1..2",
            "p(x_1, x_2) = N(x_1; 0, sigma_1^2) N(x_2; 0, sigma_2^2)",
            "q(x_1, x_2) = N(x_1; 0, lambda^2) N(x_2; 0, lambda^2)",
            "J(lambda) = KL(q || p)",
        ],
        up_to_constant_in=["lambda"],
        start="J(lambda)",
        end="-2 log lambda + lambda^2/(2 sigma_1^2) + lambda^2/(2 sigma_2^2)",
        hints=[
            "Begin with `E_q[log q(x_1, x_2)] - E_q[log p(x_1, x_2)]`, and write out each log.",
            "Under q, each xᵢ² has the mean λ². See Exercises #entropy_term and #cross_term.",
        ],
    ),
    Derivation(
        "derive_minimum",
        optional=True,
        given=[
            "lambda, sigma_1, sigma_2 > 0",
            "J(lambda) = -2 log lambda + lambda^2/(2 sigma_1^2) + lambda^2/(2 sigma_2^2)",
            "J'(lambda) = 0",
        ],
        start="lambda^2",
        end="2 sigma_1^2 sigma_2^2 / (sigma_1^2 + sigma_2^2)",
        hints=[
            "Write J′(λ), as in Exercise #derivative, and end that row with `= 0`.",
            "Multiply both sides by λ. Give each new equation a row of its own.",
        ],
    ),
]
