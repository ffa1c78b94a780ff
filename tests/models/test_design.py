"""The linear and the logistic regression treat the same input in the same way."""

import numpy as np
import pandas as pd
import pytest

from vi_helpers.models import logistic, regression

X = np.random.default_rng(0).normal(size=(6, 2))
TABLE = pd.DataFrame(X, index=list("abcdef"), columns=["dose", "age"])
Y = np.array([0, 1, 1, 0, 1, 0])
both = pytest.mark.parametrize("fit", [regression.exact, logistic.laplace])


@both
def test_one_column_may_be_a_list_a_series_or_a_table(fit):
    usual = fit(X[:, :1], Y)
    for column, name in [(list(X[:, 0]), "w[0]"), (TABLE["dose"], "dose")]:
        found = fit(column, Y)
        assert found.names[:2] == ("intercept", name)
        assert np.allclose(found.predict(column), usual.predict(X[:, :1]))


@both
def test_rows_and_columns_are_paired_by_label_and_predictions_keep_theirs(fit):
    table = TABLE.assign(treated=[True, False] * 3)
    found = fit(table, pd.Series(Y == 1, TABLE.index)[::-1]).predict(table.iloc[[4], ::-1])
    numbers = table.to_numpy(dtype=float)
    assert list(found.index) == ["e"]
    assert np.allclose(found, fit(numbers, Y).predict(numbers[[4]]))


@both
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (TABLE.assign(age=[1, 2, np.nan, 4, 5, 6]), Y, r"X\['age'\].iloc\[2\] = nan"),
        (TABLE.assign(n=pd.array([1, 2, None] * 2, dtype="Int64")), Y, r"X\['n'\].iloc\[2\]"),
        (TABLE.assign(town=list("abcabc")), Y, r"X\['town'\] has text"),
        (TABLE.assign(town=pd.Categorical([1, 2, 3] * 2)), Y, "get_dummies"),
        (TABLE.assign(day=pd.date_range("2020", periods=6)), Y, r"X\['day'\].*not a number"),
        (TABLE.assign(c=0.1), Y, "'c' does not vary"),
        (TABLE.assign(c=[0.3, 0.1 + 0.2] * 3), Y, "'c' does not vary"),
        (TABLE.assign(intercept=Y), Y, "called 'intercept'"),
        (TABLE[["age", "age"]], Y, "called 'age'"),
        (TABLE, pd.Series(Y, list("abcdeg")), "the label 'g'"),
        (TABLE[[]], Y, "empty"),
        (np.ma.masked_greater(X, 1), Y, "is masked"),
        ([[1, 2], [3]], [0, 1], "different lengths"),
        (X * [1, np.nan], Y, r"X\[0, 1\] = nan"),
        (X * [1, np.inf], Y, r"X\[0, 1\] = -inf"),
        (X * 1e200, Y, "too large to square"),
        (X, [*Y[:5], None], r"y\[5\] = None is missing"),
        (X, ["yes", "no"] * 3, "not a number"),
        (X, Y[:5], "6 rows and y has 5"),
    ],
)
def test_bad_input_is_named(fit, X, y, message):
    with pytest.raises(ValueError, match=message):
        fit(X, y)


@both
@pytest.mark.parametrize(
    ("new", "message"),
    [
        (TABLE[["dose"]], "no column 'age'"),
        (TABLE.assign(age=np.nan), r"X\['age'\].iloc\[0\] = nan"),
        (X[0], "even if there is only one"),
        (TABLE.iloc[0], "even if there is only one"),
    ],
)
def test_new_rows_must_have_the_columns_of_the_fit(fit, new, message):
    with pytest.raises(ValueError, match=message):
        fit(TABLE, Y).predict(new)
