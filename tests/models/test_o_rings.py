from functools import partial

import numpy as np
import pytest
from scipy import special, stats

from vi_helpers import datasets
from vi_helpers.inference.black_box import fit
from vi_helpers.models import o_rings, two_unknowns

FLIGHTS = datasets.load("challenger")
TEMPERATURE, X = FLIGHTS["temperature_f"], FLIGHTS["n_distressed"]
log_density = partial(o_rings.log_density, temperature=TEMPERATURE, x=X)


def test_log_density_keeps_every_constant():
    likelihood = stats.binom.logpmf(X, 6, special.expit(-3 - (TEMPERATURE - 70) / 10)).sum()
    prior = stats.norm.logpdf([-3, -1], 0, 10).sum()
    assert log_density(np.array([[-3, -1]])) == pytest.approx([likelihood + prior])


@pytest.mark.long
def test_the_fit_matches_quadrature_and_is_not_condemned():
    exact = two_unknowns.exact(log_density, around=fit(log_density, 2))
    truth, true_risk = exact.summary(), o_rings.risk(exact.sample(50_000), 31)
    for seed in range(5):
        result = fit(log_density, 2, rng=seed)
        assert np.all(np.abs(result.q.mean - truth["mean"]) < 0.1 * truth["sd"])
        assert result.q.sd == pytest.approx(truth["sd"].to_numpy(), rel=0.1)
        assert o_rings.risk(result.sample(50_000), 31) == pytest.approx(true_risk, abs=0.01)
        assert result.pareto_k < 0.7


@pytest.mark.parametrize(("x", "message"), [([0, 7], r"x\[1\] = 7"), ([0], "1 flights")])
def test_bad_data_are_named(x, message):
    with pytest.raises(ValueError, match=message):
        o_rings.log_density(np.zeros((1, 2)), [60, 70], x)
