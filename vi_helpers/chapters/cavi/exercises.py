"""Mark scheme for 05_coordinate_ascent: the mean-field update, proved and applied."""

import numpy as np
import sympy as sp

from vi_helpers.chapters.cavi.optional_exercises import FURTHER
from vi_helpers.checking import Choice, Derivation, Formula, Function, Mistake, Written
from vi_helpers.inference.arrays import Array
from vi_helpers.models import normal

NOTEBOOK = "05_coordinate_ascent"

f0, f1, C, x, z, m, M, m0, xbar = sp.symbols("f0 f1 C x z m M m0 xbar", real=True)
Z, KL, n, tau, v, V, D = sp.symbols("Z KL n tau v V D", positive=True)
kappa0, a0, b0 = sp.symbols("kappa0 a0 b0", positive=True)

best_M, best_V = (kappa0 * m0 + n * xbar) / (kappa0 + n), 1 / ((kappa0 + n) * tau)
best_a = a0 + (n + 1) / 2
best_b = b0 + (D + n * V + kappa0 * ((M - m0) ** 2 + V)) / 2
rate = sp.exp(m + v / 2)
from_prior = tau * ((m - M) ** 2 + v) / 2
local_elbo = x * m - rate - from_prior + sp.log(v) / 2
by_m, by_v = x - rate - tau * (m - M), (1 / v - rate - tau) / 2

Four = tuple[float, float, float, float]


def factor_of_mu(tau: float, x: Array, prior: Four) -> tuple[float, float]:
    m0, kappa0, _, _ = prior
    return (kappa0 * m0 + x.sum()) / (kappa0 + len(x)), 1 / ((kappa0 + len(x)) * tau)


def factor_of_variance(M: float, V: float, x: Array, prior: Four) -> tuple[float, float]:
    m0, kappa0, a0, b0 = prior
    squares = np.sum((x - M) ** 2 + V) + kappa0 * ((M - m0) ** 2 + V)
    return a0 + (len(x) + 1) / 2, b0 + squares / 2


def sweep(q: Four, x: Array, prior: Four) -> Four:
    _, _, a, b = q
    M, V = factor_of_mu(a / b, x, prior)
    return M, V, *factor_of_variance(M, V, x, prior)


def parallel_sweep(q: Four, x: Array, prior: Four) -> Four:
    M, V, a, b = q
    return *factor_of_mu(a / b, x, prior), *factor_of_variance(M, V, x, prior)


def sweep_with_mean_of_variance(q: Four, x: Array, prior: Four) -> Four:
    M, V, a, b = q
    return sweep((M, V, a - 1, b), x, prior)


def sweep_that_accumulates(q: Four, x: Array, prior: Four) -> Four:
    return sweep(q, x, (*prior[:2], *q[2:]))


def sweep_with_tau_inverted(q: Four, x: Array, prior: Four) -> Four:
    M, V, a, b = q
    return sweep((M, V, b, a), x, prior)


def sweep_without_variance(q: Four, x: Array, prior: Four) -> Four:
    M, V, _, _ = sweep(q, x, prior)
    return M, V, *factor_of_variance(M, 0, x, prior)


def sweep_without_half(q: Four, x: Array, prior: Four) -> Four:
    M, V, a, b = sweep(q, x, prior)
    return M, V, a - 1 / 2, b


def sweep_inputs(rng: np.random.Generator) -> list[tuple[Four, Array, Four]]:
    def four() -> Four:
        first, second, third, fourth = rng.uniform(1.5, 4, 4).round(1).tolist()
        return first, second, third, fourth

    simple = ((0.0, 1.0, 2.0, 4.0), np.array([1.0, 5.0]), (0.0, 1.0, 1.0, 1.0))
    return [simple, (four(), rng.normal(5, 2, 6).round(1), four())]


