"""ADVI on a Gaussian posterior, by the plain and the sticking-the-landing (STL) estimator."""

from functools import lru_cache

import numpy as np

from vi_helpers.inference import adam
from vi_helpers.inference.advi import ESTIMATORS, FAMILIES
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian, kl
from vi_helpers.inference.mean_field import factorised
from vi_helpers.plots.gaussians import rings
from vi_helpers.plots.style import APPROXIMATIONS, TRUTH, legend, panels

START = Gaussian([-1, 1], np.eye(2) / 4)
N_STEPS, N_DRAWS = 400, 2
KEPT_STEPS = np.arange(10, N_STEPS + 1, 10)
FLOOR = 1e-8  # a smaller gap is drawn here
LABELS = {"plain": "plain", "path": "STL"}


def posterior(correlation: float) -> Gaussian:
    return Gaussian([0, 0], [[1, correlation], [correlation, 1]])


@lru_cache(maxsize=256)
def run(
    correlation: float, rho: float, family: str, estimator: str, seed: int = 0
) -> list[Gaussian]:
    """q after each of the kept steps. Both estimators get the same noise."""
    precision, make_q = posterior(correlation).precision, FAMILIES[family]
    m, scale = make_q.phi_of(START)

    def unpacked(phi: Array) -> tuple[Array, Array]:
        return phi[:2], phi[2:].reshape(scale.shape)

    state, kept = adam.State(np.append(m, scale)), []
    for noise in np.random.default_rng(seed).standard_normal((N_STEPS, N_DRAWS, 2)):
        q = make_q(*unpacked(state.phi))
        gradient = ESTIMATORS[estimator](q, -q.draws(noise) @ precision, noise)
        state = adam.step(state, np.append(*gradient), rho)
        if state.t in KEPT_STEPS:
            kept.append(make_q(*unpacked(state.phi)).gaussian())
    return kept


class Landing:
    """The last q from each estimator, and its KL during the optimisation."""

    def __init__(self) -> None:
        self.figure, [left, right] = panels(2, height=3.7)
        [self.truth] = left.plot([], [], label="exact posterior", **TRUTH)
        self.lines = {}
        for estimator, style in zip(ESTIMATORS, APPROXIMATIONS[::2], strict=True):
            label = f"{LABELS[estimator]} estimator"
            self.lines[estimator] = [
                ax.plot([], [], label=label, **style)[0] for ax in (left, right)
            ]
        self.moving = [self.truth, *self.lines["plain"], *self.lines["path"]]
        left.set(xlim=(-3.5, 3.5), ylim=(-3, 3), aspect="equal", xlabel="$z_1$", ylabel="$z_2$")
        left.set_title(f"After {N_STEPS} steps, at 1 and 2 sd")
        right.set(xlim=(0, N_STEPS), ylim=(FLOOR / 3, 100), yscale="log")
        right.set(xlabel="step", ylabel="excess KL", title="KL minus its minimum in q's family")
        legend(self.figure)
        self.figure.description = (
            "On the left are the contours of a Gaussian posterior, and of the q at which the "
            f"plain and the STL estimator each end after {N_STEPS} steps. On the right is each "
            "one's KL minus the smallest possible KL, step by step, on a log scale."
        )

    def show(self, correlation: float, rho: float, family: str) -> str:
        truth, late = posterior(correlation), []
        self.truth.set_data(*rings(truth))
        least = kl(factorised(truth.mean, truth), truth) if family == "diagonal" else 0
        for estimator, (contour, trace) in self.lines.items():
            qs = run(correlation, rho, family, estimator)
            gaps = np.maximum([kl(q, truth) - least for q in qs], FLOOR)
            contour.set_data(*rings(qs[-1]))
            trace.set_data(KEPT_STEPS, gaps)
            gap = gaps[KEPT_STEPS > N_STEPS - 100].mean()
            excess = f"{gap:.2g}" if gap > 2 * FLOOR else "10⁻⁸ or less"
            late.append(f"{LABELS[estimator]} {excess}")
        return f"Minimum KL: {least:.2f}  ·  mean excess in the last 100 steps: {', '.join(late)}"
