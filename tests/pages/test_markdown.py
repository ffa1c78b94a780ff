import re
from io import BytesIO

import pytest
from bs4 import BeautifulSoup
from handing_in import photo
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from vi_helpers.course.catalogue import installed
from vi_helpers.grading.score.questions import questions_of
from vi_helpers.pages.markdown import as_html
from vi_helpers.pages.pictures import as_jpeg

PROSE = "div p b br em strong del code pre span ul ol li hr blockquote table thead tbody tr th td"
MATHS = (
    "math mi mn mo mtext mspace mrow mfrac msqrt mroot msub msup msubsup mover munder munderover "
    "mtable mtr mtd merror menclose mpadded mphantom mstyle mmultiscripts mprescripts "
    "semantics annotation"
)


def soup(text):
    return BeautifulSoup(as_html(text), "html.parser")


@pytest.mark.parametrize(
    ("text", "is_displayed"),
    [
        (r"$\frac{a_1}{b_1}$", False),
        (r"\\(\frac{a_1}{b_1}\\)", False),
        ("$$\n\\frac{a_1}{b_1}\n$$", True),
        (r"\[\frac{a_1}{b_1}\]", True),
        (r"\begin{equation}\frac{a_1}{b_1}\label{x}\end{equation}", True),
        (r"$$\begin{split}&\frac{a_1}{b_1}\\&\mbox{if $2$}\end{split}$$", True),
        (r"\begin{eqnarray*}&\frac{a_1}{b_1}\end{eqnarray*}", True),
    ],
)
def test_each_way_of_writing_a_formula_is_typeset(text, is_displayed):
    [formula] = soup(f"*So* {text} holds.").find_all("math")
    assert [part.text for part in formula.mfrac.find_all("msub")] == ["a1", "b1"]
    assert (formula.get("display") == "block") == is_displayed and not formula.merror


@pytest.mark.parametrize("text", ["`$a$`", "```\n$a$\n```", r"\$a\$", "$a\n\nb$"])
def test_code_and_prices_are_not_maths(text):
    assert not soup(text).math and soup(text).text.count("$") == 2


@pytest.mark.parametrize("latex", [r"\frac{a", r"\def\a{\a\a}\a", r"\d\notag ef", "{" * 9000])
def test_what_cannot_be_typeset_is_never_lost(latex):
    assert soup(f"${latex}$").text.strip() == latex or soup(f"${latex}$").merror


def test_a_percent_sign_in_a_formula_starts_no_comment():
    assert soup("$50% x$").math.mrow.text == "50%x"


def test_a_formula_nested_999_deep_is_typeset():
    assert as_html("$" + r"\sqrt" * 999 + " x$").count("<msqrt>") == 999


@pytest.mark.slow
def test_every_question_and_guide_is_found_and_typeset():
    course = installed()
    for question in questions_of(course.assignment(course.chapters), course):
        page = soup(f"{question.title}\n\n{question.text}\n\n{question.guide}")
        assert question.text and question.guide and ":" in question.title, question.id
        assert not page.select(".untypeset, merror") and "SOLUTION" not in page.text, question.id
        assert "<!-- number" not in question.guide, question.id


PIECES = r"""$ $$ ` ``` [ ]( ) ![ < > " ' { } | --- * # \ &#xE000;0&#xE001; x </math> <!--
\text{ \href{ \style{ \class{ \color{ \eqref{ \label{ \tag{ \operatorname{ \begin{align} \end{align}
\unicode{ \includegraphics{ \cssId{ \require{html} <script>a()</script> javascript:a() attachment:a
http://example.invalid/a <http://example.invalid> <svg> <style>"""
FRAGMENTS = [*PIECES.split(), "\n", "\n\n", "\ue0000\ue001", "<img src=x onerror=a()>"]
FRAGMENTS += ['" onload="a()', '<img data-picture="a">', "[a]: http://example.invalid"]


@pytest.mark.slow
@settings(max_examples=1500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_no_mix_of_hostile_fragments_gives_a_script_link_or_load(text):
    for tag in soup(text).find_all():
        assert tag.name in f"{PROSE} {MATHS}".split()
        assert not re.search(r"href|src|\bon|\bid\b|url\(", " ".join(map(str, tag.attrs.items())))


def test_a_photo_is_turned_upright_made_small_and_stripped():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A phone's maker"  # held on its side
    shown = Image.open(BytesIO(as_jpeg(photo(size=(4000, 3000), exif=exif))))
    assert shown.size == (1350, 1800) and not shown.getexif()


@pytest.mark.parametrize(("ink", "paper"), [("black", 255), ("white", 0)])
def test_ink_on_a_clear_background_can_be_seen(ink, paper):
    drawing, stream = Image.new("RGBA", (64, 64)), BytesIO()
    drawing.paste(ink, (0, 0, 16, 16))
    drawing.save(stream, "PNG")
    shown = Image.open(BytesIO(as_jpeg(stream.getvalue()))).convert("L")
    assert (shown.getpixel((60, 60)), shown.getpixel((4, 4))) == (paper, 255 - paper)


@pytest.mark.parametrize("content", [b"", b"<svg onload='a()'/>", photo(size=(400, 300))[:700]])
def test_an_empty_file_an_svg_or_a_cut_off_photo_gives_no_picture(content):
    assert as_jpeg(content) is None
