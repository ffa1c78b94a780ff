"""Figures for coordinate ascent on the noisy sum."""

from collections.abc import Mapping

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian, kl
from vi_helpers.inference.mean_field import factorised, sweep
from vi_helpers.models import noisy_sum
from vi_helpers.plots import words
from vi_helpers.plots.gaussians import rings
from vi_helpers.plots.style import APPROXIMATION, GUIDE, INK, RED, TRUTH, Picture, legend, panels

__all__ = ["ascent", "factors_on_grid"]

START = np.array([-3.0, -1.0])
MOST_SWEEPS = 50  # enough to converge at the widget's least noise
SWEEP_TICKS = [1, 2, 3, 5, 10, 20, 50]


class Sweeps:
    """The path of the means across the posterior, beside the ELBO."""

    def __init__(self, most_sweeps: int = MOST_SWEEPS) -> None:
        self.figure, [plane, trace] = panels(2, height=3.9)
        [self.truth] = plane.plot([], [], label="exact posterior", **TRUTH)
        [self.q] = plane.plot([], [], label="mean-field q", **APPROXIMATION)
        [self.path] = plane.plot([], [], ".-", color=INK, linewidth=1, label="path of (m₁, m₂)")
        plane.set(xlim=(-4.5, 4.5), ylim=(-4, 4), xlabel="$y_1$", ylabel="$y_2$", aspect="equal")
        trace.axhline(0, **TRUTH)
        self.limit = trace.axhline(0, label="the best factorised q", **GUIDE)
        [self.elbo] = trace.plot([], [], "o--", color=RED, markersize=4)
        trace.set_yscale("symlog", linthresh=0.5)
        trace.set_xscale("log")
        trace.set_xticks(SWEEP_TICKS, map(str, SWEEP_TICKS))
        trace.minorticks_off()
        trace.set(xlim=(0.9, 1.1 * most_sweeps), ylim=(-8, 0.05), xlabel="sweep")
        trace.set_yticks(
            [0, -0.25, -0.5, -1, -2, -4, -8], ["0", "−¼", "−½", "−1", "−2", "−4", "−8"]
        )
        trace.set_ylabel("ELBO − log p(x), in nats")
        trace.set_title("ELBO (red) under log p(x) (blue)", fontsize="medium")
        legend(self.figure)
        self.moving = [self.truth, self.q, self.path, self.limit, self.elbo]
        self.figure.description = (
            "On the left, the means take a staircase path towards the centre of a posterior that "
            "slopes down to the right, and q's contours are circles around the path's end. On the "
            "right, the ELBO after each sweep rises towards that of the best factorised q, which "
            "is a line below log p(x)."
        )

    def show(self, x: float, noise_var: float, sweeps: int) -> str:
        posterior = noisy_sum.posterior(x, noise_var=noise_var)
        log_evidence = noisy_sum.log_evidence(x, noise_var=noise_var)
        means = [START]
        for _ in range(sweeps):
            means.append(sweep(means[-1], posterior))
        q = factorised(means[-1], posterior)
        least_gap = kl(factorised(posterior.mean, posterior), posterior)
        # Only the means move, and they add to the KL as much as log p falls from its peak.
        to_gain = posterior.log_density(posterior.mean) - posterior.log_density(np.array(means[1:]))
        gaps = least_gap + to_gain

        # A sweep moves along y₁ and then along y₂, so the path has a corner in each.
        m1, m2 = np.repeat(means, 2, axis=0).T
        self.path.set_data(m1[1:], m2[:-1])
        self.truth.set_data(*rings(posterior))
        self.q.set_data(*rings(q))
        self.elbo.set_data(range(1, sweeps + 1), -gaps)
        self.limit.set_ydata([-least_gap] * 2)
        return (
            f"ELBO {log_evidence - gaps[-1]:.3f} + KL {gaps[-1]:.3f} = log p(x) {log_evidence:.3f}"
            f"  ·  still to gain: {to_gain[-1]:.3f}"
            f"  ·  variance of y₁: exact {posterior.cov[0, 0]:.3f}, in q {q.cov[0, 0]:.3f}"
        )


def ascent(x: float, *, noise_var: float = 1.0, sweeps: int = 6) -> Picture:
    """Coordinate ascent from a poor start, with its ELBO."""
    scene = Sweeps(max(sweeps, 10))
    scene.show(x, noise_var, sweeps)
    end = np.asarray(scene.path.get_xydata())[-1]
    scene.figure.description += (
        f" After {sweeps} sweeps, the path has gone from {words.point(START)} to "
        f"{words.point(end)}."
    )
    return scene.figure


def factors_on_grid(grid: Array, factors: Mapping[str, Array], posterior: Gaussian) -> Picture:
    """A panel for each labelled density on the grid, beside the exact marginal of y₁ (or y₂)."""
    figure, axes = panels(len(factors), height=2.9)
    marginal = Gaussian(posterior.mean[:1], posterior.cov[:1, :1])
    shapes = []
    for ax, (title, density) in zip(axes, factors.items(), strict=True):
        ax.plot(grid, np.exp(marginal.log_density(grid[:, None])), label="exact marginal", **TRUTH)
        ax.plot(grid, density, label="factor of q", **APPROXIMATION)
        ax.set(title=title, xlabel="y", xlim=(-5, 5), ylim=(0, 0.65))
        shapes.append(f"“{title}” has {words.peaks(grid, np.asarray(density))}")
    axes[0].set_ylabel("density")
    legend(figure)
    figure.description = (
        "A panel for each factor of q, over the exact marginal, which is a normal at "
        f"{marginal.mean[0]:z.1f}. {words.clauses(shapes)}."
    )
    return figure
