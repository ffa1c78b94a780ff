"""Mark scheme for 10_trusting_the_fit: coverage, linear response and importance ratios."""

from collections.abc import Callable, Iterator

import numpy as np
import sympy as sp

from vi_helpers.chapters.trust.optional_exercises import FURTHER
from vi_helpers.checking import Choice, Formula, Function, Mistake, RandomFunction, Written
from vi_helpers.inference.arrays import Array

NOTEBOOK = "10_trusting_the_fit"

x, t, m2, z, C = sp.symbols("x t m2 z C", real=True)
A, D, R, lam = sp.symbols("A D R lambda", positive=True)
c = sp.Symbol("c", positive=True)
third = sp.Rational(1, 3)
exponent = z**2 / (2 * lam**2) - z**2 / 2
Rng = np.random.Generator


def errors(sigma: float, n: int, n_studies: int, rng: Rng) -> Array:
    """Each study's sample mean, minus the true mean."""
    return rng.normal(0, sigma, (n_studies, n)).mean(axis=1)


def coverage(mu: float, sigma: float, n: int, ratio: float, n_studies: int, rng: Rng) -> float:
    return np.mean(np.abs(errors(sigma, n, n_studies, rng)) <= 1.96 * ratio * sigma / np.sqrt(n))


def with_width(factor: Callable[[float, int, float], float]) -> Callable[..., float]:
    """The study, with `factor(sigma, n, ratio)` in the place of `ratio`."""
    return lambda mu, sigma, n, ratio, *rest: coverage(mu, sigma, n, factor(sigma, n, ratio), *rest)


def one_sided(mu: float, sigma: float, n: int, ratio: float, n_studies: int, rng: Rng) -> float:
    return np.mean(errors(sigma, n, n_studies, rng) <= 1.96 * ratio * sigma / np.sqrt(n))


def wrong_axis(mu: float, sigma: float, n: int, ratio: float, n_studies: int, rng: Rng) -> float:
    return np.mean(np.abs(errors(sigma, n_studies, n, rng)) <= 1.96 * ratio * sigma / np.sqrt(n))


def sample_sd(mu: float, sigma: float, n: int, ratio: float, n_studies: int, rng: Rng) -> float:
    noise = rng.normal(0, sigma, (n_studies, n))
    return np.mean(np.abs(noise.mean(axis=1)) <= 1.96 * ratio * noise.std(axis=1) / np.sqrt(n))


def reweighted_mean(values: Array, log_ratios: Array) -> float:
    return np.average(values, weights=np.exp(log_ratios - log_ratios.max()))


def shifted_by_the_mean(values: Array, log_ratios: Array) -> float:
    weights = np.exp(log_ratios - log_ratios.mean())
    return weights @ values / weights.sum()


def draws_and_ratios(rng: Rng) -> Iterator[tuple[Array, Array]]:
    yield np.array([1.0, 5.0]), np.log([3.0, 1.0])
    yield np.array([-2.0, 5.0]), np.log([3.0, 1.0])
    yield np.array([1.0, 2.0, 3.0]), np.array([-44_000.0, -44_001, -48_000])
    yield np.array([4.0, -2.0, 3.0]), np.array([-48_000.0, -44_000, -47_000])
    for constant in (0, -44_000):
        yield rng.normal(2, 1, 6).round(2), rng.normal(constant, 1, 6).round(2)


