"""Figures for Bayesian linear regression."""

from collections.abc import Sequence

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian, kl
from vi_helpers.models.regression import VariationalPosterior
from vi_helpers.plots import words
from vi_helpers.plots.gaussians import rings
from vi_helpers.plots.style import (
    APPROXIMATION,
    APPROXIMATIONS,
    BLUE,
    INK,
    RED,
    TRUTH,
    Picture,
    legend,
    panels,
)

__all__ = ["evidence", "precisions"]

DROPS = np.array([4.5, 2, 0.5])  # where a normal's log density is at 3, 2 and 1 sd


def precisions(
    alpha: Array, beta: Array, log_joint: Array, fit: VariationalPosterior | None = None
) -> Picture:
    """Contours of the posterior on a grid of α and β, and of a fit's q(α) q(β)."""
    figure, [ax] = panels()
    ax.contour(alpha, beta, log_joint, log_joint.max() - DROPS, colors=BLUE, linestyles="-")
    ax.plot([], [], label="exact posterior", **TRUTH)
    peak = log_joint.argmax()
    figure.description = (
        "Contours of the exact posterior over the precisions α and β, around a peak at "
        f"{words.point([alpha.flat[peak], beta.flat[peak]])}. They are hardly tilted, and they "
        "have a long tail towards large α."
    )
    if fit is not None:
        log_q = scipy.stats.gamma.logpdf(alpha, fit.a, scale=1 / fit.b)
        log_q += scipy.stats.gamma.logpdf(beta, fit.c, scale=1 / fit.d)
        ax.contour(alpha, beta, log_q, log_q.max() - DROPS, colors=RED, linestyles="--")
        ax.plot([], [], label="q(α) q(β)", **APPROXIMATION)
        figure.description += " The contours of q are as tall, and somewhat narrower along α."
    ax.set(xlabel="precision of the weights, α", ylabel="precision of the noise, β", xlim=(0, 120))
    legend(figure)
    return figure


def evidence(names: Sequence[str], scores: Array) -> Picture:
    """A row of `scores` has a model's least squared error, its log evidence, and two ELBOs."""
    figure, [left, right] = panels(2)
    errors, exact, whole, factorised = np.transpose(scores)
    left.plot(names, errors, "o-", color=INK)
    left.set_ylabel("mean squared error of least squares")
    right.plot(names, exact, marker="o", label="log marginal likelihood", **TRUTH)
    right.plot(names, whole, label="ELBO, whole q(w)", **APPROXIMATION)
    right.plot(names, factorised, label="ELBO, factorised q(w)", **APPROXIMATIONS[2])
    right.set_ylabel("nats")
    for ax in (left, right):
        ax.set_xlabel("last column added")
    legend(figure)
    figure.description = (
        "On the left, the error of least squares falls as each column is added. On the right, the "
        f"log marginal likelihood rises until {names[exact.argmax()]} is added, and then falls. "
        "The ELBO with a whole q(w) is just below it, and the factorised ELBO falls faster."
    )
    return figure


class TwoColumns:
    """Two standardised columns, for which least squares gives the weights 0.4 and 0.2."""

    ALPHA, BETA = 10, 2
    LEAST_SQUARES = np.array([0.4, 0.2])

    def __init__(self) -> None:
        self.figure, [ax] = panels(height=4.6)
        self.moving = ax.plot([], [], label="exact posterior", **TRUTH)
        self.moving += ax.plot([], [], label="q(w₁) q(w₂)", **APPROXIMATION)
        ax.set(xlim=(-0.6, 0.9), ylim=(-0.7, 0.8), xlabel="w₁", ylabel="w₂", aspect="equal")
        legend(self.figure)
        self.figure.description = (
            "Contours at 1 and 2 standard deviations of the posterior of two weights, and of its "
            "factorised approximation. The posterior's ellipses are longer when the columns are "
            "more correlated. The approximation has circles with the same centre."
        )

    def show(self, correlation: float, N: int) -> str:
        from_data = self.BETA * N * np.array([[1, correlation], [correlation, 1]])
        precision = self.ALPHA * np.eye(2) + from_data
        S = np.linalg.inv(precision)
        p = Gaussian(S @ from_data @ self.LEAST_SQUARES, S)
        q = Gaussian(p.mean, np.diag(1 / np.diag(precision)))
        for line, gaussian in zip(self.moving, (p, q), strict=True):
            line.set_data(*rings(gaussian))
        return (
            f"sd of w₁: exact {p.sd[0]:.3f}, factorised {q.sd[0]:.3f}"
            f"  ·  ratio {q.sd[0] / p.sd[0]:.2f}  ·  KL {kl(q, p):z.2f} nats"
        )
