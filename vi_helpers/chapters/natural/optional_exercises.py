"""Mark scheme for the end of 08_natural_gradient: the whole method, with two safeguards."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from vi_helpers.checking import Function, Mistake
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gradients import score_gradient
from vi_helpers.inference.monte_carlo import LogDensity
from vi_helpers.inference.natural import fisher, natural_gradient
from vi_helpers.inference.robbins_monro import stochastic_ascent

Weights = Callable[[Array, Array], Array]  # from log p and log q, what multiplies each score
Step = Callable[[Array, Array, float, float], Array]  # from g, F, ρ and the cap, δ


def centred(log_p: Array, log_q: Array) -> Array:
    f = log_p - log_q
    return f - f.mean()


def size(delta: Array, F: Array) -> float:
    return float(delta @ F @ delta) / 2


def capped(delta: Array, F: Array, max_kl: float) -> Array:
    return delta * np.sqrt(max_kl / max(size(delta, F), max_kl))


def natural_step(g: Array, F: Array, rho: float, max_kl: float) -> Array:
    return capped(rho * np.linalg.solve(F, g), F, max_kl)


def ascend(
    weights: Weights, step: Step, log_joint: LogDensity, noise: Array, max_kl: float
) -> Array:
    phi = np.zeros(2)
    for t, eps in enumerate(noise, start=1):
        m, s = phi[0], np.exp(phi[1])
        log_p, log_q = log_joint((m + s * eps)[:, None]), -np.log(s) - eps**2 / 2
        scores = np.array([eps / s, eps**2 - 1])
        g = np.mean(weights(log_p, log_q) * scores, axis=1)
        phi = phi + step(g, np.diag([1 / s**2, 2]), t**-0.6, max_kl)
    return phi


def natural_ascent(log_joint: LogDensity, noise: Array, max_kl: float) -> Array:
    return ascend(centred, natural_step, log_joint, noise, max_kl)


def without_log_q(log_p: Array, _: Array) -> Array:
    return log_p - log_p.mean()


def adding_log_q(log_p: Array, log_q: Array) -> Array:
    return centred(log_p, -log_q)


def summed(log_p: Array, log_q: Array) -> Array:
    return len(log_p) * centred(log_p, log_q)


def ordinary_step(g: Array, F: Array, rho: float, max_kl: float) -> Array:
    return capped(rho * g, F, max_kl)


def unit_step(g: Array, F: Array, _: float, max_kl: float) -> Array:
    return natural_step(g, F, 1, max_kl)


def capped_without_the_root(g: Array, F: Array, rho: float, max_kl: float) -> Array:
    delta = rho * np.linalg.solve(F, g)
    return delta * min(1, max_kl / size(delta, F))


def capped_without_the_half(g: Array, F: Array, rho: float, max_kl: float) -> Array:
    return natural_step(g, F, rho, max_kl / 2)


def capped_before_rho(g: Array, F: Array, rho: float, max_kl: float) -> Array:
    return rho * natural_step(g, F, 1, max_kl)


def always_at_the_cap(g: Array, F: Array, rho: float, max_kl: float) -> Array:
    delta = rho * np.linalg.solve(F, g)
    return delta * np.sqrt(max_kl / size(delta, F))


def parabola(z: Array) -> Array:
    return -((z[:, 0] - 1) ** 2)


def five_visits(z: Array) -> Array:
    return 5 * z[:, 0] - np.exp(z[:, 0]) - z[:, 0] ** 2 / 2


def runs(rng: np.random.Generator) -> Iterator[tuple[LogDensity, Array, float]]:
    """One step that is under the cap, the same step over it, and then longer runs."""
    noise = np.array([[-1.0, 0, 2], [1, -0.5, 0.5]])
    yield parabola, noise[:1], 50.0
    yield parabola, noise[:1], 0.1
    yield parabola, noise, 2.0
    yield five_visits, rng.normal(size=(6, 4)).round(2), 0.02


FURTHER = [
    Function(
        "natural_ascent",
        optional=True,
        answer=natural_ascent,
        inputs=runs,
        keeps={"noise": "the noise"},
        rebuilds=[score_gradient, fisher, natural_gradient, stochastic_ascent],
        mistakes=[
            Mistake(
                partial(ascend, without_log_q, natural_step),
                "f is log p alone here. Without the term in log q, q shrinks to the mode.",
            ),
            Mistake(
                partial(ascend, adding_log_q, natural_step),
                "log q has the wrong sign in f. It is subtracted, and has minus signs of its own.",
            ),
            Mistake(
                partial(ascend, summed, natural_step),
                "The gradient is a sum over the draws here, so it is S times too long.",
            ),
            Mistake(
                partial(ascend, centred, ordinary_step),
                "These steps follow the ordinary gradient. See Exercise #direction.",
            ),
            Mistake(partial(ascend, centred, unit_step), "Every step has ρ = 1, so φ stays noisy."),
            Mistake(
                partial(ascend, centred, capped_without_the_root),
                "A long step is cut too short. If δ is halved, what happens to ½ δᵀFδ?",
            ),
            Mistake(
                partial(ascend, centred, capped_without_the_half),
                "A long step is cut to half of `max_kl`. Look at the factor before δᵀFδ.",
            ),
            Mistake(
                partial(ascend, centred, capped_before_rho),
                "The limit is on the step that is taken. Multiply by ρ before you measure it.",
            ),
            Mistake(
                partial(ascend, centred, always_at_the_cap),
                "Short steps are made longer, to reach the limit. Leave those unchanged.",
            ),
        ],
        hints=[
            "In each step, `z = m + s * eps` has shape (S,), and `log_joint` needs `z[:, None]`. "
            "Stack the two entries of the score, so that one mean over the draws gives g.",
            "F is your answer to Exercise #fisher_normal, at the current s. ½ δᵀFδ is quadratic "
            "in δ, so multiplying δ by c multiplies it by c². Choose c to meet the limit.",
        ],
    ),
]
