"""A model whose function takes its parameters by name, and a fit's `start`."""

import numpy as np
import pandas as pd
import pytest

from vi_helpers.inference import fit, positive, real, simplex
from vi_helpers.inference.parameters import gathered

MEANS = np.arange(6).reshape(2, 3)
PARAMETERS = {"m": real(2, 3), "s": positive()}


def log_joint(m, s):
    return -np.sum((m - MEANS) ** 2, axis=(1, 2)) / 2 - np.log(s) ** 2 / 2 - np.log(s)


def two_peaks(x, s):
    return np.logaddexp(-((x - 40) ** 2) / 2, -((x + 40) ** 2) / 2) - s


def test_a_matrix_has_a_row_of_the_summary_for_each_entry():
    result = fit(log_joint, parameters=PARAMETERS)
    table = result.summary()
    assert list(table.index[[0, 1, 3, 6]]) == ["m[0, 0]", "m[0, 1]", "m[1, 0]", "s"]
    assert list(table["mean"]) == pytest.approx([*range(6), np.exp(0.5)], abs=0.01)
    assert result.sample(4).shape == (4, 7) and (result.sample(100)[:, 6] > 0).all()


def test_the_order_of_the_dict_does_not_matter():
    forward = fit(log_joint, parameters=PARAMETERS).summary()
    backward = fit(log_joint, parameters=dict(reversed(PARAMETERS.items()))).summary()
    assert backward.loc[forward.index].to_numpy() == pytest.approx(forward.to_numpy(), abs=0.02)


def test_a_function_that_changes_its_arguments_does_no_harm():
    def careless(m, s):
        m -= MEANS
        return log_joint(m + MEANS, s)

    assert fit(careless, parameters=PARAMETERS).q.mean == pytest.approx([*range(6), 0], abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "start",
    [
        lambda x: {"x": x},
        lambda x: {"s": 2, "x": x},
        lambda x: [x, 2],
        lambda x: pd.Series({"s": 2, "x": x}),
    ],
)
@pytest.mark.filterwarnings("ignore:The posterior seems to have several modes")
def test_a_start_chooses_the_mode(start, sign):
    result = fit(two_peaks, parameters={"x": real(), "s": positive()}, start=start(30 * sign))
    assert result.marginal("x").mean() == pytest.approx(40 * sign, abs=0.1)


@pytest.mark.filterwarnings("ignore:The posterior seems to have several modes")
def test_an_earlier_fit_or_its_means_may_be_the_start():
    parameters = {"x": real(), "s": positive()}
    earlier = fit(two_peaks, parameters=parameters, start={"x": -30})
    for start in (earlier, earlier.summary()["mean"]):
        again = fit(two_peaks, parameters=parameters, start=start)
        assert again.q.mean[0] == pytest.approx(-40, abs=0.1)


def test_a_start_gets_past_a_density_that_is_zero_near_the_origin():
    def log_density(z):
        return np.where(z[:, 0] > 100, -((z[:, 0] - 500) ** 2) / 2, -np.inf)

    assert fit(log_density, 1, start=450).q.mean == pytest.approx([500], abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parameters": {}}, "Pass a dict"),
        ({"parameters": {"m": real, "s": positive()}}, r"parameters\['m'\].*with its brackets"),
        ({"parameters": {"m[0]": real()}}, "name of one of your function's arguments"),
        ({"parameters": None}, "Pass the number of unknowns"),
        ({"parameters": None, "dim": PARAMETERS}, "or else `parameters=`"),
        ({"dim": 3}, "already gives dim and names"),
        ({"names": ["a"]}, "already gives dim and names"),
        ({"start": {"t": 1}}, "start has 't'. Choose from m, s"),
        ({"start": {"s": -1}}, "not inside the limits of its `positive`"),
        ({"start": {"m": [1, 2]}}, r"Give it shape \(2, 3\)"),
        ({"start": [0, 1]}, "start has 2 values"),
        ({"start": {"s": np.nan}}, r"start\['s'\]"),
        ({"gradient": "autograd"}, 'Pass a function, uncalled, or "auto"'),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        fit(log_joint, **{"parameters": PARAMETERS} | options)


def test_a_start_off_the_simplex_or_from_another_model_is_refused():
    with pytest.raises(ValueError, match="limits of its `simplex`"):
        fit(lambda w: 0 * w[:, 0], parameters={"w": simplex(3)}, start={"w": [1, 1, 1]})
    other = fit(lambda z: -np.sum(z**2, axis=1), 7)
    with pytest.raises(ValueError, match="start is a fit of other parameters"):
        fit(log_joint, parameters=PARAMETERS, start=other)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda a, s: -np.sum(a**2) - s, "a sum without `axis=1`"),
        (lambda a, s: -(a**2) - s[:, None], "Return one value for each draw"),
        (lambda a, s: -np.sum((a / s) ** 2, axis=1), "along the first axis"),
        (lambda a, s: np.log(a[:, 0]) - s, "log_density is nan at a = .* a limit"),
    ],
)
@pytest.mark.parametrize("length", [3, 7])
def test_a_slip_with_the_draws_axis_is_refused(slip, message, length):
    with pytest.raises(ValueError, match=message):
        fit(slip, parameters={"a": real(length), "s": positive()})


def test_a_function_for_one_draw_is_told_what_to_write():
    with pytest.raises(ValueError, match=r"7 draws at once(.|\n)*mu\[:, None\]"):
        fit(lambda mu: -np.sum((np.arange(30) - mu) ** 2), parameters={"mu": real()})


def test_entries_are_gathered_only_if_they_fill_an_array():
    names = ["a[0]", "mu", "a[1]", "m[0, 0]", "m[1, 0]", "town[York]", "b[1]"]
    assert gathered(names) == {
        "a": ([0, 2], (2,)),
        "mu": ([1], ()),
        "m": ([3, 4], (2, 1)),
        "town[York]": ([5], ()),
        "b[1]": ([6], ()),
    }
