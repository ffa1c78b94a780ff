"""A student who makes one known mistake, and then works the later parts correctly from it."""

import os

import sympy as sp
from drawing import drawn
from seeds import ALL_SEEDS

from vi_helpers.checking import tex
from vi_helpers.checking.problems.marking import Marking

N_DRAWS = int(os.environ.get("DRAWS", 20 if ALL_SEEDS else 2))


def true_answers(problem):
    return {letter: part.answer for letter, part in problem.by_letter.items()}


def marked(problem, answers, marking=None):
    """The verdict on each of these answers, once it is typed."""
    marking, parts = marking or Marking(problem), problem.by_letter
    for letter, answer in answers.items():
        marking.put(letter, parts[letter].formula.observe(tex(answer)))
    return {letter: marking.verdict(letter, parts[letter].points) for letter in answers}


def carried_on(problem, letter, wrong, steps):
    """Each of the `steps` works one part from the answers so far, or gives None if it cannot."""
    answers = true_answers(problem) | {letter: wrong}
    for later, step in steps.items():
        if later > letter:
            answer = step(problem, answers)
            if answer is None or sp.Tuple(*sp.flatten([answer])).has(sp.nan, sp.zoo, sp.oo, -sp.oo):
                return {key: answers[key] for key in answers if key < later}
            answers[later] = answer
    return answers


def assert_a_mistake_costs_only_its_own_part(name, steps, may_be_refused=()):
    """But for those whose message starts with one of `may_be_refused`.

    They can lead to something impossible or much easier, and then the student is told so.
    """
    followed = set()
    for problem in (drawn(name, number) for number in range(1, N_DRAWS + 1)):
        marking = Marking(problem)
        for letter, part in problem.by_letter.items():
            for mistake in part.mistakes if letter < max(steps) else ():
                answers = carried_on(problem, letter, mistake.answer, steps)
                verdicts = marked(problem, answers, marking)
                for later in verdicts.keys() - {letter}:
                    verdict, place = verdicts[later], (mistake.why, later, answers)
                    if verdict.points < problem.by_letter[later].points:
                        assert mistake.why.startswith(tuple(may_be_refused)), (*place, verdict)
                        assert "no marks for following" in verdict.message, (*place, verdict)
                    elif verdict.follows:
                        assert "This follows from your (" in verdict.message
                        followed.add(later)
    assert followed == steps.keys()
