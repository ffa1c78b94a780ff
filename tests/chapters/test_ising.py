"""The mark scheme again, by sums over every state, and what the notebook says of its figures."""

import itertools

import numpy as np
import pytest
from scipy.special import entr, softmax

from vi_helpers.chapters.ising import digit, exercises
from vi_helpers.checking import check_steps
from vi_helpers.models import ising

EXERCISES = {exercise.name: exercise for exercise in exercises.EXERCISES}
RNG = np.random.default_rng(0)


def states(n):
    return np.array(list(itertools.product([-1, 1], repeat=n)))


def status(name, answer):
    return EXERCISES[name].judge(EXERCISES[name].observe(answer)).status


@pytest.mark.parametrize(
    ("name", "meaning", "given"),
    [
        (
            "field",
            "(L(1) - L(-1))/2",
            "L(z) = (1 + x_i z)/2 log(1 - epsilon) + (1 - x_i z)/2 log(epsilon); "
            "x_i in {-1, 1}; 0 < epsilon < 1",
        ),
        ("entropy", "H[q]", "z in {-1, 1}; q(z); m = E_q[z]"),
        ("spin_mean", "(sum_z z e^{a z})/(sum_z e^{a z})", "z in {-1, 1}"),
        ("message", "sum_s s/2 log(sum_z e^{a z + w z s})", "s, z in {-1, 1}"),
        (
            "bethe_ring",
            "n sum_s sum_t r(s, t) (w s t - log(r(s, t))) - n log(2)",
            "s, t in {-1, 1}; r(s, t) = e^{w s t}/(2 e^w + 2 e^{-w})",
        ),
    ],
)
def test_each_formula_follows_from_its_definition(name, meaning, given):
    assert check_steps(f"{meaning} = {EXERCISES[name].answer}", given=[given]).status == "correct"


def test_forward_backward_gives_a_chains_exact_means():
    a, w, z = RNG.normal(size=6), RNG.normal(size=5), states(6)
    means = softmax(z @ a + (z[:, :-1] * z[:, 1:]) @ w) @ z
    assert EXERCISES["forward_backward"].answer(a, w) == pytest.approx(means)


def test_the_free_energy_is_the_average_energy_minus_the_entropy():
    *_, (h, J, sweeps) = exercises.graphs(RNG)
    m, free_energy = exercises.mean_field(h, J, sweeps)
    z = states(len(h))
    q = np.prod((1 + m * z) / 2, axis=1)
    assert free_energy == pytest.approx(q @ (-z @ h - np.sum(z @ J * z, 1) / 2) - entr(q).sum())


def test_on_the_digit_each_exercise_reaches_the_librarys_answer():
    h, J, rows = digit.field(), digit.couplings(0.6), np.zeros((8, 8))
    for _ in range(50):
        rows = exercises.row_sweep(rows, h, 0.6)
    beliefs = exercises.belief_propagation(h.ravel(), J, 200)
    assert exercises.mean_field(h.ravel(), J, 50)[1] == pytest.approx(
        -ising.mean_field(h, 0.6).elbo[-1]
    )
    assert rows == pytest.approx(ising.structured_mean_field(h, 0.6).means, abs=1e-8)
    assert beliefs == pytest.approx(ising.belief_propagation(h, 0.6).means.ravel(), abs=1e-8)


def test_functions_in_other_styles_are_accepted():
    def with_tables(a, w):
        s = np.array([-1, 1])
        alpha, beta = [np.exp(a[0] * s)], [np.ones(2)]
        for t in range(len(w)):
            alpha.append(alpha[-1] @ np.exp(w[t] * np.outer(s, s)) * np.exp(a[t + 1] * s))
            beta.insert(0, np.exp(w[-1 - t] * np.outer(s, s)) @ (np.exp(a[-1 - t] * s) * beta[0]))
        return [(x * y) @ s / (x @ y) for x, y in zip(alpha, beta, strict=True)]

    def with_a_dictionary(h, J, sweeps):
        spins = range(len(h))
        u = dict.fromkeys(itertools.product(spins, spins), 0)
        for _ in range(sweeps):
            field = {(i, j): h[i] + sum(u[k, i] for k in spins if k != j) for i, j in u}
            u = {pair: ising.message(field[pair], J[pair]) for pair in u}
        return np.tanh([h[i] + sum(u[k, i] for k in spins) for i in spins])

    def in_place(means, h, w):
        for r in range(len(h)):
            a = h[r] + w * sum(means[k] for k in (r - 1, r + 1) if 0 <= k < len(h))
            means[r] = ising.forward_backward(a, [w] * (len(a) - 1))[0]
        return means

    assert status("forward_backward", with_tables) == "correct"
    assert status("belief_propagation", with_a_dictionary) == "correct"
    assert status("row_sweep", in_place) == "correct"
