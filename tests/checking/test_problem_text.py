"""A family's Markdown file, and the values that go into it."""

import pytest
import sympy as sp

from vi_helpers.checking import Answer, CourseError, ProblemText
from vi_helpers.checking.problems.latex import equal, over, plus, power, times

x, HALF = sp.Symbol("x"), sp.S.Half
MARKDOWN = r"""# a line

Take $y = <<plus(times(k, x), 0)>>$, so $y^2 = <<(k * x)>>^2$.

## (a)

<!-- given: y = <<k>> x -->
Find <% if k > 0 %>the slope<% endif %>.

### Hints

- One that goes on
  over two lines.

### Mistakes

- sign: Look: it rises.

### Solution

It is $<<answer>>$.

### Marks

- 1: Differentiates.
- 0.5: Finds $<<k>>$.
"""


def filled(tmp_path, markdown=MARKDOWN, encoding="utf-8"):
    (tmp_path / "line.md").write_bytes(markdown.encode(encoding))
    text = ProblemText(str(tmp_path / "problems.py"), "line.md")
    return text.filled([Answer(sp.S(3), mistakes={"sign": -3})], k=sp.S(3), x=x)


@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_each_section_finds_its_place(tmp_path, line_end, encoding):
    problem = filled(tmp_path, MARKDOWN.replace("\n", line_end), encoding)
    [part] = problem.parts
    assert (problem.title, problem.question("a")) == ("a line", "Find the slope.")
    assert problem.introduction == r"Take $y = 3\, x$, so $y^2 = \left(3 x\right)^2$."
    assert (problem.solution("a"), problem.notes("a", "given")) == ("It is $3$.", ["y = 3 x"])
    assert (part.hints, part.mistakes[0].why) == (
        ["One that goes on over two lines."],
        "Look: it rises.",
    )
    assert (part.points, part.marks[1]) == (1.5, (0.5, "Finds $3$."))


def test_a_minus_sign_in_front_of_a_value_is_kept(tmp_path):
    assert filled(tmp_path, MARKDOWN.replace("<<answer>>", "<<-k>>")).solution("a") == "It is $-3$."


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("Finds $<<k>>$", "Finds $<<kk>>$", "line 26: 'kk' is undefined"),
        ("<% endif %>", "", "line \\d+: .*endif"),
        ("# a line", "a line", "one title"),
        ("## (a)", "## Part a\n<% set answer = 3 %>", r"headings ## \(a\)"),
        ("### Hints", "### Hint", r"\(a\) has ### Hint\."),
        ("### Hints", "### Marks", "### Marks twice"),
        ("- sign:", "- sine:", "needs `- sign: why`"),
        ("- 0.5:", "- half:", "`half` is no number of marks"),
        ("- 1: Diff", "- Diff", "a colon"),
        ("- One that", "One that", "with a dash"),
        ("It is $<<answer>>$.", "", "nothing under ### Solution"),
    ],
)
def test_a_fault_in_the_file_is_named(tmp_path, old, new, why):
    with pytest.raises(CourseError, match=f"line.md: .*{why}"):
        filled(tmp_path, MARKDOWN.replace(old, new))


@pytest.mark.parametrize(
    ("typeset", "expected"),
    [
        (over("I", 1), "I"),
        (over(0, x), "0"),
        (over(x + 1, -1), r"-\left(x + 1\right)"),
        (over("I", 2), r"\frac{I}{2}"),
        (times(1, x), "x"),
        (times(0, x), "0"),
        (times(1, 1), "1"),
        (times(-1, x, -1), "x"),
        (times(-1, -2), r"-\left(-2\right)"),
        (times(2, HALF), r"2 \cdot \frac{1}{2}"),
        (times(x + 1, -3), r"\left(x + 1\right)\, \left(-3\right)"),
        (times(2, r"\log(x + 1)"), r"2\, \log(x + 1)"),
        (plus(0, x, times(0, x), -2), "x - 2"),
        (power(x, 1), "x"),
        (power(1, 2), "1"),
        (power(-2, 2), r"\left(-2\right)^{2}"),
        (equal(times(1, 3), 3, "y"), "3 = y"),
    ],
)
def test_a_coefficient_of_1_or_0_is_left_out(typeset, expected):
    assert typeset == expected
