"""What the page shows at each address. The address is what follows # in the browser.

QUEUE/KEY     an answer to mark, or a choice to make
students      the class, and after it a student's token: all of their marks
file/DIGEST   the cells that a student typed in one notebook
done          nothing is left
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from vi_helpers.checking import CourseError
from vi_helpers.course.assignments.terms import without_call
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.grading.marking_page import queues
from vi_helpers.grading.marking_page.queues import DONE, Queue
from vi_helpers.grading.marking_page.session import (
    FormInput,
    MarkerSession,
    needs_a_reason,
    stamps_shown,
)
from vi_helpers.grading.publish import advice
from vi_helpers.grading.publish.outcome import outcome_by_the_grader
from vi_helpers.grading.publish.pages import FILTERS
from vi_helpers.grading.review.file_owners import student_token
from vi_helpers.grading.score.results import Answer
from vi_helpers.grading.score.written_answers import with_pictures_named
from vi_helpers.grading.store.cell_store import CellStore
from vi_helpers.grading.store.decisions import Decision, MarkerEntry
from vi_helpers.pages.page import templates
from vi_helpers.pages.pictures import as_jpeg, data_address

environment = templates("vi_helpers.grading.marking_page", "vi_helpers.grading.publish")
environment.filters |= FILTERS | {"token": student_token, "by_the_grader": outcome_by_the_grader}


class View(NamedTuple):
    address: str
    html: str


@dataclass(frozen=True)
class Views:
    session: MarkerSession
    course: Catalogue

    @property
    def cell_store(self) -> CellStore:
        return CellStore(self.session.out, self.session.out)

    def shell(self, nonce: str) -> str:
        """The page itself, into which its script puts one view after another."""
        folder = self.session.out.resolve().name
        template = environment.get_template("shell.html")
        return template.render(nonce=nonce, folder=folder, marker=self.session.marker)

    def at(self, address: str) -> View:
        """An address that leads nowhere, as after a regrade, gives the first thing left to do."""
        class_results, (name, _, key) = self.session.class_results, address.partition("/")
        if name == "students":
            result = queues.student_named(key, class_results)
            return self._view(address, "student" if result else "students", result=result)
        if name == "file" and key in class_results.stored.graded:
            return self._file(address, key)
        queue = queues.queue_named(name, class_results)
        if (position := queue.position(key)) is not None:
            return self._task(queue, position)
        if queue.tasks and not key:
            return self.at(queue.first_open() or queue.address(0))
        if name != DONE and (first := queues.first_open(class_results)) != DONE:
            return self.at(first)
        return self._view(
            DONE, "done", to_do=advice.to_do(class_results), absent=advice.absent(class_results)
        )

    def save(self, address: str, form: FormInput) -> None:
        name, _, key = address.partition("/")
        queue = queues.queue_named(name, self.session.class_results)
        if (position := queue.position(key)) is None:
            raise CourseError("This work has changed since it was shown. Reload the page.")
        self.session.decide(*queue.tasks[position], form)

    def after(self, address: str) -> View:
        """The next thing to do. From one of a student's own marks, that is their page."""
        class_results, (name, _, key) = self.session.class_results, address.partition("/")
        if queues.student_named(name, class_results):
            return self.at(f"students/{name}")
        queue = queues.queue_named(name, class_results)
        position = queue.position(key)
        return self.at(queue.first_open(0 if position is None else position + 1) or "")

    def _task(self, queue: Queue, position: int) -> View:
        result, item = queue.tasks[position]
        is_answer = isinstance(item, Answer)
        return self._view(
            queue.address(position),
            "points" if is_answer else "choice",
            queue=queue,
            position=position,
            result=result,
            item=item,
            is_override=isinstance(item, Answer) and needs_a_reason(item),
            seen=stamps_shown(result, item),
            offered=self._offered_comment(item.decision),
            comments=self._earlier_comments(item.subject),
            picture=self.cell_store.picture,
        )

    def _offered_comment(self, decision: Decision) -> str:
        """Where markers disagree, it is this marker's own, or else each of theirs."""
        if not decision.is_disputed:
            return decision.comment
        own = [entry for entry in decision.standing if entry.marker == self.session.marker]
        comments = [entry.comment for entry in own or decision.standing if entry.comment]
        return "\n\n".join(dict.fromkeys(comments))

    def _earlier_comments(self, exercise: str) -> list[MarkerEntry]:
        """In the order of their first use, so that each keeps its key on the keyboard."""
        decisions = self.session.class_results.decisions
        first: dict[str, MarkerEntry] = {}
        for marker_file in sorted(
            decisions.marker_files.values(),
            key=lambda marker_file: marker_file.marker == self.session.marker,
        ):
            for row in marker_file.typed.values():
                if row["exercise"] == exercise and row["comment"] and row["comment"] not in first:
                    first[row["comment"]] = MarkerEntry.of(marker_file.marker, row, decisions.worth)
        return list({entry.comment: entry for entry in first.values()}.values())

    def _file(self, address: str, digest: str) -> View:
        stored = self.session.class_results.stored
        file = next(each for each in stored.all_files if each.digest == digest)
        editions = [
            self.course.editions[name] for name in file.notebooks if name in self.course.editions
        ]
        cells, pictures = with_pictures_named(self.cell_store.cells(digest))
        own = {
            number: cell
            for number, cell in enumerate(cells, start=1)
            if cell.source and not any(without_call(cell.source) in e.sources for e in editions)
        }

        def picture(name: str) -> str:
            jpeg = as_jpeg(pictures.get(name, b""))
            return data_address(jpeg) if jpeg else ""

        is_whole = len(editions) < len(file.notebooks)  # a sheet, or an instructor's own chapter
        return self._view(address, "file", file=file, cells=own, picture=picture, is_whole=is_whole)

    def _view(self, address: str, template: str, **values: Any) -> View:
        class_results = self.session.class_results
        values |= {
            "class_results": class_results,
            "queues": queues.class_queues(class_results),
            "address": address,
        }
        return View(address, environment.get_template(f"{template}.html").render(**values))
