"""Figures for automatic differentiation, Adam and ADVI."""

from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from vi_helpers import datasets
from vi_helpers.chapters.advi import counties
from vi_helpers.chapters.advi.landing import Landing
from vi_helpers.inference import adam, autodiff
from vi_helpers.inference.arrays import Array, Seed
from vi_helpers.inference.gaussian import LOG_2PI
from vi_helpers.inference.gradients import reparameterised_gradient, score_gradient, split_phi
from vi_helpers.inference.posterior import EXACT, Posterior
from vi_helpers.plots import words
from vi_helpers.plots.style import APPROXIMATIONS, BLUE, GREY, INK, TRUTH, Picture, legend, panels

__all__ = ["graph", "landing", "noise", "spreads", "two_scales"]

DIMENSIONS = [1, 3, 10, 30, 100, 300, 1000]
PLACES = {"u": (0, 1), "w": (0, -1), "a": (1, 0), "b": (2, -1), "c": (2, 1), "y": (3, 0)}
CURVATURES = np.array([100, 0.1])


def standard_normal(z: Array) -> Array:
    return -(np.sum(z**2, axis=1) + z.shape[1] * LOG_2PI) / 2


def rao_blackwellised(phi: Array, rng: Seed) -> Array:
    """The score-function estimate for (m₁, log s₁), from only the terms that contain z₁."""
    m, log_s = split_phi(phi)
    return score_gradient(standard_normal, [m[0], log_s[0]], baseline=True, rng=rng)


ESTIMATORS: dict[str, Callable[..., Array]] = {
    "score function": partial(score_gradient, standard_normal),
    "score function, baseline": partial(score_gradient, standard_normal, baseline=True),
    "score function, baseline, Rao-Blackwellised": rao_blackwellised,
    "pathwise (reparameterised)": partial(reparameterised_gradient, np.negative),
}


def variance(estimator: str, dim: int, rng: Seed = 0, repeats: int = 200) -> float:
    """The variance of an estimate of ∂ELBO/∂m₁, where p = N(0, I) and q = N(1, I)."""
    rng, phi = np.random.default_rng(rng), np.repeat([1.0, 0.0], dim)
    return float(np.var([ESTIMATORS[estimator](phi, rng=rng)[0] for _ in range(repeats)], ddof=1))


def noise() -> Picture:
    """The variance of one entry of the gradient, as independent unknowns are added."""
    figure, [ax] = panels(width=7.5)
    rng = np.random.default_rng(0)
    for name, style in zip(ESTIMATORS, APPROXIMATIONS, strict=False):
        measured = [variance(name, dim, rng) for dim in DIMENSIONS]
        ax.plot(DIMENSIONS, measured, marker="o", label=name, **style)
    ax.set(xscale="log", yscale="log", xlabel="number of unknowns, D")
    ax.set(ylabel="variance of the estimate", title="The derivative in $m_1$, from 10 draws")
    ax.grid(color=GREY, alpha=0.25)
    legend(figure, columns=2)
    figure.description = (
        "The variance of four gradient estimators against the number of unknowns, from 1 to "
        "1,000, on log scales. They start close together. The score function's then rises about "
        "100,000 times, and with a baseline it rises several hundred times. The Rao-Blackwellised "
        "one stays level, and the pathwise one stays level at about half of that."
    )
    return figure


def graph() -> Picture:
    """y = 3uw − exp(uw) as a graph: its values and local derivatives, and then its adjoints."""
    u, w = autodiff.Node(0.25), autodiff.Node(2)
    a = u * w
    b, c = a.exp(), 3 * a
    y = autodiff.Node(c.value - b.value, [(c, 1), (b, -1)])
    nodes = {"u": u, "w": w, "a": a, "b": b, "c": c, "y": y}
    names = {node: name for name, node in nodes.items()}
    adjoints = autodiff.backward(y, list(nodes.values()))

    figure, [forward, back] = panels(2, height=2.9)
    for (name, node), adjoint in zip(nodes.items(), adjoints, strict=True):
        _box(forward, name, f"${name}$ = {round(node.value, 2):g}", INK)
        _box(back, name, rf"$\bar {name}$ = {round(adjoint, 2):g}", BLUE)
        for parent, slope in node.parents:
            if parent in names:  # the constant 3 is not drawn
                _arrow(forward, names[parent], name, f"{slope:.3g}")
                _arrow(back, name, names[parent], f"× {slope:.3g}")
    titles = ["Forward pass: values and local derivatives", "Backward pass: adjoints"]
    for ax, title in zip((forward, back), titles, strict=True):
        ax.set(xlim=(-0.5, 3.5), ylim=(-1.3, 1.3), title=title)
        ax.axis("off")
    values = [f"{name} = {round(node.value, 2):g}" for name, node in nodes.items()]
    rounded = [f"{round(adjoint, 2):g}" for adjoint in adjoints]
    figure.description = (
        "A graph of six nodes, drawn twice: u and w lead to a, which leads to b and c, which both "
        f"lead to y. Forwards, the values are {words.listed(values)}. Backwards, each arrow "
        "multiplies by its local derivative, and the adjoints are, in the same order, "
        f"{words.listed(rounded)}."
    )
    return figure


