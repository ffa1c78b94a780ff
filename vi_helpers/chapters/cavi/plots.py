"""Figures for coordinate ascent on the normal and the Poisson-lognormal model."""

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.posterior import Posterior
from vi_helpers.models import normal
from vi_helpers.models.poisson_lognormal._factors import log_poisson
from vi_helpers.models.poisson_lognormal._results import GridPosterior, MeanFieldPosterior
from vi_helpers.models.poisson_lognormal.local import free_factors, gaussian_factors
from vi_helpers.plots import words
from vi_helpers.plots.frame import Arrowheads
from vi_helpers.plots.style import APPROXIMATION, BLUE, GUIDE, RED, TRUTH, Picture, legend, panels

__all__ = ["crawl", "joint", "local_factor"]

DROPS = np.array([4.5, 2, 0.5])  # where a normal's log density is at 3, 2 and 1 sd


def joint(samples: list[Array]) -> Picture:
    """The normal model's posterior and its mean-field fit, with a panel for each data set."""
    figure, axes = panels(len(samples))
    for ax, x in zip(axes, samples, strict=True):
        p, q = normal.exact(x), normal.cavi(x)
        mu, sigma = np.meshgrid(_span(p, "mu"), _span(p, "sigma"))
        log_p = log_normal(mu, p.m, sigma / np.sqrt(p.kappa))
        log_p += normal.sigma_marginal(p.a, p.b).logpdf(sigma)  # type: ignore[attr-defined]
        log_q = log_normal(mu, q.M, np.sqrt(q.V))
        log_q += normal.sigma_marginal(q.a, q.b).logpdf(sigma)  # type: ignore[attr-defined]
        ax.contour(mu, sigma, log_p, log_p.max() - DROPS, colors=BLUE, linestyles="-")
        ax.contour(mu, sigma, log_q, log_q.max() - DROPS, colors=RED, linestyles="--")
        ax.set(xlabel="μ", ylabel="σ", title=f"{len(x)} measurements")
    axes[0].plot([], [], label="exact posterior", **TRUTH)
    axes[0].plot([], [], label="q(μ) q(σ²)", **APPROXIMATION)
    legend(figure)
    figure.description = (
        "Contours over μ and σ of the exact posterior and of its mean-field fit, for "
        f"{words.listed(len(x) for x in samples)} measurements. With few measurements the exact "
        "contours widen in μ as σ grows, while q's do not. With many, both are nearly the same "
        "ellipses."
    )
    return figure


def _span(posterior: Posterior, name: str) -> Array:
    low, high = posterior.marginal(name).ppf([0.01, 0.99])
    margin = (high - low) / 4
    start = max(low - margin, low / 2) if name == "sigma" else low - margin
    return np.linspace(start, high + margin, 200)


class LocalFactor:
    """One count's free-form factor and its best Gaussian one, as densities and as their logs."""

    Z = np.linspace(-9, 5, 561)

    def __init__(self) -> None:
        self.figure, [plain, logged] = panels(2)
        self.curves = []
        for ax in (plain, logged):
            self.curves += ax.plot([], [], label="free-form factor", **TRUTH)
            self.curves += ax.plot([], [], label="best Gaussian factor", **APPROXIMATION)
            ax.set(xlim=(self.Z[0], self.Z[-1]), xlabel="log rate z")
        plain.set(ylim=(0, 1.25), ylabel="density (free-form peak = 1)")
        logged.set(ylim=(-10, 1), ylabel="its logarithm")
        legend(self.figure)
        self.arrowheads = Arrowheads(*self.curves)
        self.moving = self.curves + self.arrowheads.artists
        self.figure.description = (
            "One count's free-form factor and its best Gaussian factor, against the log rate z, "
            "as densities and then as their logs. The Gaussian is symmetric, while the free-form "
            "factor is skewed: its left tail is the longer, and its right tail drops more steeply."
        )

    def show(self, x: int, M: float, sigma: float) -> str:
        free, best = free_factors(x, M, sigma**-2, None), gaussian_factors(x, M, sigma**-2)
        log_free = log_poisson(x, self.Z) + log_normal(self.Z, M, sigma) - free.log_marginal
        logs = np.array([log_free, log_normal(self.Z, M + best.m1, best.var**0.5)]) - log_free.max()
        for line, values in zip(self.curves, [*np.exp(logs), *logs], strict=True):
            line.set_data(self.Z, values)
        self.arrowheads.place()
        return (
            f"variance: free-form {free.var:.3f}, Gaussian {best.var:.3f}"
            f"  ·  ELBO lost: {free.log_marginal - best.log_marginal:.4f} nats"
        )


def local_factor(x: int, M: float, sigma: float) -> Picture:
    """Both kinds of factor for the count x, when q(μ) has mean M and τ = 1/σ²."""
    scene = LocalFactor()
    caption = scene.show(x, M, sigma)
    scene.figure.description += f" The count is {x}; {words.spoken(caption)}."
    return scene.figure


def crawl(truth: GridPosterior, fit: MeanFieldPosterior) -> Picture:
    """The path of coordinate ascent over the posterior, beside its steps and the distance left."""
    figure, [plane, sizes] = panels(2)
    sigma = np.broadcast_to(truth.sigma[:, None], truth.mu.shape)
    levels = truth.density.max() * np.exp(-DROPS)
    plane.contour(truth.mu, sigma, truth.density, levels, colors=BLUE, linewidths=1)
    plane.plot([], [], label="exact posterior", **TRUTH)
    plane.plot(*fit.path.T, ".", color=RED, markersize=4, label="after each sweep")
    plane.annotate("start", fit.path[0], xytext=(-30, -3), textcoords="offset points")
    plane.set(xlabel="μ", ylabel="σ")
    sweeps = np.arange(1, len(fit.path) // 2)
    left, step = fit.path[sweeps] - fit.path[-1], fit.path[sweeps] - fit.path[sweeps - 1]
    sizes.semilogy(sweeps, np.linalg.norm(left, axis=1), label="distance left", **APPROXIMATION)
    sizes.semilogy(sweeps, np.linalg.norm(step, axis=1), label="length of the step", **GUIDE)
    sizes.set(xlabel="sweep", ylabel="distance in (μ, σ)")
    legend(figure)
    figure.description = (
        f"On the left, a dot for each of {len(fit.path) - 1:,} sweeps runs from "
        f"{words.point(fit.path[0])} to {words.point(fit.path[-1])} in the plane of μ and σ, over "
        "the exact posterior's contours. On the right are the length of each step and the "
        "distance that is left, on a log scale."
    )
    if len(sweeps):
        ratio = np.hypot(*left[-1]) / np.hypot(*step[-1])
        figure.description += f" At its right edge, {words.about(ratio)} such steps are still left."
    return figure
