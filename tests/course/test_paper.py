"""What `paper` prints: the key's marks, the notices, large print, and versions that stay put."""

import json
import re
from dataclasses import replace

import pytest
from assigning import refusal
from bs4 import BeautifulSoup
from drawing import FAMILIES, drawn, draws
from jupyterlab_driver import browser_page

from vi_helpers.cli import main
from vi_helpers.course.assignments import paper
from vi_helpers.course.problems.line_breaks import with_line_breaks
from vi_helpers.course.problems.statement import marking_steps
from vi_helpers.pages.markdown import as_html

NOISY_SUM = "mean_field.noisy_sum"
A4_WIDTH, LETTER_HEIGHT = int((210 - 32) / 25.4 * 96), (279.4 - 32) / 25.4 * 96  # in the margins


class Exam:
    def __init__(self, folder, capsys):
        self.file, self.out, self._capsys = folder / "exam.toml", folder / "exam", capsys
        self.seeds = folder / "exam.seed.json"

    def write(self, text="", problems=(NOISY_SUM,)):
        self.file.write_text(f'title = "Exam"\nproblems = {json.dumps(problems)}\n{text}', "utf-8")
        return ["paper", str(self.file), "--out", str(self.out)]

    def draw(self, text="", options="", problems=(NOISY_SUM,)):
        """Returns the summary."""
        assert main([*self.write(text, problems), *options.split()]) == 0
        return self._capsys.readouterr().out

    def texts(self, name, selector):
        page = BeautifulSoup((self.out / f"{name}.html").read_bytes(), "html.parser")
        for latex in page.select("annotation"):  # which is not shown
            latex.decompose()
        return [each.text for each in page.select(selector)]

    def pages(self):
        return {path.name: path.read_bytes() for path in self.out.iterdir()}


@pytest.fixture
def exam(tmp_path, capsys):
    return Exam(tmp_path, capsys)


def with_marks(marks):
    problem = drawn(NOISY_SUM, 0)
    return replace(problem, parts=[replace(part, marks=marks) for part in problem.parts])


@pytest.mark.parametrize(
    ("marks", "worth", "shown"),
    [
        ([0.5, 1, 0.5], 2, ["0.5 marks", "1 mark", "0.5 marks"]),
        ([0.5, 1, 0.5], 3, ["0.75 marks", "1.5 marks", "0.75 marks"]),
        ([1, 1, 1], 1, ["0.33 marks", "0.34 marks", "0.33 marks"]),
        ([1, 1, 1], 2.125, ["0.71 marks", "0.71 marks", "0.705 marks"]),
        ([1, 1], 0, []),
        ([0], 2, []),
        ([], 2, []),
    ],
)
def test_the_steps_marks_add_up_to_the_parts_worth(marks, worth, shown):
    problem = with_marks([(each, "Finds\n  $x$.") for each in marks])
    lines = [f"- **{each}:** Finds $x$." for each in shown]
    assert marking_steps(problem, "a", worth) == "\n".join(lines)


def test_a_key_has_each_parts_steps_and_what_it_follows_from(exam):
    exam.draw('points = { "problems.part_1b" = 6 }\ndrop = ["problems.part_1c"]')
    a, b, c, d, e = exam.texts("key-1", ".marking")
    assert "0.5 marks: The block" in a and not re.search("scaled|own answer", a)
    assert b.count("2 marks: ") == 3 and "scaled from 3 marks to 6" in b
    assert "not marked" in c and not re.search("mark: |earns", c)
    assert "own answer to (a) earns" in d and "own answers to (b) or (d) earns" in e
    assert not exam.texts("paper-1", ".marking")


def test_a_key_invents_no_steps_for_a_family_without_them(exam, monkeypatch):
    monkeypatch.setattr(paper, "_versions", lambda *given: [with_marks([])])
    exam.draw()
    assert "Give 3 marks for a right answer" in exam.texts("key-1", ".marking")[1]
    assert not exam.texts("key-1", ".marking li")


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("date = 2027-01-05", ["Date: Tuesday 5 January 2027"]),
        ("date = 2027-01-15 09:30:00", ["Date: Friday 15 January 2027, 09:30"]),
        ('duration = 90\ndate = "1. Mai"', ["Date: 1. Mai", "Time allowed: 90 minutes"]),
        ('duration = "90"\npermitted = " "', ["Time allowed: 90 minutes"]),
        ('duration = "2 hours"', ["Time allowed: 2 hours"]),
        ('permitted = ["<b>*Notes*", "$5 or $6"]', ["Permitted: <b>*Notes*\n$5 or $6"]),
    ],
)
def test_a_paper_states_its_date_its_duration_and_what_is_permitted(exam, text, printed):
    exam.draw(text, "--large-print")
    assert exam.texts("paper-1", ".notice") == exam.texts("paper-1-large", ".notice") == printed


