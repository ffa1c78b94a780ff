"""`vi-course paper`: an assignment's problems as exam papers to print, each with its worked key."""

from collections.abc import Iterator
from pathlib import Path

from vi_helpers.checking import CourseError, Problem, tex
from vi_helpers.course import saving
from vi_helpers.course.assignments import secrecy, seeds
from vi_helpers.course.assignments.assignment_file import read_assignment_file
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.problems.families import families_in
from vi_helpers.course.problems.sheet import Sheet
from vi_helpers.course.problems.statement import EXACTLY, as_marks, on_paper, worked
from vi_helpers.course.problems.trial import try_families
from vi_helpers.pages.page import templates

MOST_VERSIONS = 200
MOST_TRIES = 100


def paper(file: Path, out: Path, course: Catalogue, n_versions: int = 1) -> list[str]:
    """Writes the papers and keys into `out`, and returns the lines of a summary."""
    if n_versions > MOST_VERSIONS:
        raise CourseError(f"--versions may be {MOST_VERSIONS} at most.")
    given = read_assignment_file(file, course, "paper")
    if not (sheet := given.course.sheet):
        raise CourseError(f'{file.name}: a paper is made of problems, as in problems = ["elbo"].')
    secrecy.refuse_handout(out, file)
    own = [family for folder in given.course.own for family in families_in(folder)]
    lines = list(try_families(family for family in sheet.families if family in own))
    while (out / f"paper-{n_versions + 1}.html").exists():  # or it would be left out of date
        n_versions += 1
    points = [sheet.points(number) for number in sheet.numbers]
    total = sum(sum(parts.values()) for parts in points)
    environment = templates("vi_helpers.course.assignments")
    environment.globals |= {"title": given.terms.title, "total": total, "exactly": EXACTLY}
    environment.globals |= {"marks": as_marks, "worked": worked, "tex": tex, "on_paper": on_paper}

    pages = {}
    drawn = [list(_versions(sheet, number, n_versions)) for number in sheet.numbers]
    for version, problems in enumerate(zip(*drawn, strict=True), start=1):
        for kind in ("paper", "key"):
            template = environment.get_template(f"{kind}.html")
            page = template.render(
                version=version, problems=list(zip(problems, points, strict=True))
            )
            pages[f"{kind}-{version}.html"] = page.encode()

    seeds.keep(file, "paper", given.seed_record)
    saving.save_all(out, pages)
    last = "" if n_versions == 1 else f" to paper-{n_versions}.html"
    lines += [
        f"{given.terms.title}: {as_marks(total)}, drawn from {', '.join(given.terms.problems)}.",
        f"Wrote paper-1.html{last} in {out}. Print them from a browser. Keys are beside them.",
        f"Keep {seeds.path_beside(file)} to yourself. With it, this writes the same papers again.",
    ]
    if len(given.assignment.notebooks) > 1:
        lines.append("The file's notebooks are not on the paper, which has only its problems.")
    return lines


def _versions(sheet: Sheet, number: int, n_versions: int) -> Iterator[Problem]:
    """No two are the same, unless the family is too small for that."""
    seen: set[str] = set()
    for version in range(1, n_versions + 1):
        for attempt in range(MOST_TRIES):
            problem = sheet.problem(number, f"version {version} {attempt}")
            answers = str([part.answer for part in problem.parts])
            if answers not in seen:
                break
        seen.add(answers)
        yield problem
