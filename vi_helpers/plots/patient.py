"""The one patient's ELBO as a map, on which several chapters draw their steps."""

from functools import cache

import numpy as np
from matplotlib.axes import Axes

from vi_helpers.inference.arrays import Array
from vi_helpers.models import one_patient
from vi_helpers.plots.style import BLUE, GREY

MEANS, LOG_SDS = np.linspace(-2, 2.5, 46), np.linspace(-2, 0.6, 40)


@cache
def _elbos() -> Array:
    return np.array([[one_patient.elbo(m, s) for m in MEANS] for s in np.exp(LOG_SDS)])


def landscape(ax: Axes) -> None:
    """Contours of the patient's ELBO over (m, log s), with its peak."""
    levels = _elbos().max() - np.array([12, 8, 5, 3, 1.8, 1, 0.4, 0.1])
    ax.contour(MEANS, LOG_SDS, _elbos(), levels, colors=GREY, linewidths=0.6, linestyles="-")
    m, s = one_patient.best_q()
    ax.plot(m, np.log(s), "*", color=BLUE, markersize=13, zorder=5, label="best q")
    ax.set(xlim=MEANS[[0, -1]], ylim=LOG_SDS[[0, -1]], xlabel="m", ylabel="log s")
