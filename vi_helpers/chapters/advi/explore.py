"""The widget of 14_autodiff_and_advi."""

import ipywidgets as widgets

from vi_helpers.chapters.advi.landing import Landing
from vi_helpers.explore.explorer import Explorer, slider

__all__ = ["landing"]


def landing() -> Explorer:
    """ADVI with a constant learning rate, by the plain estimator and by sticking the landing."""
    families = [("full rank", "full"), ("mean field", "diagonal")]
    return Explorer(
        Landing(),
        correlation=slider("correlation", 0, 0.9, 0.7, step=0.1),
        rho=slider("learning rate ρ", 0.01, 0.1, 0.05, step=0.01),
        family=widgets.Dropdown(options=families, description="q"),
    )
