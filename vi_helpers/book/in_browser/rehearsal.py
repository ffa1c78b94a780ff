"""Tries the chapters in the working folder without the packages that a browser lacks.

The book's build runs this as a program, so that an instructor learns of such a package before the
students do. Its arguments are the packages that a browser has.
"""

import sys
from importlib.metadata import packages_distributions

from vi_helpers.book.in_browser import scipy_stand_in


def rehearse() -> None:
    from vi_helpers.book.in_browser.chapters import course
    from vi_helpers.checking import Function
    from vi_helpers.course.problems.families import blaming, families_in

    for folder in course().own:
        for key, exercise in course().chapter(folder.name).exercises.items():
            seen = exercise.observe(exercise.answer) if isinstance(exercise, Function) else {}
            if seen.get("obstructed"):
                sys.exit(f"{key}: {seen['message']}")
        for family in families_in(folder):
            with blaming(family, family.name):
                family.numbered(1)


if __name__ == "__main__":
    lacking = packages_distributions().keys() - {*sys.argv[1:], *sys.stdlib_module_names}
    sys.modules.update(dict.fromkeys(lacking - sys.modules.keys()))  # type: ignore[arg-type]
    scipy_stand_in.install()
    try:
        rehearse()
    except ValueError as problem:
        sys.exit(str(problem))
