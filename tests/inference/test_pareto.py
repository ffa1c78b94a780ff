import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from vi_helpers.inference import fit, pareto_threshold
from vi_helpers.inference.pareto import pareto_k, pareto_k_of_a_fit

NORMAL = np.random.default_rng(0).standard_normal(2000)


def test_matches_the_r_package_loo(reference):
    cases = json.loads((reference / "pareto_k.json").read_text())["cases"]
    ours = [pareto_k(case["log_ratios"], r_eff=case["r_eff"]) for case in cases]
    assert len(ours) >= 6
    assert ours == pytest.approx([case["pareto_k"] for case in cases], abs=1e-9)


@pytest.mark.parametrize("k", [-0.3, 0.1, 0.5, 1.0, 2.0])
def test_recovers_the_shape_of_a_generalised_pareto(k):
    ratios = stats.genpareto(k).rvs(400_000, random_state=np.random.default_rng(0))
    standard_error = (1 + k) / np.sqrt(3 * np.sqrt(len(ratios)))
    assert pareto_k(np.log(ratios)) == pytest.approx(k, abs=4 * standard_error)


@pytest.mark.parametrize("constant", [-1e6, 1e6])
def test_the_normalising_constant_does_not_matter(constant):
    assert pareto_k(NORMAL + constant) == pytest.approx(pareto_k(NORMAL), abs=1e-6)


@pytest.mark.parametrize("constant", [0, -1e6, 1e12])
def test_ratios_that_differ_only_by_rounding_have_no_tail(constant):
    assert pareto_k((constant + NORMAL) - NORMAL) == -np.inf


@pytest.mark.parametrize(
    "log_ratios",
    [1e4 * NORMAL, [0.0] * 999 + [50.0], [-np.inf] * 990 + [0.0] * 10, [-np.inf] * 100],
)
def test_a_few_draws_with_all_the_weight_are_condemned(log_ratios):
    assert pareto_k(log_ratios) > 1


def test_a_draw_that_the_posterior_rules_out_is_just_a_small_ratio():
    assert pareto_k(np.where(NORMAL < -1, -np.inf, NORMAL)) == pareto_k(NORMAL)


def test_takes_lists_and_series():
    assert pareto_k(list(NORMAL)) == pareto_k(pd.Series(NORMAL)) == pareto_k(NORMAL)


@given(st.integers(21, 500), st.integers(-14, 8), st.integers(0, 3))
def test_is_never_nan_whatever_the_spread_and_the_ties(n, power, decimals):
    assert not np.isnan(pareto_k(NORMAL[:n].round(decimals) * 10.0**power))


@pytest.mark.parametrize(
    ("log_ratios", "r_eff", "message"),
    [
        ([0, np.nan] * 50, 1, r"log_ratios\[1\] = nan"),
        ([-np.inf, np.inf] * 50, 1, r"log_ratios\[1\] = inf"),
        (["a"] * 50, 1, "not a number"),
        ([], 1, "empty"),
        (NORMAL[:20], 1, "too few"),
        (NORMAL.reshape(2, -1), 1, "flat list"),
        (NORMAL, 0, "r_eff"),
    ],
)
def test_bad_input_is_named(log_ratios, r_eff, message):
    with pytest.raises(ValueError, match=message):
        pareto_k(log_ratios, r_eff=r_eff)


@pytest.mark.long
def test_a_fit_that_is_all_but_exact_raises_no_alarm():
    """The log of a gamma variable of shape 1,000 is very nearly normal."""
    for seed in range(10):
        assert fit(lambda z: 1000 * z[:, 0] - np.exp(z[:, 0]), 1, rng=seed).pareto_k < 0.5


def test_a_heavy_tail_counts_against_a_fit_only_if_it_has_some_weight():
    heavy = np.random.default_rng(0).pareto(1, 100_000)
    assert (
        pareto_k(np.log1p(1e-6 * heavy)) > 0.7 and pareto_k_of_a_fit(np.log1p(1e-6 * heavy)) < 0.1
    )
    assert pareto_k_of_a_fit(np.log1p(0.01 * heavy)) > 0.7


@pytest.mark.parametrize(("n_draws", "limit"), [(100, 0.5), (320, 0.6), (2200, 0.7), (10**6, 0.7)])
def test_the_threshold_is_lower_for_few_draws(n_draws, limit):
    """A given k needs 10^(1/(1 − k)) draws, which is 100 at 0.5, 316 at 0.6 and 2,154 at 0.7."""
    assert pareto_threshold(n_draws) == pytest.approx(limit, abs=0.002)
