"""Where files' names may have made two students into one, or one student into two."""

import re
from collections import defaultdict
from collections.abc import Mapping

from vi_helpers.grading.collect.platforms import platform_of
from vi_helpers.grading.collect.platforms.plain import Plain
from vi_helpers.grading.collect.submissions import SubmittedFile
from vi_helpers.grading.store.records import ReviewFlag

TODO = "Look at its cells, and say whose it is."
GENERIC_NAME = re.compile(
    r"(?i)(hw|homework|assignment|untitled|notebook|week|lab|sheet|submissions?|late)[\W_]*\d*"
)


def conflicts_in(groups: Mapping[str, list[SubmittedFile]]) -> dict[str, ReviewFlag]:
    """By the student's key. Moodle's and Blackboard's names leave no doubt."""
    n_folders = sum(map(_is_a_folder, groups.values()))
    n_crowded = sum(_most_copies(files) > 1 for files in groups.values())
    is_a_folder_each = 2 * n_folders > len(groups) and 2 * n_crowded <= len(groups)

    flags = _split_students(groups)
    for key, files in groups.items():
        # Two copies are taken for one student's versions only where that is the plain reading.
        is_suspect = len(groups) == 1 or (_is_a_folder(files) and not is_a_folder_each)
        is_by_name = not platform_of(files[0].student).has_unmistakable_names
        if is_by_name and (flag := _merged_students(files, is_suspect)):
            flags[key] = flag
    return flags


def _merged_students(files: list[SubmittedFile], is_suspect: bool) -> ReviewFlag | None:
    names = sorted({file.student.name for file in files})
    if len(names) > 1:
        return ReviewFlag(f"files with one id have the names {' and '.join(names)}", TODO)
    notebooks = _notebooks_in(files)
    works = [{file.work for file in files if name in file.notebooks} for name in notebooks]
    is_generic = GENERIC_NAME.fullmatch(names[0]) and any(len(each) > 1 for each in works)
    is_all_doubled = len(notebooks) > 1 and _is_a_folder(files)
    is_all_doubled = is_all_doubled and all(_n_names(files, name) > 1 for name in notebooks)
    if is_generic or is_all_doubled or _most_copies(files) > (1 if is_suspect else 2):
        return ReviewFlag("its copies of one notebook may be different students'", TODO)
    return None


def original_name(name: str) -> str:
    """Without what a platform or a browser adds to a later copy."""
    return re.sub(r"(?i)_(late_)?\d+_\d+_|[ -]*(\(\d+\)|copy\d*|-\d)(?=\.\w+$)", "", name)


def _split_students(groups: Mapping[str, list[SubmittedFile]]) -> dict[str, ReviewFlag]:
    """As `ada_hw3` and `ada_hw4` are, if they hold different notebooks."""
    alike = defaultdict(list)
    for key, files in groups.items():
        if files[0].student.platform == Plain.name and _notebooks_in(files):
            alike[re.sub(r"[\W\d_]", "", key.casefold())].append(key)
    flags: dict[str, ReviewFlag] = {}
    for first, *others in alike.values():
        notebooks = [name for key in [first, *others] for name in _notebooks_in(groups[key])]
        if len(notebooks) == len(set(notebooks)):
            flags |= dict.fromkeys(others, ReviewFlag(f"this may be more of {first}'s work", TODO))
    return flags


def _most_copies(files: list[SubmittedFile]) -> int:
    """The most names under which any one notebook is here."""
    return max((_n_names(files, name) for name in _notebooks_in(files)), default=0)


def _n_names(files: list[SubmittedFile], notebook: str) -> int:
    return len({original_name(file.path) for file in files if notebook in file.notebooks})


def _notebooks_in(files: list[SubmittedFile]) -> set[str]:
    return {name for file in files for name in file.notebooks}


def _is_a_folder(files: list[SubmittedFile]) -> bool:
    student = files[0].student
    return student.platform == Plain.name and any(
        student.name in f.path.split("/")[:-1] for f in files
    )
