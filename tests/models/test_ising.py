"""Against sums over every state, closed forms, and belief propagation with tables."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr, logsumexp, softmax

from vi_helpers import plots
from vi_helpers.inference import FitWarning
from vi_helpers.models import ising

MEAN_FIELDS = [ising.mean_field, ising.structured_mean_field]
METHODS = [ising.exact, *MEAN_FIELDS, ising.belief_propagation]
every_shape = pytest.mark.parametrize("shape", [(1, 1), (1, 6), (6, 1), (2, 2), (3, 4), (5, 2)])
every_method = pytest.mark.parametrize("method", METHODS)
every_mean_field = pytest.mark.parametrize("method", MEAN_FIELDS)


def model(shape, strength=0.5, seed=0):
    """Fields and couplings of both signs."""
    rng, (rows, columns) = np.random.default_rng(seed), shape
    shapes = [shape, (rows, columns - 1), (rows - 1, columns)]
    field, across, down = (strength * rng.standard_normal(each) for each in shapes)
    return field, (across, down)


def edges_of(field, coupling):
    places = np.arange(field.size).reshape(field.shape)
    ends = [(places[:, :-1], places[:, 1:]), (places[:-1], places[1:])]
    return [
        edge
        for (first, second), w in zip(ends, coupling, strict=True)
        for edge in zip(first.flat, second.flat, np.broadcast_to(w, first.shape).flat, strict=True)
    ]


def enumerated(field, coupling):
    """Every state, and its log weight."""
    z = np.array(list(itertools.product([-1, 1], repeat=field.size)))
    edges = edges_of(field, coupling)
    return z, z @ field.ravel() + sum(w * z[:, i] * z[:, j] for i, j, w in edges)


def chances_under(fit):
    return softmax(enumerated(fit.fields, (fit.couplings, 0))[1])


def with_tables(field, coupling):
    """The beliefs' means and the Bethe value, by sum-product and the Bethe entropy."""
    s, h, edges = np.array([-1, 1]), field.ravel(), edges_of(field, coupling)
    w = {pair: each for i, j, each in edges for pair in [(i, j), (j, i)]}
    messages = dict.fromkeys(w, np.ones(2))

    def product(i, but=None):
        arriving = [messages[k, to] for k, to in w if to == i and k != but]
        return np.prod([np.exp(h[i] * s), *arriving], axis=0)

    for i, j in list(w) * 60:
        sent = product(i, but=j) @ np.exp(w[i, j] * np.outer(s, s))
        messages[i, j] = sent / sent.sum()
    beliefs = np.array([product(i) / product(i).sum() for i in range(len(h))])
    bethe = h @ beliefs @ s + entr(beliefs).sum()
    for i, j, each in edges:
        pair = np.outer(product(i, but=j), product(j, but=i)) * np.exp(each * np.outer(s, s))
        pair /= pair.sum()
        bethe += each * s @ pair @ s + entr(pair).sum() - entr(beliefs[[i, j]]).sum()
    return beliefs @ s, bethe


@every_shape
@pytest.mark.parametrize("strength", [0.5, 3, 2000])
def test_the_exact_answer_is_the_sum_over_every_state(shape, strength):
    field, coupling = model(shape, strength)
    z, logs = enumerated(field, coupling)
    fit = ising.exact(field, coupling)
    assert fit.log_z == pytest.approx(logsumexp(logs), rel=1e-12)
    assert fit.means.ravel() == pytest.approx(softmax(logs) @ z, abs=1e-10)


def test_a_long_ladder_grows_by_its_transfer_matrixs_largest_eigenvalue():
    z = np.array(list(itertools.product([-1, 1], repeat=2)))
    matrix = np.exp(0.7 * (z @ z.T + z[:, 0] * z[:, 1]))
    longer, shorter = (ising.exact(np.zeros((2, n)), 0.7).log_z for n in (601, 600))
    assert longer - shorter == pytest.approx(np.log(np.linalg.eigvals(matrix).real.max()))


def test_the_exact_answer_reaches_its_stated_width_and_refuses_more():
    fit = ising.exact(np.zeros((14, 15)), (0.5, 0))
    assert fit.log_z == pytest.approx(14 * (np.log(2) + 14 * np.log(2 * np.cosh(0.5))))
    with pytest.raises(ValueError, match="one side of at most 14 spins"):
        ising.exact(np.zeros((15, 500)), 0.5)


