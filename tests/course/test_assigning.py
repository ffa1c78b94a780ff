"""The assignment file, and what `assign`, `paper` and `new` make of it."""

import json
import re

import nbformat
import pytest
from assigning import LAB, SHEET, Week, refusal
from bs4 import BeautifulSoup
from handing_in import write
from jupyterlab_driver import browser_page
from kernel_driver import opened

from vi_helpers.cli import main
from vi_helpers.course.assignments.terms import Terms, terms_in, without_call
from vi_helpers.grading.example_week import right_answers, worked_sheet

TERMS = """notebooks = ["03"]
drop = ["mean_field.gap", "problems.part_1e"]
points = { "mean_field.sweep" = 2.5, mean_field.derive_fixed_point = 2 }
problems = ["mean_field.noisy_sum"]
"""


def run(*words):
    assert main(list(map(str, words))) == 0


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('notebook = ["03"]', "no key 'notebook'. The closest is 'notebooks'"),
        ('notebooks = "03"', 'in this form: notebooks = ["03"]'),
        ("notebooks = [3]", 'in this form: notebooks = ["03"]'),
        ("notebooks = [03]", "not valid TOML"),
        ("notebooks = [“03”]", "straight quotes"),
        ('notebooks = ["meanfield"]', "The closest is 'mean_field'"),
        ('notebooks = ["03"]\ndrop = ["mean_field.gapp"]', "The closest is 'mean_field.gap'"),
        ('notebooks = ["03"]\ndrop = ["gap"]', "The closest is 'mean_field.gap'"),
        ('notebooks = ["03"]\ndrop = ["approximation.optimum"]', "nothing that is assigned"),
        ('notebooks = ["03"]\npoints = { "mean_field.swep" = 2 }', "is 'mean_field.sweep'"),
        ('notebooks = ["03"]\npoints = { "mean_field.gap" = 0 }', "put it in `drop`"),
        ('notebooks = ["03"]\npoints = { "mean_field.gap" = nan }', "a number above 0"),
        ('notebooks = ["03"]\npoints = { "mean_field.gap" = "2" }', "a number above 0"),
        (TERMS.replace("sweep", "gap"), "is dropped, and has points too"),
        ('problems = ["mean_feild"]', "The closest is 'mean_field'"),
        ('problems = ["elbo", "elbo"]', "no family left"),
        ('problems = ["elbo"]\nverdicts = "false"', "verdicts = false"),
        ('chapters = ["coin"]', "The closest is 'coins'"),
        ("duration = 2", 'in this form: duration = "90 minutes"'),
        ('duration = "2"', 'in this form: duration = "90 minutes"'),
        ("duration = 1.5", 'in this form: duration = "90 minutes"'),
        ("date = 15.01", 'in this form: date = "15 January 2027"'),
        ("date = 15/01/2027", "straight quotes"),
        ("permitted = false", "in this form: permitted ="),
        ('permitted = ["A pen", 2]', "in this form: permitted ="),
        ('same_model = "no"', "same_model = false"),
        ("", "it assigns nothing"),
    ],
)
def test_a_mistake_in_the_file_is_named_and_nothing_is_written(tmp_path, capsys, text, message):
    (tmp_path / "coins").mkdir()
    (tmp_path / "coins" / "exercises.py").touch()
    (file := tmp_path / "week.toml").write_text(f'title = "Week"\n{text}', "utf-8")
    said = refusal(capsys, "assign", file, "--out", tmp_path / "out")
    assert said.startswith("vi-course: week.toml: ") and message in said
    assert sorted(path.name for path in tmp_path.iterdir()) == ["coins", "week.toml"]


def test_a_mistyped_file_is_named_with_its_neighbour(tmp_path, capsys):
    (tmp_path / "week3.toml").touch()
    assert "week3.toml'" in refusal(capsys, "paper", tmp_path / "wek3.toml", "--out", tmp_path)
    assert "needs a title" in refusal(capsys, "paper", tmp_path / "week3.toml", "--out", tmp_path)


