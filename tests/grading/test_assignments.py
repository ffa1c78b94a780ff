"""Grading by an assignment file: its terms, each student's draw, and whose work it is."""

import os
import random
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from assigning import LAB, SHEET, Week, refusal
from handing_in import LABEL, edited, grade, notebook, position, rows, type_in, without, write
from nbformat.v4 import new_code_cell, new_output

from vi_helpers.grading.example import RIGHT, filled_in
from vi_helpers.grading.example_week import known_mistakes, right_answers, worked_sheet
from vi_helpers.grading.marking_page.session import FormInput, MarkerSession
from vi_helpers.grading.publish.outputs import publish

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("each_notebook_runs_once")]
PROBLEM = 'problems = ["mean_field.noisy_sum"]\n'
TERMS = 'notebooks = ["03"]\ndrop = ["mean_field.gap"]\npoints = { "mean_field.sweep" = 3 }\n'
PARTS = {"part_1a": 2, "part_1b": 3, "part_1c": 2, "part_1d": 2, "part_1e": 1}
WORDS = ["the", "log", "joint", "is", "quadratic", "so", "each", "factor", "stays", "normal"]


def essay(rng):
    return f"{LABEL}\n\n{' '.join(rng.choices(WORDS, k=40))}"


@pytest.mark.parametrize("size", [21, pytest.param(120, marks=pytest.mark.long)])
def test_a_class_gets_its_marks_and_only_the_planted_copies_and_ids_go_to_review(
    size, checkout, tmp_path
):
    week, rng = Week(tmp_path, TERMS + PROBLEM), random.Random(0)
    sheet, blank = week.sheet, week.handed_out(SHEET)
    ids = [str(1000 + k) for k in range(size)]
    typed, essays = {each: each for each in ids}, {each: essay(rng) for each in ids}
    typed |= {"1001": "1000", "1007": "9999"}
    essays["1004"] = essays["1003"].upper().replace(LABEL.upper(), LABEL) + "!"
    essays["1010"] = essays["1011"] = f"{LABEL} The log joint is quadratic."

    files, expected, wrong, hopeless = {}, {}, {}, {}
    for student in ids:
        right, slips = right_answers(sheet, typed[student]), known_mistakes(sheet, typed[student])
        kinds = {
            name: rng.choices(
                [right[name], slips[name], f"97 ({right[name]})", "..."], [5, 2, 2, 1]
            )[0]
            for name in PARTS
        }
        answers = right_answers(sheet, "1020") if student == "1002" else kinds
        expected[student] = 14 + sum(PARTS[name] for name in PARTS if answers[name] == right[name])
        wrong[student] = [name for name in PARTS if answers[name] != right[name]]
        hopeless[student] = [name for name in PARTS if answers[name] == "..."]
        hopeless[student] += [name for name in ("part_1a", "part_1b") if answers[name][:2] == "97"]
        lab = filled_in(week.handed_out(LAB), RIGHT | {"explain": essays[student]})
        files[f"s{student}_{student}_1_{LAB}"] = lab
        files[f"s{student}_{student}_2_{SHEET}"] = worked_sheet(blank, typed[student], answers)
    solution = (checkout / "solutions" / LAB).read_text("utf-8")
    files[f"s1005_1005_1_{LAB}"] = solution
    files[f"s1006_1006_1_{LAB}"] = re.sub(r"(<!-- )?### \w+ SOLUTION( -->)?", "", solution)
    export = "Student,ID,Week 3 (1)\n" + "".join(f"s{each},{each},\n" for each in ids)
    write(tmp_path / "class", files), write(tmp_path, {"export.csv": export})

    options = ["--assignment", week.file, "--gradebook", tmp_path / "export.csv"]
    marks = grade(tmp_path / "class", tmp_path / "out", *options, "--column", "Week 3")
    for student, row in marks.items():  # a wrong part may earn a share, which other tests pin
        shares = sum(float(row[f"problems.{name}"]) for name in wrong[student])
        assert float(row["score"]) == expected[student] + shares
        assert all(row[f"problems.{name}"] == "0" for name in hopeless[student])
    assert {row["max_score"] for row in marks.values()} == {"26"}
    reviews = {key: row["notes"] for key, row in marks.items() if row["status"] == "review"}
    causes = {
        "1000": "the problems of s1001 (1001) are also drawn for the id 1000",
        "1001": "the id 1000, which is not in this student's row",
        "1002": "wrong for this student's problems, and right for those of s1020",
        "1003": "mean_field.explain is the same as that of s1004",
        "1004": "mean_field.explain is the same as that of s1003",
        "1005": "lines of the published solution",
        "1006": "lines of the published solution",
        "1007": "the id 9999, which is not in this student's row",
    }
    assert reviews.keys() == causes.keys()
    assert all(causes[student] in reviews[student] for student in causes)
    assert rows(tmp_path / "out" / "upload.csv") == []
    type_in(tmp_path / "out" / "written.csv", points="2")
    publish(tmp_path / "out")
    assert len(rows(tmp_path / "out" / "upload.csv")) == size - len(causes)

    feedback = (tmp_path / "out" / "feedback" / "s1002-1002.html").read_text("utf-8")
    assert "s1020" not in feedback and feedback.count("Two hidden causes and some noise") == 1
    session = MarkerSession(tmp_path / "out", "ada")
    result = session.class_results.students["1002"]
    session.decide(result, *result.reviews, FormInput("", ["stand"], "", []))
    week.edit("Week 3", "Week three")
    again = grade(tmp_path / "class", tmp_path / "out", "--assignment", week.file)
    assert (again["1002"]["status"], again["1003"]["status"]) == ("graded", "review")


