import pytest
import sympy as sp

from vi_helpers.checking import Formula, Mistake, Part

x, rho = sp.symbols("x rho", positive=True)
PAIR = Part("Find $(m_1, m_2)$, in terms of $x$.", answer=[x / 3, x / 2], hints=[], solution="")
SQUARE = Part(r"Find the $\lambda^2$ that is best.", answer=2 * x**2, hints=[], solution="")
SHARE = Part("What share?", answer=sp.Rational(3, 4), hints=[], solution="")
WORDS = Part("Find the pair (shape, rate).", answer=[x, 2], hints=[], solution="")
DIGAMMA = Part("Find it.", answer=sp.polygamma(0, 2, evaluate=False), hints=[], solution="")
MATRIX = Part("Find it.", answer=[[x, 0], [0, 2]], hints=[], solution="")
LIMIT = Part("Find the limit.", answer=2, inequality=rho < 2, hints=[], solution="")


@pytest.mark.parametrize(
    ("part", "typed", "status"),
    [
        (PAIR, "x/3, x/2", "correct"),
        (PAIR, "x/2, x/3", "wrong"),
        (PAIR, "(m_1, m_2) = (x/3, x/2)", "correct"),
        (PAIR, r"m_2 = \frac{x}{2}, \quad m_1 = \frac{x}{3}.", "correct"),
        (PAIR, "m_2 = x/3\nm_1 = x/2", "wrong"),
        (PAIR, "(m_2, m_1) = (x/2, x/3)", "unchecked"),
        (PAIR, "m2 = x/3, m1 = x/2", "wrong"),
        (PAIR, "mean = x/3, variance = x/2", "correct"),
        (PAIR, "variance = x/2, mean = x/3", "unchecked"),
        (PAIR, r"q(z) = \mathcal N\left(x/3, x/2\right)", "correct"),
        (PAIR, "Gamma(x/3, 2/x)", "unchecked"),
        (WORDS, "rate = 2, shape = x", "correct"),
        (WORDS, "(shape, rate) = (2, x)", "wrong"),
        (SQUARE, r"\lambda_*^2 = 2 x^2", "correct"),
        (SHARE, "(1/2)/(2/3) = 3/4 ≈ 0.8", "correct"),
        (SHARE, "share ≈ 0.7", "unchecked"),
        (SQUARE, "λ² ≈ 2x²", "correct"),
        (SQUARE, "2x² + O(x³)", "unchecked"),
        (PAIR, "(x/3, x/2]", "correct"),
        (PAIR, r"x/3 < \kappa \le x/2", "correct"),
        (PAIR, "x/3 < kappa < x", "unchecked"),
        (MATRIX, r"F = \operatorname{diag}\left(x, 2\right)", "correct"),
        (MATRIX, "diag(2, x)", "wrong"),
        (MATRIX, "diag(x)", "unchecked"),
        (DIGAMMA, "1 - gamma", "unchecked"),
        (DIGAMMA, "1 - x", "wrong"),
        (PAIR, "0,33 x, 0,5 x", "unchecked"),
        (SQUARE, r"$\lambda^{2} = x^2 + x^2 = \boxed{2 x^2}$", "correct"),
        (SQUARE, "λ² = x²", "wrong"),
        (SQUARE, "λ = sqrt(2) x", "unchecked"),
        (SQUARE, "D = x²\nλ² = 2 D", "correct"),
        (SQUARE, "D = x²\nλ² = 3 D", "wrong"),
        (SQUARE, "a = x + x\nb = a^2\nλ² = b/2", "correct"),
        (SQUARE, "x = 1\nλ² = 2 x²", "correct"),
        (SQUARE, "D = D + x\nλ² = 2 D", "wrong"),
        (SQUARE, f"D = {'D ' * 2000}\nλ² = {'D ' * 2000}", "unchecked"),
        (PAIR, "m_1 = x/3, m_2 = m_1 (1 + 1/2)", "correct"),
        (PAIR, r"m_{1} = x/3, m_2 = \frac{m_{1} + 2 m_1}{2}", "correct"),
        (SQUARE, r"λ² = 2 d_1, \text{ where } d_1 = x²", "correct"),
        (SQUARE, "D = x²\nλ² = 2 E", "wrong"),
        (SQUARE, "λ² < 2 x²", "unchecked"),
        (SHARE, "0,75", "unchecked"),
        (SHARE, "75%", "unchecked"),
        (SHARE, "75 %", "unchecked"),
        (SHARE, "3/4 % of the variance", "correct"),
        (LIMIT, "0 < rho < 2", "correct"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else None,
)
def test_the_value_is_found_and_under_a_strange_label_is_never_called_wrong(part, typed, status):
    assert part.formula.judge(part.formula.observe(typed)).status == status


PRECISION = Formula(
    "precision",
    answer="a I + b X^T X",
    given=["X in R^{n x d}", "a > 0", "b > 0"],
    mistakes=[Mistake("b X^T X", "The prior is missing.")],
    hints=[],
)


@pytest.mark.parametrize(
    ("typed", "status"),
    [
        (r"S_N^{-1} = a \mathbf I + b X^\top X", "correct"),
        ("Lambda = b X'X + a I", "correct"),
        ("S = (a I + b X^T X)^-1", "unchecked"),
        ("(a I + b X^T X)^-1", "wrong"),
    ],
)
def test_a_chapters_formula_may_have_a_name_in_front(typed, status):
    assert PRECISION.judge(PRECISION.observe(typed)).status == status


def test_a_doubt_about_the_name_still_says_what_is_wrong_with_the_value():
    verdict = PRECISION.judge(PRECISION.observe("Lambda = b X^T X"))
    assert verdict.status == "unchecked" and verdict.message.endswith("The prior is missing.")
