"""Single slips, planted in every formula of the course, must be pointed to.

Run this file, with `tests` on the Python path, to plant every slip and not a seeded sample.
"""

import random
from collections import Counter

import pytest
import sympy as sp
from planting import slips_planted_in

from vi_helpers import check
from vi_helpers.checking import Formula
from vi_helpers.checking.explain.formulas import explain, place_of_slip
from vi_helpers.checking.explain.messages import is_whole
from vi_helpers.checking.explain.patterns import describe_entries
from vi_helpers.checking.parse.tree import terms
from vi_helpers.course.catalogue import installed

RIGHTLY = ("known mistake", "place", "entry", "one term")


def outcomes(most):
    for chapter in installed().chapters.values():
        for key, exercise in chapter.exercises.items():
            if isinstance(exercise, Formula):
                text = exercise.right.written
                slips = list(slips_planted_in(text, exercise.right.tree))
                for slip in random.Random(key).sample(slips, min(most, len(slips))):
                    if found := outcome(exercise, slip):
                        yield found, f"{key}: {slip.text}"


def outcome(exercise, planted):
    """What the student is told, or None if the change left the value as it was."""
    verdict = exercise.judge(exercise.observe(planted.text))
    if verdict.status != "wrong":
        return None if verdict.status == "correct" else "missed"
    if verdict.known_mistake:
        return "known mistake"
    attempt = exercise.seen_in(exercise.observe(planted.text))
    tree, right = attempt.tree, exercise.right.tree
    tester = exercise._tester([tree, right], seed=0)
    explanation = (place_of_slip if exercise._misfit(attempt, tester) else explain)(
        attempt, right, tester
    )
    met = [each for each in explanation.slips if overlap(each, planted)]
    if explanation.slips and not met:
        return "wrong place"
    if any(not is_whole(each, tree) for each in met) and verdict.latex.count(r"\boxed"):
        return "place"
    if tree.kind == "matrix":
        entries = [entry for row in tree.args for entry in row.args]
        changed = [k for k, entry in enumerate(entries) if overlap(entry, planted)]
        named = describe_entries(changed, exercise.right.shape) in verdict.message
        return "entry" if named and not terms(entries[changed[0]])[1:] else "missed"
    is_all_of_it = is_whole(planted, tree) or not terms(tree)[1:]
    return "one term" if is_all_of_it and explanation.why else "missed"


def overlap(a, b):
    return a.start < b.end and b.start < a.end


@pytest.mark.slow
def test_95_in_100_slips_are_pointed_to_rightly_and_none_wrongly():
    found = list(outcomes(most=4))
    assert not [slip for told, slip in found if told == "wrong place"]
    assert len(found) > 300 and sum(told in RIGHTLY for told, _ in found) >= 0.95 * len(found)


x, m1 = sp.symbols("x m1", real=True)
lam, sigma1, sigma2 = sp.symbols("lambda sigma1 sigma2", positive=True)


@pytest.mark.parametrize(
    ("key", "answer", "words"),
    [
        ("mean_field.update_m2", x / 2 - m1, "m1` is off by a constant factor"),
        ("mean_field.update_m2", "x/2 - m_1", "m_1` is off by a constant factor"),
        ("mean_field.update_m2", "(x - m_2)/2", "`m_2` is the wrong symbol"),
        ("approximation.derivative", 2 / lam + lam / sigma1**2 + lam / sigma2**2, "sign of `2/"),
        ("approximation.derivative", "-2/lam + lam/sigma1^2 + lam/sigma2", "power of `sigma2`"),
        ("approximation.derivative", "-2/lam + lam/sigma1^2", "a term is missing"),
        ("approximation.derivative", "-2/lam + lam/sigma1^2 + lam/sigma2^2 + 1", "term `1` should"),
        ("approximation.cross_term", "-lam**2/2*sigma1**2", "`sigma1**2` is on the wrong side"),
        ("approximation.derivative", "2/lam + lam/sigma1 + 3 sigma2", "I found no one slip"),
    ],
    ids=str,
)
def test_the_place_is_named(key, answer, words):
    assert words in check(key, answer).message


if __name__ == "__main__":
    everything = list(outcomes(most=10_000))
    print(*(f"{told}: {slip}" for told, slip in everything if told not in RIGHTLY), sep="\n")
    print(Counter(told for told, _ in everything))
