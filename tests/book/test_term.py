"""A term file, its seeds, and the folder of `--out`. A few lines stand in for Sphinx's pages."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from assigning import refusal

from vi_helpers import cli
from vi_helpers.book import build, registries
from vi_helpers.book.term import Reading, read_term
from vi_helpers.checking import CourseError
from vi_helpers.course.assignments.assignment_file import read_assignment_file
from vi_helpers.course.catalogue import installed

WRITE_SITE = build.write_site
TERM = """title = "Spring"
[[weeks]]
title = "The bound"
date = 2027-01-11
readings = ["02", "mean_field", "lecture", { text = "Notes", url = "https://example.org" }]
assignment = "week1.toml"
[[weeks]]
title = "Mean field"
assignment = "week2.toml"
"""
BOOK = ["book", "--out", "site", "--term", "term.toml"]


def stand_in(site, pages, term, own, course):
    site.mkdir()
    (site / "index.html").write_text(term.title)
    for name, given in term.assignments.items():
        (site / f"assignment-{name}.html").write_text(given.terms.seed)
    yield from ()


@pytest.fixture(autouse=True)
def instructors_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr(build, "write_site", stand_in)
    Path("term.toml").write_text(TERM)
    Path("week1.toml").write_text('title = "One"\nproblems = ["elbo"]\n')
    Path("week2.toml").write_text('title = "Two"\nnotebooks = ["03"]\n')


def edit(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new))


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refusal_with_nothing_written(capsys, words=BOOK):
    before = everything()
    said = refusal(capsys, *words)
    assert everything() == before
    return said


def test_a_week_has_its_date_readings_and_assignment():
    first, second = read_term(Path("term.toml"), installed()).weeks
    assert (first.date, second.date) == ("Monday 11 January 2027", "")
    assert first.readings == [
        Reading("02_kl_and_elbo"),
        Reading("03_gaussian_mean_field"),
        Reading("lecture"),
        Reading(text="Notes", url="https://example.org"),
    ]
    assert second.homework.assignment.notebooks == ("03_gaussian_mean_field",)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('title = "Spring"', 'titel = "Spring"', "no key 'titel'. The closest is 'title'"),
        ('title = "Spring"', "", "term.toml: it needs a title"),
        ('title = "Spring"', "title = 2027", "write `title` in this form"),
        ('title = "Spring"', "title = “Spring”", "not valid TOML"),
        ("[[weeks]]", "[[week]]", "no key 'week'. The closest is 'weeks'"),
        (TERM, 'title = "Spring"', "it has no weeks"),
        (TERM, 'title = "Spring"\nweeks = ["One"]', "write `weeks` in this form"),
        ('title = "Mean field"', "", "week 2: it needs a title"),
        ("readings", "reading", "week 1: there is no key 'reading'. The closest is 'readings'"),
        ("2027-01-11", "11", "write `date` in this form"),
        ('"02"', "2", "write `readings` in this form"),
        ('"02"', '"0"', "'0' is not one notebook's name"),
        ('"lecture"', '"lectur"', "The closest is 'lecture'"),
        ('"lecture"', '"Bishop, chapter 10"', '{ text = "…" }'),
        ("url =", "link =", "no key 'link'"),
        ("https://example.org", "javascript:alert(1)", "is no web address"),
        ('"week2.toml"', '["week2.toml"]', "write `assignment` in this form"),
        ("week2.toml", "week22.toml", "no assignment file week22.toml. The closest is 'week2"),
        ("week2.toml", "week1.toml", "weeks 1 and 2 both have an assignment named week1"),
    ],
)
def test_a_fault_in_the_term_is_named_and_nothing_is_written(capsys, old, new, message):
    edit("term.toml", old, new)
    assert message in refusal_with_nothing_written(capsys)


def test_a_missing_term_and_a_fault_in_an_assignment_are_named(capsys):
    said = refusal_with_nothing_written(capsys, [*BOOK[:-1], "trem.toml"])
    assert "no term file trem.toml. The closest is 'term.toml'" in said
    edit("week2.toml", "notebooks", "notebook")
    assert "week 2: week2.toml: there is no key 'notebook'" in refusal_with_nothing_written(capsys)


@pytest.mark.parametrize(
    ("name", "message"), [("more/WEEK1.toml", "both have"), ("week #2.toml", "Rename it")]
)
def test_an_assignments_name_must_do_for_a_page(capsys, name, message):
    Path("more").mkdir()
    shutil.copy("week2.toml", name)
    edit("term.toml", "week2.toml", name)
    assert message in refusal_with_nothing_written(capsys)


@pytest.mark.parametrize(
    "line", ["date = 2027-05-01", "duration = 90", 'permitted = ""', "same_model = true"]
)
def test_a_file_with_an_exams_key_is_refused(capsys, line):
    edit("week1.toml", "problems", f"{line}\nproblems")
    assert "week1.toml is an exam" in refusal_with_nothing_written(capsys)


def test_a_file_that_papers_were_drawn_from_is_refused(capsys):
    assert cli.main(["paper", "week1.toml", "--out", "exam"]) == 0
    assert "`vi-course paper` has drawn" in refusal_with_nothing_written(capsys)


def test_the_seed_is_drawn_once_and_is_the_one_that_assign_and_grade_use(capsys):
    assert cli.main(BOOK) == 0
    assert "wrote week1.seed.json" in capsys.readouterr().out
    seed, first = Path("site/assignment-week1.html").read_text(), everything()
    assert cli.main(BOOK) == 0
    assert "seed" not in capsys.readouterr().out
    assert everything() == first
    graded = read_assignment_file(Path("week1.toml"), installed(), "assign", may_draw=False)
    assert graded.terms.seed == seed != ""
    assert cli.main(["assign", "week1.toml", "--out", "handout"]) == 0
    assert seed in Path("handout/week1_problems.ipynb").read_text("utf-8")


def test_an_automatic_build_needs_the_seed_file_to_be_there_and_up_to_date(capsys, monkeypatch):
    monkeypatch.setenv("CI", "true")
    assert "week1.seed.json is missing" in refusal_with_nothing_written(capsys)
    assert cli.main(["assign", "week1.toml", "--out", "handout"]) == 0
    assert cli.main(BOOK) == 0
    seed = json.loads(Path("week1.seed.json").read_text())["assign"]["seed"]
    assert Path("site/assignment-week1.html").read_text() == seed
    edit("week1.toml", '"elbo"', '"elbo", "mean_field"')
    assert "out of date" in refusal_with_nothing_written(capsys)


def test_a_failed_build_leaves_the_earlier_site_and_writes_no_seed(capsys, monkeypatch):
    def fails_late(*arguments):
        yield from stand_in(*arguments)
        raise CourseError("A page has a fault.")

    assert cli.main(BOOK) == 0
    edit("week2.toml", 'notebooks = ["03"]', 'problems = ["mean_field"]')
    monkeypatch.setattr(build, "write_site", fails_late)
    assert "A page has a fault" in refusal_with_nothing_written(capsys)


def test_rebuilding_removes_an_assignments_page_and_keeps_the_hosts_files():
    assert cli.main(BOOK) == 0
    Path("site/.git").mkdir()
    for name in ("site/.git/HEAD", "site/CNAME"):
        Path(name).write_text("theirs")
    edit("term.toml", 'assignment = "week2.toml"', "")
    assert cli.main(BOOK) == 0
    assert {path.name for path in Path("site").glob("*.html")} == {
        "index.html",
        "assignment-week1.html",
    }
    assert Path("site/.git/HEAD").read_text() == Path("site/CNAME").read_text() == "theirs"


@pytest.mark.parametrize(("is_a_book", "name"), [(False, "index.html"), (True, "key-1.html")])
def test_a_folder_with_someones_own_file_is_refused(capsys, is_a_book, name):
    Path("site").mkdir()
    assert not is_a_book or cli.main(BOOK) == 0
    Path("site", name).write_text("mine")
    assert name in refusal_with_nothing_written(capsys)


def test_a_list_of_files_cannot_remove_one_outside_the_book():
    assert cli.main(BOOK) == 0
    edit("site/.vi-book.json", '"index.html"', '"index.html", "../week2.toml"')
    assert cli.main(BOOK) == 0
    assert Path("week2.toml").exists()


@pytest.mark.parametrize(("out", "message"), [(".", "holds term.toml"), ("week1.toml", "a file")])
def test_out_may_not_hold_the_instructors_files(capsys, out, message):
    words = ["book", "--out", out, "--term", "term.toml"]
    assert message in refusal_with_nothing_written(capsys, words)


@pytest.mark.parametrize(
    "command",
    [
        "paper final.toml --out site/exam",
        "paper site/final.toml --out exam",
        "grade final.toml --out site/marks --no-sandbox",
    ],
)
def test_nothing_secret_is_written_inside_a_book(capsys, command):
    assert cli.main(BOOK) == 0
    for name in ("final.toml", "site/final.toml"):
        shutil.copy("week1.toml", name)
    assert "is a book that is published" in refusal_with_nothing_written(capsys, command.split())


def test_an_own_chapter_must_have_been_built(capsys):
    assert cli.main(["new", "coins"]) == 0
    edit("week2.toml", 'notebooks = ["03"]', 'chapters = ["coins"]')
    assert "coins has not been built" in refusal_with_nothing_written(capsys)


def test_what_the_build_needs_is_named(capsys, monkeypatch, tmp_path):
    with pytest.raises(CourseError, match="In a checkout of the course"):
        next(build.book(Path("site"), None, replace(installed(), notebooks=tmp_path / "notebooks")))
    monkeypatch.setattr(build, "write_site", WRITE_SITE)
    monkeypatch.setattr(registries.shutil, "which", lambda name: None)
    assert "Install Node.js" in refusal_with_nothing_written(capsys)
    monkeypatch.setattr(cli, "find_spec", lambda name: None)
    assert '".[book]"' in refusal_with_nothing_written(capsys)


@pytest.mark.parametrize("route", ["classical", "modern", "graduate"])
def test_a_shipped_term_is_the_route_that_the_manual_gives(checkout, route):
    manual = (checkout / "docs" / "teaching.md").read_text("utf-8")
    tables = [
        manual.partition(f"# {heading}\n")[2].partition("\n#")[0]
        for heading in ("Twelve weeks", f"The {route} route")
    ]
    rows = re.findall(r"^\| \d+ \|(.*)\|(.*)\|$", "".join(tables), re.M)
    weeks = read_term(checkout / "terms" / route / "term.toml", installed()).weeks
    assert len(rows) == 12
    for week, (in_class, homework) in zip(weeks, rows, strict=True):
        assigned = week.homework.assignment.notebooks if week.homework else []
        assert [name[:2] for name in assigned] == re.findall(r"\d\d", homework)
        read = {each.notebook[:2] for each in week.readings if each.notebook[:2].isdigit()}
        assert read == set(re.findall(r"\d\d", in_class + homework))


def test_the_manuals_example_is_a_term(checkout):
    manual = (checkout / "docs" / "book.md").read_text("utf-8")
    Path("term.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.S)[1])
    shutil.copy("week2.toml", "week3.toml")
    assert cli.main(BOOK) == 0
