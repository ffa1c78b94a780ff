import warnings
from dataclasses import replace

import autograd
import autograd.numpy as anp
import numpy as np
import pytest

from vi_helpers import check, inference
from vi_helpers.checking import CourseError, Function, Mistake, RandomFunction
from vi_helpers.checking.kinds.function import UNSURE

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


def test_what_a_library_has_not_implemented_is_an_error_and_no_blank():
    def unsupported(values):
        return autograd.grad(lambda v: anp.sum(anp.diagonal(anp.outer(v, v))))(values)

    verdict = judged(unsupported)
    assert verdict.status == "error" and "NotImplementedError" in verdict.message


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


def told(answer, function, cases, kind=Function, **more):
    exercise = kind("f", answer=answer, inputs=lambda rng: cases, hints=[], **more)
    return exercise.judge(exercise.observe(function)).message


def test_a_tuple_is_shown_as_a_tuple_and_a_matrix_as_a_matrix():
    message = told(
        lambda a: (a[0], a), lambda a: (a[0], np.triu(a)), [(np.array([[1.0, 2], [3, 4]]),)]
    )
    assert message.splitlines() == [
        "The simplest call that fails is `f(a=[[1, 2], [3, 4]])`.",
        "It gives `([1, 2], [[1, 2], [0, 4]])`.",
        "It should give `([1, 2], [[1, 2], [3, 4]])`.",
        "Only the entry in row 2, column 1 of item 2 is wrong (counting from 1): "
        "it is 0, and should be 3.",
    ]


def test_two_vectors_of_one_length_are_not_called_a_matrix():
    message = told(lambda a: (a, a), lambda a: a, [(np.ones(3),)])
    assert "should return a tuple of (a vector of 3 entries, a vector of 3 entries)" in message


def test_a_long_array_is_cut_around_its_wrong_entry():
    message = told(lambda a: a, lambda a: np.where(a == 40, -1, a), [(np.arange(100.0),)])
    assert "`f(a=np.linspace(0, 99, 100))`" in message
    assert "It gives `[0, …, 39, -1, 41, …, 99] (100 entries)`" in message
    assert "Only entry 41 is wrong" in message


def test_a_small_error_is_shown_with_enough_digits():
    message = told(lambda a: a, lambda a: a + 3e-7, [(1.0,)])
    assert "It gives `1.0000003`.\nIt should give `1`." in message


def test_an_argument_is_shown_with_the_digits_that_it_was_given():
    message = told(lambda a, b: 1, lambda a, b: 0, [(np.array([-44000.53, 2]), 1 / 3)])
    assert "`f(a=[-44000.53, 2], b=0.333333)`" in message


def test_a_long_tuple_is_cut_as_an_array_is():
    message = told(lambda a: a, lambda a: tuple(-a), [(np.arange(100.0),)])
    assert "It gives `[0, -1, -2, …, -99] (100 entries)`" in message


def test_a_function_among_the_arguments_is_shown_by_its_formula():
    def bowl(z):
        """Lowest at zero."""
        return z**2 + 1

    assert "f(g=lambda z: z ** 2 + 1)" in told(lambda g: g(1), lambda g: 0, [(bowl,)])


def test_one_wrong_entry_of_a_covariance_is_named_and_not_called_a_root():
    message = told(lambda v: np.diag([1, v]), lambda v: np.diag([1, v**0.5]), [(4.0,), (9.0,)])
    assert "Only the entry in row 2, column 2 is wrong" in message and "root" not in message


@pytest.mark.parametrize(("cases", "named"), [([(4.0,)], False), ([(4.0,), (9.0,)], True)])
def test_one_value_is_too_few_to_show_a_pattern(cases, named):
    assert ("square root" in told(lambda v: v, np.sqrt, cases)) == named


def test_only_what_is_rounded_is_called_rounded():
    assert "rounded" in judged(lambda values: np.round(2 * values, 3)).message
    assert "rounded" not in judged(lambda values: 2 * values + values**2 / 1000).message


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (lambda a: np.sqrt(a) ** 2, True),
        (lambda a: np.exp(np.log(a)), False),
        (lambda a: a if a > 0 else np.nan, False),
    ],
)
def test_a_nan_matches_no_mistake_but_one_that_arose_in_the_same_way_suggests_it(function, named):
    root = Mistake(lambda a: np.sqrt(a) * np.sqrt(a), "A root.")
    message = told(lambda a: a, function, [(2.0,), (-2.0,)], mistakes=[root])
    assert message.startswith("The simplest call that fails is `f(a=-2)`.\nIt gives `nan`.")
    assert message.endswith(f"{UNSURE} A root.") == named


def test_nothing_but_nans_names_no_mistake_and_points_at_the_line():
    def logarithm(a):
        return np.log(a)

    message = told(lambda a: a, logarithm, [(-2.0,)], mistakes=[Mistake(np.log, "A log.")])
    assert "`invalid value encountered in log`" in message and "`return np.log(a)`" in message


def test_an_argument_that_is_changed_and_put_back_is_kept():
    def there_and_back(values):
        values += 0.1
        values -= 0.1
        return 2 * values

    exercise = replace(double, keeps={"values": "the data"})
    assert exercise.judge(exercise.observe(there_and_back)).status == "correct"


@pytest.mark.parametrize("keeps", [{"value": "the data"}, ["values"]])
def test_a_mistyped_keeps_is_blamed_on_the_mark_scheme(keeps):
    with pytest.raises(CourseError, match="the `keeps` of double"):
        replace(double, keeps=keeps).observe(double.answer)


def test_an_observation_with_no_values_is_not_correct():
    exercise = Function("f", answer=lambda a: a, inputs=lambda rng: [(1.0,)], hints=[])
    seen = exercise.observe(exercise.answer)
    seen["outputs"][0]["values"] = []
    with pytest.raises(ValueError):
        exercise.judge(seen)


def noise(scale, rng):
    return rng.normal([10, 20], scale)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda s, rng: noise(s, rng) + [0, 5], ["averages `[10, 25]`", "about `[10, 20]`"]),
        (lambda s, rng: noise([s, 5 * s], rng), ["varies too much", "its sd is `[0.0"]),
    ],
)
def test_a_random_function_is_shown_its_statistics_and_the_entry(function, words):
    message = told(noise, function, [(0.01,)], RandomFunction)
    assert all(each in message for each in [*words, "Look at entry 2"])


def test_a_random_function_is_told_a_cause_as_surely_as_it_is_known():
    def message(function):
        shifted = Mistake(lambda s, rng: noise(s, rng) + 5, "Shifted.")
        return told(noise, function, [(1.0,)], RandomFunction, mistakes=[shifted])

    assert message(lambda s, rng: [15, 25] + s * rng.standard_normal(2)) == "Shifted."
    other_draws = message(lambda s, rng: [15, 25] - s * rng.standard_normal(2))
    assert "can't be sure" in other_draws and other_draws.endswith("Shifted.")
    assert "Shifted." not in message(lambda s, rng: noise(s / 2, rng) + 5)
