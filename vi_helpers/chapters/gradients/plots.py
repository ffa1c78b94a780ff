"""Figures for estimates of the ELBO's gradient, on the one patient."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gradients import reparameterised_gradient, score_gradient
from vi_helpers.models import one_patient, patient_gradient
from vi_helpers.plots import words
from vi_helpers.plots.frame import Arrowheads, count_beyond
from vi_helpers.plots.patient import landscape
from vi_helpers.plots.style import APPROXIMATIONS, BLUE, GREY, INK, RED, Picture, legend, panels

__all__ = ["clouds", "uphill", "variances"]

PHI = np.array([0, np.log(0.5)])
ESTIMATORS = {
    "plain": "score function",
    "baseline": "with a baseline",
    "reparameterised": "reparameterised",
}
NOTE: dict[str, Any] = {
    "ha": "right",
    "va": "top",
    "bbox": {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1},
}


def uphill() -> Picture:
    """The ELBO's contours, and its exact gradient at m = 0, s = ½."""
    figure, [ax] = panels(width=6, height=3.8)
    landscape(ax)
    ax.plot(*PHI, "o", color=RED, label="m = 0, s = ½")
    tail, tip = tuple(PHI), tuple(PHI + patient_gradient.exact(PHI) / 4)
    ax.annotate("", tip, tail, arrowprops={"arrowstyle": "-|>", "color": BLUE, "linewidth": 2})
    ax.plot([], [], color=BLUE, label="exact gradient, at quarter length")
    ax.set(title="Contours of the ELBO", aspect="equal")
    legend(figure)
    figure.description = (
        "Contours of the ELBO over m and log s, which close around a star at the best q. From a "
        "dot to the left of the star, the arrow of the exact gradient points right and a little "
        "up, at right angles to the contours."
    )
    return figure


def estimates(estimator: str, n_draws: int, constant: float, repeats: int) -> Array:
    """Independent estimates of the gradient at PHI, with `constant` added to log p."""
    rng = np.random.default_rng(0)

    def log_joint(z: Array) -> Array:
        return one_patient.log_joint(z) + constant

    ways: dict[str, Callable[[], Array]] = {
        "plain": lambda: score_gradient(log_joint, PHI, n_draws=n_draws, rng=rng),
        "baseline": lambda: score_gradient(log_joint, PHI, n_draws=n_draws, baseline=True, rng=rng),
        "reparameterised": lambda: reparameterised_gradient(
            patient_gradient.slope, PHI, n_draws=n_draws, rng=rng
        ),
    }
    if estimator not in ways:
        raise ValueError(f"estimator = {estimator!r}. Choose from {', '.join(ways)}.")
    return np.array([ways[estimator]() for _ in range(repeats)])


class Clouds:
    """A panel for each estimator, with a dot for each of 200 estimates."""

    def __init__(self, estimators: Sequence[str] = tuple(ESTIMATORS)) -> None:
        self.figure, axes = panels(len(estimators), height=3.6)
        self.dots, self.notes = {}, {}
        self.moving: list[Artist] = []
        for ax, name in zip(axes, estimators, strict=True):
            [self.dots[name]] = ax.plot([], [], ".", color=RED, alpha=0.4, label="one estimate")
            [origin] = ax.plot(0, 0, "+", color=INK, markersize=10, label="zero")
            truth = patient_gradient.exact(PHI)
            [star] = ax.plot(*truth, "*", color=BLUE, markersize=9, label="exact gradient")
            ax.set(xlim=(-7, 11), ylim=(-8.5, 9.5), aspect="equal", title=ESTIMATORS.get(name))
            ax.set(xlabel="∂ELBO / ∂m", ylabel="∂ELBO / ∂ log s")
            self.notes[name] = ax.text(0.97, 0.94, "", transform=ax.transAxes, **NOTE)
            self.moving += [self.dots[name], origin, star, self.notes[name]]
        legend(self.figure)
        self.arrowheads = Arrowheads(dots=tuple(self.dots.values()))
        self.moving += self.arrowheads.artists
        self.figure.description = (
            "A cloud of 200 estimates of the gradient for each estimator: "
            f"{words.listed(ESTIMATORS.get(name) for name in estimators)}. A star marks the exact "
            "gradient, which is to the right of a cross at zero."
        )

    def show(self, n_draws: int, constant: float) -> str:
        variances, wrong_way = [], []
        for name, dots in self.dots.items():
            cloud = estimates(name, n_draws, constant, 200)
            dots.set_data(*cloud.T)
            variances.append(f"{ESTIMATORS[name]} {cloud.var(axis=0).sum():.3g}")
            wrong_way.append(str(np.sum(cloud[:, 0] < 0)))
            hidden = count_beyond(dots)
            self.notes[name].set_text(f"{hidden} beyond the frame" if hidden else "")
        self.arrowheads.place()
        return (
            f"Total variance: {', '.join(variances)}"
            f"  ·  dots left of the cross: {', '.join(wrong_way)}"
        )


def clouds(
    estimators: Sequence[str] = tuple(ESTIMATORS), *, n_draws: int = 10, constant: float = 0
) -> Picture:
    """Estimates around the exact gradient, by "plain", "baseline" or "reparameterised"."""
    scene = Clouds(estimators)
    scene.show(n_draws, constant)
    spans = [words.span(dots.get_xdata()) for dots in scene.dots.values()]
    scene.figure.description += (
        f" With {n_draws} draws each, the estimates in m range from {words.listed(spans)}."
    )
    return scene.figure


def variances() -> Picture:
    """Each estimator's variance, summed over both components, against the number of draws."""
    figure, [ax] = panels(width=6.5)
    draws = [2, 5, 10, 30, 100, 300, 1000]
    for (name, label), style in zip(ESTIMATORS.items(), APPROXIMATIONS, strict=False):
        total = [estimates(name, n_draws, 0, 500).var(axis=0).sum() for n_draws in draws]
        ax.loglog(draws, total, marker="o", markersize=4, label=label, **style)
    ax.set(xlabel="draws in one estimate, S", ylabel="total variance")
    ax.grid(color=GREY, alpha=0.25)
    legend(figure)
    figure.description = (
        "Three estimators' total variance against the number of draws, from 2 to 1,000, on log "
        "scales. All three fall along nearly parallel straight lines. The score function's is "
        "highest, a baseline makes it about 3 times smaller, and the reparameterised one is about "
        "30 times smaller."
    )
    return figure