@every_shape
@every_mean_field
@pytest.mark.parametrize("strength", [0.5, 2000])
def test_the_elbo_is_that_of_the_q_returned_never_falls_and_is_a_bound(shape, method, strength):
    field, coupling = model(shape, strength)
    z, logs = enumerated(field, coupling)
    fit = method(field, coupling)
    q, rounding = chances_under(fit), 1e-12 * abs(logs).max()
    assert fit.means.ravel() == pytest.approx(q @ z, abs=1e-10)
    assert fit.elbo[-1] == pytest.approx(q @ logs + entr(q).sum(), abs=rounding + 1e-12)
    assert np.all(np.diff(fit.elbo) >= -rounding)
    assert fit.elbo[-1] <= logsumexp(logs) + rounding


@pytest.mark.parametrize(("method", "size"), [(MEAN_FIELDS[0], 1), (MEAN_FIELDS[1], 3)])
def test_no_factor_of_any_form_is_better_than_the_one_returned(method, size):
    field, coupling = model((3, 3))
    logs = enumerated(field, coupling)[1].reshape([2**size] * (9 // size))
    q = chances_under(method(field, coupling)).reshape(logs.shape)
    for axis in range(logs.ndim):
        others = tuple(k for k in range(logs.ndim) if k != axis)
        best = softmax((q.sum(axis, keepdims=True) * logs).sum(others))
        assert q.sum(others) == pytest.approx(best, abs=1e-8)


def test_the_structured_bound_is_at_least_the_naive_one_even_among_many_local_maxima():
    for seed in range(15):
        field, coupling = model((5, 4), 2, seed)
        naive, structured = (method(field / 10, coupling).elbo[-1] for method in MEAN_FIELDS)
        assert structured >= naive - 1e-9


@pytest.mark.parametrize("strength", [0.5, 2000])
def test_a_single_row_or_column_is_solved_exactly_where_it_should_be(strength):
    field, (across, down) = model((1, 9), strength)
    row, column = (field, (across, down)), (field.T, (down.T, across.T))
    z, logs = enumerated(*row)
    assert ising.structured_mean_field(*row).elbo[-1] == pytest.approx(logsumexp(logs))
    for fit in (ising.belief_propagation(*row), ising.belief_propagation(*column)):
        assert fit.bethe == pytest.approx(logsumexp(logs))
        assert fit.means.ravel() == pytest.approx(softmax(logs) @ z, abs=1e-10)
    naive, structured = (method(*column).elbo[-1] for method in MEAN_FIELDS)
    assert structured == pytest.approx(naive)


@every_mean_field
@pytest.mark.parametrize("w", [0.8, -0.8])
def test_with_no_field_it_leaves_the_symmetric_point_unless_it_is_started_there(method, w):
    field = np.zeros((4, 4))
    stuck, fit = method(field, w, start=field), method(field, w)
    assert not stuck.means.any()
    assert fit.elbo[-1] > stuck.elbo[-1] + 1
    assert np.all(np.sign(fit.means[:-1] * fit.means[1:]) == np.sign(w))


@every_mean_field
def test_with_no_field_and_a_weak_coupling_the_symmetric_point_is_the_answer(method):
    assert method(np.zeros((4, 4)), 0.1).means == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("damping", [0, 0.5])
def test_belief_propagation_agrees_with_sum_product_on_tables(damping):
    field, coupling = model((3, 4))
    means, bethe = with_tables(field, coupling)
    fit = ising.belief_propagation(field, coupling, damping=damping)
    assert fit.means.ravel() == pytest.approx(means, abs=1e-8)
    assert fit.bethe == pytest.approx(bethe)


@pytest.mark.parametrize("fourth", [-1.5, 0.5])
def test_on_a_ring_bethe_misses_the_loops_term_which_has_either_sign(fourth):
    ring = np.zeros((2, 2)), (1, [[1, fourth]])
    excess = ising.belief_propagation(*ring).bethe - ising.exact(*ring).log_z
    assert excess == pytest.approx(-np.log1p(np.tanh(1) ** 3 * np.tanh(fourth)))


def test_with_no_negative_coupling_bethe_is_below_log_z():
    for seed in range(10):
        field, (across, down) = model((4, 5), 0.8, seed)
        attractive = field, (abs(across), abs(down))
        assert ising.belief_propagation(*attractive).bethe < ising.exact(*attractive).log_z


def test_belief_propagation_says_when_it_does_not_converge():
    """Every square is frustrated. Heavy damping must not pass for standing still."""
    field, down = model((6, 6), 0.1)[0], np.tile([3, -3], (5, 3))
    for damping in (0, 1 - 1e-13):
        with pytest.warns(FitWarning, match="still changing after 100 sweeps"):
            fit = ising.belief_propagation(field, (3, down), damping=damping, max_sweeps=100)
        assert not fit.converged
        assert np.isfinite(fit.bethe)


@every_mean_field
def test_mean_field_says_when_it_runs_out_of_sweeps(method):
    with pytest.warns(FitWarning, match="Raise max_sweeps") as caught:
        assert not method(*model((3, 3)), max_sweeps=2).converged
    assert caught[0].filename == __file__


@every_method
def test_a_huge_field_fixes_its_spin_and_leaves_the_rest_accurate(method):
    fit = method([[1e9, 0.3, -1e9]], ([[0.5, 0.2]], 0))
    assert fit.means.ravel() == pytest.approx([1, np.tanh(0.3 + 0.5 - 0.2), -1], abs=1e-6)


@pytest.mark.parametrize("shape", [(2, 3), (3, 2), (1, 1)])
@pytest.mark.parametrize("method", METHODS[:3])
def test_draws_have_the_joint_distribution(method, shape):
    field, coupling = model(shape)
    fit, (z, logs), n = method(field, coupling), enumerated(field, coupling), 20_000
    chances = softmax(logs) if method is ising.exact else chances_under(fit)
    counts = np.sum(fit.sample(n, rng=1) @ z.T == field.size, axis=0)
    assert np.all(abs(counts - n * chances) < 5 * np.sqrt(n * chances) + 1)


@every_method
def test_it_has_the_shared_interface(method):
    fit = method([[0.4, -3.0]], 0)
    m = np.tanh(0.4)
    assert list(fit.summary().loc["z[0, 0]"]) == pytest.approx([m, np.sqrt(1 - m**2), -1, 1])
    assert list(fit.summary().loc["z[0, 1]", ["2.5%", "97.5%"]]) == [-1, -1]
    assert fit.marginal("z[0, 0]").pmf([-1, 0, 1]) == pytest.approx([(1 - m) / 2, 0, (1 + m) / 2])
    assert "2 intervals" in plots.posteriors.overview(fit).description
    assert not fit.means.flags.writeable


@pytest.mark.parametrize("couplings", [0.5, [0.5], [0.5, 0.5, 0.5]])
def test_a_chain_needs_a_coupling_for_each_edge(couplings):
    with pytest.raises(ValueError, match=r"one for each edge: \(2,\)"):
        ising.forward_backward([1, 2, 3], couplings)


def test_what_has_no_meaning_is_refused():
    fit = ising.belief_propagation(*model((2, 2)))
    assert not hasattr(fit, "elbo")
    with pytest.raises(ValueError, match="gives no draws"):
        fit.sample(1)
    with pytest.raises(ValueError, match="has no density"):
        fit.marginal("z[0, 0]").pdf(1)


def test_a_data_frame_keeps_its_labels_and_a_start_is_paired_by_them():
    field = pd.DataFrame(0.0, index=["n", "s"], columns=["w", "e"])
    start = pd.DataFrame([[1, 1], [-1, -1]], index=["s", "n"], columns=["e", "w"])
    means = ising.mean_field(field, (3, 0), start=start).summary()["mean"]
    assert means["z[n, w]"] < -0.9 and means["z[s, e]"] > 0.9


@every_method
@pytest.mark.parametrize(
    ("field", "coupling", "message"),
    [
        ([1, 2], 1, "a table of rows and columns"),
        ([[1, np.nan]], 1, r"field\[0, 1\] = nan"),
        ([[1e300, 1]], 1, "too strong"),
        ([[1, 2]], np.inf, "coupling = inf"),
        ([[1, 2]], "1", "is not a number"),
        ([[1, 2], [3, 4]], np.eye(4), r"one number, or a pair \(across, down\)"),
        ([[1, 2], [3, 4]], [[0, 1], [1, 0]], "across has shape"),
        ([[1, 2], [3, 4]], ([[1, 1]], [[1], [1]]), r"Pass one number, or shape \(2, 1\)"),
        ([[1, 2]], (1, [[1, 1]]), "down has shape"),
        ([[1, 2]], (pd.DataFrame([[1]]), 1), "to_numpy"),
    ],
)
def test_bad_input_is_named(method, field, coupling, message):
    with pytest.raises(ValueError, match=message):
        method(field, coupling)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (ising.mean_field, {"start": [[0, 2]]}, "between −1 and 1"),
        (ising.structured_mean_field, {"start": [[0]]}, "the field's shape"),
        (ising.mean_field, {"max_sweeps": 0}, "max_sweeps = 0"),
        (ising.belief_propagation, {"damping": 1}, "below 1"),
    ],
)
def test_a_bad_option_is_named(method, options, message):
    with pytest.raises(ValueError, match=message):
        method([[1, 2]], 1, **options)
