"""The verdict on each part of a problem, in the light of the student's earlier answers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from vi_helpers.checking.kinds.exercise import Observation
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.problems.entries import Tally, tally
from vi_helpers.checking.problems.follow_through import Follower, FollowThrough
from vi_helpers.checking.problems.problem import Problem
from vi_helpers.checking.problems.working import with_working
from vi_helpers.checking.verdict import PARTLY, Verdict

FOLLOWS = "This follows from your {}. It is not the true answer, but one slip is not counted twice."
SHARE = (
    "Of the {} entries that count, {} right{}. That share, down to a half point, is {:g} of {:g}."
)
WHAT_COUNTS = "A 0 or a 1 that could be guessed does not count, and mirror entries count once."
REFUSALS = {
    "impossible": "It follows from your {}, but from there you reach something impossible, "
    "such as a variance that is not above 0. So it earns no marks for following.",
    "too easy": "It follows from your {}, but that leaves much less to do in this part. "
    "So it earns no marks for following.",
}
ONLY_SOME = "the checker could judge only some of its entries"
FOR_MARKER = {
    "easier": "it follows from the answer to {}, which may have made this part easier",
    "unknown": "the checker could not tell whether it follows from the answer to {}",
}

AnswerTo = Callable[[str], object]  # from a part's letter


@dataclass
class Marking:
    """Of one student's answers to one problem. Parts may be answered in any order, and again."""

    problem: Problem
    seed: int = 0
    needs_working: bool = False
    _answers: dict[str, tuple[Observation, Verdict]] = field(default_factory=dict)

    def put(self, letter: str, seen: Observation) -> None:
        """Makes this the answer to that part."""
        if letter not in self._answers or self._answers[letter][0] != seen:
            formula = self.problem.by_letter[letter].formula
            self._answers[letter] = seen, formula.judge(seen, self.seed)

    def put_with_earlier(self, letter: str, seen: Observation, answer_to: AnswerTo) -> None:
        """The earlier answers are judged only if this one's verdict could depend on them."""
        self.put(letter, seen)
        parts = self.problem.by_letter
        if parts[letter].follows and not self.is_true(letter):
            for earlier in (each for each in parts if each < letter):
                self.put(earlier, parts[earlier].formula.observe(answer_to(earlier)))

    def is_true(self, letter: str) -> bool:
        return self._answers[letter][1].status == "correct"

    def verdict(self, letter: str, worth: float) -> Verdict:
        seen, verdict = self._answers[letter]
        if "unusable" in seen:
            return verdict
        if self.is_true(letter):
            verdict = replace(verdict, points=worth)
        elif self._has_its_shape(letter):
            verdict = self._with_part_marks(letter, worth)
        return with_working(verdict, seen, self.problem, letter, worth, self.needs_working)

    def fits_the_problem(self) -> bool:
        """Whether any answer is right, partly right or near, without following from another."""
        for letter, (_, alone) in self._answers.items():
            if self.is_true(letter) or alone.known_mistake or alone.is_one_slip:
                return True
        letters = filter(self._has_its_shape, self._answers)
        verdicts = (self._with_part_marks(letter, worth=10) for letter in letters)
        return any(verdict.points and not verdict.follows for verdict in verdicts)

    def _has_its_shape(self, letter: str) -> bool:
        """Only then has an answer any entries to compare, or to carry on from."""
        shape = self.problem.by_letter[letter].formula.right.shape
        is_listed = all(isinstance(size, int) for size in shape)
        return is_listed and self._answers[letter][0].get("shape") == list(shape)

    def _with_part_marks(self, letter: str, worth: float) -> Verdict:
        """An entry is right if it is the true one, or if it follows from earlier answers."""
        (seen, verdict), formula = self._answers[letter], self.problem.by_letter[letter].formula
        is_true = np.zeros(1, dtype=bool)
        with suppress(Unchecked):
            is_true = formula.right_entries(seen, self.seed) if formula.right.shape else is_true

        true_values = cache(partial(formula.values_of_entries, self.seed))

        def tally_of(way: FollowThrough) -> Tally:
            return tally(true_values(), formula.right.shape, is_true | way.is_right)

        best, others = FollowThrough((), is_true, "fair"), []
        follower = Follower(self.problem, letter, self._wrong(letter), self._is_honest, self.seed)
        for way in follower.ways_to(seen):
            if way.standing != "fair":
                others.append(way)
            elif (is_true | way.is_right).all():
                return _followed(verdict, way.letters, worth)
            elif tally_of(way).points(worth) > tally_of(best).points(worth):
                best = way
        if best.is_right.any():
            verdict = _with_share(verdict, tally_of(best), best.letters, worth)
        return _with_reason(verdict, [way for way in others if (is_true | way.is_right).all()])

    def _wrong(self, before: str) -> dict[str, Observation]:
        return {
            letter: seen
            for letter, (seen, verdict) in self._answers.items()
            if letter < before and verdict.status != "correct" and self._has_its_shape(letter)
        }

    def _is_honest(self, letter: str) -> bool:
        if self._answers[letter][1].known_mistake:
            return True
        verdict = self._with_part_marks(letter, worth=1)
        return verdict.status == "correct" and all(map(self._is_honest, verdict.follows))


def _followed(verdict: Verdict, letters: tuple[str, ...], worth: float) -> Verdict:
    return Verdict(
        "correct",
        FOLLOWS.format(listed(letters)),
        text=verdict.text,
        latex=verdict.latex,
        title=f"✓ Follows from your {listed(letters)}",
        points=worth,
        credit="So it earns all its marks.",
        follows=letters,
    )


def _with_share(verdict: Verdict, count: Tally, letters: tuple[str, ...], worth: float) -> Verdict:
    points = count.points(worth)
    if not points:
        return verdict
    n_right = "1 is" if count.right == 1 else f"{count.right} are"
    source = f", going by your {listed(letters)}" if letters else ""
    share = SHARE.format(count.out_of, n_right, source, points, worth)
    return replace(
        verdict,
        status="wrong",
        for_marker=ONLY_SOME if verdict.status == "unchecked" else "",
        title=PARTLY,
        points=points,
        credit=f"{share} {WHAT_COUNTS}" if count.has_others else share,
        follows=letters,
    )


def _with_reason(verdict: Verdict, ways: Sequence[FollowThrough]) -> Verdict:
    """For an answer that does follow, or may, and yet has not earned its marks."""
    for way in ways:
        if way.standing in FOR_MARKER:
            return replace(verdict, for_marker=FOR_MARKER[way.standing].format(listed(way.letters)))
    for way in ways:
        why = REFUSALS[way.standing].format(listed(way.letters))
        return replace(verdict, message=f"{verdict.message}\n{why}")
    return verdict


def listed(letters: Sequence[str]) -> str:
    return " and ".join(f"({letter})" for letter in letters)
