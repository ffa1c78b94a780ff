import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from vi_helpers.inference.labels import aligned, columns_by_name

PAIRS = pd.MultiIndex.from_product([[0, 1], [0, 1]], names=["site", "visit"])


def series(labels):
    return pd.Series(range(len(labels)), labels if isinstance(labels, pd.Index) else list(labels))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("abc", "cab", [1, 2, 0]),
        ("aab", "aab", [0, 1, 2]),
        ([1, np.nan, 3], [np.nan, 3, 1], [2, 0, 1]),
        (pd.CategoricalIndex(list("abc")), "cba", [2, 1, 0]),
        (PAIRS, PAIRS.swaplevel(), [0, 1, 2, 3]),
        (PAIRS, PAIRS.set_names(["visit", "site"]), [0, 2, 1, 3]),
        (range(3), "cab", [0, 1, 2]),
        (pd.Index([1990, 1980], name="year"), range(2), [0, 1]),
    ],
)
def test_rows_are_put_in_the_order_of_the_first(first, second, expected):
    assert aligned({"x": series(first), "s": series(second)})[1].tolist() == expected


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("abc", "abd", "x has the label 'c', and s does not"),
        ("abc", "def", "x has the label 'a', and s does not"),
        ("abc", "aab", "s has the label 'a' more than once"),
        (PAIRS, "abcd", r"x has the label \(0, 0\)"),
        (range(3), [2, 0, 1], "Those of x are just 0, 1, 2"),
        ([2, 0, 1], range(3), "Those of s are just 0, 1, 2"),
        (range(3), [1, 2, 3], "Those of x are just 0, 1, 2"),
        (range(3), pd.Index([2, 0, 1], name="id"), "Those of x are just 0, 1, 2"),
    ],
)
def test_labels_that_leave_a_doubt_are_refused(first, second, message):
    with pytest.raises(ValueError, match=message):
        aligned({"x": series(first), "s": series(second)})


@pytest.mark.parametrize("bare", [[5, 6, 7], np.ones(3), pd.Series([5, 6, 7])])
def test_something_unlabelled_goes_only_with_labels_that_agree(bare):
    assert aligned({"k": bare, "x": series("abc"), "s": series("abc")})[0] is bare
    with pytest.raises(ValueError, match="k has no labels"):
        aligned({"k": bare, "x": series("abc"), "s": series("cab")})


@pytest.mark.parametrize(
    ("columns", "names", "expected"),
    [
        ("ba", "ab", [1, 0]),
        ([1, 0], "01", [1, 0]),
        ([0, 1], "ab", [0, 1]),
        ("ba", "01", [0, 1]),
        ("ba", None, [0, 1]),
    ],
)
def test_columns_go_by_name_if_both_sides_have_names(columns, names, expected):
    table = pd.DataFrame([[0, 1]], columns=list(columns))
    assert columns_by_name("t", table, names).to_numpy().tolist() == [expected]


@pytest.mark.parametrize(
    ("columns", "names", "message"),
    [
        ("ac", "ab", "no column 'b'"),
        ([1, 2], "01", "no column '0'"),
        ("abc", "ab", "a column 'c'"),
        ("aba", "ab", "two columns share"),
    ],
)
def test_other_columns_are_refused(columns, names, message):
    with pytest.raises(ValueError, match=message):
        columns_by_name("t", pd.DataFrame(columns=list(columns)), names)


@pytest.mark.slow
def test_arrays_are_fitted_without_pandas():
    code = """
import sys, numpy as np
from vi_helpers.models.poisson_lognormal import fit, log_pmf, replicate
a = np.random.default_rng(0).normal(size=500)
replicate(fit(np.exp(2 + a + a[::-1]).round(), covariates={"a": a}), 500, covariates=a, offset=a)
log_pmf([1, 2], [0, 1], 1)
assert "pandas" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)
