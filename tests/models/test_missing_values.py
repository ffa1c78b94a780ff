"""A masked entry, or pandas' NA, is refused as missing wherever data are read."""

import numpy as np
import pandas as pd
import pytest

from vi_helpers.inference import Gaussian, coordinate_ascent, effective_sample_size, sweep
from vi_helpers.models import eight_schools, normal, o_rings, student_t
from vi_helpers.models import poisson_lognormal as counts
from vi_helpers.plots import predictive

X, OTHER = [1, 1, 0, 1], [3, 1, 2, 6]
TARGET = Gaussian(np.zeros(4), np.eye(4))
READERS = {
    "counts": lambda x: counts.exact(x).log_evidence,
    "moments": counts.moment_estimates,
    "covariate": lambda x: counts.mcmc(OTHER, covariates=x, n_draws=4, warmup=0).draws,
    "dict": lambda x: counts.mcmc(OTHER, covariates={"a": x}, n_draws=4, warmup=0).draws,
    "offset": lambda x: counts.mcmc(OTHER, offset=x, n_draws=4, warmup=0).draws,
    "replicate": lambda x: counts.replicate(counts.cavi(OTHER), 4, offset=x),
    "log_pmf": lambda x: counts.log_pmf(x, 0, 1),
    "normal": lambda x: normal.exact(x).sample(1),
    "schools": lambda x: eight_schools.exact_draws(x, OTHER, 1),
    "o_rings": lambda x: o_rings.log_density(np.ones((1, 2)), OTHER, x),
    "student_t": lambda x: student_t.log_density(np.ones((1, 2)), x),
    "mean": lambda x: Gaussian(x, np.eye(4)).mean,
    "start": lambda x: coordinate_ascent(TARGET, start=x).path,
    "chain": effective_sample_size,
    "plot": lambda x: predictive.counts(x).axes[1].lines[0].get_ydata(),
}
every_reader = pytest.mark.parametrize("read", READERS.values(), ids=READERS)
MASKED = np.ma.array(X, mask=[0, 0, 1, 0])

pytestmark = pytest.mark.filterwarnings("ignore::vi_helpers.inference.FitWarning")


@every_reader
def test_a_missing_entry_is_named(read):
    nullable = [pd.Series([1, 1, None, 1], dtype=kind) for kind in ["Int64", "Float64", "boolean"]]
    for x in [MASKED, list(MASKED), *nullable]:
        with pytest.raises(ValueError, match=r"\[2\] .*Fill it in"):
            read(x)


@pytest.mark.long
@every_reader
def test_with_nothing_missing_they_are_ordinary_numbers(read):
    for x in [
        np.ma.array(X, mask=False),
        pd.Series(X, dtype="Int64"),
        pd.Series(X, dtype="boolean"),
    ]:
        np.testing.assert_allclose(read(x), read(X))


@pytest.mark.parametrize("read", [TARGET.log_density, lambda x: sweep(x, TARGET)])
def test_a_masked_point_is_refused(read):
    with pytest.raises(ValueError, match=r"\[2\] is masked"):
        read(MASKED)


@pytest.mark.parametrize(("kind", "place"), [(np.ma.array, r"\[2, 0\]"), (list, r"\[2\]\[0\]")])
def test_a_masked_table_is_refused(kind, place):
    with pytest.raises(ValueError, match=f"covariates{place} is masked"):
        counts.fit(OTHER, covariates=kind(np.ma.column_stack([MASKED, OTHER])))