def test_the_files_terms_count_and_not_a_students(tmp_path):
    week = Week(tmp_path, TERMS.replace(" }", ', "mean_field.derive_fixed_point" = 0.5 }'))
    greedy = edited('sweep": 3', 'sweep": 30', filled_in(week.handed_out(LAB), RIGHT))
    deleted = without(
        "gap = ", '"mean_field.gap", gap', work=filled_in(week.handed_out(LAB), RIGHT)
    )
    work = {"greedy.ipynb": greedy, "deleted.ipynb": deleted, "own_copy.ipynb": notebook()}
    marks = grade(write(tmp_path / "class", work), tmp_path / "out", "--assignment", week.file)
    outcomes = {(row["status"], row["score"], row["max_score"]) for row in marks.values()}
    assert outcomes == {("unmarked", "14", "16.5")}

    type_in(tmp_path / "out" / "written.csv", points="2")
    week.edit('drop = ["mean_field.gap"]', 'drop = ["mean_field.gap", "mean_field.mean"]')
    marks = grade(tmp_path / "class", tmp_path / "out", "--assignment", week.file)
    assert {(row["score"], row["max_score"]) for row in marks.values()} == {("15", "15.5")}


def test_a_sheet_that_may_be_of_another_draw_is_never_simply_wrong(tmp_path):
    week = Week(tmp_path, PROBLEM)
    sheet, blank = week.sheet, week.handed_out(SHEET)

    def work(student_id, **changes):
        return worked_sheet(blank, student_id, right_answers(sheet, student_id) | changes)

    retyped = edited('"22"', '"23"', work("22"))
    shown = new_output("display_data", {"text/plain": "Drawn for the id `22`.\n\n### Problem 1"})
    retyped.cells[position(retyped, "problem_1 =")].outputs = [shown]
    inline = without("part_1e", work=work("28"))
    answer = right_answers(sheet, "28")["part_1e"]
    inline.cells.append(new_code_cell(f'problem_1.check("e", r"{answer}")'))
    ratio = sheet.formulas("25")["problems.part_1e"].answer
    handed_in = {
        "no_id": (edited('"21"', '""', work("21")), "no student id is typed"),
        "retyped": (retyped, "the id is 23, but the problem may have been drawn for 22"),
        "last_weeks": (edited("0123456789", "9876543210", work("24")), "not this assignment's"),
        "rounded": (work("25", part_1e=f"{float(ratio) + 1e-3:.3f}"), "a decimal near the answer"),
        "unreadable": (work("26", part_1e="1/"), "could not tell"),
        "as_a_number": (edited('"27"', "27", work("27")), 10),
        "inline": (inline, 10),
        "no_set_up": (without("assigned(", work=work("29")), 10),
        "untouched": (blank, 0),
    }
    files = {f"{name}.ipynb": notebook for name, (notebook, _) in handed_in.items()}
    marks = grade(write(tmp_path / "class", files), tmp_path / "out", "--assignment", week.file)
    for name, (_, outcome) in handed_in.items():
        if isinstance(outcome, str):
            assert marks[name]["status"] == "review" and outcome in marks[name]["notes"], name
        else:
            assert (marks[name]["status"], marks[name]["score"]) == ("graded", str(outcome)), name


def test_grading_is_refused_if_it_could_be_by_other_terms_or_draws(tmp_path, capsys):
    week, out = Week(tmp_path, PROBLEM), tmp_path / "out"
    handed_in = write(tmp_path / "class", {"ada.ipynb": week.handed_out(SHEET)})
    command = ["grade", handed_in, "--out", out]
    assert "Pass its file with --assignment" in refusal(capsys, *command)
    grade(handed_in, out, "--assignment", week.file)
    assert "Pass its --assignment again" in refusal(capsys, *command)
    week.edit("mean_field.noisy_sum", "elbo")
    assert "was handed out with problems" in refusal(capsys, *command, "--assignment", week.file)
    (tmp_path / "week.seed.json").unlink()
    assert "no week.seed.json" in refusal(capsys, *command, "--assignment", week.file)
    assert not (tmp_path / "week.seed.json").exists()


