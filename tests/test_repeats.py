import pytest
from repeats import worth_running

SOLUTION = ["import np", "data = np.load()", "plot(data)", "answer = 2", "check('a', answer)"]


@pytest.mark.parametrize(
    ("place", "source", "chosen"),
    [
        (3, "answer = ...", {0, 3, 4}),
        (0, "import np, os", {0, 3, 4}),
        (1, "data = np.old_load()", {0, 1, 2, 3, 4}),
        (2, "old_plot(data)", {0, 1, 2, 3, 4}),
    ],
)
def test_a_cell_is_run_if_it_or_what_it_needs_differs_from_the_solutions(place, source, chosen):
    copy = [*SOLUTION[:place], source, *SOLUTION[place + 1 :]]
    assert worth_running(copy, SOLUTION) == chosen


def test_a_figure_that_leans_on_an_answer_is_run_in_the_students_copy():
    copy = ["import np", "answer = ...", "twice = 2 * answer", "plot(twice)"]
    assert worth_running(copy, ["import np", "answer = 2", *copy[2:]]) == {0, 1, 2, 3}
