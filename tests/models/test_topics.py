import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse, special
from seeds import SEEDS, some

from vi_helpers.datasets import passages
from vi_helpers.inference import FitWarning, Schedule, dirichlet
from vi_helpers.models import lda, topics

unfinished = pytest.mark.filterwarnings("ignore:The topics are still moving")


def planted(seed, n=600, n_topics=4, n_words=100):
    rng = np.random.default_rng(seed)
    beta, theta = rng.dirichlet([0.05] * n_words, n_topics), rng.dirichlet([0.2] * n_topics, n)
    return sparse.csr_array(rng.multinomial(80, theta @ beta)), beta, theta


def worst_distance(beta, fit):
    """The total variation between a planted topic and the fitted one that is paired with it."""
    distance = np.abs(beta[:, None] - fit.topics).sum(axis=-1) / 2
    return distance[optimize.linear_sum_assignment(distance)].max()


def log_evidence_of_one_topic(totals, eta):
    """The Dirichlet-multinomial probability of the words, in their order."""
    each = special.gammaln(eta + totals) - special.gammaln(eta)
    prior = eta * len(totals)
    return each.sum() + special.gammaln(prior) - special.gammaln(prior + totals.sum())


@pytest.fixture(scope="module")
def counts():
    return planted(0)[0]


@pytest.fixture(scope="module")
def fit(counts):
    return topics.svi(counts, 4, passes=8, batch_size=100)


@pytest.mark.slow
@pytest.mark.parametrize("seed", some(range(4)))
@pytest.mark.parametrize(("batch_size", "passes"), [(100, 8), (None, 15)])
def test_planted_topics_and_proportions_are_recovered(seed, batch_size, passes):
    counts, beta, theta = planted(seed)
    fit = topics.svi(counts, 4, passes=passes, batch_size=batch_size, rng=seed)
    distance = np.abs(beta[:, None] - fit.topics).sum(axis=-1) / 2
    true, found = optimize.linear_sum_assignment(distance)
    assert fit.converged
    assert distance[true, found].max() < 0.05
    assert np.abs(fit.proportions(counts)[:, found] - theta).mean() < 0.04
    np.testing.assert_allclose(fit.topics.sum(axis=1), 1)


@pytest.mark.slow
@pytest.mark.parametrize("batch_size", some([512, 100, None]))
def test_by_default_it_runs_until_it_has_converged(batch_size):
    counts, beta, _ = planted(0)
    fit = topics.svi(counts, 4, batch_size=batch_size)
    assert fit.converged and worst_distance(beta, fit) < 0.05


@pytest.mark.long
@pytest.mark.parametrize("seed", SEEDS)
def test_by_default_it_finds_every_one_of_many_topics(seed):
    rng = np.random.default_rng(seed)
    beta, theta = rng.dirichlet([0.05] * 500, 20), rng.dirichlet([0.1] * 20, 2000)
    fit = topics.svi(rng.multinomial(60, theta @ beta), 20, rng=seed)
    assert fit.converged and worst_distance(beta, fit) < 0.15


@pytest.mark.long
def test_on_real_text_the_searched_start_predicts_as_well_as_the_plain_one():
    counts = passages.state_of_the_union().counts
    train, held_out = counts[::3], counts[1::24]
    searched, plain = topics.svi(train, 5), topics.svi(train, 5, passes=8)
    assert searched.converged and searched.score(held_out) > plain.score(held_out) - 0.01


def test_a_default_run_that_never_settles_says_so():
    with pytest.warns(FitWarning, match="passes=256"):
        assert not topics.svi([[9, 1], [1, 9]], 2, schedule=lambda t: 1e-6).converged


def test_top_words_are_the_likeliest_in_order(fit):
    for topic, top in zip(fit.topics, fit.top_words(range(100), 3), strict=True):
        assert list(topic[top]) == sorted(topic, reverse=True)[:3]


def test_a_sorted_corpus_is_fitted_as_well_as_a_shuffled_one(fit):
    counts, _, theta = planted(0)
    in_order = topics.svi(counts[np.argsort(theta.argmax(axis=1))], 4, passes=8, batch_size=100)
    assert in_order.score(counts) == pytest.approx(fit.score(counts), rel=0.002)


def test_one_topic_has_the_conjugate_posterior_and_the_exact_evidence(counts):
    fit, totals = topics.svi(counts, 1, passes=2, batch_size=None, eta=0.3), counts.sum(axis=0)
    np.testing.assert_allclose(fit.lam, [0.3 + totals])
    assert fit.elbo[-1] == pytest.approx(log_evidence_of_one_topic(totals, 0.3), rel=1e-12)
    assert fit.score(counts) == pytest.approx(totals @ np.log(fit.topics[0]) / totals.sum())


