import tracemalloc

import numpy as np
import pandas as pd
import pytest

from vi_helpers.models.poisson_lognormal import fit, replicate
from vi_helpers.models.poisson_lognormal._covariates import read_data

EFFECTS = {1: 0.0, 2: 1.0, 3: -0.5}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=5000), "g": rng.integers(1, 4, 5000)})
    table["y"] = rng.poisson(np.exp(rng.normal(1 + 0.6 * table.a + table.g.map(EFFECTS), 0.5)))
    return table.astype({"g": "category"})


@pytest.fixture(scope="module")
def fitted(table):
    return fit(table.y, covariates=table[["a", "g"]])


def test_each_level_but_the_first_gets_its_planted_effect(fitted):
    summary = fitted.summary()
    assert fitted.names == ("intercept", "a", "g[2]", "g[3]", "sigma")
    assert (abs(summary["mean"] - [1, 0.6, 1, -0.5, 0.5]) < 4 * summary["sd"]).all()


def test_sorted_covariates_are_aligned_by_ids_and_refused_by_row_numbers(table, fitted):
    with pytest.raises(ValueError, match=r"different orders.*\.loc.*to_numpy"):
        fit(table.y, covariates=table.sort_values("a")[["a", "g"]])
    table = table.rename_axis("id")
    aligned = fit(table.y, covariates=table.sort_values("a")[["a", "g"]])
    assert aligned.summary().equals(fitted.summary())


def test_a_sorted_table_with_fresh_row_numbers_is_not_unsorted(table):
    table = table.sort_values("a")
    with pytest.raises(ValueError, match="may or may not"):
        fit(table.y, covariates=table[["a"]].reset_index(drop=True))


@pytest.mark.parametrize(
    "recode",
    [
        lambda g: g,
        lambda g: g.cat.set_categories([0, 1, 2, 7, 3]),
        lambda g: g.cat.reorder_categories([3, 1, 2], ordered=True),
        lambda g: g.cat.rename_categories(["York", "Ayr", "Ely"]),
        lambda g: pd.cut(g.astype(int), 3),
        lambda g: g.array,
    ],
)
def test_a_category_is_fitted_as_pandas_dummies_are(table, recode):
    g = recode(table.g)
    dummies = pd.get_dummies(pd.Categorical(g).remove_unused_categories(), drop_first=True)
    expected = fit(table.y, covariates=dummies.rename(columns=lambda level: f"g[{level}]"))
    pd.testing.assert_frame_equal(fit(table.y, covariates={"g": g}).summary(), expected.summary())


@pytest.mark.parametrize("kind", [bool, int])
def test_a_category_of_0_and_1_keeps_its_name(table, kind):
    g = (table.g == 2).astype(kind)
    expected = fit(table.y, covariates=g).summary()
    pd.testing.assert_frame_equal(fit(table.y, covariates=g.astype("category")).summary(), expected)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        ({"g": pd.Categorical(["a", None, "b"])}, r"\['g'\]\[1\] is missing"),
        ({"g": pd.Categorical(["a", "a", "a"], ["a", "b"])}, "fewer than two levels"),
        ({"g": pd.Categorical(range(1001))}, "1001 levels"),
        ({"g": pd.Series(["a", "b", "a"])}, r'astype\("category"\)'),
        ({"g": pd.Categorical(["a", "b", "a"]), "g[b]": [1, 2, 3]}, "name is taken"),
        (pd.Series({"z": np.nan, "x": 1, "y": 2}, name="a"), r"\['a'\]\[0\] = nan"),
    ],
)
def test_a_bad_column_is_named(covariates, message):
    with pytest.raises(ValueError, match=message):
        read_data(pd.Series({"x": 1, "y": 2, "z": 3}), covariates)


@pytest.mark.parametrize(
    "covariates",
    [
        pd.DataFrame({"g": pd.Categorical([3, 2]), "a": [0, 1]}),
        pd.DataFrame({"g": pd.Categorical([3, 2], [9, 3, 2, 1]), "a": [0, 1]}),
        {"g": [3, 2], "a": [0, 1]},
        [[0, 3], [1, 2]],
        np.array([[0.0, 3], [1, 2]]),
        pd.DataFrame([[0, 3], [1, 2]]),
    ],
)
def test_replicates_have_the_mean_of_their_level(fitted, covariates):
    intercept, a, second, third, sigma = fitted.summary()["mean"]
    expected = np.exp(intercept + np.array([third, a + second]) + sigma**2 / 2)
    draws = replicate(fitted, 2, covariates=covariates, n_draws=10_000)
    assert (abs(draws.mean(axis=0) - expected) < 5 * draws.std(axis=0) / 100).all()


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        ({"a": [0, 1], "g": [1, 4]}, "new level 4. Use the fit's levels: 1, 2, 3"),
        ({"a": [0, 1], "g": [1, None]}, r"\['g'\]\[1\] is missing"),
        ({"a": [0, np.nan], "g": [1, 2]}, r"\['a'\]\[1\] = nan"),
        ({"a": [0, 1], "g": 1}, "a level for each row"),
        ({"a": [0, 1], "h": [1, 2]}, "no column 'g'"),
        ({"a": [0], "g": [1]}, "has 1 rows. Pass 2"),
        ([[0, 1, 0], [1, 0, 1]], "3 columns. Pass the fit's columns: a, g"),
    ],
)
def test_new_rows_unlike_the_fits_are_refused(fitted, covariates, message):
    with pytest.raises(ValueError, match=message):
        replicate(fitted, 2, covariates=covariates)


def test_named_columns_go_by_position_if_the_fit_had_no_names(table):
    unnamed = fit(table.y, covariates=table.a.to_numpy())
    expected = replicate(unnamed, 2, covariates=[0, 1])
    assert (replicate(unnamed, 2, covariates=pd.DataFrame({"a": [0, 1]})) == expected).all()


@pytest.mark.parametrize("step", [None, 1, 3])
def test_a_table_whose_labels_agree_is_not_copied(step):
    rng, n = np.random.default_rng(0), 10**6
    columns = {
        "y": rng.poisson(3, n),
        "a": rng.random(n),
        "g": pd.Categorical(rng.integers(5, size=n)),
    }
    table = pd.DataFrame(columns, index=step and np.arange(n) * step)
    tracemalloc.start()
    try:
        read_data(table.y, table[["a", "g"]], table.a)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < n  # less than a byte a row
