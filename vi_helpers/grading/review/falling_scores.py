"""A finished score never falls unseen: whatever the cause, it goes to review.

The earlier score is first weighed by today's points, so the instructor's own change of the
assignment is no fall. Nor is a mark that someone saved with the earlier score in front of them.
"""

from collections import defaultdict
from dataclasses import replace

from vi_helpers.grading.collect.gradebook import GradebookRow
from vi_helpers.grading.review.base import Review
from vi_helpers.grading.score.results import Answer, StudentResult
from vi_helpers.grading.spreadsheet import as_mark
from vi_helpers.grading.store.finished_json import FinishedScore
from vi_helpers.grading.store.records import ReviewFlag

MOST_NAMED = 5
ROUNDING = 1e-6  # of a point
Shares = dict[str, float]  # the part of each exercise's points that was earned


class FallingScores(Review):
    subject = "fall"
    is_about_files = False

    def apply(self, result: StudentResult) -> None:
        """Adds to a result its earlier score and, once all else is settled, any fall from it."""
        own_rows = result.rows if len(result.rows) == 1 else []  # a team's may each have another
        earlier = self.history.of(result.student, own_rows)
        result.earlier = max(earlier, key=lambda each: each.score / each.out_of, default=None)
        if result.earlier and result.status == "graded":
            self._review_score(result, result.earlier)
        if result.status == "graded":
            for row in result.rows:
                self._review_row(result, row)

    def _review_score(self, result: StudentResult, earlier: FinishedScore) -> None:
        """A rise is reviewed too, if it comes only from losing a person's decision."""
        now, before = result.shares(self.stored.questions), self._before(result, earlier)
        unseen = {key: now[key] if _was_seen(result, key, earlier) else before[key] for key in now}
        due, new = min(before, unseen, key=self._score_of), self._score_of(now)
        changed = [key for key in now if now[key] < unseen[key]]
        if new > self._score_of(due) - ROUNDING:
            due = unseen
            changed = [k for k in now if now[k] > unseen[k] and _is_undone(result, k, earlier)]
        old = self._score_of(due)
        if not changed or abs(new - old) < ROUNDING:
            return

        shares = [f"{key} {before[key]:.6f} {now[key]:.6f}" for key in changed]
        way = "fall" if new < old else "rise"
        cause = f"the score would {way} from {as_mark(old)} to {as_mark(new)}"
        if self.stored.points != earlier.out_of or abs(old - earlier.score) > ROUNDING:
            cause += f" (it was finished as {as_mark(earlier.score)} of {as_mark(earlier.out_of)})"
        todo = "Choose which score counts. To change a single mark, open the student's name."
        flag = ReviewFlag(f"{cause}: {_causes(result, changed, earlier)}", todo)
        options = {"new": f"The new score, {as_mark(new)}", "old": f"The old score, {as_mark(old)}"}
        files = tuple(file for file, _ in result.counted)
        about = f"{earlier.token} {shares}"
        choice = self.choice(result, about, "Which score counts?", options, flag, files)
        result.fall_choices.append(choice)
        if choice.chosen == ("old",):
            result.kept = replace(earlier, score=old, out_of=self.stored.points, shares=due)
            result.remarks.append(f"your instructor kept the earlier score, and not {as_mark(new)}")

    def _review_row(self, result: StudentResult, row: GradebookRow) -> None:
        assert result.score is not None
        ours, (theirs, why) = self.stored.scaled(result.score), self._from_elsewhere(result, row)
        if theirs < ours + 0.01:
            return
        cause = f"the score of {row} would fall from {as_mark(theirs)} to {as_mark(ours)}: {why}"
        options = {
            "new": f"The new score, {as_mark(ours)}",
            "old": f"The old score, {as_mark(theirs)}: leave this row out of upload.csv",
        }
        title = f"Which score counts for {row}?"
        flag = ReviewFlag(cause, "Choose which score counts.")
        choice = self.choice(result, f"{row.key} {theirs:g}", title, options, flag)
        result.fall_choices.append(choice)
        if choice.chosen == ("old",):
            result.rows_left_out.append(row)

    def _from_elsewhere(self, result: StudentResult, row: GradebookRow) -> tuple[float, str]:
        """The highest score that this row has, and that did not come from this submission."""
        scores = [(0.0, "")]
        exported = self.stored.exported_score(row)
        if exported is not None and exported not in self.history.uploaded.get(row.key, []):
            scores.append((exported, "the export has a score that was not given here"))
        earlier = self.history.of_row(row)
        if earlier and result.rows[1:] and earlier != result.earlier:
            score = self.stored.scaled(self._score_of(self._before(result, earlier)))
            scores.append((score, "that was for other work, before they were in this team"))
        return max(scores)

    def _before(self, result: StudentResult, earlier: FinishedScore) -> Shares:
        """An exercise that is new counts as it stands, if the instructor set it."""
        now, overall = result.shares(self.stored.questions), earlier.score / earlier.out_of
        as_new = now if self.stored.were_named else dict.fromkeys(now, overall)
        return {key: earlier.shares.get(key, as_new[key]) for key in now}

    def _score_of(self, shares: Shares) -> float:
        return sum(shares[question.id] * question.points for question in self.stored.questions)


def _was_seen(result: StudentResult, exercise: str, earlier: FinishedScore) -> bool:
    """Whether a marker gave these points, or took a mark back, beside the earlier score."""
    if earlier.by_hand and not result.total.is_decided:
        return False
    answer = result.total if result.total.is_decided else result.answers[exercise]
    if not answer.is_decided and exercise not in earlier.decided:
        return False
    agreeing = [each for each in answer.decision.standing if each.points == answer.decision.points]
    return any(earlier.token in entry.overrules for entry in agreeing)


def _is_undone(result: StudentResult, exercise: str, earlier: FinishedScore) -> bool:
    """Whether a person's decision no longer counts, though the work is the same."""
    answer = result.answers.get(exercise)
    if result.total.is_decided or not (answer and answer.file):
        return False
    if earlier.by_hand:
        return {file.work for file, _ in result.counted} == set(earlier.works)
    is_the_same_work = answer.file.work in earlier.works
    return is_the_same_work and exercise in earlier.decided and not answer.is_decided


def _causes(result: StudentResult, changed: list[str], earlier: FinishedScore) -> str:
    """Why the score differs from the finished one."""
    if result.total.is_decided:
        return f"{_markers_of(result.total)} gave a score for everything"
    if earlier.by_hand:
        return "the score that was given for everything no longer counts"
    exercises = defaultdict(list)
    for exercise in changed:
        exercises[_cause(result.answers[exercise], earlier)].append(exercise)
    return "; ".join(f"{cause} ({_some_of(keys)})" for cause, keys in exercises.items())


def _cause(answer: Answer, earlier: FinishedScore) -> str:
    if answer.subject not in earlier.shares:
        return f"{answer.question.notebook} now counts, because others handed it in"
    if not answer.file:
        return f"{answer.question.notebook} is no longer among the student's files"
    if earlier.works and answer.file.work not in earlier.works:
        return "the student's work has changed"
    if answer.is_decided:
        return f"the mark from {_markers_of(answer)} is lower"
    if answer.subject in earlier.decided:
        return "a person's mark no longer counts"
    return "the grader gives less for the same work, as it may after an upgrade"


def _markers_of(answer: Answer) -> str:
    return " and ".join(entry.marker for entry in answer.decision.standing if entry.value)


def _some_of(exercises: list[str]) -> str:
    more = f", and {len(exercises) - MOST_NAMED} more" if exercises[MOST_NAMED:] else ""
    return ", ".join(exercises[:MOST_NAMED]) + more
