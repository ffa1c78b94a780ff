"""Mark scheme for 06_gradient_estimators: score-function and pathwise gradients, baselines."""

from collections.abc import Callable
from functools import partial

import numpy as np
import sympy as sp

from vi_helpers.checking import Choice, Derivation, Formula, Mistake, RandomFunction, Written
from vi_helpers.inference import gradients
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import log_normal

NOTEBOOK = "06_gradient_estimators"

x, z, m, mu, a, C, d, eps = sp.symbols("x z m mu a C d eps", real=True)
s, sigma, b, S = sp.symbols("s sigma b S", positive=True)
rate = sp.exp(m + s**2 / 2)
in_m, in_log_s = x - rate - (m - mu) / sigma**2, 1 - s**2 * rate - s**2 / sigma**2
score = [(z - m) / s**2, (z - m) ** 2 / s**2 - 1]
Rng = np.random.Generator
Curve = Callable[[Array], Array]


def log_joint(z: Array) -> Array:
    return -((z - 1) ** 2) / 2 - 1


def lower_log_joint(z: Array) -> Array:
    return -((z - 1) ** 2) / 2 - 1001


def slope(z: Array) -> Array:
    return 2 - 3 * z


def terms(log_joint: Curve, m: float, s: float, n_draws: int, rng: Rng) -> tuple[Array, Array]:
    """f at each draw, and the scores there, with a column for m and one for log s."""
    z = rng.normal(m, s, n_draws)
    return log_joint(z) - log_normal(z, m, s), gradients.score(z[:, None], [m, np.log(s)])


def score_estimate(log_joint: Curve, m: float, s: float, n_draws: int, rng: Rng) -> Array:
    f, scores = terms(log_joint, m, s, n_draws, rng)
    return f @ scores / n_draws


def product_of_means(log_joint: Curve, m: float, s: float, n_draws: int, rng: Rng) -> Array:
    f, scores = terms(log_joint, m, s, n_draws, rng)
    return f.mean() * scores.mean(axis=0)


def variance_for_sd(log_joint: Curve, m: float, s: float, n_draws: int, rng: Rng) -> Array:
    z = rng.normal(m, s**2, n_draws)
    f = log_joint(z) - log_normal(z, m, s)
    return f @ gradients.score(z[:, None], [m, np.log(s)]) / n_draws


def baseline_estimate(log_joint: Curve, m: float, s: float, n_draws: int, rng: Rng) -> Array:
    f, scores = terms(log_joint, m, s, n_draws, rng)
    return (f - f.mean()) @ scores / (n_draws - 1)


def others_over_all(log_joint: Curve, m: float, s: float, n_draws: int, rng: Rng) -> Array:
    f, scores = terms(log_joint, m, s, n_draws, rng)
    return (f - (f.sum() - f) / n_draws) @ scores / n_draws


def reparameterised_estimate(slope: Curve, m: float, s: float, n_draws: int, rng: Rng) -> Array:
    return gradients.reparameterised_gradient(slope, [m, np.log(s)], n_draws=n_draws, rng=rng)


def with_fresh_noise(slope: Curve, m: float, s: float, n_draws: int, rng: Rng) -> Array:
    first, second = rng.standard_normal((2, n_draws))
    slopes = slope(m + s * first)
    return np.array([slopes.mean(), np.mean(slopes * s * second) + 1])


def without_log_q(
    estimate: Callable[..., Array], log_joint: Curve, m: float, s: float, *rest: object
) -> Array:
    """Adding log q to log p cancels the one that the estimate subtracts."""
    return estimate(lambda z: log_joint(z) + log_normal(z, m, s), m, s, *rest)


def in_s(estimate: Callable[..., Array], curve: Curve, m: float, s: float, *rest: object) -> Array:
    return estimate(curve, m, s, *rest) / [1, s]


IN_S = "The second entry is the derivative in s. For log s, the chain rule adds a factor."
NO_LOG_Q = "The entropy's part is missing. f has two terms, and one of them is −log q."
TOO_NOISY = (
    "This is too noisy. A constant in log p should cancel exactly: is each baseline the mean of "
    "the other S − 1 values?"
)
LIBRARY = (gradients.score_gradient, gradients.reparameterised_gradient)

