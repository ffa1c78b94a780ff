import numpy as np
import pytest
import sympy as sp

from vi_helpers.checking import Choice
from vi_helpers.course.catalogue import installed
from vi_helpers.course.session.advice import about_caret, about_lost_symbols, about_quotes

x, m1, m2 = sp.symbols("x m1 m2", real=True)
UPDATE = installed().exercise("mean_field.update_m2")


@pytest.mark.parametrize(
    ("source", "advised"),
    [
        ("a = x^2", True),
        ("a = (x^2", True),
        ('a = "x^2"', False),
        ("a = 1  # x^2", False),
        ('a = "x^2', False),
    ],
)
def test_only_a_caret_in_code_gets_advice(source, advised):
    assert bool(about_caret(source)) == advised


@pytest.mark.parametrize("value", [(x - m2) / 2, m1 + 1, m2, 3, np.arange(3)], ids=str)
def test_a_symbol_is_lost_whatever_its_name_was_given_to(value):
    advice = about_lost_symbols(UPDATE, (x - value) / 2, {"x": x, "m1": value})
    assert advice.startswith("`m1` is no longer a symbol") and "`x` is" not in advice


def test_lambda_is_named_as_the_notebook_spells_it():
    advice = about_lost_symbols(installed().exercise("approximation.derivative"), 1, {"lam": 2})
    assert "`lam = sp.Symbol('lambda', positive=True)`" in advice


@pytest.mark.parametrize(
    ("answer", "namespace"),
    [
        pytest.param(x / 2, {"m1": sp.Symbol("m_1")}, id="made again"),
        pytest.param(x / 2, {"m2": 3}, id="not needed"),
        pytest.param((x + m1) / 2, {"m1": 3}, id="lost after the answer was made"),
        pytest.param("(x + m1)/2", {"m1": 3}, id="text"),
        pytest.param([["x", "m1"]], {"m1": 3}, id="a matrix of text"),
    ],
)
def test_a_symbol_is_not_blamed_for_a_slip_that_it_did_not_cause(answer, namespace):
    assert about_lost_symbols(UPDATE, answer, namespace) == ""


@pytest.mark.parametrize("typed", ["b", "B", "(b)", "b.", "b)", "“b”", "‘b’", "b  # I think"])
def test_a_bare_letter_gets_advice_in_every_choice(typed):
    every = [
        each for chapter in installed().chapters.values() for each in chapter.exercises.values()
    ]
    for choice in [each for each in every if isinstance(each, Choice)]:
        advice = about_quotes(f"{choice.name} = {typed}", choice)
        assert f'quotes: `{choice.name} = "b"`' in advice


def test_only_a_bare_letter_for_that_choice_gets_advice_on_quotes():
    choice = installed().exercise("start.notation")
    assert about_quotes('check("start.notation", b)', choice)
    for source in ['notation = "b"', "notation = ...", "notation = best()", "other = b"]:
        assert not about_quotes(source, choice)
    assert not about_quotes("update_m2 = b", UPDATE)
