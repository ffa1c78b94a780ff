"""Mark scheme for 09_stochastic_vi: minibatches, shrinking steps and the natural gradient."""

from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from vi_helpers.checking import Choice, Formula, Function, Mistake, Written
from vi_helpers.inference.arrays import Array
from vi_helpers.models.poisson_lognormal import by_hand, local, stochastic

NOTEBOOK = "09_stochastic_vi"

G, sum_L, sum_m, m0, M, M_hat = sp.symbols("G sum_L sum_m m0 M M_hat", real=True)
n, B, s, s0, b0, tau, rho = sp.symbols("n B s s0 b0 tau rho", positive=True)
V, V_hat, sum_sq = sp.symbols("V V_hat sum_sq", positive=True)

pull, precision = m0 / s0**2 + tau * n / B * sum_m, 1 / s0**2 + n * tau
target_b = b0 + (n / B * sum_sq + n * V) / 2
new_pull, new_precision = (1 - rho) * M / V + rho * M_hat / V_hat, (1 - rho) / V + rho / V_hat
new_mean = new_pull / new_precision
Cases = list[tuple[Any, ...]]


def local_step(x: Array, M: float, tau: float, grid: Array, slip: str = "") -> tuple[Array, Array]:
    tau = 1 / tau if slip == "variance" else tau
    log_q = x[:, None] * grid - np.exp(grid) - tau * (grid - M) ** 2 / 2
    top = {"overflow": 0, "one top": log_q.max()}.get(slip, log_q.max(axis=1, keepdims=True))
    q = np.exp(log_q - top)
    q /= q.sum() if slip == "one total" else q.sum(axis=1, keepdims=True)
    m = q @ grid
    v = q @ grid**2 - (0 if slip == "uncentred" else m**2)
    return m, np.sqrt(v) if slip == "sd" else v


def local_inputs(rng: np.random.Generator) -> Cases:
    grid = np.linspace(-10, 8, 901)
    M, tau = round(rng.uniform(-1, 1), 1), round(rng.uniform(1.5, 3), 1)
    return [(np.array([0, 3]), 0.0, 2.0, grid), (np.append(rng.poisson(3, 3), 500), M, tau, grid)]


def global_step(eta: Array, m: Array, v: Array, n: int, rho: float, slip: str = "") -> Array:
    M, V, tau, size = eta[0] / eta[1], 1 / eta[1], (1 + n / 2) / eta[2], len(m)
    V = 0 if slip == "no V" else V
    tau = (1 + size / 2) / eta[2] if slip == "shape" else tau
    squares = np.sum((m - M) ** 2 + (0 if slip == "certain" else v))
    sums = np.array([tau * m.sum(), tau * size, (squares + size * V) / 2])
    prior = np.array([0, 0.1 if slip == "sd" else 0.01, 0.1]) * (n / size if slip == "prior" else 1)
    target = prior + sums * (1 if slip == "unscaled" else n / size)
    if slip == "sums unscaled":
        target = prior + [sums[0], tau * n, (squares + n * V) / 2]
    if slip == "new mean":
        target[2] = 0.1 + n * np.mean((m - target[0] / target[1]) ** 2 + v + 1 / target[1]) / 2
    if slip == "swapped":
        rho = 1 - rho
    return eta + rho * (target if slip == "added" else target - eta)


def global_inputs(rng: np.random.Generator) -> Cases:
    eta, m, v = rng.uniform(20, 90, 3), rng.normal(1, 1, 5), rng.uniform(0.2, 1, 5)
    simple = (np.array([0.0, 10, 3]), np.array([1.0, 2]), np.array([0.5, 0.5]), 10, 0.25)
    return [simple, (eta.round(), m.round(1), v.round(1), 100, 0.1)]


def run_svi(batches: Array, n: int, slip: str = "") -> Array:
    eta, path = by_hand.start(n), []
    for t, x in enumerate(batches, 1):
        seen = by_hand.start(n) if slip == "stale" else eta
        M = seen[0] if slip == "pull" else seen[0] / seen[1]
        m, v = by_hand.local_step(x, M, by_hand.shape(n) / seen[2])
        rho = {"constant": 1, "harmonic": 1 / t, "late": (t + 1) ** -0.6}.get(slip, t**-0.6)
        path.append(eta := by_hand.global_step(eta, m, v, n, rho))
    half = len(path) // 2
    return np.mean(path[{"last": -1, "all": 0, "extra": half - 1}.get(slip, half) :], axis=0)


