"""Figures for Gibbs sampling and Hamiltonian Monte Carlo."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from vi_helpers.chapters.hmc.race import TAU, Race
from vi_helpers.chapters.hmc.scenes import RIDGE, Divergences, Path, leaps
from vi_helpers.inference import gibbs
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.chains import Chains, r_hat
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.mean_field import coordinate_ascent, factorised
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
    approximations,
    legend,
    panels,
)

__all__ = [
    "divergences",
    "errors",
    "gibbs_and_ascent",
    "log_sigmas",
    "orbits",
    "path",
    "taus",
    "traces",
    "units",
]


def gibbs_and_ascent() -> Picture:
    """Coordinate ascent and Gibbs sampling on the ridge, from the same start."""
    figure, [left, right] = panels(2, height=3.9)
    start, n_shown = np.array([-1.5, -3.0]), 12
    fitted = coordinate_ascent(RIDGE, start=start)
    draws = gibbs.chain(RIDGE, start, 500)
    left.plot(*rings(fitted.q), label="mean-field q", **APPROXIMATION)
    right.plot(*draws.T, ".", color=RED, markersize=3, alpha=0.5, label=f"{len(draws)} draws")
    paths = {"coordinate ascent": fitted.path, "Gibbs sampling": np.vstack([start, draws])}
    for ax, (title, states) in zip([left, right], paths.items(), strict=True):
        ax.plot(*rings(RIDGE), label="exact posterior", **TRUTH)
        # A sweep moves along z₁ and then along z₂, so the path has a corner in each.
        z1, z2 = np.repeat(states[: n_shown + 1], 2, axis=0).T
        ax.plot(z1[1:], z2[:-1], color=INK, linewidth=1, label=f"the first {n_shown} sweeps")
        ax.set(title=title, xlim=(-4, 4), ylim=(-3.5, 3.5), xlabel="$z_1$", ylabel="$z_2$")
        ax.set_aspect("equal")
    legend(figure)
    figure.description = (
        "Two panels with a narrow posterior that slopes up to the right, and a path of horizontal "
        "and vertical steps. Coordinate ascent moves towards the centre in shrinking steps, and "
        "its q is a small circle there. Gibbs sampling keeps moving, and its 500 draws fill "
        "the whole ridge."
    )
    return figure


def orbits() -> Picture:
    """Position and momentum on N(0, 1), by Euler's method and by the leapfrog at two step sizes."""
    figure, axes = panels(3, height=3.6)
    normal, z, r = Gaussian([0], [[1]]), np.ones(1), np.zeros(1)
    paths = {
        "Euler, h = 0.3": _euler(1, 0, 0.3, 20),
        "leapfrog, h = 0.3": leaps(normal, z, r, 0.3, 20),
        "leapfrog, h = 1.2": leaps(normal, z, r, 1.2, 20),
    }
    angles = np.linspace(0, 2 * np.pi, 100)
    for ax, (title, states) in zip(axes, paths.items(), strict=True):
        ax.plot(np.cos(angles), np.sin(angles), label="exact trajectory", **TRUTH)
        ax.plot(*states, "o--", color=RED, markersize=3.5, linewidth=0.6, label="20 steps")
        ax.plot(z, r, "s", color=INK, label="start")
        ax.set(title=title, xlim=(-1.9, 2.4), ylim=(-1.9, 2.4), xlabel="position z", aspect="equal")
    axes[0].set_ylabel("momentum r")
    legend(figure)
    figure.description = (
        "Three panels of momentum against position, where the exact trajectory is a circle. "
        "Euler's steps spiral outwards from it. Short leapfrog steps stay on it, and long ones "
        "stay on a slightly flatter ellipse."
    )
    return figure


def _euler(z: float, r: float, size: float, n_steps: int) -> tuple[Array, Array]:
    states = [(z, r)]
    for _ in range(n_steps):
        z, r = z + size * r, r - size * z
        states.append((z, r))
    positions, momenta = np.transpose(states)
    return positions, momenta


