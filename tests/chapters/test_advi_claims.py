"""What notebook 14 says of its random runs. The hand gradient stands in for autograd's."""

from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from seeds import holds

from vi_helpers import datasets, inference
from vi_helpers.chapters.advi import counties, landing, plots
from vi_helpers.inference import advi, kl
from vi_helpers.inference.mean_field import factorised
from vi_helpers.models import radon

pytestmark = pytest.mark.long

HOMES = datasets.load("radon")
MODEL = radon.model(HOMES)


@cache
def exact():
    return radon.exact(HOMES)


def best_gaussians(model, seed):
    return [
        inference.fit(form.log_joint, parameters=model.parameters, gradient=form.gradient, rng=seed)
        for form in (model, counties.NonCentred(model))
    ]


@cache
def fits(seed):
    fit = partial(
        advi.fit, MODEL.log_joint, parameters=MODEL.parameters, gradient=MODEL.gradient, rng=seed
    )
    mean_field = fit(family="diagonal")
    full = partial(fit, family="full", start=mean_field, step_sizes=np.linspace(0.003, 0, 600))
    centred, non_centred = best_gaussians(MODEL, seed)
    return {
        "mean field": mean_field,
        "plain": full(estimator="plain"),
        "path": full(estimator="path"),
        "centred": centred,
        "non-centred": non_centred,
    }


@cache
def true_marginal(name):
    return exact().marginal(name)


def width(seed, label, name):
    return fits(seed)[label].marginal(name).std() / true_marginal(name).std()


def gap(seed, label):
    def log_density(z):
        sds = np.exp(z[:, 2:4])
        return MODEL.log_joint(*z[:, :2].T, *sds.T, z[:, 4:]) + z[:, 2:4].sum(axis=1)

    elbo = inference.monte_carlo_elbo(log_density, fits(seed)[label].q, rng=seed)
    return exact().log_evidence - elbo.value


@pytest.mark.parametrize("dim", [10, 1000])
def test_the_noise_is_what_the_formulas_say(dim):
    by_formula = [(dim + 1 + dim**2 / 4) / 10, (dim + 1) / 9, 2 / 9, 1 / 10]

    def claim(seed):
        measured = [plots.variance(name, dim, seed) for name in plots.ESTIMATORS]
        return np.allclose(np.log(measured), np.log(by_formula), atol=0.5)

    assert holds(claim)


def test_only_the_path_estimator_lands_and_only_if_q_can_be_the_posterior():
    def excess(seed, correlation, family, estimator):
        truth = landing.posterior(correlation)
        best = truth if family == "full" else factorised(truth.mean, truth)
        late = landing.run(correlation, 0.05, family, estimator, seed)[-10:]
        return np.mean([kl(q, truth) for q in late]) - kl(best, truth)

    assert holds(
        lambda seed: (
            excess(seed, 0.7, "full", "path") < landing.FLOOR
            and excess(seed, 0.7, "full", "plain") > 0.01
            and excess(seed, 0, "diagonal", "path") < 1e-6
            and excess(seed, 0.7, "diagonal", "path") > 0.005
        )
    )


def test_all_five_fits_of_radon_converge():
    assert holds(lambda seed: all(fit.converged for fit in fits(seed).values()))


def test_the_natural_gradient_needs_between_50_and_200_steps():
    assert holds(lambda seed: 50 < len(fits(seed)["centred"].elbo) < 200)


def test_mean_field_has_the_centres_and_the_counties_but_is_too_sure_of_mu_and_tau():
    truth = exact().sample(10_000)

    def claim(seed):
        draws = fits(seed)["mean field"].sample(10_000, seed)
        errors = (draws.mean(axis=0) - truth.mean(axis=0)) / truth.std(axis=0)
        ratios = draws.std(axis=0) / truth.std(axis=0)
        is_narrow = max(ratios[0], ratios[2]) < 0.75
        return np.abs(errors).max() < 0.25 and np.abs(ratios[4:] - 1).max() < 0.12 and is_narrow

    assert holds(claim)


def test_full_rank_gives_mu_most_of_its_width():
    assert holds(lambda seed: min(width(seed, label, "mu") for label in ("plain", "path")) > 0.9)


def test_the_plain_estimators_noise_costs_about_what_full_rank_gains():
    def claim(seed):
        best = gap(seed, "centred")
        return 2 / 3 < (gap(seed, "plain") - best) / (gap(seed, "mean field") - best) < 3 / 2

    assert holds(claim)


def test_the_path_estimator_comes_very_near_to_the_best_gaussian():
    assert holds(lambda seed: kl(fits(seed)["path"].q, fits(seed)["centred"].q) < 0.05)


@pytest.mark.filterwarnings("ignore::vi_helpers.inference.FitWarning")
def test_from_far_away_the_path_estimator_wrecks_a_full_rank_q_and_the_fit_says_so():
    model = {"parameters": MODEL.parameters, "gradient": MODEL.gradient}

    def claim(seed):
        try:
            fitted = advi.fit(MODEL.log_joint, family="full", estimator="path", rng=seed, **model)
        except ValueError as error:
            return "singular" in str(error)
        return not fitted.converged

    assert holds(claim)


def test_tau_is_about_thirty_per_cent_too_narrow_centred_or_not():
    labels = ("path", "centred", "non-centred")
    assert holds(lambda seed: all(0.65 < width(seed, label, "tau") < 0.77 for label in labels))


def test_each_form_suits_one_size_of_county():
    sizes = np.bincount(MODEL.homes.county)

    def powers(posterior, is_centred=True):
        """The spread grows as this power of τ, in the small counties and in the large."""
        tau, sds = plots.sds_given_tau(posterior, is_centred=is_centred)
        spreads = np.transpose([sds[:, kind].mean(axis=1) for kind in (sizes <= 2, sizes > 40)])
        return np.polyfit(np.log(tau), np.log(spreads), 1)[0]

    small, large = powers(exact())
    assert small > 2 / 3 and large < 1 / 3
    assert holds(
        lambda seed: (
            np.allclose(powers(fits(seed)["centred"]), 0, atol=0.15)
            and np.allclose(powers(fits(seed)["non-centred"], is_centred=False), 1, atol=0.15)
        )
    )


def test_with_a_hundred_homes_in_every_county_the_centred_form_is_the_better():
    def claim(seed):
        rng = np.random.default_rng(seed)
        county, floor = np.arange(20).repeat(100), rng.integers(2, size=2000)
        log_radon = rng.normal(rng.normal(1.5, 0.32, 20)[county] - 0.66 * floor, 0.73)
        homes = pd.DataFrame({"county": county, "floor": floor, "log_radon": log_radon})
        true_sd = radon.exact(homes).marginal("tau").std()
        fitted = best_gaussians(radon.model(homes), seed)
        centred, non_centred = (fit.marginal("tau").std() / true_sd for fit in fitted)
        return centred > 0.85 and non_centred < 0.6

    assert holds(claim)