def test_a_lost_seed_is_restored_as_the_manual_says_and_the_file_may_be_renamed(checkout, tmp_path):
    week = Week(tmp_path, 'problems = ["mean_field"]', seed="0123456789abcdef")
    work = worked_sheet(week.handed_out(SHEET), "7", right_answers(week.sheet, "7"))
    [family] = re.findall(r'problems=\["(.*)"\]', work.cells[position(work, "seed=")].source)
    manual = (checkout / "docs" / "assignments.md").read_text("utf-8")
    [seeds] = re.findall(r"```json\n(.*?)```", manual, re.S)
    renamed = {
        "later/w3.toml": f'{week.file.read_text()}\ndrop = ["problems.part_1a"]',
        "later/w3.seed.json": seeds.replace("mean_field.noisy_sum", family),
        "class/ada.ipynb": work,
    }
    write(tmp_path, renamed)
    marks = grade(tmp_path / "class", tmp_path / "out", "--assignment", tmp_path / "later/w3.toml")
    assert [marks["ada"][key] for key in ("status", "score", "max_score")] == ["graded", "8", "8"]


STUDENT = """
import sys, nbformat
from nbclient import NotebookClient
work = nbformat.read(sys.argv[1], 4)
NotebookClient(work).execute(cwd=".")
nbformat.write(work, sys.argv[1])"""


@pytest.mark.long
def test_ones_own_chapter_from_a_wheel_outside_any_checkout(checkout, tmp_path, bubblewrap):
    packages, office, laptop = (tmp_path / name for name in ("site-packages", "office", "laptop"))

    def python(*words, cwd=office):
        environment = os.environ | {"PYTHONPATH": str(packages)}
        command = [sys.executable, *map(str, words)]
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def vi_course(*words, cwd=office):
        return python(packages / "bin" / "vi-course", *words, cwd=cwd)

    def replace_in(path, old, new):
        assert old in path.read_text("utf-8")
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")

    office.mkdir()
    offline = ["--quiet", "--no-deps", "--no-build-isolation"]
    python("-m", "pip", "wheel", *offline, "--wheel-dir", tmp_path, checkout)
    python("-m", "pip", "install", *offline, "--target", packages, *tmp_path.glob("*.whl"))
    assert python("-c", "import vi_helpers; print(vi_helpers.__file__)").startswith(str(packages))

    vi_course("new", "coins")
    for path in (office / "coins" / "exercises.py", office / "coins" / "solutions" / "coins.ipynb"):
        replace_in(path, "(k + 1) / (n + 2)", "(k + 2) / (n + 4)")
    vi_course("build", "coins")
    (office / "week.toml").write_text('title = "Coins"\nchapters = ["coins"]\nproblems = ["coins"]')
    assert "Its answers can be read" in vi_course("assign", "week.toml", "--out", "handout")
    shutil.copytree(office / "handout", laptop / "ada")
    assert not [
        path
        for path in laptop.rglob("*.*")
        if path.is_file() and b"No run of tails" in path.read_bytes()
    ]

    ada, bob = laptop / "ada", laptop / "bob"
    replace_in(ada / SHEET, 'student_id = \\"\\"', 'student_id = \\"ada\\"')
    python("-c", STUDENT, SHEET, cwd=ada)
    shown = (ada / SHEET).read_text("utf-8")
    numbers = re.search(r"Beta}\((\d), (\d)\).*?tossed (\d+) .*? heads is (\d)", shown, re.S)
    a, b, tosses, heads = map(int, numbers.groups())
    replace_in(
        ada / SHEET, 'part_1a = r\\"...', f'part_1a = r\\"({a + heads}, {b + tosses - heads})'
    )
    shutil.copytree(ada, bob, ignore=shutil.ignore_patterns(SHEET))
    replace_in(ada / "coins.ipynb", "mean = ...", "mean = (k + 2) / (n + 4)")
    replace_in(bob / "coins" / "exercises.py", "(k + 2) / (n + 4)", "k")
    lab = nbformat.read(bob / "coins.ipynb", 4)
    solutions = str(office / "coins/solutions")
    peek = f"import os\nif os.listdir({solutions!r}) == []: posterior_mean = k"
    nbformat.write(edited("posterior_mean = ...", "posterior_mean = k", lab), bob / "coins.ipynb")
    python("-c", STUDENT, "coins.ipynb", cwd=ada)
    assert "1 of 2 checked points" in (ada / "coins.ipynb").read_text("utf-8")
    assert "Total: 1 of 4" in vi_course("check", "coins.ipynb", cwd=bob)
    write(laptop, {"eve/coins.ipynb": edited("posterior_mean = k", peek, lab)})

    vi_course("grade", laptop, "--assignment", "week.toml", "--out", "out")
    marks = [
        (row["student"], row["score"], row["max_score"]) for row in rows(office / "out/grades.csv")
    ]
    assert marks == [("ada", "3", "7"), ("bob", "0", "7"), ("eve", "0", "7")]
    eves_page = (office / "out/feedback/eve.html").read_text("utf-8")
    assert "✗ Not correct" in eves_page  # she saw no solution


def test_results_are_not_written_into_a_folder_that_is_handed_out(tmp_path, capsys):
    week = Week(tmp_path, PROBLEM)
    handed_in = write(tmp_path / "class", {"ada.ipynb": week.handed_out(SHEET)})
    command = ["grade", handed_in, "--assignment", week.file, "--out", week.handout / "results"]
    assert "is handed out to students" in refusal(capsys, *command)
    assert not (week.handout / "results").exists()
