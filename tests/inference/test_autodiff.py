"""Reverse mode on single numbers, against autograd."""

import operator

import autograd.numpy as np
import pytest
from autograd import grad

from vi_helpers.inference.autodiff import Node, backward, gradient, parents_first

# Each takes positive numbers of about size 1 to another, so that any chain of them is defined.
OPERATIONS = [
    lambda a, b: (a + b) / 2,
    lambda a, b: (a * b) ** 0.5,
    lambda a, b: np.exp(-((a - b) ** 2)),
    lambda a, b: np.log(2 + a / b),
    lambda a, b: 2 - 1 / (1 + 3 * a),
]


def random_program(rng, n_inputs, n_lines):
    lines = [(rng.choice(OPERATIONS), *rng.integers(n_inputs + i, size=2)) for i in range(n_lines)]

    def program(*inputs):
        values = list(inputs)
        for operation, i, j in lines:
            values.append(operation(values[i], values[j]))
        return sum(values[-5:])

    return program


@pytest.mark.parametrize("seed", range(20))
def test_a_random_program_agrees_with_autograd(seed):
    rng = np.random.default_rng(seed)
    program, point = random_program(rng, 3, 25), rng.uniform(0.5, 1.5, 3)
    assert gradient(program, point) == pytest.approx(grad(lambda x: program(*x))(point), abs=1e-12)


def test_an_input_that_is_not_used_has_no_slope():
    assert gradient(lambda x, y: x * x, [3, 5]) == [6, 0]
    assert gradient(lambda x: 7, [3]) == [0]


def test_powers_have_slopes_at_zero_and_at_negative_numbers():
    assert gradient(lambda x: sum(x**k for k in range(4)), [0]) == [1]
    assert gradient(operator.truediv, [1, -2]) == [-0.5, -0.25]


def test_the_work_grows_with_the_nodes_and_not_with_the_paths():
    x = output = Node(1.0)
    for _ in range(100):
        output = output + output
    assert len(parents_first(output)) == 101
    assert backward(output, [x]) == [2.0**100]


def test_a_graph_can_be_swept_again():
    x = Node(3.0)
    y = x * x
    assert backward(y, [x]) == backward(y, [x]) == [6]
