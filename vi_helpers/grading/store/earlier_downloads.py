"""What a new download inherits from the earlier ones: its students' names, and missing work."""

from collections import defaultdict
from dataclasses import replace

from vi_helpers.grading.collect.platforms.plain import Plain
from vi_helpers.grading.collect.submissions import SubmittedFile, by_student
from vi_helpers.grading.store.results_json import StoredGrading


def with_former_names(
    files: list[SubmittedFile], earlier: list[SubmittedFile]
) -> list[SubmittedFile]:
    """A plain file or folder that was renamed is the same student, with the same decisions."""
    now, before = by_student(files), by_student(earlier)
    gone = {key: group for key, group in before.items() if key not in now and _is_plain(group)}
    former = {}
    for name, group in now.items():
        is_new = name not in before and _is_plain(group)
        keys = [key for key, old in gone.items() if is_new and _is_the_same(group, old)]
        if len(keys) == 1:
            former[name] = keys[0]
            del gone[keys[0]]
    return [
        replace(file, student=replace(file.student, former_name=former.get(file.student.key, "")))
        for file in files
    ]


def _is_plain(files: list[SubmittedFile]) -> bool:
    return files[0].student.platform == Plain.name


def _is_the_same(files: list[SubmittedFile], earlier: list[SubmittedFile]) -> bool:
    has_the_name = files[0].student.name == earlier[0].student.name  # it was renamed before
    return has_the_name or {file.digest for file in files} >= {file.digest for file in earlier}


def still_needed(earlier: list[SubmittedFile], now: StoredGrading) -> list[SubmittedFile]:
    """The `earlier` files, each with just the assigned notebooks that its student now lacks.

    Canvas, for one, gives only each student's last attempt, which may be a part of the work.
    """
    held: dict[str, set[str]] = defaultdict(set)
    for file in now.files + now.replacements:
        held[file.student.key].update(file.notebooks)
    owned = {(file.student.key, file.work) for file in earlier}
    newly_owned = {file.work for file in now.files if (file.student.key, file.work) not in owned}

    needed = []
    for file in earlier:
        lacking = set(now.notebooks) - held[file.student.key]
        if notebooks := tuple(name for name in file.notebooks if name in lacking):
            has_moved = file.has_moved or file.work in newly_owned
            needed.append(replace(file, notebooks=notebooks, is_earlier=True, has_moved=has_moved))
    return needed
