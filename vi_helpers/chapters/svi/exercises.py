"""Mark scheme for 09_stochastic_vi: minibatches, shrinking steps and the natural gradient."""

from typing import Any

import numpy as np
import sympy as sp

from vi_helpers.chapters.svi import functions, switches
from vi_helpers.chapters.svi.optional_exercises import FURTHER
from vi_helpers.checking import Choice, Derivation, Formula, Function, Mistake, Written
from vi_helpers.models.poisson_lognormal import by_hand, local, svi, updates

NOTEBOOK = "09_stochastic_vi"

G, sum_L, sum_m, m0, M, M_hat = sp.symbols("G sum_L sum_m m0 M M_hat", real=True)
n, B, s, s0, b0, tau, rho = sp.symbols("n B s s0 b0 tau rho", positive=True)
V, V_hat, sum_sq = sp.symbols("V V_hat sum_sq", positive=True)

eta1 = m0 / s0**2 + tau * n / B * sum_m
eta2 = 1 / s0**2 + n * tau
target_b = b0 + (n / B * sum_sq + n * V) / 2
new_eta1 = (1 - rho) * M / V + rho * M_hat / V_hat
new_eta2 = (1 - rho) / V + rho / V_hat
new_mean = new_eta1 / new_eta2
Cases = list[tuple[Any, ...]]


def local_inputs(rng: np.random.Generator) -> Cases:
    grid = np.linspace(-10, 8, 901)
    M, tau = round(rng.uniform(-1, 1), 1), round(rng.uniform(1.5, 3), 1)
    return [(np.array([0, 3]), 0.0, 2.0, grid), (np.append(rng.poisson(3, 3), 500), M, tau, grid)]


def global_inputs(rng: np.random.Generator) -> Cases:
    eta, m, v = rng.uniform(20, 90, 3), rng.normal(1, 1, 5), rng.uniform(0.2, 1, 5)
    simple = (np.array([0.0, 10, 3]), np.array([1.0, 2]), np.array([0.5, 0.5]), 10, 0.25)
    return [simple, (eta.round(), m.round(1), v.round(1), 100, 0.1)]


