"""Whether a folder's results are of another assignment, whose decisions are not this one's."""

import re

from vi_helpers.grading.collect.submissions import by_student
from vi_helpers.grading.store.results_json import StoredGrading


def why_another(earlier: StoredGrading, now: StoredGrading) -> str:
    """Nothing, if this is the earlier assignment, perhaps corrected."""
    if not earlier.questions:
        return ""
    if earlier.seed and now.seed and earlier.seed != now.seed:
        return "its problems are other ones"
    before, after = set(earlier.common_notebooks), set(now.common_notebooks)
    if not before & after:
        return "it has other notebooks"
    if _is_the_same_work(earlier, now):
        return ""
    if _is_mostly_other_work(earlier, now):
        return "most of these submissions are of something else"
    differences = {
        "title": earlier.title != now.title,
        "notebooks": before != after,
        "column in the gradebook": bool(earlier.export) and _column(earlier) != _column(now),
    }
    changed = [what for what, differs in differences.items() if differs]
    has_the_same_problems = bool(now.seed) and now.seed == earlier.seed
    if not changed or (has_the_same_problems and len(changed) == 1):
        return ""
    return f"it differs in its {' and its '.join(changed)}, and in its submissions"


def _is_the_same_work(earlier: StoredGrading, now: StoredGrading) -> bool:
    before, after = ({(f.student.key, f.digest) for f in each.files} for each in (earlier, now))
    return 2 * len(before & after) > min(len(before), len(after))


def _is_mostly_other_work(earlier: StoredGrading, now: StoredGrading) -> bool:
    """A few late students who sent the wrong notebook are no new class."""
    notebooks = set(earlier.common_notebooks)
    files = [file for file in now.files if file.notebooks]
    fitting = [f for f in files if notebooks & set(f.notebooks) and f.seed in ("", now.seed)]
    n_fitting, n_now, n_before = (
        len(by_student(each)) for each in (fitting, files, earlier.all_files)
    )
    return 2 * n_fitting < n_now and 2 * n_now >= n_before


def _column(stored: StoredGrading) -> str:
    """The platform's id for it, or else its title."""
    title = stored.gradebook.title if stored.gradebook else ""
    with_id = re.search(r"(\|.+|\(\d+\))$", title)
    return with_id[0] if with_id else title
