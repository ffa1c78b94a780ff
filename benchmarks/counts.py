"""`poisson_lognormal.fit` on RAND's 20,190 counts, beside NumPyro.

Without covariates the yardstick is `exact`, and there are two peers. One is NUTS, 500 + 1,000
draws, given every advantage: the zᵢ integrated out, only the distinct counts, a dense mass matrix,
and the whole run compiled as one function. The other is mean-field SVI as a tutorial writes it,
with a latent variable for each row, `AutoNormal`, and 2,000 steps of Adam. With the nine
covariates the yardstick is a long run of NUTS on the same marginal likelihood, in double precision.

A first call includes compiling. Errors are the worst over the parameters: of a mean, in the
yardstick's sds, and of an sd, as a fraction. Times are wall-clock medians.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
from numpyro.infer import MCMC, NUTS, SVI, Trace_ELBO, autoguide, init_to_median

from benchmarks._measure import report, timed
from benchmarks._numpyro_counts import marginal_model
from vi_helpers import datasets
from vi_helpers.models import poisson_lognormal

Sampler = Callable[[jax.Array], jax.Array]  # from a key to draws of (w, σ)


def nuts(x: np.ndarray, design: np.ndarray, weight: Any, n_draws: int) -> Sampler:
    def run(key: jax.Array) -> jax.Array:
        kernel = NUTS(marginal_model, dense_mass=True, init_strategy=init_to_median)
        chain = MCMC(kernel, num_warmup=500, num_samples=n_draws, progress_bar=False)
        chain.run(key, jnp.asarray(x, dtype=float), jnp.asarray(design), weight, n_nodes=20)
        draws = chain.get_samples()
        return jnp.column_stack([draws["w"], jnp.sqrt(draws["variance"])])

    return jax.jit(run)


def tutorial_svi(counts: np.ndarray) -> Sampler:
    def model(x: np.ndarray) -> None:
        mu = numpyro.sample("mu", dist.Normal(0, 10))
        variance = numpyro.sample("variance", dist.InverseGamma(1, 0.1))
        with numpyro.plate("rows", len(x)):
            z = numpyro.sample("z", dist.Normal(mu, jnp.sqrt(variance)))
            numpyro.sample("x", dist.Poisson(jnp.exp(z)), obs=x)

    def run(key: jax.Array) -> jax.Array:
        svi = SVI(model, autoguide.AutoNormal(model), numpyro.optim.Adam(0.01), Trace_ELBO())
        q = svi.run(key, 2000, counts, progress_bar=False).params
        mu, log_variance = (
            q[f"{name}_auto_loc"] + q[f"{name}_auto_scale"] * noise
            for name, noise in zip(
                ["mu", "variance"], jax.random.normal(key, (2, 4000)), strict=True
            )
        )
        return jnp.column_stack([mu, jnp.exp(log_variance / 2)])

    return jax.jit(run)


def moments(draws: Any) -> pd.DataFrame:
    draws = np.asarray(draws, dtype=float)
    return pd.DataFrame({"mean": draws.mean(axis=0), "sd": draws.std(axis=0)})


def errors(fit: pd.DataFrame, truth: pd.DataFrame) -> tuple[float, float]:
    (mean, sd), (true_mean, true_sd) = (each[["mean", "sd"]].to_numpy().T for each in (fit, truth))
    return np.max(np.abs(mean - true_mean) / true_sd), np.max(np.abs(sd / true_sd - 1))


def show(name: str, first: float, again: float, of_mean: float, of_sd: float) -> None:
    times = f"first call {first:8.4f} s, again {again:8.4f} s"
    print(f"{name:<24}{times}; means off by {of_mean:.3f} sd, sds by {of_sd:.1%}", flush=True)


def race(name: str, sampler: Sampler, truth: pd.DataFrame) -> tuple[float, float, float]:
    first, _ = timed(lambda: np.asarray(sampler(jax.random.key(0))))
    again, draws = timed(lambda: np.asarray(sampler(jax.random.key(1))), repeats=5)
    show(name, first, again, *(error := errors(moments(draws), truth)))
    return first, again, error[0]


def without_covariates(counts: np.ndarray) -> None:
    fit = poisson_lognormal.fit
    first, _ = timed(lambda: fit(counts))
    ours, fitted = timed(lambda: fit(counts), repeats=25)
    truth = poisson_lognormal.exact(counts).summary()
    show("fit", first, ours, *(error := errors(fitted.summary(), truth)))
    x, times = np.unique(counts, return_counts=True)
    _, compiled_nuts, _ = race("NumPyro NUTS", nuts(x, np.ones((len(x), 1)), times, 1000), truth)
    first_svi, _, svi_error = race("NumPyro mean-field SVI", tutorial_svi(counts), truth)
    report("times as fast as compiled NUTS", compiled_nuts / ours, at_least=10)
    report("times as fast as SVI's first call", first_svi / ours, at_least=200)
    report("times as close to exact as SVI", svi_error / error[0], at_least=1)


def with_covariates(counts: np.ndarray, covariates: pd.DataFrame) -> None:
    first, _ = timed(lambda: poisson_lognormal.fit(counts, covariates=covariates))
    ours, fitted = timed(lambda: poisson_lognormal.fit(counts, covariates=covariates), repeats=5)
    # Rows that are identical are counted once, with their multiplicity.
    rows, times = np.unique(np.column_stack([counts, covariates]), axis=0, return_counts=True)
    centre, scale = covariates.mean().to_numpy(), covariates.std(ddof=0).to_numpy()
    design = np.column_stack([np.ones(len(rows)), (rows[:, 1:] - centre) / scale])
    with jax.enable_x64():
        sampler = nuts(rows[:, 0], design, times, 4000)
        theirs, draws = timed(lambda: np.array(sampler(jax.random.key(0))))
    worth = numpyro.diagnostics.effective_sample_size(draws[None]).min()
    draws[:, 1:-1] /= scale
    draws[:, 0] -= draws[:, 1:-1] @ centre
    print(f"\nNine covariates. NUTS took {theirs:.1f} s for 4,000 draws, worth {worth:,.0f}.")
    show("fit", first, ours, *(error := errors(fitted.summary(), moments(draws))))
    report("worst mean against long NUTS, in sds", error[0], at_most=0.25)
    report("worst sd against long NUTS, as a fraction", error[1], at_most=0.05)


def main() -> None:
    rand = datasets.load("randhie")
    without_covariates(rand["mdvis"].to_numpy())
    with_covariates(rand["mdvis"].to_numpy(), rand.drop(columns="mdvis"))


if __name__ == "__main__":
    main()