EXERCISES = [
    Formula(
        "exact_gradient",
        answer=[in_m, in_log_s],
        mistakes=[
            Mistake([in_m, in_log_s / s], IN_S),
            Mistake([in_m, in_log_s - 1], "The entropy, log s, has a derivative too."),
            Mistake([in_m, in_log_s / s**2], "The chain rule multiplies by ds/d(log s)."),
            Mistake(
                [in_m, 1 - s * rate - s**2 / sigma**2], "The derivative of s²/2 gives another s."
            ),
        ],
        hints=[
            "Differentiate in m and in s first, term by term.",
            "Since s = exp(log s), ∂/∂(log s) = s · ∂/∂s.",
        ],
    ),
    Formula(
        "score",
        answer=score,
        mistakes=[
            Mistake([score[0], score[1] / s], IN_S),
            Mistake([score[0], score[1] + 1], "The normaliser of q depends on s as well."),
            Mistake([-score[0], score[1]], "The first entry is the derivative in z. Take it in m."),
        ],
        hints=[
            "log q = −½ log 2π − log s − (z − m)²/(2s²). Hold z fixed.",
            "Differentiate in m. Then differentiate in s, and multiply by s.",
        ],
    ),
    Formula(
        "mean_score",
        answer=[(a - m) / s**2, ((a - m) ** 2 + b**2) / s**2 - 1],
        mistakes=[
            Mistake(
                [(a - m) / s**2, (a - m) ** 2 / s**2 - 1],
                "The mean of a square is not the square of the mean: z has a variance too.",
            ),
            Mistake(
                [(a - m) / s**2, b**2 / s**2 - 1], "E(z − m)² is the variance only if z has mean m."
            ),
            Mistake([0, 0], "That holds for draws from q itself. These come from N(a, b²)."),
        ],
        hints=[
            "The score is a polynomial in z − m, so you need E(z − m) and E(z − m)².",
            "z − m has mean a − m and variance b². A mean square is mean² + variance.",
        ],
        remark="At a = m and b = s, both entries are zero.",
    ),
    RandomFunction(
        "score_estimate",
        answer=score_estimate,
        inputs=lambda rng: [
            (log_joint, round(rng.uniform(-0.3, 0.3), 1), 0.5, 50),
            (log_joint, 0.5, 1.5, 50),  # at s = 0.5, doubling is the same as dividing by s
        ],
        rebuilds=LIBRARY,
        mistakes=[
            Mistake(partial(without_log_q, score_estimate), NO_LOG_Q),
            Mistake(
                product_of_means,
                "This is near zero, as the mean score is. Multiply f by the score draw by draw, "
                "and only then take the mean.",
            ),
            Mistake(variance_for_sd, "The draws have sd s². `rng.normal` takes the sd, s."),
            Mistake(partial(in_s, score_estimate), IN_S),
            Mistake(
                lambda *arguments: score_estimate(*arguments) * arguments[3],
                "This sums over the draws. An expectation is estimated by their mean.",
            ),
            Mistake(
                lambda *arguments: -score_estimate(*arguments),
                "The sign is wrong. f is log p − log q, in that order.",
            ),
        ],
        hints=[
            "Draw `z = rng.normal(m, s, n_draws)`. Then f and both entries of the score are flat "
            "arrays with one value for each draw.",
            "Multiply f by each entry of the score, draw by draw, and only then take the means.",
        ],
    ),
    Choice(
        "predict",
        answer=None,
        options={
            "a": "So you expect the estimate to ignore what the posterior ignores. Read on.",
            "b": "So you expect the constant to bias the estimate. Read on.",
            "c": "So you expect the constant to cancel only on average. Read on.",
            "d": "So you expect both a bias and more noise. Read on.",
        },
        hints=[
            "Any guess earns the point.",
            "The estimate gains the constant times the mean of the S scores. Is that mean zero?",
        ],
    ),
    Formula(
        "constant_variance",
        answer=C**2 / (S * s**2),
        mistakes=[
            Mistake(C**2 / s**2, "This is for one draw. The estimate is a mean of S."),
            Mistake(C / (S * s**2), "A factor C multiplies a variance by its square."),
            Mistake(C**2 / (S * s) ** 2, "The 1/S is squared, but there are S terms to add up."),
            Mistake(C**2 / (S * s**4), "The draws have the variance s², and not 1."),
            Mistake(C**2 / S, "The score divides z − m by s², not by s."),
        ],
        hints=[
            "Var(kz) = k² Var z for a constant k, and Var z = s².",
            "The mean of S independent terms has 1/S of the variance of one.",
        ],
    ),
    Formula(
        "shrinkage",
        answer=(S - 1) / S,
        mistakes=[
            Mistake(1, "The mean f̄ includes each draw's own f, so it is not independent of it."),
            Mistake(1 / S, "This is the part that the baseline removes. What is left?"),
            Mistake(S / (S - 1), "This is the factor that would remove the bias."),
        ],
        hints=[
            "Write f̄ as (1/S) Σⱼ fⱼ, and look at E[fⱼ hᵢ] for j = i and for j ≠ i.",
            "For j ≠ i the two are independent, and E hᵢ = 0. For j = i you get the gradient.",
        ],
    ),
    RandomFunction(
        "baseline_estimate",
        answer=baseline_estimate,
        inputs=lambda rng: [
            (log_joint, -4.0, 0.5, 2),
            (lower_log_joint, round(rng.uniform(0.7, 0.9), 1), 0.4, 10),
        ],
        calls=2000,
        rebuilds=LIBRARY,
        mistakes=[
            Mistake(
                lambda *arguments: baseline_estimate(*arguments) * (1 - 1 / arguments[3]),
                "This is too small, by a factor (S − 1)/S. Each draw is part of its own baseline.",
            ),
            Mistake(partial(without_log_q, baseline_estimate), NO_LOG_Q),
            Mistake(partial(in_s, baseline_estimate), IN_S),
            Mistake(score_estimate, TOO_NOISY),
            Mistake(others_over_all, TOO_NOISY),
        ],
        hints=[
            "Start from your plain estimate. Only the values that multiply the scores change.",
            "`f.sum() - f` holds, for each draw, the total of the others.",
        ],
    ),
    Formula(
        "chain_rule",
        answer=[d, d * s * eps + 1],
        mistakes=[
            Mistake([d, d * eps + 1 / s], IN_S),
            Mistake([d, d * eps + 1], "∂z/∂s is ε, but the parameter is log s."),
            Mistake([d, d * s * eps], "The entropy, log s, has a derivative too."),
        ],
        hints=[
            "With ε held fixed, z = m + sε is an ordinary function of m and s.",
            "Each entry is d times the derivative of z, plus the derivative of log s.",
        ],
    ),
    RandomFunction(
        "reparameterised_estimate",
        answer=reparameterised_estimate,
        inputs=lambda rng: [
            (slope, round(rng.uniform(0, 0.4), 1), 0.5, 50),
            (slope, 1.0, 1.5, 50),
        ],
        rebuilds=LIBRARY,
        mistakes=[
            Mistake(
                with_fresh_noise,
                "The second entry has mean 1, the entropy's part alone. Multiply each slope by "
                "the ε that made its own z, and only then take the mean.",
            ),
            Mistake(partial(in_s, reparameterised_estimate), IN_S),
            Mistake(
                lambda slope, m, s, *rest: (
                    (reparameterised_estimate(slope, m, s, *rest) - [0, 1]) / [1, s] + [0, 1]
                ),
                "A factor s is missing from the second entry: the derivative of z in log s is sε.",
            ),
            Mistake(
                lambda slope, m, s, *rest: reparameterised_estimate(slope, m, s**2, *rest),
                "The draws have sd s². It is s itself that scales the noise.",
            ),
            Mistake(
                lambda *arguments: reparameterised_estimate(*arguments) - [0, 1],
                "The entropy's part of the derivative in log s is missing.",
            ),
        ],
        hints=[
            "Draw the noise, `rng.standard_normal(n_draws)`, and make z from it.",
            "`slope(z)` is d at every draw. Average your formula from Exercise #chain_rule.",
        ],
    ),
    Choice(
        "discrete",
        answer="b",
        options={
            "a": "This needs the slope of log p in z. Is there a slope between two labels?",
            "b": "It differentiates only log q, and only in φ. So z can be anything at all.",
            "c": "Both need draws of z. Which of them also needs a derivative in z?",
            "d": "Read each derivation again. Does each take a derivative in z?",
        },
        hints=[
            "For each estimator, list what is differentiated, and with respect to what.",
            "q's probabilities change smoothly with φ, even though z itself is discrete.",
        ],
    ),
    Written(
        "explain",
        hints=[
            "Which property of the score does a baseline depend on?",
            "Think of what one draw tells each estimator about log p: a value, or a slope?",
        ],
    ),
    Derivation(
        "derive_score_noise",
        optional=True,
        given=["s > 0", "epsilon ~ N(0, 1)", "z = m + s epsilon", "f(z) = a z + c"],
        start="Var[f(z) (z - m)/s^2]",
        end="2 a^2 + (a m + c)^2/s^2",
        hints=[
            "With z = m + sε, the term is aε² + (am + c)ε/s.",
            "ε and ε² are uncorrelated, since E[ε³] = 0. And Var[ε²] = E[ε⁴] − 1.",
        ],
        remark="A baseline can remove the term that has c in it, but never the other.",
    ),
]
