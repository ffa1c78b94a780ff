"""`vi-course`: parses arguments, and calls the rest of the package."""

import argparse
import io
import math
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from vi_helpers import terminal
from vi_helpers.checking import CourseError
from vi_helpers.course import working_folder
from vi_helpers.course.catalogue import installed

FOR_THE_BOOK = ("sphinx", "myst_nb", "sphinx_book_theme", "platformdirs")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    split = words.index("--") if "--" in words else len(words)
    arguments = _parser().parse_args(words[:split] or ["lab"])
    arguments.jupyter = words[split + 1 :]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors=terminal.SPELL_OUT)
    try:
        arguments.run(arguments)
    except (CourseError, OSError) as problem:
        print(f"vi-course: {problem}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("vi-course: interrupted.", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vi-course", description="A course on variational inference. Alone, this runs `lab`."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    lab = commands.add_parser("lab", help="open the course in JupyterLab")
    lab.epilog = "Anything after -- goes to JupyterLab, as in: vi-course lab -- --port 9000"
    init = commands.add_parser("init", help="copy the notebooks into a folder, overwriting nothing")
    update = commands.add_parser("update", help="bring your notebooks up to date, answers and all")
    for command, run in [(lab, _lab), (init, _init), (update, _update)]:
        command.add_argument(
            "dir",
            nargs="?",
            type=Path,
            default="my-course",
            metavar="DIR",
            help="default: my-course",
        )
        command.set_defaults(run=run)

    check = commands.add_parser("check", help="see what the grader will find in your notebook")
    check.description = "Runs the saved notebook's code as the grader would, and reports its marks."
    option = check.add_argument
    option("notebook", type=Path, metavar="NOTEBOOK", help="your saved .ipynb file")
    option("--timeout", type=_positive(float), default=30, metavar="S", help="a cell; default: 30")
    check.set_defaults(run=_check)

    assign = commands.add_parser("assign", help="write what to hand out for an assignment file")
    paper = commands.add_parser("paper", help="write its problems as exam papers, with their keys")
    for command, run in [(assign, _assign), (paper, _paper)]:
        command.add_argument("file", type=Path, metavar="FILE", help="the assignment, in TOML")
        command.add_argument("--out", type=Path, required=True, metavar="DIR", help="where it goes")
        command.set_defaults(run=run)
    paper.add_argument("--versions", type=_positive(int), default=1, metavar="N", help="default: 1")
    paper.add_argument("--large-print", action="store_true", help="also write each paper at 18 pt")

    slides = commands.add_parser("slides", help="write a lecture as a page to present or print")
    slides.description = "The page needs no network. A lecture saved without its figures is run."
    option = slides.add_argument
    option("notebook", type=Path, metavar="NOTEBOOK", help="the lecture's .ipynb file")
    option("--out", type=Path, required=True, metavar="FILE", help="the .html file to write")
    option("--notes", action="store_true", help="print the speaker's notes under each slide")
    slides.set_defaults(run=_slides)

    book = commands.add_parser("book", help="write the course as a site, to read and work online")
    book.description = "It needs a checkout of the course, the extra [book], and npm."
    book.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the site goes")
    book.add_argument("--term", type=Path, metavar="FILE", help="your weeks, in TOML")
    book.set_defaults(run=_book)

    new = commands.add_parser("new", help="start a chapter of your own")
    new.add_argument("name", type=Path, metavar="NAME", help="its folder, which begins each id")
    new.set_defaults(run=_new)

    build = commands.add_parser("build", help="run solutions/, and write the students' notebooks/")
    names = "a chapter of your own, or in a checkout how a notebook's name starts"
    build.add_argument("names", nargs="*", metavar="NAME", help=names)
    build.add_argument("--check", action="store_true", help="only fail if notebooks/ is stale")
    build.set_defaults(run=_build)

    grade = commands.add_parser("grade", help="mark a class, with feedback and a report")
    option = grade.add_argument
    option("submissions", type=Path, metavar="SUBMISSIONS", help="a notebook, a folder or a zip")
    option("--out", type=Path, required=True, metavar="DIR", help="where the results go")
    either = grade.add_mutually_exclusive_group().add_argument
    either("--assignment", type=Path, metavar="FILE", help="the file that `assign` was given")
    either("--notebooks", nargs="+", default=[], metavar="NAME", help="default: all handed in")
    option("--gradebook", type=Path, metavar="EXPORT.csv", help="the export to fill in")
    option("--column", metavar="TITLE", help="the gradebook's column for these scores")
    option("--raw", action="store_true", help="do not scale the points to that column's maximum")
    option("--jobs", type=_positive(int), metavar="N", help="default: one for each core")
    option("--timeout", type=_positive(float), default=30, metavar="S", help="a cell; default: 30")
    option("--no-sandbox", action="store_true", help="run students' code with your own rights")
    grade.set_defaults(run=_grade)

    mark = commands.add_parser("mark", help="mark written answers and settle reviews, in a page")
    option = mark.add_argument
    option("dir", type=Path, metavar="DIR", help="the --out of `grade`, or a copy of it")
    option("--marker", metavar="NAME", help="saves to written-NAME.csv; default: your login")
    option("--no-browser", action="store_true", help="only print the page's address")
    option("--port", type=_port, metavar="N", help="default: one that follows from DIR")
    mark.set_defaults(run=_mark)

    example = commands.add_parser("example", help="write a synthetic class to try `grade` on")
    example.add_argument("dir", nargs="?", type=Path, default="example-class", metavar="DIR")
    example.set_defaults(run=_example)
    return parser


def _positive(kind: type) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"{text} is not a finite number above zero")
        return kind(text)

    return number


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**16:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1 to 65535")
    return int(text)