EXERCISES = [
    Formula(
        "two_values",
        answer=sp.exp(f1) / (sp.exp(f0) + sp.exp(f1)),
        mistakes=[
            Mistake(f1 / (f0 + f1), "f₀ and f₁ are logs, and may be negative. Undo the logarithm."),
            Mistake(sp.exp(f0) / (sp.exp(f0) + sp.exp(f1)), "This is the probability of 0."),
            Mistake(sp.exp(f1 - f0), "These are the odds, r/(1 − r). Solve for r."),
            Mistake(sp.exp(f1), "This can exceed 1. The two probabilities must add up to one."),
        ],
        hints=[
            "The derivative of r log r is log r + 1. Check the sign in that of (1 − r) log(1 − r).",
            "Collect the logs into log(r/(1 − r)), exponentiate, and solve for r.",
        ],
        remark="Each value's probability is proportional to the exponential of its f.",
    ),
    Formula(
        "rule",
        answer=sp.log(Z) - KL + C,
        mistakes=[
            Mistake(sp.log(Z) + KL + C, "The KL is E[log q − log p̃]. Here the order is reversed."),
            Mistake(-sp.log(Z) - KL + C, "Take the log of p̃ = exp(f)/Z, and solve for f again."),
            Mistake(C - KL, "f is not log p̃: exp f does not integrate to one."),
            Mistake(
                Z - KL + C, "Dividing the density by Z changes its log by log Z, and not by Z."
            ),
            Mistake(sp.log(Z) - KL, "The other factors' entropies, C, are still in the ELBO."),
        ],
        hints=[
            "Take the logarithm of the definition of p̃, and use it to replace f.",
            "log Z is a number, so it moves outside the expectation. Compare the rest with a KL.",
        ],
    ),
    Formula(
        "update_mu",
        answer=[best_M, best_V],
        mistakes=[
            Mistake([best_M, 1 / best_V], "The second entry is the precision, 1/V."),
            Mistake([best_M, tau / (kappa0 + n)], "τ stands for 1/σ², and not for σ²."),
            Mistake([xbar, 1 / (n * tau)], "The prior's term, κ₀(μ − m₀)², has μ in it too."),
            Mistake(
                [(kappa0 * m0 + n * tau * xbar) / (kappa0 + n * tau), 1 / (kappa0 + n * tau)],
                "The prior of μ has the variance σ²/κ₀, so τ multiplies its term too.",
            ),
            Mistake(
                [best_M, best_V / 2],
                "A normal's log density has the coefficient −1/(2V) on μ², not −1/V.",
            ),
            Mistake([best_M / best_V, best_V], "The coefficient of μ is M/V, and not M."),
        ],
        hints=[
            "Only the last term of the log joint has μ. Averaging it turns 1/σ² into τ.",
            "Multiply out the squares, and match −μ²/(2V) + μM/V. Use Σxᵢ = n·xbar.",
        ],
    ),
    Formula(
        "expected_square",
        answer=(x - M) ** 2 + V,
        mistakes=[
            Mistake((x - M) ** 2, "The expectation has moved inside the square: E[μ²] is not M²."),
            Mistake((x - M) ** 2 + V**2, "V is a variance already."),
            Mistake((x - M) ** 2 - V, "Uncertainty about μ can only add to an expected square."),
        ],
        hints=[
            "Write x − μ as (x − M) − (μ − M), and multiply out.",
            "What are the expectations of μ − M and of (μ − M)²?",
        ],
    ),
    Formula(
        "update_variance",
        answer=[best_a, best_b],
        mistakes=[
            Mistake([a0 + n / 2, best_b], "The prior of μ has σ² in its normaliser too."),
            Mistake([best_a + 1, best_b], "The coefficient of log σ² is −(a + 1), and not −a."),
            Mistake(
                [best_a, best_b.subs(V, 0)],
                "μ has been replaced by its mean inside the squares. "
                "Use Exercise #expected_square on each.",
            ),
            Mistake([best_a, best_b - (n - 1) * V / 2], "Each of the n squares adds its own V."),
            Mistake([best_a, best_b - kappa0 * V / 2], "The prior's square has a random μ too."),
            Mistake([best_a, 2 * best_b - b0], "The squares come with a factor ½."),
        ],
        hints=[
            "Average the log joint over μ. Exercise #expected_square applies to all n + 1 squares.",
            "Match −(a + 1) log σ² − b/σ², one coefficient at a time.",
        ],
    ),
    Function(
        "sweep",
        answer=sweep,
        inputs=sweep_inputs,
        keeps={"x": "the data"},
        rebuilds=[normal.sweep, normal.cavi],
        mistakes=[
            Mistake(
                parallel_sweep,
                "b is computed from the old M and V. Each update must see the newest factors, "
                "or nothing guarantees that the ELBO rises.",
            ),
            Mistake(
                sweep_with_mean_of_variance,
                "This takes τ to be 1/E[σ²]. It is E[1/σ²], which is not the same.",
            ),
            Mistake(
                sweep_that_accumulates,
                "This adds to the old a and b, and so counts the data again in every sweep. "
                "Start from the prior's.",
            ),
            Mistake(sweep_with_tau_inverted, "τ is inverted: it is a precision."),
            Mistake(sweep_without_variance, "b leaves out V: E[μ²] is not M²."),
            Mistake(sweep_without_half, "a leaves out the σ² in the prior of μ."),
        ],
        hints=[
            "Unpack with `M, V, a, b = q` and `m0, kappa0, a0, b0 = prior`. Find τ first.",
            "Overwrite M and V by Exercise #update_mu, and only then a and b by "
            "Exercise #update_variance.",
        ],
    ),
    Formula(
        "log_local",
        answer=x * z - sp.exp(z) - tau * (z - M) ** 2 / 2,
        up_to_constant_in=[z],
        mistakes=[
            Mistake(x * z - sp.exp(z), "z is in its own prior as well as in the likelihood."),
            Mistake(x * z - tau * (z - M) ** 2 / 2, "The Poisson's exp(−rate) depends on z too."),
            Mistake(x * z - sp.exp(z) - (z - M) ** 2 / (2 * tau), "τ stands for 1/σ², not σ²."),
            Mistake(x * z - sp.exp(z) - tau * (z - M) ** 2, "The normal's factor ½ is missing."),
        ],
        hints=[
            "Keep only the terms that have this z: its count's, and its own prior's.",
            "Under q, μ and σ² are independent, so E[(z − μ)²/σ²] is a product. "
            "Use Exercise #expected_square.",
        ],
    ),
    Formula(
        "expected_rate",
        answer=rate,
        mistakes=[
            Mistake(
                sp.exp(m), "The expectation has moved inside the exponential, which is convex."
            ),
            Mistake(sp.exp(m + v**2 / 2), "v is a variance already."),
            Mistake(sp.exp(m + v), "Complete the square again: a factor of 2 is missing."),
            Mistake(sp.exp(m - v / 2), "A convex function's mean is above its value at the mean."),
        ],
        hints=[
            "The integrand is exp(z − (z − m)²/(2v)), over the normaliser of N(m, v).",
            "Write that exponent as −(z − m − v)²/(2v) plus a remainder that has no z.",
        ],
    ),
    Formula(
        "local_elbo",
        answer=local_elbo,
        up_to_constant_in=[m, v],
        mistakes=[
            Mistake(local_elbo + rate - sp.exp(m), "E[exp z] is not exp E[z]."),
            Mistake(local_elbo + tau * v / 2, "z is random now, so E[(z − M)²] is not (m − M)²."),
            Mistake(local_elbo - sp.log(v) / 2, "The entropy is missing, so v would fall to 0."),
            Mistake(local_elbo - sp.log(v), "The entropy has the wrong sign: it grows with v."),
            Mistake(
                local_elbo + sp.log(v) / 2,
                "The entropy has the log of the sd, and v is the variance.",
            ),
        ],
        hints=[
            "Take the expectation of Exercise #log_local term by term, with "
            "Exercises #expected_rate and #expected_square.",
            "Then add the entropy of N(m, v), which is ½ log v plus a constant.",
        ],
    ),
    Formula(
        "local_gradient",
        answer=[by_m, by_v],
        mistakes=[
            Mistake([by_m, by_v - rate / 2], "The exponent has v/2, so the chain rule gives a ½."),
            Mistake([by_m, by_v + 1 / (2 * v)], "The entropy has a factor ½ on log v."),
            Mistake([by_m, by_v + rate / 2], "The expected rate depends on v as well as on m."),
            Mistake([by_m, 2 * sp.sqrt(v) * by_v], "This is the derivative in the sd. Use v."),
            Mistake([by_m + 2 * tau * (m - M), by_v], "The prior must pull m towards M."),
        ],
        hints=[
            "x, M and τ are constants. Three terms have m, and three have v.",
            "The exponential is its own derivative, times that of its exponent.",
        ],
    ),
    Choice(
        "predict",
        answer=None,
        options={
            "a": "So you expect such small errors to have no effect. See the next figure.",
            "b": "So you expect mean field's usual fault, and no other. See the next figure.",
            "c": "So you expect the small errors to add up. See the next figure.",
            "d": "So you expect q to be wide enough for its own errors. See the next figure.",
        },
        hints=[
            "Any guess earns the point.",
            "Do the Gaussian factors' errors have the same sign? Do more data reduce them?",
        ],
    ),
    Written(
        "explain",
        hints=[
            "Compare the two variances under the widget. Where do they enter the update of b?",
            "For the width: q(μ) has the variance 1/(nτ), roughly. What data would justify that?",
        ],
    ),
    Derivation(
        "derive_squares",
        optional=True,
        given=[
            "i, j = 1..n",
            "q(mu) = N(M, V)",
            "xbar = sum_i x_i / n",
            "S = sum_i (x_i - xbar)^2",
        ],
        start="E_q[sum_i (x_i - mu)^2]",
        end="S + n (xbar - M)^2 + n V",
        hints=[
            "Write xᵢ − μ as (xᵢ − x̄) + (x̄ − μ), and expand the square.",
            "The deviations xᵢ − x̄ add up to zero. What is left is an expected square, n times.",
        ],
        remark="So a sweep needs only n, x̄ and S, and costs the same however many data there are.",
    ),
    *FURTHER,
]
