"""`vi-course paper`: an assignment's problems as exam papers to print, each with its worked key."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from vi_helpers.checking import CourseError, Problem, tex
from vi_helpers.course import saving
from vi_helpers.course.assignments import secrecy, seeds
from vi_helpers.course.assignments.assignment_file import AssignmentFile, read_assignment_file
from vi_helpers.course.assignments.seeds import SeedRecord
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.problems.families import Family, blaming, families_in
from vi_helpers.course.problems.line_breaks import with_line_breaks
from vi_helpers.course.problems.statement import EXACTLY, as_marks, marking_steps, on_paper, worked
from vi_helpers.course.problems.trial import try_families
from vi_helpers.course.problems.versions import answers_of, with_any_model, with_one_model
from vi_helpers.pages.page import templates

MOST_VERSIONS = 200
PAGE = re.compile(r"(?:paper|key)-(?P<version>[1-9][0-9]*)(?P<large>-large)?\.html")
OTHER_PROBLEMS = "The problems are not all as before. Do not mark an older paper from these keys."
SAME_MODEL = "The versions have the same models, and differ in their numbers."
ANY_MODEL = "The versions may differ in their models, as they were drawn with same_model = false."


def paper(
    file: Path, out: Path, course: Catalogue, n_versions: int = 1, large_print: bool = False
) -> list[str]:
    """Writes the papers and keys into `out`, and returns the lines of a summary."""
    if n_versions > MOST_VERSIONS:
        raise CourseError(f"--versions may be {MOST_VERSIONS} at most.")
    given = read_assignment_file(file, course, "paper")
    if not (sheet := given.course.sheet):
        raise CourseError(f'{file.name}: a paper is made of problems, as in problems = ["elbo"].')
    secrecy.refuse_handout(out, file)
    secrecy.refuse_book(file.parent)  # where its seed is kept
    own = [family for folder in given.course.own for family in families_in(folder)]
    lines = list(try_families(family for family in sheet.families if family in own))

    older = _pages_in(out)  # each is written again, or it would be left out of date
    n_versions = max([n_versions, *(int(page["version"]) for page in older)])
    large_print = large_print or any(page["large"] for page in older)
    drawn = [_versions(family, given.seed_record, n_versions) for family in sheet.families]
    points = [sheet.points(number) for number in sheet.numbers]
    pages = {name: page.encode() for name, page in _pages(given, drawn, points, large_print)}

    before = seeds.kept_for(file, "paper")
    has_changed = _draws_otherwise(before, given.seed_record) if before else bool(older)
    seeds.keep(file, "paper", given.seed_record)
    saving.save_all(out, pages)
    families = ", ".join(given.terms.problems)
    lines.append(f"{given.terms.title}: {as_marks(_total(points))}, drawn from {families}.")
    lines += _summary(given, out, n_versions, large_print)
    lines += _alike(drawn)
    return [*lines, OTHER_PROBLEMS] if has_changed else lines


def _pages_in(out: Path) -> list[re.Match[str]]:
    pages = [PAGE.fullmatch(path.name) for path in out.glob("*.html")]
    return [page for page in pages if page and int(page["version"]) <= MOST_VERSIONS]


def _versions(family: Family, record: SeedRecord, n_versions: int) -> list[Problem]:
    versions = with_one_model if record.same_model else with_any_model
    with blaming(family, f"{family.name}, as drawn for this assignment"):
        return list(islice(versions(family, record.seed), n_versions))


def _pages(
    given: AssignmentFile,
    drawn: list[list[Problem]],
    points: list[dict[str, float]],
    large_print: bool,
) -> Iterator[tuple[str, str]]:
    """Each file's name and text. `drawn` has the versions of each problem."""
    environment = templates("vi_helpers.course.assignments")
    environment.globals |= {"title": given.terms.title, "notices": given.notices}
    environment.globals |= {"total": _total(points), "exactly": EXACTLY}
    environment.globals |= {"marks": as_marks, "marking_steps": marking_steps}
    environment.globals |= {"worked": worked, "tex": tex, "on_paper": on_paper}
    template = environment.get_template
    for version, problems in enumerate(zip(*drawn, strict=True), start=1):
        values = {"version": version, "problems": list(zip(problems, points, strict=True))}
        yield f"paper-{version}.html", template("paper.html").render(values)
        yield f"key-{version}.html", template("key.html").render(values)
        if large_print:
            large = template("large.html").render(values)
            yield f"paper-{version}-large.html", with_line_breaks(large)


def _total(points: list[dict[str, float]]) -> float:
    return sum(sum(parts.values()) for parts in points)


def _draws_otherwise(before: SeedRecord, now: SeedRecord) -> bool:
    is_edited = not before.fingerprints.items() <= now.fingerprints.items()
    return is_edited or before.families != now.families


def _summary(given: AssignmentFile, out: Path, n_versions: int, large_print: bool) -> Iterator[str]:
    last = "" if n_versions == 1 else f" to paper-{n_versions}.html"
    yield f"Wrote paper-1.html{last} in {out}. Print them from a browser. Keys are beside them."
    if large_print:
        yield "Each is in large print too, as in paper-1-large.html. It has the same key."
    if n_versions > 1:
        yield SAME_MODEL if given.seed_record.same_model else ANY_MODEL
    seed_file = seeds.path_beside(given.path)
    yield f"Keep {seed_file} to yourself. With it, this writes the same papers again."
    if len(given.assignment.notebooks) > 1:
        yield "The file's notebooks are not on the paper, which has only its problems."


def _alike(drawn: list[list[Problem]]) -> Iterator[str]:
    for number, problems in enumerate(drawn, start=1):
        versions = defaultdict(list)
        for version, problem in enumerate(problems, start=1):
            versions[answers_of(problem)].append(str(version))
        if alike := [" = ".join(each) for each in versions.values() if len(each) > 1]:
            why = f"Problem {number} has too few sets of numbers"
            yield f"{why}, so these versions of it are alike: {', '.join(alike)}."
