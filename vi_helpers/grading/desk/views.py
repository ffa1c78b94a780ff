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
from vi_helpers.grading.collect.shelf import Shelf
from vi_helpers.grading.desk import queues
from vi_helpers.grading.desk.desk import Desk, Typed, needs_a_reason, on_show
from vi_helpers.grading.desk.queues import DONE, Queue
from vi_helpers.grading.mark.decisions import Entry, Ruling
from vi_helpers.grading.mark.essays import with_pictures_named
from vi_helpers.grading.mark.owners import token_of
from vi_helpers.grading.mark.results import Answer
from vi_helpers.grading.publish import advice
from vi_helpers.grading.publish.pages import FILTERS
from vi_helpers.grading.publish.story import HEADINGS
from vi_helpers.pages.page import templates
from vi_helpers.pages.pictures import as_jpeg, data_address

environment = templates("vi_helpers.grading.desk", "vi_helpers.grading.publish")
environment.filters |= FILTERS | {"token": token_of, "heading": HEADINGS.__getitem__}


class View(NamedTuple):
    address: str
    html: str


@dataclass(frozen=True)
class Views:
    desk: Desk
    course: Catalogue

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.desk.out, self.desk.out)

    def shell(self, nonce: str) -> str:
        """The page itself, into which its script puts one view after another."""
        folder = self.desk.out.resolve().name
        template = environment.get_template("desk.html")
        return template.render(nonce=nonce, folder=folder, marker=self.desk.marker)

    def at(self, address: str) -> View:
        """An address that leads nowhere, as after a regrade, gives the first thing left to do."""
        marking, (name, _, key) = self.desk.marking, address.partition("/")
        if name == "students":
            result = queues.student_named(key, marking)
            return self._view(address, "student" if result else "students", result=result)
        if name == "file" and key in marking.stored.graded:
            return self._file(address, key)
        queue = queues.queue_named(name, marking)
        if (position := queue.position(key)) is not None:
            return self._task(queue, position)
        if queue.tasks and not key:
            return self.at(queue.first_open() or queue.address(0))
        if name != DONE and (first := queues.first_open(marking)) != DONE:
            return self.at(first)
        return self._view(DONE, "done", to_do=advice.to_do(marking), absent=advice.absent(marking))

    def save(self, address: str, typed: Typed) -> None:
        name, _, key = address.partition("/")
        queue = queues.queue_named(name, self.desk.marking)
        if (position := queue.position(key)) is None:
            raise CourseError("This work has changed since it was shown. Reload the page.")
        self.desk.decide(*queue.tasks[position], typed)

    def after(self, address: str) -> View:
        """The next thing to do. From one of a student's own marks, that is their page."""
        marking, (name, _, key) = self.desk.marking, address.partition("/")
        if queues.student_named(name, marking):
            return self.at(f"students/{name}")
        queue = queues.queue_named(name, marking)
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
            seen=on_show(result, item),
            offered=self._offered_comment(item.ruling),
            comments=self._earlier_comments(item.subject),
            picture=self.shelf.picture,
        )

    def _offered_comment(self, ruling: Ruling) -> str:
        """Where markers disagree, it is this marker's own, or else each of theirs."""
        if not ruling.is_clash:
            return ruling.comment
        own = [entry for entry in ruling.standing if entry.marker == self.desk.marker]
        comments = [entry.comment for entry in own or ruling.standing if entry.comment]
        return "\n\n".join(dict.fromkeys(comments))

    def _earlier_comments(self, exercise: str) -> list[Entry]:
        """In the order of their first use, so that each keeps its key on the keyboard."""
        decisions = self.desk.marking.decisions
        first: dict[str, Entry] = {}
        for sheet in sorted(
            decisions.sheets.values(), key=lambda sheet: sheet.marker == self.desk.marker
        ):
            for row in sheet.typed.values():
                if row["exercise"] == exercise and row["comment"] and row["comment"] not in first:
                    first[row["comment"]] = Entry.of(sheet.marker, row, decisions.worth)
        return list({entry.comment: entry for entry in first.values()}.values())

    def _file(self, address: str, digest: str) -> View:
        stored = self.desk.marking.stored
        file = next(each for each in stored.all_files if each.digest == digest)
        editions = [
            self.course.editions[name] for name in file.notebooks if name in self.course.editions
        ]
        cells, pictures = with_pictures_named(self.shelf.cells(digest))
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
        marking = self.desk.marking
        values |= {"marking": marking, "queues": queues.class_queues(marking), "address": address}
        return View(address, environment.get_template(f"{template}.html").render(**values))