def _box(ax: Axes, name: str, text: str, colour: str) -> None:
    edge = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": colour}
    x, y = PLACES[name]
    ax.text(
        x, y, text.replace("-", "−"), ha="center", va="center", color=colour, size=11, bbox=edge
    )


def _arrow(ax: Axes, start: str, end: str, label: str) -> None:
    tail, head = np.array(PLACES[start]), np.array(PLACES[end])
    look = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 21, "shrinkB": 21}
    ax.annotate("", tuple(head), tuple(tail), arrowprops=look)
    x, y = (tail + head) / 2
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    ax.text(x, y, label.replace("-", "−"), ha="center", va="center", bbox=backing)


def two_scales() -> Picture:
    """Gradient ascent and Adam, on a quadratic whose two curvatures differ by a factor of 1,000."""
    plain, state = [np.zeros(2)], adam.State(np.zeros(2))
    by_adam = [state.phi]
    for _ in range(100):
        plain.append(plain[-1] + 0.018 * CURVATURES * (1 - plain[-1]))
        state = adam.step(state, CURVATURES * (1 - state.phi), 0.05)
        by_adam.append(state.phi)

    figure, axes = panels(2, height=3.2)
    for i, ax in enumerate(axes):
        ax.axhline(1, label="maximum", **TRUTH)
        ax.plot(np.array(plain)[:, i], label="gradient ascent, ρ = 0.018", **APPROXIMATIONS[0])
        ax.plot(np.array(by_adam)[:, i], label="Adam, ρ = 0.05", **APPROXIMATIONS[2])
        ax.set(xlabel="step", ylabel=rf"$\phi_{i + 1}$", title=f"Curvature {CURVATURES[i]:g}")
        ax.set_ylim(0, 1.9)
    legend(figure)
    figure.description = (
        "Two coordinates over 100 steps, each with its maximum at 1. In the sharply curved one, "
        "gradient ascent oscillates before it converges, and in the gently curved one it covers "
        "only a sixth of the distance. Adam takes the same path in both: it goes a little too "
        "far, and converges by about step 60."
    )
    return figure


def landing(correlation: float = 0.7, rho: float = 0.05, family: str = "full") -> Picture:
    """ADVI with a constant learning rate, by the plain estimator and by sticking the landing."""
    scene = Landing()
    caption = scene.show(correlation, rho, family)
    scene.figure.description += f" {words.spoken(caption)}."
    return scene.figure


def spreads(*posteriors: Posterior) -> Picture:
    """Radon's τ, and how far small and large counties may lie from μ at each value of τ.

    Pass the exact posterior, a centred fit and a non-centred one, or nothing to have them made.
    """
    exact, centred, non_centred = posteriors or counties.posteriors()
    sizes = datasets.load("radon")["county"].value_counts().sort_index().to_numpy()
    kinds = {"Counties of 1 or 2 homes": sizes <= 2, "Counties of over 40 homes": sizes > 40}
    figure, [density, *by_size] = panels(3, height=3.3)
    grid = np.linspace(0.17, 0.5, 200)
    ranges = []
    for posterior, label, style in [
        (exact, EXACT, TRUTH),
        (centred, "best Gaussian, centred", APPROXIMATIONS[0]),
        (non_centred, "best Gaussian, non-centred", APPROXIMATIONS[2]),
    ]:
        density.plot(grid, posterior.marginal("tau").pdf(grid), label=label, **style)
        ranges.append(words.span(posterior.marginal("tau").ppf([0.025, 0.975])))
        tau, sds = sds_given_tau(posterior, is_centred=posterior is not non_centred)
        for ax, chosen in zip(by_size, kinds.values(), strict=True):
            ax.plot(tau, sds[:, chosen].mean(axis=1), **style)
    density.set(xlabel="τ", ylabel="posterior density", ylim=(0, None))
    for ax, title in zip(by_size, kinds, strict=True):
        middle = np.mean(ax.get_ylim())
        ax.set(xlabel="τ", ylabel="sd of $a_j$ − μ, given τ", ylim=(0.75 * middle, 1.25 * middle))
        ax.set_title(title, size=11)
    legend(figure)
    small, large = ([f"{_growth(line):.2f}" for line in ax.lines] for ax in by_size)
    figure.description = (
        "Three panels compare radon's exact posterior with a centred and a non-centred Gaussian. "
        f"The first has the density of τ, whose 95% intervals are {words.listed(ranges)}, in that "
        "order. The others have a county's spread against τ: from the lowest τ to the highest it "
        f"grows by factors of {words.listed(small)} for small counties, and {words.listed(large)} "
        "for large ones."
    )
    return figure


def _growth(line: Line2D) -> float:
    heights = np.asarray(line.get_ydata())
    return float(heights[-1] / heights[0])


def sds_given_tau(posterior: Posterior, *, is_centred: bool) -> tuple[Array, Array]:
    """The draws in six groups, by τ: each group's mean τ, and its sd of aⱼ − μ for every j."""
    draws = posterior.sample(24_000)
    mu, tau, a = draws[:, :1], draws[:, 2:3], draws[:, 4:]
    offsets = a - mu if is_centred else tau * a
    groups = np.argsort(tau[:, 0]).reshape(6, -1)
    return tau[groups, 0].mean(axis=1), offsets[groups].std(axis=1)