@pytest.mark.long
@pytest.mark.parametrize("batch_size", [1, 7, 256])
def test_steps_of_one_over_t_average_the_scaled_batches_to_that_posterior(counts, batch_size):
    fit = topics.svi(counts, 1, passes=2, batch_size=batch_size, schedule=Schedule(power=1))
    np.testing.assert_allclose(fit.lam, [0.1 + counts.sum(axis=0)])


def test_the_batches_estimates_of_the_elbo_average_to_the_whole(counts):
    fit = topics.svi(counts, 1, passes=1, batch_size=50, schedule=lambda t: 1e-12, tolerance=1)
    want = log_evidence_of_one_topic(counts.sum(axis=0), 0.1)
    assert fit.elbo.mean() == pytest.approx(want, rel=1e-9)


@unfinished
def test_batch_updates_are_one_batch_and_unit_steps_and_raise_the_elbo(counts):
    batch = topics.svi(counts, 4, passes=8, batch_size=None)
    same = topics.svi(counts, 4, passes=8, batch_size=600, schedule=lambda t: 1)
    np.testing.assert_array_equal(batch.lam, same.lam)
    assert np.all(np.diff(batch.elbo) > 0)


@pytest.mark.slow
@unfinished
@pytest.mark.parametrize("seed", some(range(20), 2))
def test_the_elbo_of_batch_updates_never_falls(seed):
    prior, n_topics = [0.1, 0.1, 0.01, 0.001][seed % 4], [4, 6, 8][seed % 3]
    fit = topics.svi(
        planted(seed, n=200)[0], n_topics, passes=25, batch_size=None, alpha=prior, eta=prior
    )
    assert np.diff(fit.elbo).min() > -1e-8


@pytest.mark.slow
@unfinished
@pytest.mark.parametrize("seed", some(range(3)))
def test_the_elbo_never_falls_with_shorter_steps_on_one_batch(seed):
    fit = topics.svi(planted(seed, n=100)[0], 8, passes=40, alpha=0.01, schedule=lambda t: 0.7)
    assert np.diff(fit.elbo).min() > -1e-8


@unfinished
def test_a_pass_is_the_plain_local_step_for_each_document_and_then_the_plain_global_step(counts):
    x = counts[:30].toarray()
    before, after = (topics.svi(x, 4, passes=n, schedule=lambda t: 0.3).lam for n in (1, 2))
    r = np.array([lda.local_step(row, dirichlet.expected_log(before), 0.1)[1] for row in x])
    np.testing.assert_allclose(after, lda.svi_step(before, lda.expected_counts(x, r), 0.1, 1, 0.3))


@pytest.mark.slow
def test_the_elbo_is_scikit_learns_bound(counts):
    peer = pytest.importorskip("sklearn.decomposition").LatentDirichletAllocation(
        4, doc_topic_prior=0.1, topic_word_prior=0.1, max_iter=1, random_state=0
    )
    peer.fit(counts[:5])
    before, after = (topics.svi(counts, 4, passes=n, batch_size=None) for n in (15, 16))
    log_beta = special.digamma(before.lam) - special.digamma(before.lam.sum(1, keepdims=True))
    peer.components_, peer.exp_dirichlet_component_ = before.lam.copy(), np.exp(log_beta)
    assert after.elbo[-1] == pytest.approx(peer.score(counts), rel=1e-4)


@unfinished
def test_held_out_scores_are_traced_and_svi_is_ahead_of_batch_after_one_pass():
    counts = planted(1, n=1700)[0]
    train, held_out = counts[:1600], counts[1600:]
    svi = topics.svi(train, 4, passes=1, batch_size=64, held_out=held_out)
    batch = topics.svi(train, 4, passes=1, batch_size=None, held_out=held_out)
    assert list(svi.seen) == [64, 128, 256, 512, 1024, 1600] and list(batch.seen) == [1600]
    assert svi.scores[-1] == svi.score(held_out) > batch.scores[-1]


@pytest.mark.parametrize("schedule", [None, Schedule(first=1e-4)], ids=["short", "stalled"])
def test_a_fit_that_has_further_to_go_says_so(counts, schedule):
    with pytest.warns(FitWarning, match="Raise passes") as caught:
        fit = topics.svi(counts, 4, passes=1, schedule=schedule)
    assert not fit.converged and "not converge" in repr(fit)
    assert caught[0].filename == __file__


@unfinished
@pytest.mark.parametrize("prior", [0.001, 0.1])
@pytest.mark.parametrize("batch_size", [None, 25, 1])
def test_an_empty_document_and_an_unused_word_keep_their_priors(counts, prior, batch_size):
    x = np.pad(counts[:60].toarray(), [(0, 1), (0, 1)])
    with np.errstate(all="raise"):
        fit = topics.svi(x, 4, passes=3, batch_size=batch_size, alpha=prior, eta=prior)
        assert np.isfinite([*fit.elbo, fit.score(x), fit.score(np.eye(101))]).all()
    np.testing.assert_allclose(fit.lam[:, -1], prior)
    np.testing.assert_allclose(fit.proportions(x[-1:]), 1 / 4)


