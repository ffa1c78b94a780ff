"""What notebook 15 says of its samplers' results, with the notebook's own settings."""

import warnings
from functools import cache

import numpy as np
import pytest
from seeds import holds

from vi_helpers import datasets, inference
from vi_helpers.chapters.hmc import funnel, race
from vi_helpers.inference.chains import r_hat
from vi_helpers.models import eight_schools

pytestmark = pytest.mark.long

ERROR, SD, EFFECTIVE = "error in the means", "sd of τ ÷ exact", "effective draws of τ"
HMC = ["HMC alone", "HMC with q"]


@cache
def raced(seed):
    return race.on_radon(budget=30_000, rng=seed)


@cache
def table(seed):
    return raced(seed).table()


@cache
def schools(seed):
    """The centred run, and the non-centred one."""
    data = datasets.load("eight_schools")[["effect", "se"]].to_numpy().T
    forms = eight_schools.centred(*data), eight_schools.non_centred(*data)
    with warnings.catch_warnings(action="ignore", category=inference.FitWarning):
        return [inference.hmc(form, 10, warmup=200, acceptance=0.9, rng=seed) for form in forms]


def test_r_hat_tells_the_gentle_ridge_from_the_sharp_one():
    def claim(seed):
        rng, found = np.random.default_rng(seed), []
        for c in (0.5, 0.999):
            target = inference.Gaussian([0, 0], [[1, c], [c, 1]])
            chains = [inference.gibbs.chain(target, [z, z], 300, rng=rng) for z in (-3, -1, 1, 3)]
            found.append(r_hat(np.array(chains)[:, :, 0]))
        return found[0] < 1.02 and found[1] > 1.5

    assert holds(claim)


def test_every_sampler_spends_the_budget_and_vi_about_a_quarter_of_it():
    def claim(seed):
        vi, *samplers = table(seed)["evaluations"] / 30_000
        return 0.2 < vi < 0.33 and all(0.99 < share <= 1 for share in samplers)

    assert holds(claim)


def test_hmc_has_ten_times_the_effective_draws_of_metropolis_which_has_not_mixed():
    def claim(seed):
        hmc, metropolis = (table(seed).loc[f"{name} with q"] for name in ("HMC", "Metropolis"))
        return hmc[EFFECTIVE] > 10 * metropolis[EFFECTIVE] and metropolis["R-hat of τ"] > 1.01

    assert holds(claim)


def test_when_vi_stops_its_means_are_several_times_as_accurate_as_any_samplers():
    def claim(seed):
        result = raced(seed)
        errors = [
            result.error(run.means_so_far())[np.searchsorted(run.work, result.fit_work)]
            for run in result.runs.values()
        ]
        return min(errors) > 3 * table(seed).loc["VI", ERROR]

    assert holds(claim)


def test_hmc_with_q_overtakes_hmc_alone():
    assert holds(lambda seed: table(seed)[ERROR]["HMC with q"] < table(seed)[ERROR]["HMC alone"])


def test_vi_is_a_quarter_too_narrow_for_tau_and_hmc_is_not():
    def claim(seed):
        ratios = table(seed)[SD]
        return 0.7 < ratios["VI"] < 0.8 and np.allclose(ratios[HMC], 1, atol=0.1)

    assert holds(claim)


def test_paths_diverge_in_the_neck_which_a_shorter_step_only_lowers():
    def claim(seed):
        centred, non_centred = funnel.forms(seed)
        log_sigma, lost = centred.draws[:, 1], centred.diverges(0.4)
        tops = [np.quantile(log_sigma[centred.diverges(h)], 0.9) for h in (0.4, 0.1)]
        return (
            lost[log_sigma < -1].mean() > 0.95
            and lost[log_sigma > 0].mean() < 0.02
            and non_centred.diverges(0.4).mean() < 0.005
            and abs(tops[0] - tops[1] - np.log(4)) < 0.3
            and centred.diverges(0.05).any()
        )

    assert holds(claim)


def test_the_centred_chains_miss_the_neck_and_say_so():
    def claim(seed):
        centred, _ = schools(seed)
        return centred.draws[:, 1].min() > -2 and not centred.converged

    assert holds(claim)


def test_only_a_small_share_of_the_centred_paths_diverge():
    assert holds(lambda seed: schools(seed)[0].divergent.mean() < 0.05)


def test_the_non_centred_chains_find_the_whole_tail():
    data = datasets.load("eight_schools")[["effect", "se"]].to_numpy().T
    exact = eight_schools.exact_draws(*data, 20_000)[:, 1]

    def claim(seed):
        log_sigma = schools(seed)[1].draws[:, 1]
        ratios = [np.mean(log_sigma < depth) / np.mean(exact < depth) for depth in (0, -2)]
        return abs(ratios[0] - 1) < 0.2 and abs(ratios[1] - 1) < 0.5

    assert holds(claim)