EXERCISES = [
    Choice(
        "predict",
        answer=None,
        options={
            "a": "So you expect a large data set to remove the approximation's error. Read on.",
            "b": "So you expect intervals that are a little too narrow. Read on.",
            "c": "So you expect intervals that are far too narrow. Read on.",
            "d": "So you expect intervals that are in the wrong place. Read on.",
        },
        hints=[
            "Any guess earns the point.",
            "An interval can miss by being too narrow, or off centre. Could this fit be both?",
        ],
    ),
    RandomFunction(
        "coverage",
        answer=coverage,
        inputs=lambda rng: [(0.0, 1.0, 4, 0.6, 20), (round(rng.uniform(2, 5), 1), 2.0, 9, 0.4, 20)],
        calls=300,
        mistakes=[
            Mistake(with_width(lambda sigma, n, ratio: 1), "`ratio` is not used."),
            Mistake(
                with_width(lambda sigma, n, ratio: ratio * np.sqrt(n)),
                "The intervals use the sd of one measurement. A mean of n of them varies less.",
            ),
            Mistake(
                with_width(lambda sigma, n, ratio: ratio / sigma),
                "The data are too spread for the intervals. NumPy's `scale` is a standard "
                "deviation, not a variance; and the half-width has a factor σ.",
            ),
            Mistake(
                with_width(lambda sigma, n, ratio: ratio / 1.96),
                "These intervals reach one sd to each side. A 95% interval reaches further.",
            ),
            Mistake(one_sided, "Only one end is checked. An interval can miss on either side."),
            Mistake(lambda *given: 1 - coverage(*given), "This is the fraction that miss."),
            Mistake(
                with_width(lambda sigma, n, ratio: ratio / np.sqrt(n)),
                "The half-width is divided by n. It is the variance of a mean that falls like 1/n.",
            ),
            Mistake(
                lambda *given: given[4] * coverage(*given),
                "This is the number of intervals that cover. Return their fraction.",
            ),
            Mistake(sample_sd, "The half-width uses each data set's own sd. Here σ is known."),
            Mistake(
                wrong_axis,
                "The means are taken across the data sets. Take one within each: check `axis`.",
            ),
        ],
        hints=[
            "`rng.normal(mu, sigma, size=(n_studies, n))` has a row for each data set.",
            "Take each row's mean, and compare its distance from `mu` with the half-width. "
            "The mean of an array of True and False is the fraction that are True.",
        ],
    ),
    Formula(
        "standard_error",
        answer=sp.sqrt(c * (1 - c) / R),
        mistakes=[
            Mistake(c * (1 - c) / R, "This is the variance of the fraction."),
            Mistake(
                sp.sqrt(R * c * (1 - c)), "This is for the number that cover, not the fraction."
            ),
            Mistake(sp.sqrt(c * (1 - c)) / R, "Variances add over the studies, and sds do not."),
        ],
        hints=[
            "One study gives 1 with probability c, and otherwise 0. What is its variance?",
            "The fraction is the mean of R such variables, which are independent.",
        ],
    ),
    Choice(
        "more_data",
        answer="c",
        options={
            "a": "More data narrow the intervals, but around what? The family of q is unchanged.",
            "b": "That would be so if the intervals were only too narrow, by a fixed ratio.",
            "c": "The error stays the same while the sd falls like 1/√n, so b grows like √n.",
            "d": "The prior does stop mattering. But the bias comes from q's family.",
        },
        hints=[
            "Each new count brings a new zᵢ, and a new Gaussian factor that is slightly wrong.",
            "b is the error divided by the exact sd. What does each of the two do as n grows?",
        ],
    ),
    Formula(
        "tilted_update",
        answer=(x + t - m2) / 2,
        mistakes=[
            Mistake((x - m2) / 2, "This is the update without the tilt."),
            Mistake(
                (x - m2) / 2 + t,
                "The tilt is added to the coefficient of y₁, which is the mean over the variance.",
            ),
            Mistake((x - t - m2) / 2, "A positive t favours large y₁, so it should raise m₁."),
            Mistake(x + t - m2, "This is the coefficient of y₁: the mean over the variance."),
            Mistake((x + t + m2) / 2, "Look at the sign of the y₁y₂ term."),
        ],
        hints=[
            "Keep the terms of log pₜ that contain y₁, and put m₂ for y₂.",
            "In log N(y; m, v), y² has the coefficient −1/(2v), and y has m/v.",
        ],
    ),
    Formula(
        "tilted_means",
        answer=[(x + 2 * t) / 3, (x - t) / 3],
        mistakes=[
            Mistake(
                [x / 3 + t / 2, x / 3], "m₂ is held at its old value. Let it respond to m₁ too."
            ),
            Mistake([(x + t) / 3, (x + t) / 3], "Only y₁ is tilted: m₂'s update has no t."),
            Mistake(
                [x / 3 + t / 2, x / 3 - t / 4], "This is one sweep. Solve both equations together."
            ),
        ],
        hints=[
            "The tilt has no y₂ in it, so the update of m₂ is that of 03: m₂ = (x − m₁)/2.",
            "Put that into your update for m₁, and solve for m₁. At t = 0 both must be x/3.",
        ],
    ),
    Formula(
        "response",
        answer=[2 * third, -third],
        mistakes=[
            Mistake([sp.Rational(1, 2), 0], "These are q's own moments. Use its means' slopes."),
            Mistake([2 * third, third], "When m₁ rises, does m₂ rise or fall?"),
            Mistake([2, 1], "This is a row of the precision matrix, not of the covariance."),
        ],
        hints=[
            "By the identity, cov(yⱼ, y₁) is the slope of the mean of yⱼ in t.",
            "Differentiate both entries of your last answer with respect to t.",
        ],
        remark="This is the first row of the exact posterior covariance.",
    ),
    Formula(
        "curvature",
        answer=A - C**2 / D,
        mistakes=[
            Mistake(A, "This holds the local parameter fixed. Put its best value in first."),
            Mistake(A + C**2 / D, "Optimising h can only raise the ELBO, so K cannot exceed A."),
            Mistake(-C / D, "This is the best h for each unit of g. Now put it into the ELBO."),
            Mistake(A + 3 * C**2 / D, "The best h has the wrong sign. Solve Cg + Dh = 0."),
            Mistake(A - 2 * C**2 / D, "The term D h²/2 changes too when the best h is put in."),
            Mistake(1 / (A - C**2 / D), "This is the variance. The curvature was asked for."),
            Mistake((A - C**2 / D) / 2, "The ½ is not part of K."),
        ],
        hints=[
            "Set the derivative in h to zero. The best h is a multiple of g.",
            "Put that h into both terms that contain it, and collect −g²/2.",
        ],
    ),
    Formula(
        "log_ratio",
        answer=sp.log(lam) + exponent,
        mistakes=[
            Mistake(
                -sp.log(lam) - exponent, "This is log q − log p. The posterior is the numerator."
            ),
            Mistake(exponent, "The two normalising constants differ. Keep them."),
            Mistake(exponent - sp.log(lam), "q's normaliser is 1/λ, and q is in the denominator."),
            Mistake(exponent + 2 * sp.log(lam), "The normaliser has a root: ½ log λ²."),
            Mistake(
                (sp.log(lam) + z**2 / lam - z**2) / 2, "`lam` is q's sd. Its variance is `lam**2`."
            ),
        ],
        hints=[
            "log N(z; 0, s²) = −½ log(2π) − log s − z²/(2s²).",
            "Subtract that with s = λ from that with s = 1.",
        ],
    ),
    Formula(
        "threshold",
        answer=sp.Rational(1, 2),
        inequality=lam**2 > sp.Rational(1, 2),
        mistakes=[
            Mistake(1, "From here up the ratios are bounded. A finite variance needs less."),
            Mistake(1 / sp.sqrt(2), "This is λ. The variance λ² was asked for."),
            Mistake(2 * third, "This integrates w² against p. The expectation is under q."),
            Mistake(2, "This is 1/λ². Or were p and q swapped?"),
        ],
        hints=[
            "E_q[w²] = ∫ q w² dz. Collect the coefficient of z² in log q + 2 log w.",
            "∫ exp(a z²) dz is finite only if a < 0. At which λ² is your coefficient zero?",
        ],
    ),
    Function(
        "reweighted_mean",
        answer=reweighted_mean,
        inputs=draws_and_ratios,
        keeps={"values": "the values of f"},
        mistakes=[
            Mistake(
                lambda values, logs: np.sum(values * np.exp(logs)) / np.sum(np.exp(logs)),
                "With log ratios near −44,000, as on the RAND data, every ratio underflows to "
                "zero. A constant added to them all changes nothing: choose a helpful one.",
            ),
            Mistake(
                shifted_by_the_mean,
                "When the log ratios are far apart, this shift leaves some far above zero, and "
                "exp overflows. Which shift leaves none above zero?",
            ),
            Mistake(
                lambda values, logs: np.mean(values * np.exp(logs)),
                "These ratios contain the unknown factor p(x). Divide by their sum, not by S.",
            ),
            Mistake(
                lambda values, logs: np.mean(values * np.exp(logs - logs.max())),
                "The weights do not add up to one. Divide by their sum, not by S.",
            ),
            Mistake(
                lambda values, logs: np.sum(values * logs) / np.sum(logs),
                "The weights are the ratios themselves, and you were given their logs.",
            ),
        ],
        hints=[
            "Multiplying every ratio by one number leaves the estimate as it is.",
            "Subtract the largest log ratio from them all before `np.exp`.",
        ],
    ),
    Written(
        "report",
        hints=[
            "Every curve in the figure is exact. Could a better algorithm bring them together?",
            "Which checks compare q with the posterior? Which one compares two posteriors?",
        ],
    ),
    *FURTHER,
]