@unfinished
def test_no_word_is_lost_to_underflow_under_tiny_priors():
    x = np.random.default_rng(0).poisson(0.02, (200, 300))
    fit = topics.svi(x, 50, passes=4, batch_size=None, alpha=0.001, eta=0.001)
    np.testing.assert_allclose(fit.lam.sum(axis=0), 50 * 0.001 + x.sum(axis=0))


@unfinished
@pytest.mark.parametrize("x", [[[3]], [[1, 2]] * 3, [[10**9, 1], [0, 10**9]], [[0, 0], [0, 1]]])
def test_more_topics_than_documents_or_words_give_a_finite_fit(x):
    fit = topics.svi(x, 5, passes=2)
    assert np.isfinite([*fit.elbo, *fit.lam.flat, fit.score(x)]).all()


def test_repeating_a_held_out_document_leaves_the_score_per_word(fit, counts):
    scores = [fit.score(counts[[7] * copies]) for copies in (1, 10, 1000)]
    assert scores == pytest.approx([scores[0]] * 3, rel=1e-12)


@pytest.mark.long
@unfinished
@pytest.mark.parametrize(
    "form",
    [np.ndarray.tolist, pd.DataFrame, sparse.csr_matrix, sparse.csc_array, sparse.coo_array]
    + [lambda x: sparse.csr_array(x, dtype=np.uint8)],
)
def test_any_form_of_the_counts_gives_the_same_fit(counts, form):
    x = counts[:40].toarray()
    np.testing.assert_array_equal(topics.svi(form(x), 3).lam, topics.svi(x, 3).lam)


@unfinished
def test_the_seed_decides_the_fit_and_nothing_is_changed(counts):
    x = counts[:40].astype(float)
    first, same, other = (topics.svi(x, 3, rng=rng) for rng in (1, np.random.default_rng(1), 2))
    assert np.array_equal(first.lam, same.lam) and not np.allclose(first.lam, other.lam)
    assert (x != counts[:40]).nnz == 0 and not first.lam.flags.writeable


@pytest.mark.long
@unfinished
def test_working_memory_does_not_follow_the_corpus(counts):
    def peak(x):
        tracemalloc.start()
        topics.svi(x, 4, passes=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    small, large = (counts[np.arange(n) % 600] for n in (1024, 10_240))
    topics.svi(small, 4)  # so that no import is counted
    assert peak(large) < 1.1 * peak(small)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"doc_word_counts": [[1, 2], [0, -1]]}, r"counts\[1, 1\] = -1.0 is not a count"),
        ({"doc_word_counts": [[1, 0.25]]}, r"counts\[0, 1\] = 0.25 .* tf-idf"),
        ({"doc_word_counts": sparse.coo_array(([np.nan], ([700], [2])))}, r"\[700, 2\] = nan"),
        ({"doc_word_counts": sparse.csr_array([[np.inf]])}, r"\[0, 0\] = inf"),
        ({"doc_word_counts": sparse.csr_array([[1j]])}, "complex128"),
        ({"doc_word_counts": sparse.csr_array((0, 4))}, r"shape \(0, 4\)"),
        ({"doc_word_counts": [["war", "peace"]]}, "'war' is not a number"),
        ({"doc_word_counts": [1, 2]}, r"shape \(2,\)"),
        ({"doc_word_counts": [[0, 0]]}, "all zeros"),
        ({"held_out": [[1, 2, 3]]}, "held_out has 3 columns"),
        ({"held_out": [[0, 0]]}, "held_out is all zeros"),
        ({"n_topics": 0}, "n_topics = 0"),
        ({"passes": 1.5}, "passes = 1.5"),
        ({"batch_size": 0}, "batch_size = 0"),
        ({"alpha": 0}, "alpha = 0"),
        ({"eta": np.nan}, "eta = nan"),
        ({"tolerance": -1}, "tolerance = -1"),
        ({"schedule": 0.5}, "schedule = 0.5"),
        ({"schedule": Schedule(first=2)}, r"schedule\(1\) = 2.0"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        topics.svi(**{"doc_word_counts": [[1, 2]], "n_topics": 2, **arguments})


def test_a_fit_refuses_another_vocabulary(fit):
    for method in (fit.score, fit.proportions):
        with pytest.raises(ValueError, match="has 2 columns"):
            method([[1, 2]])
    with pytest.raises(ValueError, match="words has 1 entries"):
        fit.top_words(["war"])