EXERCISES = [
    Formula(
        "batch_elbo",
        answer=G + n / B * sum_L,
        mistakes=[
            Mistake(G + sum_L, "This is the ELBO of a data set with only B counts."),
            Mistake(n / B * (G + sum_L), "G is scaled too, which counts the prior n/B times."),
            Mistake(G + sum_L / B, "This estimates the mean of the Lᵢ. The ELBO has their sum."),
            Mistake(
                G + B / n * sum_L, "The batch's sum is too small already, and this shrinks it."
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
            Mistake(n * s**2, "A constant factor comes out of a variance squared."),
            Mistake(n**2 * s**2 / B**2, "The batch's sum has B independent terms, and not one."),
            Mistake(n**2 * s**2, "Independent terms add their variances, and not their sds."),
            Mistake(n * s**2 / B, "The factor n/B comes out squared, and the sum has B terms."),
            Mistake(s / sp.sqrt(B), "This is the error per row. Give the estimate's own variance."),
            Mistake(n * s / sp.sqrt(B), "This is the standard deviation."),
            Mistake(s**2 / B, "This is the variance of the batch's mean, before it is scaled up."),
        ],
        hints=[
            "G is not random, and sum_L is a sum of B independent terms.",
            "Var(cY) = c² Var Y.",
        ],
    ),
    Function(
        "local_step",
        answer=local_step,
        inputs=local_inputs,
        rebuilds=[by_hand.local_step, local.free_factors],
        mistakes=[
            Mistake(
                partial(local_step, slip="overflow"),
                "With a count of 500 the exponential overflows. Subtract each row's largest log "
                "first: normalising cancels it.",
            ),
            Mistake(
                partial(local_step, slip="one top"),
                "This subtracts the largest log of all, so a small count's weights all round to "
                "zero. Give each row its own.",
            ),
            Mistake(
                partial(local_step, slip="one total"),
                "The weights add up to one over all the counts together. Normalise each row.",
            ),
            Mistake(partial(local_step, slip="uncentred"), "v is E[z²], which is no variance."),
            Mistake(partial(local_step, slip="sd"), "v is the sd. The variance was asked for."),
            Mistake(partial(local_step, slip="variance"), "τ is a precision, and not a variance."),
        ],
        hints=[
            "`x[:, None] * grid` has a row for each count and a column for each grid point.",
            "Subtract `log_q.max(axis=1, keepdims=True)`, exponentiate, and divide each row by its "
            "sum. With those weights, `weights @ grid` holds the means.",
        ],
    ),
    Formula(
        "target_mu",
        answer=[pull, precision],
        mistakes=[
            Mistake([pull.subs(n, B), precision.subs(n, B)], "The batch is not scaled up to n."),
            Mistake([pull.subs(n, B), precision], "The sum of the mᵢ is not scaled up to n."),
            Mistake([pull, precision.subs(n, B)], "The precision counts B rows, and there are n."),
            Mistake(
                [n / B * pull.subs(n, B), n / B * precision.subs(n, B)],
                "The prior is scaled too. There is one prior, however many rows there are.",
            ),
            Mistake(
                [pull, 1 / s0**2 + n * tau / B],
                "Each of the batch's B rows adds a τ, before the scaling.",
            ),
            Mistake(
                [each.subs(s0, sp.sqrt(s0)) for each in (pull, precision)],
                "s₀ is the prior's sd, and not its variance.",
            ),
            Mistake([pull / precision, 1 / precision], "These are M and V. Give M/V and 1/V."),
        ],
        hints=[
            "With all the rows, read M/V off the coefficient of μ, and 1/V off that of −μ²/2.",
            "Then replace the sum over all rows by its estimate, as in Exercise #batch_elbo.",
        ],
    ),
    Formula(
        "target_b",
        answer=target_b,
        mistakes=[
            Mistake(target_b.subs(n, B), "The batch is not scaled up to n."),
            Mistake(b0 + (sum_sq + n * V) / 2, "sum_sq covers B rows, and there are n."),
            Mistake(n / B * target_b.subs(n, B), "The prior is scaled too. There is only one."),
            Mistake(target_b.subs(V, 0), "μ is random as well as zᵢ: E[μ²] is not M²."),
            Mistake(target_b - (n - 1) * V / 2, "Each of the n squares brings its own V."),
            Mistake(b0 + n / B * (sum_sq + V) / 2, "Each of the batch's B squares brings a V."),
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
                "This blends the means. The step blends the natural parameters, which agrees "
                "with that only if the two variances are equal.",
            ),
            Mistake(new_pull, "This is the new η₁. The mean is a ratio."),
            Mistake(new_mean.subs(rho, 1 - rho), "With ρ = 0 nothing should move."),
            Mistake(new_pull * ((1 - rho) * V + rho * V_hat), "Blend precisions, not variances."),
        ],
        hints=["Blend M/V and 1/V, each with its own target.", "Then M = η₁/η₂."],
        remark="The more precise of the two has the greater say.",
    ),
    Function(
        "global_step",
        answer=global_step,
        inputs=global_inputs,
        rebuilds=[by_hand.global_step],
        mistakes=[
            Mistake(partial(global_step, slip=slip), why)
            for slip, why in {
                "unscaled": "The batch is treated as all the data. It stands for n rows.",
                "sums unscaled": "The sums over the batch are not scaled up to n rows.",
                "prior": "The prior is scaled along with the batch. There is only one prior.",
                "certain": "b leaves out the variances v: E[z²] is not m².",
                "shape": "τ uses an a made from B. It counts all n rows.",
                "no V": "b leaves out V: μ is random as well as the zᵢ.",
                "sd": "s₀ = 10 is the prior's sd. Its precision is 1/s₀².",
                "new mean": "b uses the target's M and V. A gradient is taken at the current η.",
                "swapped": "The weights are swapped: with ρ = 0 nothing should move.",
                "added": "The natural gradient is the target minus η, and not the target.",
            }.items()
        ],
        hints=[
            "First recover M = eta[0] / eta[1], V = 1 / eta[1] and tau = a / eta[2]. B is len(m).",
            "Put Exercises #target_mu and #target_b in an array, and go a fraction rho of the way "
            "from eta to it.",
        ],
    ),
    Function(
        "run_svi",
        answer=run_svi,
        inputs=lambda rng: [(np.array([[0, 4], [1, 7]]), 10), (rng.poisson(3, (8, 5)), 200)],
        rebuilds=[stochastic.svi, by_hand.path],
        mistakes=[
            Mistake(partial(run_svi, slip=slip), why)
            for slip, why in {
                "stale": "The local step always sees the first M and τ. Recompute them from η.",
                "pull": "The local step is given M/V, which is eta[0]. It needs M.",
                "extra": "This averages one η too many. Leave the start out of the list.",
                "constant": "Every step has ρ = 1, so η never settles.",
                "harmonic": "These steps are 1/t, which forget a poor start too slowly.",
                "late": "The first step should have t = 1, and so ρ = 1.",
                "last": "This is the last η. Average the later half of them.",
                "all": "This averages every η, and the early ones still remember the start.",
            }.items()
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
            "a": "So you expect the factor to cancel everywhere. The next figure will tell.",
            "b": "So you expect it to set q's width and not its place. The next figure will tell.",
            "c": "So you expect it to set q's place and not its width. The next figure will tell.",
            "d": "So you expect it to keep the steps stable. The next figure will tell.",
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
            "a": "With so few rows there is nothing to save by batches, and q is still too narrow.",
            "b": "It would be quick, but mean field's intervals are too narrow to publish.",
            "c": "A sweep over so few rows is cheap, and the intervals come out right.",
            "d": "A grid over eight global unknowns, at 25 points each, has 10¹¹ points.",
        },
        hints=[
            "Which of the four give intervals of the right width?",
            "Count the global unknowns, and think what one pass over the data costs.",
        ],
    ),
    Written(
        "explain",
        hints=[
            "How much does the second half of a pass add to what the first half said?",
            "In the figure of the race, compare the slopes of the two curves at the right.",
        ],
    ),
]
