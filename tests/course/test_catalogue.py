"""Chapters are found in whatever folder the catalogue is given."""

import pytest
from handing_in import rows, write
from nbformat.v4 import new_code_cell, new_notebook

from vi_helpers import hint
from vi_helpers.checking import CourseError
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.grading.grade import grade

SCHEME = """
from vi_helpers.checking import Choice, Formula, Mistake

NOTEBOOK = "sums"
EXERCISES = [
    Formula("shown", answer=0, points=0, hints=["An example has no number."]),
    Formula("two", answer=2, points=3, hints=["Try Exercise #pick first, for #1 or C#."]),
    Formula("four", answer=4, hints=[], mistakes=[Mistake(2, "That is Exercise #two.")]),
    Choice("pick", answer="a", options={"a": "As in Exercises #two and #four."}, hints=[]),
    Formula("extra", answer=9, optional=True, hints=[], remark="Not Exercise #four."),
]
"""


def course_of(folder, **schemes):
    write(folder, {f"chapters/{prefix}/exercises.py": text for prefix, text in schemes.items()})
    return Catalogue.found_in(folder / "chapters", folder / "notebooks")


def work(**answers):
    cells = [f'{name} = {value}\ncheck("own.{name}", {name})' for name, value in answers.items()]
    return new_notebook(cells=list(map(new_code_cell, ["from vi_helpers import check", *cells])))


def test_a_reference_by_name_becomes_that_exercises_number(tmp_path):
    two, four, pick, extra = course_of(tmp_path, own=SCHEME).chapter("own").exercises.values()
    assert two.hints == ["Try Exercise 3 first, for #1 or C#."]
    assert four.mistakes[0].why == "That is Exercise 1."
    assert pick.options == {"a": "As in Exercises 1 and 2."}
    assert extra.remark == "Not Exercise 2."
    assert "Put Exercises 4 and 5 in an array" in repr(hint("svi.global_step", 2))


@pytest.mark.parametrize(
    ("schemes", "why"),
    [
        ({"own": SCHEME.replace("#pick", "#pik")}, "own/exercises.py: two refers to #pik"),
        ({"own": SCHEME.replace('"four"', '"two"')}, "2 exercises are named 'two'"),
        ({"own": SCHEME.replace("NOTEBOOK", "NAME")}, "it must define NOTEBOOK"),
        (
            {"own": SCHEME.replace('answer="a"', 'answer="A"')},
            "pick: the answer 'A' is not one of a",
        ),
        ({"own": SCHEME.replace('{"a": "As', '{"a", "As')}, "`options` is a dictionary"),
        ({"my-own": SCHEME}, "as you would a Python variable"),
        ({"own": SCHEME, "copy": SCHEME}, 'copy and own both have NOTEBOOK = "sums"'),
    ],
)
def test_a_faulty_chapter_is_named_with_its_fault(tmp_path, schemes, why):
    with pytest.raises(CourseError, match=why):
        course_of(tmp_path, **schemes).assignment(["sums"])


@pytest.mark.long
def test_grading_takes_its_mark_schemes_from_the_course_that_it_is_handed(tmp_path):
    course = course_of(tmp_path, own=SCHEME)
    files = {
        "notebooks/sums.ipynb": work(two=..., four=..., pick=..., extra=...),
        "class/all.ipynb": work(two=2, four=4, pick='"a"', extra=9),
        "class/older.ipynb": work(two=2, four=2, pick='"a"'),
    }
    write(tmp_path, files)
    summary = grade(tmp_path / "class", tmp_path / "out", course, course.assignment(["sums"]))
    grades = rows(tmp_path / "out" / "grades.csv")
    assert summary[0] == "Assignment: sums (5 points)."
    assert [(row["status"], row["score"]) for row in grades] == [("graded", "5"), ("graded", "4")]
    assert "That is Exercise 1." in (tmp_path / "out/feedback/older.html").read_text("utf-8")


def test_grading_a_chapter_that_was_never_built_says_so(tmp_path):
    course = course_of(tmp_path, own=SCHEME)
    write(tmp_path, {"notebooks/other.ipynb": work(), "class/a.ipynb": work(two=2)})
    with pytest.raises(CourseError, match="sums has no students' copy"):
        grade(tmp_path / "class", tmp_path / "out", course, course.assignment(["sums"]))