def path(size: float = 0.2, n_leaps: int = 20) -> Picture:
    """One leapfrog trajectory across the ridge, beside the energy along it."""
    scene = Path()
    caption = scene.show(size, n_leaps)
    scene.figure.description += f" With {n_leaps} steps of size {size:g}, {words.spoken(caption)}."
    return scene.figure


def units() -> Picture:
    """One Gaussian posterior, as it is and after whitening by each of two qs."""
    figure, axes = panels(3, height=3.7)
    posterior = Gaussian([0, 0], [[9, 2.1], [2.1, 0.54]])
    scales = {
        "no q": np.eye(2),
        "a mean-field q": factorised(posterior.mean, posterior).cholesky,
        "a full-rank q": posterior.cholesky,
    }
    ratios = []
    for ax, (title, scale) in zip(axes, scales.items(), strict=True):
        inverse = np.linalg.inv(scale)
        seen = Gaussian([0, 0], inverse @ posterior.cov @ inverse.T)
        ax.plot(*rings(seen), label="exact posterior", **TRUTH)
        letter = "z" if title == "no q" else r"\varepsilon"
        if title != "no q":
            ax.plot(*rings(Gaussian([0, 0], np.eye(2))), label="q", **APPROXIMATION)
        ratio = np.sqrt(np.linalg.cond(seen.cov))
        ratios.append(f"{ratio:.1f}")
        ax.set_title(f"{title}\nwidest ÷ narrowest = {ratio:.1f}", fontsize="medium")
        ax.set(xlim=(-7, 7), ylim=(-7, 7), xlabel=f"${letter}_1$", ylabel=f"${letter}_2$")
        ax.set_aspect("equal")
    legend(figure)
    figure.description = (
        "One posterior's contours in three systems of coordinates. At first it is a very thin "
        "ellipse. Whitened by a mean-field q it is a long diagonal ellipse, and by a full-rank q "
        f"it is a circle that coincides with q. Its widest direction is {words.listed(ratios)} "
        "times its narrowest."
    )
    return figure


def traces(runs: Mapping[str, Array]) -> Picture:
    """A panel for each labelled run, of shape (chains, draws), whose target is N(0, 1)."""
    figure, axes = panels(len(runs), height=3.3)
    results = []
    for ax, (title, chains) in zip(axes, runs.items(), strict=True):
        ax.axhspan(-1.96, 1.96, color=BLUE, alpha=0.12, label="exact 95% interval")
        for i, (chain, style) in enumerate(zip(chains, approximations(), strict=False), start=1):
            ax.plot(chain, color=style["color"], linewidth=0.7, label=f"chain {i}")
        ax.set(title=f"{title}: R-hat = {r_hat(chains):.2f}", xlabel="sweep", ylabel="$z_1$")
        ax.set_ylim(-4, 4)
        ranges = words.listed(map(words.span, chains))
        results.append(f"{ax.get_title()}, with chains that range over {ranges}")
    legend(figure, columns=5)
    figure.description = (
        "Traces of several chains, sweep by sweep, over a band that holds 95% of the target. The "
        f"panels are {words.clauses(results)}."
    )
    return figure


