import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from vi_helpers.inference import FitWarning
from vi_helpers.models.poisson_lognormal._covariates import read_data
from vi_helpers.models.poisson_lognormal._inputs import distinct
from vi_helpers.models.poisson_lognormal.cavi import cavi
from vi_helpers.models.poisson_lognormal.exact import exact
from vi_helpers.models.poisson_lognormal.svi import svi

every_fit = pytest.mark.parametrize("fit", [exact, cavi, svi])
A, B = np.array([1.0, 2, 4, 8, 3]), np.array([0.0, 1, 1, 0, 5])


@every_fit
@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([0.5, 1.25], r"counts\[0\] = 0.5 .*offset"),
        ([-1, 2], r"counts\[0\] = -1 is negative"),
        ([1, np.nan], r"counts\[1\] = nan"),
        ([1, None], r"counts\[1\] = None"),
        (pd.Series([1, None], dtype="Int64"), r"counts\[1\]"),
        ([1, 1e300], r"counts\[1\] = 1e\+300 is too large"),
        ([], "empty"),
        (["1", "2"], r"counts\[0\] = '1'"),
        ([[1, 2]], "shape"),
        (np.append(np.ones(200_000), -1), r"counts\[200000\]"),
    ],
)
def test_bad_counts_are_named(fit, counts, message):
    with pytest.raises(ValueError, match=message):
        fit(counts)


@every_fit
def test_the_type_of_the_counts_does_not_matter(fit):
    kinds = [[1.0, 255.0], np.array([1, 255], dtype=np.uint8), pd.Series([1, 255], index=[7, 3])]
    for counts in kinds:
        assert fit(counts).summary().equals(fit([1, 255]).summary())


@every_fit
def test_all_zeros_warn_at_the_callers_line(fit):
    with pytest.warns(FitWarning, match="prior decides") as caught:
        assert np.isfinite(fit([0, 0], s0=2, a0=3).summary().to_numpy()).all()
    assert caught[0].filename == __file__


@every_fit
@pytest.mark.parametrize("prior", [{"m0": np.inf}, {"s0": 0}, {"a0": -1}, {"b0": "1"}])
def test_bad_priors_are_named(fit, prior):
    with pytest.raises(ValueError, match=next(iter(prior))):
        fit([1, 2], **prior)


def test_distinct_counts_are_merged_across_chunks():
    counts = np.random.default_rng(0).poisson(3, 1_100_000)
    assert dict(zip(*distinct(counts), strict=True)) == Counter(counts.tolist())


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (pd.DataFrame({"a": A, "b": 0.1}), "constant in 'b'"),
        (pd.DataFrame({"a": A, "b": B, "c": 3 - 2 * A}), "covariates 'a', 'c' are collinear"),
        (np.column_stack([A, B, A + B]), "'column_0', 'column_1', 'column_2' are collinear"),
        (pd.DataFrame({"a": A, "b": B})[:4], r"\(a, b\) has 4 rows and counts has 5"),
        ({"a": A, "b": B[:4]}, "'a' and 'b' differ in length"),
        ({"a": A, "b": [1, 2, np.nan, 4, 5]}, r"\['b'\]\[2\] = nan"),
        (pd.DataFrame({"town": list("abcde")}), r"\['town'\]\[0\] = 'a' is not a number"),
        ({"sigma": A}, "name is taken"),
        (pd.DataFrame(index=range(5)), "no columns"),
        ([[1, 2], [3]], "different lengths"),
        (3.0, "shape"),
    ],
)
def test_bad_covariates_are_named(covariates, message):
    with pytest.raises(ValueError, match=message):
        read_data([1, 2, 3, 4, 5], covariates)


@pytest.mark.parametrize("kind", [np.array, np.asfortranarray, pd.DataFrame, np.ndarray.tolist])
def test_standardising_is_undone(kind):
    rng = np.random.default_rng(0)
    table = rng.normal([1e6, 0], [1, 1e-3], (9000, 2))
    data = read_data(np.ones(9000), kind(table))
    d, w, rows = data.batch(slice(None)).d, rng.normal(size=3), rng.integers(9000, size=5)
    assert d.mean(axis=0) == pytest.approx([1, 0, 0], abs=1e-8)
    assert d.std(axis=0) == pytest.approx([0, 1, 1])
    intercept, *slopes = data.to_user_units @ w
    assert data.batch(rows).d @ w == pytest.approx(intercept + table[rows] @ slopes, abs=1e-8)


def test_a_survey_is_not_fooled_by_the_rows_that_it_skips():
    rare, gappy = np.eye(1000)[7], np.arange(1000.0)
    assert read_data(np.ones(1000), rare, survey=10).scale == pytest.approx([rare.std()])
    gappy[7] = np.nan
    with pytest.raises(ValueError, match=r"\[7\] = nan"):
        read_data(np.ones(1000), gappy, survey=10).batch(np.array([3, 7]))


def test_data_on_disk_are_not_copied(tmp_path):
    rng = np.random.default_rng(0)
    np.save(tmp_path / "table.npy", rng.random((10**6, 4), dtype=np.float32))
    np.save(tmp_path / "counts.npy", rng.integers(9, size=10**6, dtype=np.int8))
    counts, table = (np.load(tmp_path / f"{n}.npy", mmap_mode="r") for n in ("counts", "table"))
    tracemalloc.start()
    try:
        read_data(counts, table)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < table.nbytes / 10
