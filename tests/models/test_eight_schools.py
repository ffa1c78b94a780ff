import json

import numpy as np
import pytest
from scipy.stats import halfcauchy, norm

from vi_helpers import datasets, inference
from vi_helpers.models import eight_schools

X, S = datasets.load("eight_schools")[["effect", "se"]].to_numpy().T


def test_both_forms_are_the_model_after_a_change_of_variables():
    draws = np.random.default_rng(0).normal(size=(5, 10))
    mu, u = draws[:, :1], draws[:, 1:2]
    sigma = np.exp(u)
    z = mu + sigma * draws[:, 2:]
    prior = norm.logpdf(mu, 0, 5) + halfcauchy.logpdf(sigma, 0, 5) + u
    joint = prior[:, 0] + np.sum(norm.logpdf(z, mu, sigma) + norm.logpdf(X, z, S), axis=1)
    assert np.allclose(eight_schools.centred(X, S)(np.hstack([mu, u, z])), joint)
    assert np.allclose(eight_schools.non_centred(X, S)(draws), joint + 8 * u[:, 0])


def test_exact_draws_match_posteriordb(reference):
    path = reference / "posteriordb" / "eight_schools-eight_schools_noncentered.json"
    published = json.loads(path.read_text("utf-8"))
    draws = eight_schools.exact_draws(X, S, 200_000)
    ours = np.column_stack([draws[:, 2:], draws[:, 0], np.exp(draws[:, 1])])
    assert np.all(
        np.abs(ours.mean(axis=0) - published["mean"]) < 4 * np.array(published["mcse_mean"])
    )
    assert np.allclose(ours.std(axis=0), published["sd"], rtol=0.05)


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:Pareto k")
@pytest.mark.parametrize("seed", range(3))
def test_pareto_k_ranks_the_centred_form_worse(seed):
    forms = eight_schools.centred, eight_schools.non_centred
    centred, non_centred = (inference.fit(form(X, S), 10, rng=seed).pareto_k for form in forms)
    assert centred > max(non_centred, 0.7)


@pytest.mark.parametrize(("s", "message"), [([1, 0], r"s\[1\] = 0"), ([1], "s has 1 entries")])
def test_bad_standard_errors_are_named(s, message):
    with pytest.raises(ValueError, match=message):
        eight_schools.centred([1, 2], s)
