"""Shuffling a labelled input's rows or columns leaves the result as it was, or is refused."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vi_helpers.models import mixture, topics

RNG = np.random.default_rng(0)
COLUMNS, ROWS = ["height", "weight", "age"], [f"person {i}" for i in range(10)]
POINTS = pd.DataFrame(RNG.normal([1, 5, 20], [1, 2, 5], (10, 3)), ROWS, COLUMNS)
START = pd.DataFrame(RNG.dirichlet([1, 1], 10), ROWS)
M0 = pd.Series([0.0, 6, 18], COLUMNS)
SCATTER0 = pd.DataFrame([[1, 0.5, -1], [0.5, 4, 2], [-1, 2, 25]], COLUMNS, COLUMNS)

WORDS = ["war", "peace", "tax", "debt", "law"]
COUNTS = pd.DataFrame(RNG.poisson([[9, 5, 1, 0, 2], [0, 1, 8, 4, 2]] * 5), ROWS, WORDS)
FRENCH = pd.Series(["guerre", "paix", "impôt", "dette", "loi"], WORDS)

seeds = st.integers(0, 10**6)


def shuffled(table, seed, axes=(0, 1)):
    rng = np.random.default_rng(seed)
    for axis in axes[: table.ndim]:
        table = table.take(rng.permutation(table.shape[axis]), axis=axis)
    return table


def numbered(table):
    """The same, with the 0, 1, 2, ... that pandas gives for labels."""
    return type(table)(table.to_numpy())


def themes(counts, **options):
    return topics.svi(counts, 2, passes=3, tolerance=1, **options)


def clusters(points, start, m0, scatter0):
    """The ELBO after two sweeps, which depends on how all four are paired."""
    return mixture.cavi(points, 2, start=start, m0=m0, scatter0=scatter0, tolerance=1e9).elbo


def assert_same_or_refused(result, wanted):
    try:
        got = result()
    except ValueError as error:
        assert "label" in str(error)
    else:
        np.testing.assert_allclose(got, wanted)


@pytest.mark.slow
@given(seeds, seeds, seeds, seeds)
def test_a_mixtures_inputs_are_paired_by_label(a, b, c, d):
    points, start = shuffled(POINTS, a), shuffled(START, b)
    m0, scatter0 = shuffled(M0, c), shuffled(SCATTER0, d)
    wanted = clusters(*(each.to_numpy() for each in (POINTS, START, M0, SCATTER0)))
    np.testing.assert_allclose(clusters(points, start, m0, scatter0), wanted)

    exact = mixture.exact(POINTS.to_numpy(), 1, m0=M0.to_numpy(), scatter0=SCATTER0.to_numpy())
    by_label = mixture.exact(points, 1, m0=m0, scatter0=scatter0)
    assert by_label.log_evidence == pytest.approx(exact.log_evidence)


@given(seeds, st.integers(0, 3))
def test_a_mixtures_numbered_inputs_are_paired_or_refused(seed, which):
    inputs = [numbered(each) for each in (POINTS, START, M0, SCATTER0)]
    wanted = clusters(*inputs)
    inputs[which] = shuffled(inputs[which], seed)
    assert_same_or_refused(lambda: clusters(*inputs), wanted)


@pytest.mark.slow
@given(seeds)
def test_the_responsibilities_and_means_are_in_the_order_of_the_points(seed):
    points = shuffled(POINTS, seed)
    fit, plain = (mixture.cavi(x, 2, start=START, tolerance=1e9) for x in (points, POINTS))
    r = pd.DataFrame(fit.responsibilities, points.index).loc[ROWS]
    np.testing.assert_allclose(r, plain.responsibilities)
    np.testing.assert_allclose(pd.DataFrame(fit.means, columns=fit.columns)[COLUMNS], plain.means)


@pytest.mark.long
@given(seeds, st.sampled_from([COUNTS, numbered(COUNTS)]))
def test_a_topic_models_documents_are_read_by_name(seed, counts):
    train, other = shuffled(counts, seed, axes=[1]), shuffled(counts, seed + 1)
    in_order = other[train.columns].to_numpy()
    fit, plain = themes(train, held_out=other), themes(train.to_numpy(), held_out=in_order)
    np.testing.assert_allclose(fit.scores, plain.scores)
    np.testing.assert_allclose(fit.score(other), plain.score(in_order))
    np.testing.assert_allclose(fit.proportions(other), plain.proportions(in_order))
    np.testing.assert_allclose(fit.score(in_order), plain.score(in_order))


@pytest.mark.slow
@given(seeds)
def test_top_words_are_found_by_name(seed):
    fit, columns = themes(COUNTS), shuffled(COUNTS, seed).columns
    likeliest = np.argsort(-fit.topics)
    for words in (columns, list(columns), pd.Series(columns), shuffled(pd.Series(WORDS), seed)):
        assert fit.top_words(words) == np.take(WORDS, likeliest).tolist()
    for words in (shuffled(FRENCH, seed), list(FRENCH), numbered(FRENCH)):
        assert fit.top_words(words) == FRENCH.to_numpy()[likeliest].tolist()


def test_a_vocabulary_may_give_each_words_column():
    fit = themes(COUNTS.to_numpy())
    assert fit.top_words({word: WORDS.index(word) for word in sorted(WORDS)}) == fit.top_words(
        WORDS
    )


def test_other_names_are_refused():
    fit, renamed = themes(COUNTS), COUNTS.rename(columns={"tax": "duty"})
    for read in (fit.score, fit.proportions, lambda other: themes(COUNTS, held_out=other)):
        with pytest.raises(ValueError, match="no column 'tax'"):
            read(renamed)
    with pytest.raises(ValueError, match="words has no column 'tax'"):
        fit.top_words(FRENCH.rename({"tax": "duty"}))
    for name, table in {"start": START, "m0": M0, "scatter0": SCATTER0}.items():
        with pytest.raises(ValueError, match=f"{name}.* does not"):
            mixture.cavi(POINTS, 2, **{name: table.rename({"age": "years", "person 3": "Ada"})})


@pytest.mark.parametrize("labels", [[1, 2], ["red", "blue"]])
@pytest.mark.parametrize("method", [mixture.cavi, mixture.exact])
def test_categories_are_refused_as_points(method, labels):
    points = POINTS.assign(team=pd.Categorical(labels * 5))
    for each in (points, points["team"], points["team"].array):
        with pytest.raises(ValueError, match="holds categories"):
            method(each, 2)


def masked(table):
    array = np.ma.array(table.to_numpy())
    array[1] = np.ma.masked
    return array


@pytest.mark.parametrize("name", ["points", "start", "m0", "scatter0"])
def test_a_mixture_refuses_masked_entries(name):
    inputs = {"points": POINTS, "start": START, "m0": M0, "scatter0": SCATTER0}
    with pytest.raises(ValueError, match=f"{name}.*missing"):
        clusters(**inputs | {name: masked(inputs[name])})


def test_a_topic_model_refuses_masked_entries():
    fit = themes(COUNTS)
    for read in (themes, fit.score, fit.proportions, lambda other: themes(COUNTS, held_out=other)):
        with pytest.raises(ValueError, match="missing"):
            read(masked(COUNTS))
