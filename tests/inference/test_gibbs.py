import numpy as np
import pandas as pd
import pytest

from vi_helpers.inference import Gaussian, effective_sample_size, gibbs, sweep

TARGET = Gaussian([1, -2, 3], [[2, 0.8, -0.5], [0.8, 1, 0.1], [-0.5, 0.1, 0.7]])


def test_without_noise_it_is_coordinate_ascent():
    start = np.array([4, 0, -1])
    assert np.allclose(gibbs.sweep(start, TARGET, np.zeros(3)), sweep(start, TARGET))


def test_a_sweep_keeps_the_target_exactly():
    """It is linear in the state and the noise, so its effect on a Gaussian has a closed form."""
    zero, units = np.zeros(3), np.eye(3)
    kept = np.transpose([gibbs.sweep(TARGET.mean + e, TARGET, zero) - TARGET.mean for e in units])
    added = np.transpose([gibbs.sweep(TARGET.mean, TARGET, e) - TARGET.mean for e in units])
    assert np.allclose(gibbs.sweep(TARGET.mean, TARGET, zero), TARGET.mean)
    assert np.allclose(kept @ TARGET.cov @ kept.T + added @ added.T, TARGET.cov)


def test_a_chain_forgets_its_start_and_has_the_targets_moments():
    draws = gibbs.chain(TARGET, [30, 30, 30], 5000)[100:]
    errors = 1 / np.sqrt([effective_sample_size(column) for column in draws.T])
    assert np.all(np.abs(draws.mean(axis=0) - TARGET.mean) < 4 * errors * TARGET.sd)
    assert np.all(np.abs(draws.std(axis=0) / TARGET.sd - 1) < 4 * errors)


def test_a_labelled_start_is_matched_by_label():
    target = Gaussian(pd.Series({"a": 1.0, "b": 2.0}), [[1, 0.5], [0.5, 1]])
    by_label = gibbs.chain(target, pd.Series({"b": 9.0, "a": 0.0}), 2)
    assert np.array_equal(by_label, gibbs.chain(target, [0, 9], 2))


@pytest.mark.parametrize(
    "start, n_sweeps, cause",
    [([0, 0], 5, "start has 2"), ([0, np.nan, 0], 5, "start"), ([0, 0, 0], 0, "n_sweeps")],
)
def test_bad_input_is_refused(start, n_sweeps, cause):
    with pytest.raises(ValueError, match=cause):
        gibbs.chain(TARGET, start, n_sweeps)
