import pytest
import sympy as sp

from vi_helpers import check, hint, progress
from vi_helpers.checking import CourseError
from vi_helpers.course.session.attempts import attempts


@pytest.mark.parametrize("mistyped", ["mean_field.varaince", "meanfield.variance"])
def test_an_unknown_id_names_the_closest_without_a_traceback(mistyped):
    with pytest.raises(CourseError, match="closest: mean_field.variance") as raised:
        check(mistyped, 1)
    assert raised.value._render_traceback_() == [str(raised.value)]


def test_hints_come_one_at_a_time_and_the_last_points_to_the_solution():
    first, last = repr(hint("mean_field.gap")), repr(hint("mean_field.gap", 99))
    assert 'hint("mean_field.gap", 2)' in first and "solutions/" not in first
    assert "solutions/03_gaussian_mean_field.ipynb" in last


def test_progress_counts_the_latest_verdicts():
    attempts.clear()
    for key, answer in [("variance", 0.5), ("compare", "C"), ("mean", [0, 0, 0]), ("mean", 1)]:
        check(f"mean_field.{key}", answer)
    assert repr(progress("mean_field")).startswith("2 of 13 checked points")


def test_under_nbgrader_a_blank_raises_and_a_right_answer_does_not(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert check("mean_field.variance", 0.5).status == "correct"
    with pytest.raises(CourseError, match="Not attempted"):
        check("mean_field.variance", ...)


def test_a_symbols_name_stays_text():
    html, _ = check("mean_field.variance", sp.Symbol("<img src=x>"))._repr_html_()
    assert "&lt;img" in html and "<img" not in html
