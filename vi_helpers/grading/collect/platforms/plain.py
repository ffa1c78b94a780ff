"""No platform: a folder with a file or a subfolder for each student, and one's own spreadsheet."""

import re
from collections.abc import Collection, Sequence

from vi_helpers.checking import CourseError
from vi_helpers.grading.collect.files import COPY_NUMBER, File, stem
from vi_helpers.grading.collect.gradebook import Gradebook, GradebookRow
from vi_helpers.grading.collect.platforms.base import Attribution, Platform
from vi_helpers.grading.collect.students import Student, words_in
from vi_helpers.grading.spreadsheet import plain

NOT_WORK = (".csv", ".xls", ".xlsx", ".md", ".txt")  # an instructor's own, loose in a plain folder
ID_TITLE = re.compile(r"\b(id|no|nr|login|code)\b|number|nummer|numéro|matri")
MARK = re.compile(r"\d{1,3}([.,]\d+)?%?")


class PlainGradebook(Gradebook):
    who_titles = ".*"  # any column but ours may say who it is

    def who_cells(self, row: Sequence[str]) -> list[str]:
        """A cell is left empty where it may be another week's mark."""

        def is_a_mark(column: int) -> bool:
            is_for_ids = column == 0 or ID_TITLE.search(self.header[column])
            return not is_for_ids and bool(MARK.fullmatch(row[column].strip()))

        return ["" if is_a_mark(k) else row[k].strip() for k in self.who_columns]


class Plain(Platform):
    """It takes whatever no other platform has named: see `attribute_by_name`."""

    name = "plain"
    gradebook = PlainGradebook

    def ids_of_row(self, row: GradebookRow, gradebook: Gradebook) -> set[str]:
        """Any cell that says who it is, or the words of the name in any order."""
        ids = {f"cell {text}" for text in map(plain, gradebook.who_cells(row.cells)) if text}
        return ids | {_in_any_order(row.name)}

    def ids_of_student(self, student: Student) -> list[str]:
        return [f"cell {plain(student.name)}", _in_any_order(student.name)]


def _in_any_order(name: str) -> str:
    words = sorted(words_in(name))
    return f"words {' '.join(words)}" if words else ""


def attribute_by_name(
    files: list[File], depth: int, notebooks: Collection[str]
) -> list[Attribution]:
    """A student is named by their file or folder, which is `depth` folders down in the download."""
    found = []
    for file in files:
        top, *below = file.parts[depth:]
        if below:
            found.append(Attribution(Student(top, "", Plain.name), file))
        elif not top.lower().endswith(NOT_WORK) or ".ipynb" in top or _has_cells(file):
            found.append(Attribution(Student(_owner(top, notebooks), "", Plain.name), file))
    return found


def is_in_one_folder(files: list[File], notebooks: Collection[str]) -> bool:
    """Whether a zip holds one folder that is the whole class, as zipping a folder gives."""
    if len({file.parts[0] for file in files}) > 1 or any(len(file.parts) < 2 for file in files):
        return False
    inside = {COPY_NUMBER.sub("", stem(file.parts[1])) for file in files}
    return len(inside) > 1 and not inside & set(notebooks)


def _has_cells(file: File) -> bool:
    """Some browsers save a notebook as text."""
    try:
        return file.name.lower().endswith(".txt") and b'"cells"' in file.read()[:999]
    except CourseError:
        return False


def _owner(file_name: str, notebooks: Collection[str]) -> str:
    """`ada (1).ipynb` and `ada_03_gaussian_mean_field.ipynb` are both ada's."""
    name = COPY_NUMBER.sub("", stem(file_name))
    for notebook in notebooks:
        name = name.replace(notebook, "")
    return name.strip(" _-") or stem(file_name)
