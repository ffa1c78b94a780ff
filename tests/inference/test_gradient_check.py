import re
import subprocess
import sys

import autograd.numpy as anp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from vi_helpers import datasets
from vi_helpers.inference import fit, hmc, positive, real, simplex
from vi_helpers.models import radon

RADON = radon.model(datasets.load("radon"))


def quadratic(z):
    return -np.sum((z - 1) ** 2, axis=1) / 2


@pytest.mark.parametrize("method", [fit, hmc])
@pytest.mark.parametrize("column", [0, 17, 299])
@pytest.mark.parametrize("factor", [-1, 2, 0, 1.1])
def test_one_wrong_entry_of_many_is_named(method, column, factor):
    def gradient(z):
        return (1 - z) * np.where(np.arange(300) == column, factor, 1)

    with pytest.raises(ValueError, match=f"gradient is wrong for z{column + 1}: it gives"):
        method(quadratic, 300, gradient=gradient)


@pytest.mark.parametrize(
    ("name", "slip", "named"),
    [
        ("tau", lambda slope, tau: slope * tau + 1, "tau"),  # the chain rule, done twice
        ("tau", lambda slope, tau: slope + tau, "tau"),  # the prior, left out
        ("sigma", lambda slope, tau: slope / 2, "sigma"),
        ("b", lambda slope, tau: -slope, "b"),
        ("a", lambda slope, tau: slope * (np.arange(85) < 84), "a[84]"),
    ],
)
def test_a_slip_in_the_radon_gradient_is_named(name, slip, named):
    def gradient(**values):
        slopes = RADON.gradient(**values)
        return slopes | {name: slip(slopes[name], values["tau"])}

    with pytest.raises(ValueError, match=f"gradient is wrong for {re.escape(named)}:"):
        fit(RADON.log_joint, parameters=RADON.parameters, gradient=gradient)


def test_both_slopes_are_quoted_on_the_parameters_own_scale():
    with pytest.raises(ValueError, match="for s: it gives -2, and differences give -3,"):
        fit(lambda s: -3 * s, parameters={"s": positive()}, gradient=lambda s: {"s": 0 * s - 2})


def test_a_slip_on_a_simplex_names_the_vector():
    with pytest.raises(ValueError, match="one of the entries of w"):
        fit(
            lambda w: np.log(w) @ [1, 2, 3],
            parameters={"w": simplex(3)},
            gradient=lambda w: {"w": [1, 2, 4] / w},
        )


@pytest.mark.parametrize(
    ("gradient", "message"),
    [
        (lambda a, s: -a, r"gave ndarray. Return a dict with the keys \['a', 's'\]"),
        (lambda a, s: {"a": -2 * a}, r"gave \['a'\]"),
        (lambda a, s: {"a": -2 * a.T, "s": 0 * s - 1}, r"shape \(2, 7\) for a, of shape \(7, 2\)"),
        (lambda a, s: {"a": a * np.nan, "s": 0 * s - 1}, r"gradient is nan for a\[0\]"),
    ],
)
def test_a_gradient_of_the_wrong_form_is_refused(gradient, message):
    with pytest.raises(ValueError, match=message):
        fit(
            lambda a, s: -np.sum(a**2, axis=1) - s,
            parameters={"a": real(2), "s": positive()},
            gradient=gradient,
        )


@pytest.mark.parametrize(
    "log_density",
    [
        pytest.param(lambda z: stats.norm.logpdf(z[:, 0]), id="SciPy"),
        pytest.param(lambda z: quadratic(np.asarray(z)), id="asarray"),
        pytest.param(lambda z: quadratic(pd.DataFrame(z).to_numpy()), id="pandas"),
        pytest.param(lambda z: -np.logaddexp.reduce(np.hstack([z, -z]), axis=1), id="NumPy"),
    ],
)
def test_auto_says_that_it_needs_autograds_numpy(log_density):
    with pytest.raises((TypeError, ValueError), match="import autograd.numpy as np"):
        fit(log_density, 1, gradient="auto")


def test_auto_gives_the_fit_of_a_gradient_by_hand():
    auto = fit(lambda z: anp.sum(3 * z - anp.exp(z), axis=1), 4, gradient="auto")
    by_hand = fit(lambda z: np.sum(3 * z - np.exp(z), axis=1), 4, gradient=lambda z: 3 - np.exp(z))
    assert auto.q.cov == pytest.approx(by_hand.q.cov)


JAX = """
import jax, jax.numpy as jnp, numpy as np
from vi_helpers import inference
jax.config.update("jax_enable_x64", {double})
x = np.random.default_rng(0).normal(50, 3, 2000)

def log_joint(mu, sigma):
    return -jnp.sum((x - mu[:, None]) ** 2, axis=1) / (2 * sigma**2) - 2001 * jnp.log(sigma)

slopes = jax.jit(jax.grad(lambda values: log_joint(**values).sum()))
fitted = inference.fit(
    log_joint,
    parameters=dict(mu=inference.real(), sigma=inference.positive()),
    gradient=lambda **values: slopes(values),
)
mu, error = fitted.marginal("mu"), x.std(ddof=1) / 2000**0.5
assert abs(mu.mean() - x.mean()) < 0.1 * error and abs(mu.std() / error - 1) < 0.05
"""


@pytest.mark.long
@pytest.mark.parametrize("double", [True, False])
def test_a_gradient_from_jax_passes_in_either_precision(double):
    """JAX runs in a process of its own, since its threads would make other tests' forks unsafe."""
    script = JAX.format(double=double)
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", script], check=True)


@pytest.mark.parametrize("sd", [1, 1e-3])
def test_far_from_zero_a_right_gradient_passes_and_a_wrong_one_does_not(sd):
    def log_density(z):
        return quadratic((z - 1.7e9) / sd)

    def gradient(z):
        return (1 - (z - 1.7e9) / sd) / sd

    assert fit(log_density, 2, gradient=gradient).q.sd == pytest.approx([sd, sd], rel=0.05)
    with pytest.raises(ValueError, match="gradient is wrong for z2"):
        fit(log_density, 2, gradient=lambda z: gradient(z) * [1, 2])