def test_a_large_paper_has_the_same_problems_and_is_never_left_out_of_date(exam):
    exam.draw('date = "Draft"', "--large-print --versions 3")
    for name in ("paper-2", "paper-3", "key-3", "paper-1-large"):
        (exam.out / f"{name}.html").unlink()
    exam.draw('date = "Final"')
    assert len(exam.pages()) == 9 and not any(b"Draft" in page for page in exam.pages().values())
    assert exam.texts("paper-3-large", ".problem") == exam.texts("paper-3", ".problem")


@pytest.mark.parametrize(
    ("markdown", "pieces"),
    [
        (r"$a = -b + f(c + d, e)$.", ["a", "=−b", "+f(c+d,e)."]),
        (r"$$a < b, \quad q(x)\, q(y)$$", ["a", "<b,", "q(x)", "q(y)"]),
        (r"$\frac{a + b}{2} \left(c + d\right)$", ["a+b2(c+d)"]),
    ],
)
def test_a_formula_may_break_between_its_terms_but_not_within_brackets(markdown, pieces):
    page = BeautifulSoup(with_line_breaks(as_html(markdown)), "html.parser")
    assert [each.text for each in page.select(".pieces > :not(.pieces)")] == pieces


def longest_statements(family, *rest):
    return sorted(draws(family.name), key=lambda problem: len(problem.introduction))[-2:]


@pytest.mark.slow
def test_large_print_is_large_and_fits_a4_and_letter(exam, monkeypatch, program):
    monkeypatch.setattr(paper, "_versions", longest_statements)
    exam.draw("permitted = 'Notes'", "--large-print", problems=list(FAMILIES))
    papers = [text.decode() for name, text in exam.pages().items() if "large" in name]
    with browser_page(program("chromium"), width=A4_WIDTH) as page:
        page.emulate_media(media="print")
        page.set_content("".join(papers))

        def measured(selector, measure):
            return page.eval_on_selector_all(selector, f"all => all.map(e => {measure})")

        assert min(measured("body *", "parseFloat(getComputedStyle(e).fontSize)")) >= 18 * 96 / 72
        assert min(measured("body *", "e.getBoundingClientRect().left")) >= 0
        assert max(measured("body *", "e.getBoundingClientRect().right")) <= A4_WIDTH
        assert max(measured(".part", "e.offsetHeight")) < LETTER_HEIGHT


def test_versions_have_one_model_unless_the_file_says_otherwise(exam):
    for text, is_one_model in [("", True), ("same_model = false", False)]:
        exam.seeds.unlink(missing_ok=True)
        said = exam.draw(text, "--versions 16", problems=["elbo"])
        titles = {exam.texts(f"paper-{version}", "h2")[0] for version in range(1, 17)}
        assert (len(titles) == 1) == ("have the same models" in said) == is_one_model


@pytest.mark.parametrize(("first", "later"), [("true", "false"), ("false", "true")])
def test_same_model_cannot_change_once_papers_are_drawn(exam, capsys, first, later):
    exam.draw(f"same_model = {first}", "--versions 2")
    pages, seeds = exam.pages(), exam.seeds.read_bytes()
    said = refusal(capsys, *exam.write(f"same_model = {later}"))
    assert f"drawn with same_model = {first}" in said
    exam.draw("", "--versions 3")
    assert pages.items() < exam.pages().items() and exam.seeds.read_bytes() == seeds


def test_a_homework_from_an_earlier_release_does_not_settle_its_exams_model(exam):
    kept = {"seed": "0123456789abcdef", "problems": [], "families": []}
    exam.seeds.write_text(json.dumps({"format": 2, "assign": kept}))
    assert "have the same models" in exam.draw("", "--versions 2")


def test_the_summary_says_which_versions_are_alike(exam, monkeypatch):
    assert "alike" not in exam.draw("", "--versions 2")
    problems = [drawn(NOISY_SUM, number) for number in (0, 1, 2, 0, 1, 0)]
    monkeypatch.setattr(paper, "_versions", lambda *given: problems)
    assert re.search(r"Problem 1 .* alike: 1 = 4 = 6, 2 = 5\.", exam.draw("", "--versions 6"))


def test_the_summary_warns_when_the_keys_no_longer_match_older_papers(exam):
    assert "not all as before" not in exam.draw() + exam.draw("duration = 60")
    assert "not all as before" in exam.draw(problems=["elbo"])
    exam.seeds.unlink()
    assert "not all as before" in exam.draw(problems=["elbo"])