EXERCISES = [
    Formula(
        "batch_elbo",
        answer=G + n / B * sum_L,
        mistakes=[
            Mistake(G + sum_L, "This is the ELBO of a data set with only B counts."),
            Mistake(n / B * (G + sum_L), "G is scaled too, which counts the prior n/B times."),
            Mistake(G + sum_L / B, "This estimates the mean of the Lᵢ. The ELBO has their sum."),
            Mistake(
                G + B / n * sum_L, "The minibatch's sum is too small already, and this shrinks it."
            ),
        ],
        hints=[
            "One row drawn at random has E[L] = (1/n) ΣLᵢ. So what is the expectation of sum_L?",
            "Multiply sum_L by whatever makes its expectation the full sum. G is known exactly.",
        ],
    ),
    Formula(
        "batch_variance",
        answer=n**2 * s**2 / B,
        mistakes=[
            Mistake(n * s**2, "A constant factor multiplies a variance by its square."),
            Mistake(
                n**2 * s**2 / B**2, "The minibatch's sum has B independent terms, and not one."
            ),
            Mistake(n**2 * s**2, "Independent terms add their variances, and not their sds."),
            Mistake(n * s**2 / B, "The factor n/B must be squared, and the sum has B terms."),
            Mistake(s / sp.sqrt(B), "This is the error per row. Give the estimate's own variance."),
            Mistake(n * s / sp.sqrt(B), "This is the standard deviation."),
            Mistake(
                s**2 / B, "This is the variance of the minibatch's mean, before it is scaled up."
            ),
        ],
        hints=[
            "G is not random, and sum_L is a sum of B independent terms.",
            "Var(cY) = c² Var Y.",
        ],
    ),
    Function(
        "local_step",
        answer=functions.local_step,
        inputs=local_inputs,
        keeps={"x": "the data", "grid": "the grid"},
        rebuilds=[by_hand.local_step, local.free_factors, updates.local_step],
        mistakes=[
            Mistake(
                functions.local_overflowing,
                "With a count of 500 the exponential overflows. Subtract each row's largest log "
                "first: normalising cancels it.",
            ),
            Mistake(
                functions.local_with_one_top,
                "This subtracts the largest log of all, so a small count's weights all round to "
                "zero. Give each row its own.",
            ),
            Mistake(
                functions.local_with_one_total,
                "The weights add up to one over all the counts together. Normalise each row.",
            ),
            Mistake(functions.local_uncentred, "v is E[z²]. Subtract the square of the mean."),
            Mistake(functions.local_with_sd, "v is the sd. Return the variance."),
            Mistake(functions.local_with_variance, "τ is a precision, and not a variance."),
        ],
        hints=[
            "`x[:, None] * grid` has a row for each count and a column for each grid point.",
            "Subtract `log_q.max(axis=1, keepdims=True)`, exponentiate, and divide each row by its "
            "sum. With those weights, `weights @ grid` holds the means.",
        ],
    ),
    Formula(
        "target_mu",
        answer=[eta1, eta2],
        mistakes=[
            Mistake([eta1.subs(n, B), eta2.subs(n, B)], "The minibatch is not scaled up to n."),
            Mistake([eta1.subs(n, B), eta2], "The sum of the mᵢ is not scaled up to n."),
            Mistake([eta1, eta2.subs(n, B)], "The precision counts B rows, and there are n."),
            Mistake(
                [n / B * eta1.subs(n, B), n / B * eta2.subs(n, B)],
                "The prior is scaled too. There is one prior, however many rows there are.",
            ),
            Mistake(
                [eta1, 1 / s0**2 + n * tau / B],
                "Each of the minibatch's B rows adds a τ, before the scaling.",
            ),
            Mistake(
                [each.subs(s0, sp.sqrt(s0)) for each in (eta1, eta2)],
                "s₀ is the prior's sd, and not its variance.",
            ),
            Mistake([eta1 / eta2, 1 / eta2], "These are M and V. Give M/V and 1/V."),
        ],
        hints=[
            "With all the rows, M/V is the coefficient of μ, and 1/V is that of −μ²/2.",
            "Then replace the sum over all rows by its estimate, as in Exercise #batch_elbo.",
        ],
    ),
    Formula(
        "target_b",
        answer=target_b,
        mistakes=[
            Mistake(target_b.subs(n, B), "The minibatch is not scaled up to n."),
            Mistake(b0 + (sum_sq + n * V) / 2, "sum_sq covers B rows, and there are n."),
            Mistake(n / B * target_b.subs(n, B), "The prior is scaled too. There is only one."),
            Mistake(target_b.subs(V, 0), "μ is random as well as zᵢ: E[μ²] is not M²."),
            Mistake(target_b - (n - 1) * V / 2, "Each of the n squares adds its own V."),
            Mistake(b0 + n / B * (sum_sq + V) / 2, "Each of the minibatch's B squares adds a V."),
            Mistake(2 * target_b - b0, "The squares come with a factor ½."),
        ],
        hints=[
            "zᵢ − μ has the mean mᵢ − M. Under q they are independent, so their variances add.",
            "b is the coefficient of −1/σ². "
            "Estimate its sum over all rows as in Exercise #batch_elbo.",
        ],
    ),
    Formula(
        "new_mean",
        answer=new_mean,
        mistakes=[
            Mistake(
                (1 - rho) * M + rho * M_hat,
                "This averages the means. The step averages the natural parameters, which gives "
                "the same mean only if the two variances are equal.",
            ),
            Mistake(new_eta1, "This is the new η₁. The mean is a ratio."),
            Mistake(new_mean.subs(rho, 1 - rho), "With ρ = 0 nothing should move."),
            Mistake(new_eta1 * ((1 - rho) * V + rho * V_hat), "Average precisions, not variances."),
        ],
        hints=["Move each of M/V and 1/V towards its own target.", "Then M = η₁/η₂."],
        remark="The two means are weighted by their precisions, as well as by 1 − ρ and ρ.",
    ),
    Function(
        "global_step",
        answer=functions.global_step,
        inputs=global_inputs,
        rebuilds=[by_hand.global_step, updates.global_step, updates.target_mu, updates.target_b],
        mistakes=[
            Mistake(
                functions.global_unscaled,
                "The minibatch is treated as all the data. It represents n rows.",
            ),
            Mistake(
                functions.global_with_sums_unscaled,
                "The sums over the minibatch are not scaled up to n rows.",
            ),
            Mistake(
                functions.global_with_prior_scaled,
                "The prior is scaled along with the minibatch. There is only one prior.",
            ),
            Mistake(
                functions.global_without_local_variance,
                "b leaves out the variances v: E[z²] is not m².",
            ),
            Mistake(
                functions.global_with_shape_of_batch,
                "τ uses an a made from B. It counts all n rows.",
            ),
            Mistake(
                functions.global_without_variance_of_mu,
                "b leaves out V: μ is random as well as the zᵢ.",
            ),
            Mistake(
                functions.global_with_sd_of_prior,
                "s₀ = 10 is the prior's sd. Its precision is 1/s₀².",
            ),
            Mistake(
                functions.global_with_new_mean,
                "b uses the target's M and V. A gradient is taken at the current η.",
            ),
            Mistake(
                functions.global_swapped, "The weights are swapped: with ρ = 0 nothing should move."
            ),
            Mistake(
                functions.global_adding_target,
                "The natural gradient is the target minus η, and not the target.",
            ),
        ],
        hints=[
            "First recover M = eta[0] / eta[1], V = 1 / eta[1] and tau = a / eta[2]. B is len(m).",
            "Put Exercises #target_mu and #target_b in an array, and go a fraction rho of the way "
            "from eta to it.",
        ],
    ),
    Function(
        "run_svi",
        answer=functions.run_svi,
        inputs=lambda rng: [(np.array([[0, 4], [1, 7]]), 10), (rng.poisson(3, (8, 5)), 200)],
        keeps={"batches": "the data"},
        rebuilds=[svi, switches.path],
        mistakes=[
            Mistake(
                functions.run_stale,
                "The local step always sees the first M and τ. Recompute them from η.",
            ),
            Mistake(
                functions.run_with_eta1_for_mean,
                "The local step is given M/V, which is eta[0]. It needs M.",
            ),
            Mistake(
                functions.run_averaging_one_more,
                "This averages one η too many. Leave the start out of the list.",
            ),
            Mistake(functions.run_with_unit_steps, "Every step has ρ = 1, so η stays noisy."),
            Mistake(
                functions.run_with_harmonic_steps,
                "These steps are 1/t, which correct a poor start too slowly.",
            ),
            Mistake(functions.run_starting_late, "The first step should have t = 1, and so ρ = 1."),
            Mistake(
                functions.run_without_averaging,
                "This is the last η. Average the later half of them.",
            ),
            Mistake(
                functions.run_averaging_all,
                "This averages every η, and the early ones still depend on the start.",
            ),
        ],
        hints=[
            "`for t, x in enumerate(batches, 1)` counts from 1. Append each new eta to a list.",
            "In the loop: M and tau from eta, the local step, then the global one. "
            "`inference.tail_average` averages the later half of a list.",
        ],
    ),
    Choice(
        "predict",
        answer=None,
        options={
            "a": "So you expect the factor to cancel everywhere. See the next figure.",
            "b": "So you expect it to set q's width and not its mean. See the next figure.",
            "c": "So you expect it to set q's mean and not its width. See the next figure.",
            "d": "So you expect it to keep the steps stable. See the next figure.",
        },
        hints=[
            "Any guess earns the point.",
            "Put n = B in Exercise #target_mu. "
            "What happens to 1/V, and what to the ratio that gives M?",
        ],
    ),
    Choice(
        "choose",
        answer="c",
        options={
            "a": "With so few rows minibatches save nothing, and q is still too narrow.",
            "b": "It would be quick, but mean field's intervals are too narrow to publish.",
            "c": "A sweep over so few rows is cheap, and the intervals have the right width.",
            "d": "A grid over eight global variables, at 25 points each, has 10¹¹ points.",
        },
        hints=[
            "Which of the four give intervals of the right width?",
            "Count the global variables, and think what one pass over the data costs.",
        ],
    ),
    Written(
        "explain",
        hints=[
            "How much does the second half of a pass add to what the first half said?",
            "In the last figure, compare how fast the two errors fall at the right.",
        ],
    ),
    Derivation(
        "derive_thinning",
        optional=True,
        given=["i, j = 1..n", "b_i ~ Bernoulli(r)"],
        start="Var[sum_i b_i L_i / r]",
        end="(1 - r)/r sum_i L_i^2",
        hints=[
            "The coins are independent, so the variance of the sum is the sum of the variances.",
            "A constant multiplies a variance by its square. A coin's variance is r(1 − r).",
        ],
        remark="The batch size is now random, which adds noise even if all the Lᵢ are equal.",
    ),
    *FURTHER,
]
