"""The mark scheme of notebook 19 against the library, and what its prose says of the figures."""

import numpy as np
import pytest

from vi_helpers import check, datasets
from vi_helpers.chapters.regression.functions import cavi_with, elbo_with
from vi_helpers.chapters.regression.plots import TwoColumns
from vi_helpers.models import regression

PRIOR = {"a0": 0.01, "b0": 0.01, "c0": 0.01, "d0": 0.01}


@pytest.fixture(scope="module")
def diabetes():
    table = datasets.load("diabetes")
    standard = (table - table.mean()) / table.std(ddof=0)
    return standard.drop(columns="progression"), standard["progression"]


def test_the_students_algorithm_and_elbo_reach_the_librarys(diabetes):
    X, y = (each.to_numpy() for each in diabetes)
    fit = regression.cavi(X, y, intercept=False, **PRIOR)
    path = [cavi_with()(X, y, sweeps, **PRIOR) for sweeps in (*range(1, 8), 40)]
    bounds = [elbo_with()(X, y, *q, **PRIOR) for q in path]
    assert np.diff(bounds).min() > 0
    assert bounds[-2] == pytest.approx(fit.elbo[-1], abs=1e-3)
    for ours, theirs in zip(path[-1], (fit.m, fit.S, fit.a, fit.b, fit.c, fit.d), strict=True):
        assert np.allclose(ours, theirs, rtol=1e-5)


def test_only_the_factorised_interval_of_s1_leaves_out_zero(diabetes):
    exact = regression.exact(*diabetes, intercept=False, **PRIOR)
    fit = regression.cavi(*diabetes, factorised=True, intercept=False, **PRIOR)
    assert fit.marginal("s1").ppf(0.975) < 0 < exact.marginal("s1").ppf(0.975)
    assert np.diag(fit.S) == pytest.approx(1 / (fit.a / fit.b[0] + 442 * fit.c / fit.d), rel=1e-5)


def test_more_rows_make_the_factorised_sd_worse():
    captions = [TwoColumns().show(0.95, N) for N in (5, 100)]
    few, many = (float(caption.partition("ratio ")[2][:4]) for caption in captions)
    assert many < few < 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("covariance", "I/alpha - X^T (I/beta + X X^T/alpha)^-1 X/alpha^2"),
        ("mean", "X^T (X X^T + alpha/beta I)^-1 y"),
        ("mean", r"\mathbf m_N = \beta \mathbf{S}_N \mathbf X^\top \mathbf y"),
        ("update_alpha", "(a0 + D/2, b0 + m'm/2 + Tr[S]/2)"),
        ("update_beta", "(c0 + N/2, d0 + (y^T y - 2 m^T X^T y + tr(X^T X (S + m m^T)))/2)"),
        ("factorised_variance", "1/(a/b + N c/d)"),
        ("update_ard", "(a_0 + 1/2, b_0 + (mj^2 + Sjj)/2)"),
    ],
)
def test_other_forms_and_spellings_are_right(name, text):
    assert check(f"regression.{name}", text).status == "correct"