def errors(race: Race) -> Picture:
    """How each method's means, and its sd for τ, improve with the work spent."""
    figure, [left, right] = panels(2, height=3.8)
    right.axhline(1, label="exact", **TRUTH)
    budget = max(run.work[-1] for run in race.runs.values())
    settled, vi = [race.fit_work, budget], race.table().loc["VI"]
    for ax, score in [(left, "error in the means"), (right, "sd of τ ÷ exact")]:
        ax.plot(settled, [vi[score]] * 2, marker="o", markevery=[0], label="VI", **APPROXIMATION)
        ax.set(xlim=(0, budget), xlabel="evaluations")
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.locator_params(axis="x", nbins=4)
    for (name, run), style in zip(race.runs.items(), APPROXIMATIONS[1:], strict=True):
        left.plot(run.work, race.error(run.means_so_far()), label=name, **style)
        right.plot(run.work, run.tau_sd_so_far() / race.sds[TAU], **style)
    left.set(yscale="log", ylabel="error in the means, in posterior sds")
    left.set_yticks([0.01, 0.03, 0.1, 0.3], ["0.01", "0.03", "0.1", "0.3"])
    left.tick_params(which="minor", labelleft=False)
    right.set(ylim=(0, None), ylabel="sd of τ ÷ exact")
    legend(figure, columns=5)
    scores = race.table()[["error in the means", "sd of τ ÷ exact"]]
    ends = [f"{name}, {error:.3f} and {ratio:.2f}" for name, error, ratio in scores.itertuples()]
    figure.description = (
        "Each method's error in the means, and its sd of τ over the exact one, against the "
        f"evaluations spent. VI is a level line from {race.fit_work:,} evaluations on, while the "
        f"samplers' curves keep changing. At the end these two numbers are: {words.clauses(ends)}."
    )
    return figure


def taus(race: Race) -> Picture:
    """Each method's posterior for τ at the end of its run, beside the exact one."""
    figure, axes = panels(1 + len(race.runs), height=3.0)
    grid = np.linspace(0.15, 0.55, 200)
    axes[0].plot(grid, race.fitted.marginal("tau").pdf(grid), **APPROXIMATION)
    for ax, run, style in zip(axes[1:], race.runs.values(), APPROXIMATIONS[1:], strict=True):
        _histogram(ax, run.tau, grid[::10], style)
    for ax, title in zip(axes, ["VI", *race.runs], strict=True):
        ax.plot(grid, race.exact.marginal("tau").pdf(grid), label="exact posterior", **TRUTH)
        ax.set(title=title, xlabel="τ", ylim=(0, 14))
    axes[0].set_ylabel("density")
    legend(figure)
    widths = [f"{ratio:.0%} for {name}" for name, ratio in race.table()["sd of τ ÷ exact"].items()]
    figure.description = (
        "A panel for each method, with its posterior of τ over the exact one. As a fraction of the "
        f"exact sd, their widths are {words.listed(widths)}."
    )
    return figure


def divergences(size: float = 0.4) -> Picture:
    """The exact draws of the eight schools from which a trajectory of this step size diverges."""
    scene = Divergences()
    caption = scene.show(size)
    scene.figure.description += f" The step size is {size:g}; {words.spoken(caption)}."
    return scene.figure


def log_sigmas(exact_draws: Array, runs: Mapping[str, Chains]) -> Picture:
    """A panel for each labelled run on the eight schools: its log σ, beside the exact draws'."""
    figure, axes = panels(len(runs), height=3.2)
    edges = np.linspace(-5, 4, 37)
    exact = np.histogram(exact_draws[:, 1], edges)[0] / (len(exact_draws) * np.diff(edges))
    for ax, (title, run) in zip(axes, runs.items(), strict=True):
        ax.plot((edges[1:] + edges[:-1]) / 2, exact, label="exact posterior", **TRUTH)
        _histogram(ax, run.draws[:, 1], edges, APPROXIMATION | {"label": "HMC"})
        ax.set(title=title, xlabel="log σ", ylabel="density")
    axes[-1].sharey(axes[0])
    legend(figure)
    lowest = [
        f"{np.quantile(run.draws[:, 1], 0.01):.1f} for “{title}”" for title, run in runs.items()
    ]
    figure.description = (
        "Histograms of log σ from HMC, each under the exact density, which has a long tail to the "
        f"left. The lowest 1% lie below {np.quantile(exact_draws[:, 1], 0.01):.1f} in the exact "
        f"posterior, and below {words.listed(lowest)}."
    )
    return figure


def _histogram(ax: Axes, draws: Array, edges: Array, style: dict[str, Any]) -> None:
    density = np.histogram(draws, edges)[0] / (draws.size * np.diff(edges))
    ax.stairs(density, edges, fill=True, color=style["color"], alpha=0.15)
    ax.stairs(density, edges, **style)