def test_a_byte_order_mark_and_windows_line_ends_give_the_same_handout(tmp_path):
    week = Week(tmp_path, TERMS)
    before = contents(week.handout)
    week.file.write_bytes(week.file.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    week.assign()
    assert contents(week.handout) == before


def test_the_call_in_a_set_up_cell_is_read_back_with_an_awkward_title():
    terms = Terms('Wk "3" \\ é 😀\n)', ["a.b"], {"a.c": 2.5}, problems=["a.d"], verdicts=False)
    source = f"import numpy\n\n{terms.as_call()}"
    assert terms_in([source]).as_call() == terms.as_call()
    assert without_call(source) == "import numpy"


def test_a_corrected_title_or_an_added_problem_redraws_nothing(tmp_path):
    file = tmp_path / "week.toml"
    file.write_text('title = "Wek 3"\nproblems = ["mean_field"]')
    run("assign", file, "--out", tmp_path / "out")
    run("paper", file, "--out", tmp_path / "exam")
    first = json.loads((tmp_path / "week.seed.json").read_text())
    file.write_text('title = "Week 3"\nproblems = ["elbo", "mean_field"]')
    run("assign", file, "--out", tmp_path / "out")
    second = json.loads((tmp_path / "week.seed.json").read_text())
    assert second["assign"]["seed"] == first["assign"]["seed"] != first["paper"]["seed"]
    assert second["assign"]["families"][1:] == first["assign"]["families"]
    assert second["paper"] == first["paper"]
    files = {**contents(tmp_path / "out"), **contents(tmp_path / "exam")}
    assert not any(first["paper"]["seed"].encode() in content for content in files.values())


def test_a_chapter_named_twice_gives_both_its_families(tmp_path):
    sheet = Week(tmp_path, 'problems = ["mean_field", "mean_field.noisy_sum"]').sheet
    assert sheet.terms.problems[0] != sheet.terms.problems[1] == "mean_field.noisy_sum"


def test_assign_refuses_its_own_folder_a_worked_sheet_and_a_damaged_seed_file(tmp_path, capsys):
    week = Week(tmp_path, TERMS)
    assert "holds the assignment file" in refusal(capsys, "assign", week.file, "--out", tmp_path)
    work = worked_sheet(week.handed_out(SHEET), "7", {"part_1a": "1/2"})
    nbformat.write(work, week.handout / SHEET)
    assert "someone's work" in refusal(capsys, "assign", week.file, "--out", week.handout)
    assert week.handed_out(SHEET) == work
    (tmp_path / "week.seed.json").write_text("{")
    assert "is damaged" in refusal(capsys, "assign", week.file, "--out", tmp_path / "other")


@pytest.mark.slow
def test_a_student_sees_the_drops_and_points(tmp_path):
    with opened(Week(tmp_path, TERMS).handed_out(LAB), tmp_path, set_up="") as lab:
        said = lab.run("import numpy").text
        assert "Exercise 14 does not count" in said and "Exercise 13 is worth 2.5" in said
        assert "does not count" in lab.run_new('check("mean_field.gap", 1)').text
        table = lab.run_new('progress("mean_field")').text
        assert "of 15.5 checked points" in table and re.search(r"gap .* optional", table)


@pytest.mark.slow
def test_a_student_works_a_sheet_with_verdicts(tmp_path):
    week = Week(tmp_path, TERMS)
    right = right_answers(week.sheet, "ab12")
    with opened(week.handed_out(SHEET), tmp_path, set_up="import sympy") as sheet:
        sheet.run("student_id")
        assert sheet.run("problem_1").error == "CourseError"
        sheet.run("student_id", 'student_id = " AB 12"')
        shown = sheet.run(
            "problem_1", "problem_1 = assigned_problem(1, student_id)\nproblem_1"
        ).text
        assert shown.count("Drawn for the id `ab12`") == 1 and "[not marked]" in shown
        sheet.run("part_1a", f'part_1a = r"{right["part_1a"]}"')
        assert sheet.run('check("problems.part_1a"').text.startswith("✓")
        assert sheet.run_new('problem_1.check("b", "(1, 99)")').text.startswith("✗")
        assert "Hint 1 of" in sheet.run_new('hint("problems.part_1b")').text
        assert sheet.run_new("problem_1.solution()").error == "CourseError"
        assert "2 of 9 checked points" in sheet.run("progress").text
        sheet.run("student_id", 'student_id = "ab13"')
        assert "not been drawn for your id" in sheet.run('check("problems.part_1a"').text


@pytest.mark.slow
def test_without_verdicts_right_and_wrong_answers_look_alike(tmp_path, capsys):
    week = Week(tmp_path, TERMS.replace(', "problems.part_1e"', "") + "verdicts = false")
    right = right_answers(week.sheet, "7")["part_1e"]
    work = worked_sheet(week.handed_out(SHEET), "7", {"part_1e": right, "part_1a": "99"})
    with opened(work, tmp_path, set_up="import sympy") as sheet:
        assert not re.search("✓|✗", sheet.run_all().text)
        said = [sheet.run_new(f'check("problems.part_1e", r"{x}")').text for x in (right, "99")]
        assert said[0].replace(right, "99") == said[1]
        for answer, note in [("k/2", "has `k`"), ("0.33", "taken as exact"), ("1 +", "Could not")]:
            assert note in sheet.run_new(f'check("problems.part_1e", "{answer}")').text
    capsys.readouterr()
    run("check", tmp_path / "mine.ipynb")
    said = capsys.readouterr().out
    assert said.count("Read as") == 2 and not re.search("✓|✗|Total", said)


def test_papers_differ_have_no_answers_and_come_out_the_same_again(tmp_path, capsys):
    file = tmp_path / "exam.toml"
    file.write_text('title = "<script>Exam"\nproblems = ["mean_field.noisy_sum"]')
    run("paper", file, "--out", tmp_path / "a", "--versions", 3)
    run("paper", file, "--out", tmp_path / "b", "--versions", 2)
    pages = contents(tmp_path / "a")
    assert contents(tmp_path / "b").items() < pages.items()
    texts = {name: BeautifulSoup(page, "html.parser") for name, page in pages.items()}
    assert len({texts[f"key-{k}.html"].select_one(".problem").text for k in (1, 2, 3)}) == 3
    paper, key = texts["paper-2.html"], texts["key-2.html"]
    assert [each.text for each in paper.select(".asked")] == [e.text for e in key.select(".asked")]
    assert (len(paper.select(".room")), len(key.select(".result"))) == (5, 5)
    assert not paper.select(".worked, script") and "10 marks" in paper.text
    assert "at most" in refusal(capsys, "paper", file, "--out", tmp_path, "--versions", 10**9)


@pytest.mark.slow
def test_the_teaching_guides_files_and_commands_work(checkout, tmp_path, monkeypatch):
    guide = (checkout / "docs" / "assignments.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    for name, text in re.findall(r"`(\w+\.toml)`.*?```toml\n(.*?)```", guide, re.S):
        (tmp_path / name).write_text(text)
    for command in re.findall(r"^ +vi-course ((?:assign|paper) .*)", guide, re.M):
        run(*command.split())
    assert {path.name for path in tmp_path.glob("handout/*")} == {LAB, "week3_problems.ipynb"}
    assert len(list(tmp_path.glob("exam/*.html"))) == 6


@pytest.mark.long
def test_every_formula_of_a_paper_and_its_key_fits_the_printed_page(tmp_path, program):
    from drawing import FAMILIES

    file = tmp_path / "exam.toml"
    file.write_text(f'title = "Exam"\nproblems = {json.dumps(list(FAMILIES))}')
    kept = {"seed": "0123456789abcdef", "problems": [], "families": []}
    (tmp_path / "exam.seed.json").write_text(json.dumps({"format": 1, "paper": kept}))
    run("paper", file, "--out", tmp_path / "exam", "--versions", 3)
    a4_width, letter_height = round((210 - 32) / 25.4 * 96), (279.4 - 32) / 25.4 * 96
    too_wide = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText)"
    with browser_page(program("chromium"), width=a4_width) as page:
        page.emulate_media(media="print")
        for path in sorted((tmp_path / "exam").iterdir()):
            page.goto(path.as_uri())
            assert page.eval_on_selector_all(".prose, .result, body", too_wide) == []
            heights = page.eval_on_selector_all(
                ".part, .opening, .marking, .slips", "all => all.map(e => e.offsetHeight)"
            )
            assert max(heights) < letter_height


@pytest.mark.parametrize(
    ("name", "message"),
    [("my-chapter", "like a variable"), ("elbo", "is taken"), ("problems", "is taken")],
)
def test_a_new_chapters_name_must_be_free_and_fit_for_an_id(tmp_path, capsys, name, message):
    assert message in refusal(capsys, "new", tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_fault_in_ones_own_chapter_is_named(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("new", "coins")
    assert "there already" in refusal(capsys, "new", "coins")
    assert "The closest is 'coins'" in refusal(capsys, "build", "coin")
    (tmp_path / "week.toml").write_text('title = "Week"\nchapters = ["coins"]')
    assert "has not been built" in refusal(capsys, "assign", "week.toml", "--out", "out")
    run("new", "dice")
    scheme = tmp_path / "dice" / "exercises.py"
    scheme.write_text(
        scheme.read_text("utf-8").replace("answer=(k + 1)", "answer=(j + 1)"), "utf-8"
    )
    assert "dice/exercises.py: line 15: NameError" in refusal(capsys, "build", "dice")


def test_keys_and_a_handout_never_share_a_folder(tmp_path, capsys):
    week = Week(tmp_path, TERMS)
    before = contents(week.handout)
    for out in (week.handout, week.handout / "exams" / "final"):
        assert "is handed out" in refusal(capsys, "paper", week.file, "--out", out)
    assert "is handed out" in refusal(capsys, "new", week.handout / "coins")
    assert contents(week.handout) == before

    run("paper", week.file, "--out", tmp_path / "out")
    assert "key-1.html" in refusal(capsys, "assign", week.file, "--out", tmp_path / "out")
    assert not list(tmp_path.glob("out/*.ipynb"))


def test_a_students_notebook_beside_the_file_does_not_make_a_handout_of_its_folder(tmp_path):
    week = Week(tmp_path, TERMS)
    (tmp_path / SHEET).write_bytes((week.handout / SHEET).read_bytes())
    run("paper", week.file, "--out", tmp_path / "exam")


@pytest.mark.parametrize(
    "name",
    [
        "old/exam/key-2.html",
        "key.pdf",
        "w.seed.json",
        "w/results.json",
        ".ipynb_checkpoints/a.ipynb",
    ],
)
def test_a_handout_holds_nothing_but_the_assignment(tmp_path, capsys, name):
    week = Week(tmp_path, TERMS)
    write(week.handout, {".DS_Store": ""})
    week.assign()
    write(week.handout, {name: "secret"})
    assert name in refusal(capsys, "assign", week.file, "--out", week.handout)


@pytest.mark.parametrize(
    ("out", "others", "results"),
    [
        ("handout", [], "week3"),
        ("handout", ["term/week3/results.json"], "week3"),
        ("term/week3", [], "week3-results"),
        ("term/week3/handout", [], "week3-results"),
        ("term/week3-results", ["term/week3/exercises.py"], "week3-results-2"),
    ],
)
def test_assign_suggests_a_folder_for_the_results_that_nothing_else_uses(
    tmp_path, capsys, monkeypatch, out, others, results
):
    files = {"term/week3.toml": 'title = "3"\nnotebooks = ["03"]'} | dict.fromkeys(others, "")
    monkeypatch.chdir(write(tmp_path, files))
    run("assign", "term/week3.toml", "--out", out)
    assert capsys.readouterr().out.endswith(f"--assignment term/week3.toml --out term/{results}\n")


def test_no_paper_is_left_out_of_date_and_none_says_how_to_type(tmp_path):
    file = tmp_path / "exam.toml"
    for title, versions in [("Draft", 2), ("Final", 1)]:
        file.write_text(f'title = "{title}"\nproblems = ["flows", "diffusion"]')
        run("paper", file, "--out", tmp_path / "exam", "--versions", versions)
    pages = contents(tmp_path / "exam").values()
    assert len(pages) == 4
    assert not any(re.search(rb"Draft|Type |<code>", page) for page in pages)