def _init(arguments: argparse.Namespace) -> None:
    from vi_helpers.course.update import update_notice

    added = working_folder.init(arguments.dir, installed())
    print(f"Notebooks added to {arguments.dir}: {len(added)}. Any already there are untouched.")
    if line := update_notice(arguments.dir, installed()):
        print(line)


def _update(arguments: argparse.Namespace) -> None:
    from vi_helpers.course.update import update

    print(*update(arguments.dir, installed()), sep="\n")


def _lab(arguments: argparse.Namespace) -> None:
    _init(arguments)
    working_folder.lab(arguments.dir, arguments.jupyter)


def _check(arguments: argparse.Namespace) -> None:
    from vi_helpers.grading.preview import preview

    print(*preview(arguments.notebook, installed(), arguments.timeout), sep="\n")


def _build(arguments: argparse.Namespace) -> None:
    from vi_helpers.course.authoring import build

    stale = []
    for checkout, assignment in build.chosen(Path.cwd(), arguments.names, installed()).items():
        if arguments.check:
            stale += build.stale(checkout, assignment)
            stale += [] if arguments.names else build.orphans(checkout)
        else:
            for line in build.build(checkout, assignment):
                print(line)
    if stale:
        raise CourseError(f"Out of date: {', '.join(stale)}. Run `vi-course build`.")
    if arguments.check:
        print("notebooks/ is up to date.")


def _assign(arguments: argparse.Namespace) -> None:
    from vi_helpers.course.assignments.handout import assign

    print(*assign(arguments.file, arguments.out, installed()), sep="\n")


def _paper(arguments: argparse.Namespace) -> None:
    from vi_helpers.course.assignments.paper import paper

    file, out = arguments.file, arguments.out
    print(*paper(file, out, installed(), arguments.versions, arguments.large_print), sep="\n")


def _slides(arguments: argparse.Namespace) -> None:
    from vi_helpers.course.authoring.slides import export

    for line in export(arguments.notebook, arguments.out, arguments.notes):
        print(line, flush=True)


def _book(arguments: argparse.Namespace) -> None:
    if missing := [name for name in FOR_THE_BOOK if not find_spec(name)]:
        todo = 'In a checkout of the course, run: pip install --editable ".[book]"'
        raise CourseError(f"The book needs {missing[0]}, which is not installed. {todo}")
    from vi_helpers.book.build import book

    for line in book(arguments.out, arguments.term, installed()):
        print(line, flush=True)


def _new(arguments: argparse.Namespace) -> None:
    from vi_helpers.course.authoring.own_chapter import new

    print(*new(arguments.name, installed()), sep="\n")


def _grade(arguments: argparse.Namespace) -> None:
    from vi_helpers.course.assignments.assignment_file import read_assignment_file
    from vi_helpers.course.assignments.secrecy import refuse_handout
    from vi_helpers.grading.grade import grade

    if bool(arguments.gradebook) != bool(arguments.column):
        raise CourseError("--gradebook and --column go together: the file, and the column to fill.")
    if arguments.raw and not arguments.gradebook:
        raise CourseError("--raw is about upload.csv, which needs --gradebook and --column.")
    refuse_handout(arguments.out, arguments.submissions, *filter(None, [arguments.assignment]))
    course = installed()
    chosen = [course.notebook_named(name) for name in arguments.notebooks]
    assignment = course.assignment(chosen) if chosen else None
    if arguments.assignment:
        given = read_assignment_file(arguments.assignment, course, "assign", may_draw=False)
        course, assignment = given.course, given.assignment
    summary = grade(
        arguments.submissions,
        arguments.out,
        course,
        assignment,
        gradebook=arguments.gradebook,
        column=arguments.column,
        raw=arguments.raw,
        jobs=arguments.jobs,
        timeout=arguments.timeout,
        confined=not arguments.no_sandbox,
    )
    print(*summary, sep="\n")


def _mark(arguments: argparse.Namespace) -> None:
    from vi_helpers.grading.marking_page.server import serve

    opens_a_browser = not arguments.no_browser
    summary = serve(arguments.dir, arguments.marker, installed(), opens_a_browser, arguments.port)
    print(*summary, sep="\n")


def _example(arguments: argparse.Namespace) -> None:
    from vi_helpers.grading.example import write_example
    from vi_helpers.grading.example_week import write_week
    from vi_helpers.grading.run.sandbox import Sandbox

    submissions, gradebook = write_example(arguments.dir, installed())
    week = arguments.dir / "week3"
    file, weeks_work, weeks_gradebook = write_week(week, installed())
    print("Wrote two synthetic classes: no real student made these files.")
    unconfined = ["--no-sandbox"] if Sandbox(private=[]).why_unavailable() else []
    if unconfined:
        print("There is no sandbox here. These commands have --no-sandbox, as the code is our own.")
    print(f"One did the assignment in {file}, with a problem for each student. To grade it:")
    words = [weeks_work, "--assignment", file, "--out", week / "results"]
    words += ["--gradebook", weeks_gradebook, "--column", "Week 3", *unconfined]
    print(working_folder.program(), "grade", *map(working_folder.quoted, words))
    print("The other did notebook 03 as it comes. To grade that:")
    words = [submissions, "--out", arguments.dir / "results", "--gradebook", gradebook]
    words += ["--column", "Mean field", *unconfined]
    print(working_folder.program(), "grade", *map(working_folder.quoted, words))
