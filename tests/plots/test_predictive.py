import numpy as np
import pytest
from scipy.stats import poisson

from vi_helpers.plots.predictive import counts

OBSERVED = [0, 0, 0, 1, 1, 2, 4, 4]


def test_bars_and_lines_show_the_frequencies():
    predictions = {"function": lambda k: poisson.pmf(k, 1.5), "replicates": [[0] * 8, [2] * 8]}
    figure = counts(OBSERVED, predictions)
    bulk, tail = figure.axes
    assert [bar.get_height() for bar in bulk.patches] == [3, 2, 1, 0, 2]
    assert np.allclose(bulk.lines[0].get_ydata(), 8 * poisson.pmf(range(5), 1.5))
    assert list(bulk.lines[1].get_ydata()) == [4, 0, 4, 0, 0]
    assert list(tail.lines[0].get_ydata()) == [8, 5, 3, 2, 2]
    assert np.allclose(tail.lines[1].get_ydata(), 8 * poisson.sf(np.arange(5) - 1, 1.5))
    assert figure._repr_png_()


@pytest.mark.parametrize("observed", [[0, 0, 0], [0, 5 * 10**8, 10**9]])
def test_counts_from_0_to_a_billion_make_at_most_61_bars(observed):
    figure = counts(observed, {"same": [observed]}, up_to=max(*observed, 1))
    heights = [bar.get_height() for bar in figure.axes[0].patches]
    assert len(heights) <= 61 and sum(heights) == 3 and figure._repr_png_()


@pytest.mark.parametrize(
    ("observed", "predictions", "message"),
    [
        ([1, 0.5], {}, r"observed\[1\] = 0.5"),
        (OBSERVED, {"fit": [[1, 2]]}, "a row of 8 counts"),
        ([10**9], {"fit": np.ones_like}, "Pass replicated data sets"),
        (OBSERVED, dict.fromkeys("abcde", np.ones_like), "4 at a time"),
    ],
)
def test_bad_input_is_named(observed, predictions, message):
    with pytest.raises(ValueError, match=message):
        counts(observed, predictions)
