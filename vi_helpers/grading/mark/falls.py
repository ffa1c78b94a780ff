"""A finished score never falls unseen: whatever the cause, it goes to review.

The earlier score is first weighed by today's points, so the instructor's own change of the
assignment is no fall. Nor is a mark that someone saved with the earlier score in front of them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from vi_helpers.grading.collect.gradebook import Listed
from vi_helpers.grading.digests import key_of
from vi_helpers.grading.mark.decisions import Decisions
from vi_helpers.grading.mark.fall_causes import causes
from vi_helpers.grading.mark.finished import Finished, History, names_of, token_after
from vi_helpers.grading.mark.marks import Doubt
from vi_helpers.grading.mark.results import Answer, Choice, Result
from vi_helpers.grading.mark.stored import Stored
from vi_helpers.grading.spreadsheet import as_mark

SUBJECT = "fall"
ROUNDING = 1e-6  # of a point
Shares = dict[str, float]  # the part of each exercise's points that was earned


@dataclass(frozen=True)
class Falls:
    stored: Stored
    history: History
    decisions: Decisions

    def review(self, result: Result) -> None:
        """Adds to a result its earlier score and, once all else is settled, any fall from it."""
        own_rows = result.rows if len(result.rows) == 1 else []  # a team's may each have another
        earlier = self.history.of(result.student, own_rows)
        result.earlier = max(earlier, key=lambda each: each.score / each.out_of, default=None)
        if result.earlier and result.status == "graded":
            self._review_score(result, result.earlier)
        if result.status == "graded":
            for row in result.rows:
                self._review_row(result, row)

    def recorded(self, results: Iterable[Result], uploaded: dict[Listed, float]) -> History:
        """The history, with the scores that are about to be published."""
        scores = dict(self.history.scores)
        for result in results:
            if result.status == "graded" and self.stored.points:
                rows = [row for row in result.rows if row not in result.left_alone]
                finished = result.kept or self._finished(result)
                scores |= dict.fromkeys(names_of(result.student, rows), finished)
        given = dict(self.history.uploaded)
        for row, score in uploaded.items():
            earlier, exported = given.get(row.key, []), self._exported(row)
            if exported in earlier:  # so those before it are no longer on the platform
                earlier = earlier[earlier.index(exported) :]
            given[row.key] = earlier if earlier[-1:] == [score] else [*earlier, score]
        return History(scores, given)

    def _review_score(self, result: Result, earlier: Finished) -> None:
        """A rise is reviewed too, if it comes only from losing a person's decision."""
        now, before = self._shares(result), self._before(result, earlier)
        unseen = {key: now[key] if _was_seen(result, key, earlier) else before[key] for key in now}
        due, new = min(before, unseen, key=self._weighed), self._weighed(now)
        changed = [key for key in now if now[key] < unseen[key]]
        if new > self._weighed(due) - ROUNDING:
            due = unseen
            changed = [k for k in now if now[k] > unseen[k] and _is_undone(result, k, earlier)]
        old = self._weighed(due)
        if not changed or abs(new - old) < ROUNDING:
            return

        about = [f"{key} {before[key]:.6f} {now[key]:.6f}" for key in changed]
        key = key_of(result.student.key, SUBJECT, f"{earlier.token} {about}")
        way = "fall" if new < old else "rise"
        cause = f"the score would {way} from {as_mark(old)} to {as_mark(new)}"
        if self.stored.points != earlier.out_of or abs(old - earlier.score) > ROUNDING:
            cause += f" (it was finished as {as_mark(earlier.score)} of {as_mark(earlier.out_of)})"
        todo = "Choose which score counts. To change a single mark, open the student's name."
        doubt = Doubt(f"{cause}: {causes(result, changed, earlier)}", todo)
        options = {"new": f"The new score, {as_mark(new)}", "old": f"The old score, {as_mark(old)}"}
        files = tuple(file for file, _ in result.counted)
        ruling = self.decisions.about(key)
        choice = Choice(key, SUBJECT, "Which score counts?", options, ruling, doubt, files)
        result.falls.append(choice)
        if choice.chosen == ("old",):
            result.kept = replace(earlier, score=old, out_of=self.stored.points, shares=due)
            result.remarks.append(f"your instructor kept the earlier score, and not {as_mark(new)}")

    def _review_row(self, result: Result, row: Listed) -> None:
        assert result.score is not None
        ours, (theirs, why) = self.stored.scaled(result.score), self._from_elsewhere(result, row)
        if theirs < ours + 0.01:
            return
        key = key_of(result.student.key, SUBJECT, f"{row.key} {theirs:g}")
        cause = f"the score of {row} would fall from {as_mark(theirs)} to {as_mark(ours)}: {why}"
        options = {
            "new": f"The new score, {as_mark(ours)}",
            "old": f"The old score, {as_mark(theirs)}: leave this row out of upload.csv",
        }
        title, doubt = f"Which score counts for {row}?", Doubt(cause, "Choose which score counts.")
        choice = Choice(key, SUBJECT, title, options, self.decisions.about(key), doubt)
        result.falls.append(choice)
        if choice.chosen == ("old",):
            result.left_alone.append(row)

    def _from_elsewhere(self, result: Result, row: Listed) -> tuple[float, str]:
        """The highest score that this row has, and that did not come from this submission."""
        scores = [(0.0, "")]
        exported = self._exported(row)
        if exported is not None and exported not in self.history.uploaded.get(row.key, []):
            scores.append((exported, "the export has a score that was not given here"))
        earlier = self.history.of_row(row)
        if earlier and result.rows[1:] and earlier != result.earlier:
            score = self.stored.scaled(self._weighed(self._before(result, earlier)))
            scores.append((score, "that was for other work, before they were in this team"))
        return max(scores)

    def _exported(self, row: Listed) -> float | None:
        return self.stored.gradebook.score_in(row) if self.stored.gradebook else None

    def _before(self, result: Result, earlier: Finished) -> Shares:
        """An exercise that is new counts as it stands, if the instructor set it."""
        now, overall = self._shares(result), earlier.score / earlier.out_of
        as_new = now if self.stored.were_named else dict.fromkeys(now, overall)
        return {key: earlier.shares.get(key, as_new[key]) for key in now}

    def _finished(self, result: Result) -> Finished:
        assert result.score is not None
        finished = Finished(
            result.score,
            self.stored.points,
            self._shares(result),
            works=[file.work for file, _ in result.counted],
            decided=[key for key, answer in result.answers.items() if answer.is_decided],
            by_hand=result.total.is_decided,
        )
        if result.earlier and result.earlier == finished:
            return result.earlier
        last = result.earlier.token if result.earlier else ""
        return replace(finished, token=token_after(last, repr(finished)))

    def _shares(self, result: Result) -> Shares:
        def share(answer: Answer) -> float:
            return (answer.points or 0) / answer.question.points

        if result.total.is_decided:
            return {question.id: share(result.total) for question in self.stored.questions}
        return {key: share(answer) for key, answer in result.answers.items()}

    def _weighed(self, shares: Shares) -> float:
        return sum(shares[question.id] * question.points for question in self.stored.questions)


def _was_seen(result: Result, exercise: str, earlier: Finished) -> bool:
    """Whether a marker gave these points, or took a mark back, beside the earlier score."""
    if earlier.by_hand and not result.total.is_decided:
        return False
    answer = result.total if result.total.is_decided else result.answers[exercise]
    if not answer.is_decided and exercise not in earlier.decided:
        return False
    agreeing = [each for each in answer.ruling.standing if each.points == answer.ruling.points]
    return any(earlier.token in entry.overrules for entry in agreeing)


def _is_undone(result: Result, exercise: str, earlier: Finished) -> bool:
    """Whether a person's decision no longer counts, though the work is the same."""
    answer = result.answers.get(exercise)
    if result.total.is_decided or not (answer and answer.file):
        return False
    if earlier.by_hand:
        return {file.work for file, _ in result.counted} == set(earlier.works)
    is_the_same_work = answer.file.work in earlier.works
    return is_the_same_work and exercise in earlier.decided and not answer.is_decided
