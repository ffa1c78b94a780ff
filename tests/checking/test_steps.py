import pytest
import sympy as sp

from vi_helpers import check_steps

x, m = sp.symbols("x m")
s = sp.Symbol("s", positive=True)


@pytest.mark.parametrize(
    "lines, free, status, step",
    [
        ([(x - m) ** 2, x**2 - 2 * m * x + m**2], [], "correct", None),
        ([(x - m) ** 2, x**2 - 2 * m * x], [], "wrong", 2),
        ([(x - m) ** 2, x**2 - 2 * m * x], [x], "correct", None),
        ([(x - m) ** 2, x**2 - 2 * m * x, x**2 - m * x, 0], [x], "wrong", 3),
        ([sp.log(s**2), 2 * sp.log(s)], [], "correct", None),
        ([sp.log(x**2), 2 * sp.log(x)], [], "wrong", 2),
        ([sp.Matrix([x, 1]) * 2, [2 * x, 2], 2 * x], [], "wrong", 3),
        ([x, "x"], [], "correct", None),
        ([x, "2x"], [], "wrong", 2),
        ([x, len], [], "wrong", 2),
        ([x, ...], [], "blank", None),
        ([x, 2 * x], [m], "wrong", None),
        ([], [], "blank", None),
    ],
)
def test_names_the_first_line_that_does_not_follow(lines, free, status, step):
    verdict = check_steps(lines, up_to_constant_in=free)
    assert (verdict.status, verdict.step) == (status, step)
