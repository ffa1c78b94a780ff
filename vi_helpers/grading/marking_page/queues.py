"""The order in which things come up: the reviews, and then one written question at a time."""

from dataclasses import dataclass
from typing import NamedTuple

from vi_helpers.grading.review.class_results import ClassResults
from vi_helpers.grading.review.file_owners import student_token
from vi_helpers.grading.score.results import Answer, ReviewChoice, StudentResult

REVIEWS = "reviews"
DONE = "done"


class Task(NamedTuple):
    result: StudentResult
    item: Answer | ReviewChoice

    @property
    def is_open(self) -> bool:
        if self.result.total.is_decided:
            return self.item in self.result.reviews
        return bool(self.item.flag) or (isinstance(self.item, Answer) and self.item.is_unmarked)


@dataclass(frozen=True)
class Queue:
    """Its `name` is "reviews", an exercise's id, or a student's token."""

    name: str
    tasks: list[Task]

    @property
    def n_open(self) -> int:
        return sum(task.is_open for task in self.tasks)

    def address(self, position: int) -> str:
        return f"{self.name}/{self.tasks[position].item.key}"

    def position(self, key: str) -> int | None:
        return next((k for k, task in enumerate(self.tasks) if task.item.key == key), None)

    def first_open(self, start: int = 0) -> str | None:
        """From `start` on, and then from the top."""
        order = [*range(start, len(self.tasks)), *range(min(start, len(self.tasks)))]
        return next((self.address(k) for k in order if self.tasks[k].is_open), None)


def class_queues(class_results: ClassResults) -> list[Queue]:
    written = [question.id for question in class_results.stored.questions if question.is_written]
    return [queue_named(name, class_results) for name in [REVIEWS, *written]]


def queue_named(name: str, class_results: ClassResults) -> Queue:
    results = class_results.students.values()
    if name == REVIEWS:  # choices first, since they decide which answers there are to mark
        tasks = [Task(each, item) for each in results for item in each.ever_in_review]
        return Queue(name, sorted(tasks, key=lambda task: isinstance(task.item, Answer)))
    if result := student_named(name, class_results):
        return Queue(name, [Task(result, item) for item in result.items])
    answers = [(each, each.answers[name]) for each in results if name in each.answers]
    return Queue(name, [Task(each, answer) for each, answer in answers if _is_attempted(answer)])


def student_named(token: str, class_results: ClassResults) -> StudentResult | None:
    students = [] if "." in token else class_results.students.values()
    return next((result for result in students if student_token(result.student) == token), None)


def first_open(class_results: ClassResults) -> str:
    return next(filter(None, (queue.first_open() for queue in class_queues(class_results))), DONE)


def _is_attempted(answer: Answer) -> bool:
    return answer.mark.status not in ("blank", "missing") or bool(answer.reason)
