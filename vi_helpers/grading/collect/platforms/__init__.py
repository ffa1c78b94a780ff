"""One adapter for each platform, with its names for files, its export's columns and its upload.

To add a platform, write a file like these, and add your class to `PLATFORMS`. `MadeUp`, in
tests/grading/test_extending.py, is the smallest example.
base.py says what can differ about files, and ../gradebook.py what can differ about an export.
"""

from collections.abc import Collection

from vi_helpers.checking import CourseError
from vi_helpers.grading.collect.files import File
from vi_helpers.grading.collect.gradebook import Gradebook, columns_titled
from vi_helpers.grading.collect.platforms.base import Attribution, Platform
from vi_helpers.grading.collect.platforms.blackboard import Blackboard
from vi_helpers.grading.collect.platforms.canvas import Canvas
from vi_helpers.grading.collect.platforms.moodle import Moodle
from vi_helpers.grading.collect.platforms.plain import Plain, attribute_by_name, is_in_one_folder
from vi_helpers.grading.collect.students import Student
from vi_helpers.grading.spreadsheet import plain, read_table

# Where two of them fit a download or an export, the earlier one is taken.
PLATFORMS: list[Platform] = [Blackboard(), Moodle(), Canvas()]
PLAIN = Plain()


def platform_of(student: Student) -> Platform:
    return next((each for each in PLATFORMS if each.name == student.platform), PLAIN)


def attribute(files: list[File], zipped: bool, notebooks: Collection[str]) -> list[Attribution]:
    """Whose each file is. The platform is decided once, for the whole download.

    `notebooks` are the names of the course's own, which are no student's name.
    """
    readings = {platform: platform.attribute(files) for platform in PLATFORMS}
    most = max(map(len, readings.values()))
    platform = next(each for each in PLATFORMS if 2 * len(readings[each]) >= most)
    named = readings[platform]

    depth = 1 if zipped and is_in_one_folder(files, notebooks) else 0
    taken = {each.file for each in named}
    others = attribute_by_name([file for file in files if file not in taken], depth, notebooks)
    n_other_students = len({each.student for each in others})
    if not platform.has_unmistakable_names and len(named) < n_other_students:
        return attribute_by_name(files, depth, notebooks)
    return named + others


def is_receipt(file_name: str) -> bool:
    return any(platform.is_receipt(file_name) for platform in PLATFORMS)


def read_gradebook(content: bytes, name: object, title: str) -> Gradebook:
    """The export in the file called `name`, in which the scores go under `title`."""
    table = read_table(content, name, lambda row: bool(columns_titled(title, row)))
    columns = columns_titled(title, table.rows[0])
    if len(columns) != 1:
        count, names = "several columns" if columns else "no column", ", ".join(table.rows[0])
        raise CourseError(f"{name} has {count} {plain(title)!r}. Its first row is: {names}")
    [column], header = columns, list(map(plain, table.rows[0]))
    fitting = (each for each in PLATFORMS if each.gradebook.recognises(header, header[column]))
    return next(fitting, PLAIN).gradebook(table, column)
