import warnings

import numpy as np
import pytest

from vi_helpers import check, inference
from vi_helpers.checking import CourseError, Function

double = Function(
    "double",
    answer=lambda values: 2 * values,
    inputs=lambda rng: [(rng.normal(size=size),) for size in (1, 3, 50)],
    hints=[],
)


def judged(function):
    return double.judge(double.observe(function))


def test_a_function_that_warns_prints_mutates_and_returns_a_list_passes(capsys):
    def noisy(values):
        warnings.warn("careful", stacklevel=1)
        print("working")
        values *= 2
        return list(values)

    assert judged(noisy).status == "correct" and capsys.readouterr() == ("", "")


def unwritten(values):
    raise NotImplementedError


@pytest.mark.parametrize("function", [..., lambda values: None, lambda values: ..., unwritten])
def test_an_unwritten_function_is_blank(function):
    assert judged(function).status == "blank"


def test_an_error_quotes_the_students_line_and_none_of_ours():
    def broken(values):
        return values[99]

    verdict = judged(broken)
    assert verdict.status == "error" and "IndexError" in verdict.message
    assert "`return values[99]`" in verdict.message and "vi_helpers" not in verdict.message


@pytest.mark.parametrize(
    "function, words",
    [
        (4.0, "with no brackets"),
        (lambda values: 2 * values if len(values) > 1 else None, "every branch"),
        (lambda: 1, "Keep the arguments"),
        (lambda values: exit(), "SystemExit"),
        (lambda values: "four", "should return real numbers"),
        (lambda values: 2 * values.sum(), "should return a vector of 3 entries"),
        (lambda values: -2 * values, "sign is wrong"),
        (lambda values: values / 0, "division by zero"),
        (lambda values: 2 * np.sort(values), "simplest call that fails is `double(values=["),
    ],
)
def test_a_wrong_function_is_told_why(function, words):
    verdict = judged(function)
    assert verdict.status in ("wrong", "error") and words in verdict.message


def test_calling_the_helper_under_another_name_is_noticed():
    alias = inference.sweep

    def sweep(means, mu, precision):
        return alias(means, inference.Gaussian(mu, np.linalg.inv(precision)))

    assert "does the job for you" in check("mean_field.sweep", sweep).message


def log_ratio(x, lam, sd):
    return np.log(sd / lam) + (x / sd) ** 2 / 2 - (x / lam) ** 2 / 2


def test_a_random_function_may_draw_in_any_order():
    def axis_by_axis(lam, sd1, sd2, n, rng):
        return sum(log_ratio(lam * rng.standard_normal(n), lam, sd).mean() for sd in (sd2, sd1))

    assert check("approximation.kl_estimate", axis_by_axis).status == "correct"


def one_draw(lam, sd1, sd2, n, rng):
    return log_ratio(rng.normal(0, lam, 2), lam, np.array([sd1, sd2])).sum()


def closed_form(lam, sd1, sd2, n, rng):
    return sum(np.log(sd / lam) + (lam / sd) ** 2 / 2 - 1 / 2 for sd in (sd1, sd2))


@pytest.mark.parametrize("function, words", [(one_draw, "varies"), (closed_form, "same result")])
def test_the_right_mean_with_the_wrong_spread_fails(function, words):
    verdict = check("approximation.kl_estimate", function)
    assert verdict.status == "wrong" and words in verdict.message


@pytest.mark.parametrize("cases", [(np.ones(5), 2.0), [1.0, 2.0], [(1, 2, 3)]])
def test_inputs_that_do_not_fit_the_answer_are_blamed_on_the_mark_scheme(cases):
    exercise = Function("f", answer=lambda x, a: a * x, inputs=lambda rng: cases, hints=[])
    with pytest.raises(CourseError, match="the `inputs` of f must give a list of tuples"):
        exercise.observe(exercise.answer)
