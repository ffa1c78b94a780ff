"""Verdicts and the progress table in VS Code and on Colab, going by those programs' source."""

import json
import subprocess
import sys
import tomllib
from types import ModuleType
from uuid import uuid4

import mistune
import nbformat
import pytest
import sympy as sp
from bs4 import BeautifulSoup
from handing_in import essay, position
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.formatters import DisplayFormatter
from nbformat.v4 import new_output

from vi_helpers import check, check_steps, hint, progress
from vi_helpers.book.registries import npm_package
from vi_helpers.checking import Verdict, markdown
from vi_helpers.course.session.attempts import attempts

as_html = mistune.create_markdown(escape=False, plugins=["table", "math", "strikethrough", "url"])
FOUND = "✎ Saved: “My own words”"


@pytest.fixture(autouse=True)
def new_kernel(monkeypatch):
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    attempts.clear()
    yield
    attempts.clear()


@pytest.fixture
def colab(monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab", ModuleType("google.colab"))


@pytest.fixture
def vs_code(monkeypatch):
    """Opens a file, with a kernel on this computer or else on a server with that home."""

    def open_file(path, home=None, suffix="-{}"):
        monkeypatch.setattr(sys.modules["__main__"], "__vsc_ipynb_file__", str(path), raising=False)
        if home:
            name = f"{path.stem}{suffix.format(uuid4(), uuid4())}.ipynb"
            monkeypatch.setenv("JPY_SESSION_NAME", str(home / name))

    return open_file


def saved(path, work=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(work or essay("My own words"), path)
    return path


def output_of(shown):
    data, metadata = DisplayFormatter().format(shown)
    return new_output("execute_result", data=data, metadata=metadata)


def page_of(verdict):
    return BeautifulSoup(as_html(output_of(verdict).data["text/markdown"]), "html.parser")


@pytest.mark.parametrize("program", ["JupyterLab", "VS Code", "Colab"])
def test_a_front_end_gets_only_what_it_typesets(request, vs_code, tmp_path, program):
    if program == "Colab":
        request.getfixturevalue("colab")
    if program == "VS Code":
        vs_code(tmp_path / "mine.ipynb")
    output = output_of(check("mean_field.update_m1", "(x + m_2)/2"))
    kind = "text/html" if program == "JupyterLab" else "text/markdown"
    assert output.data.keys() == {"text/plain", kind} and r"\frac" in output.data[kind]
    assert output.data["text/plain"].startswith("✗ Not yet: (x + m_2)/2")
    assert output.metadata == {kind: {"verdict": "wrong"}}


def test_bars_leave_a_derivations_table_whole(colab):
    page = page_of(check_steps("|x|^2 = x^2\n\\|y\\|^2 = y^T y + 1"))
    rows = [(line.text, len(step.select(".math")), mark.text) for line, step, mark in cells(page)]
    assert rows == [("1", 1, "✓"), ("2", 1, "✗")]


def test_a_step_that_could_not_be_read_stays_text(colab):
    verdict = check_steps(r"x = x \nonsense `a` \| $c$ | *d* <b>")
    shown = [step.text for _, step, _ in cells(page_of(verdict)) if not step.select(".math")]
    typed = [row.text for row in verdict.working.rows if not row.latex]
    assert "|" in "".join(typed) and "".join(shown).replace(" ", "") == "".join(typed).replace(
        " ", ""
    )


def cells(page):
    return [row("td") for row in page.tbody("tr")]


PIECES = [*"`$\\*_#-+=|~[]()<>&! \nx", "<b>", "1. ", "&lt;", "https://a.org", "[a](b)", "    "]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_stays_text(text):
    page = BeautifulSoup(as_html(markdown.text(text)), "html.parser")
    assert {tag.name for tag in page()} <= {"p", "br", "code"}
    assert "".join(page.text.replace("`", "").split()) == "".join(text.replace("`", "").split())
    assert "$" not in "".join(each for each in page.strings if each.parent.name != "code")


def test_a_symbols_name_cannot_end_the_maths(colab):
    page = page_of(check("mean_field.update_m1", sp.Symbol("a$ <img src=x> $")))
    assert not page.img and page.code.text == "a$ <img src=x> $"


@pytest.mark.book
def test_katex_accepts_what_verdicts_show(checkout):
    cases = (checkout / "tests" / "checking" / "cases").glob("*.toml")
    cases = [case for path in cases for case in tomllib.loads(path.read_text("utf-8"))["case"]]
    verdicts = [check_steps(c["text"], c.get("const", []), c.get("given", [])) for c in cases]
    formulas = [row.latex for verdict in verdicts for row in verdict.working.rows]
    answers = ["x_i'^2", "x_i'^{(t)}", "x^{old}^2", "(x + m_2)/2", *map(sp.Symbol, ["x%", "a&b"])]
    formulas += [check("mean_field.update_m1", answer).latex for answer in answers]
    formulas += [markdown.maths(latex).strip("$") for latex in formulas]
    script = "for (const f of JSON.parse(fs.readFileSync(0))) require('./').renderToString(f)"
    run = subprocess.run(
        ["node", "-e", script],
        cwd=npm_package("katex"),
        input=json.dumps(formulas),
        capture_output=True,
        text=True,
    )
    assert len(formulas) > 200 and run.returncode == 0, run.stderr[-1000:]


def test_a_verdicts_words_and_a_hint_are_announced_but_not_its_latex():
    verdict = check("mean_field.update_m1", "(x + m_2)/2")
    for shown, words in [(verdict, verdict.message), (hint("mean_field.update_m1"), "Hint 1 of")]:
        page = BeautifulSoup(output_of(shown).data["text/html"], "html.parser")
        spoken = " ".join(each.text for each in page.select("[role=alert]"))
        assert words.replace("`", "") in spoken and "\\" not in spoken


def test_the_progress_table_has_headers():
    page = BeautifulSoup(progress("mean_field")._repr_html_(), "html.parser")
    assert [each.text for each in page.select("th[scope=col]")] == ["Exercise", "State", "Points"]
    assert page.select_one("th[scope=row]").text == "mean_field.mean"


@pytest.mark.parametrize("has_a_server", [False, True])
def test_the_file_that_vs_code_names_is_read(vs_code, tmp_path, has_a_server):
    saved(tmp_path / "my-course" / "mine.ipynb", essay("Another file"))
    vs_code(saved(tmp_path / "work" / "mine.ipynb"), has_a_server and tmp_path)
    table = progress("mean_field").text
    assert FOUND in table and f'check "{tmp_path / "work" / "mine.ipynb"}"' in table
    assert "press Run All" in table and "▸" not in table and "server" not in table


@pytest.mark.parametrize("suffix", ["-{}", "-jvsc-{}{}"])
@pytest.mark.parametrize("folder", [".", "my-course", "my-course/week3"])
def test_on_a_hub_the_servers_copy_is_read_and_called_a_copy(vs_code, tmp_path, folder, suffix):
    path = saved(tmp_path / folder / "mine.ipynb")
    vs_code(tmp_path / "laptop" / "mine.ipynb", tmp_path, suffix)
    table = progress("mean_field").text
    assert FOUND in table and f"{path}, on the server" in table and "another copy" in table


@pytest.mark.parametrize(("folders", "found"), [([], "no file"), ([".", "my-course"], "more than")])
def test_on_a_hub_no_file_is_guessed_at(vs_code, tmp_path, folders, found):
    for folder in folders:
        saved(tmp_path / folder / "mine.ipynb")
    vs_code(tmp_path / "laptop" / "mine.ipynb", tmp_path)
    table = progress("mean_field").text
    assert f"where I found {found}" in table and "put this file on the computer where" in table


def test_a_file_whose_own_name_looks_like_vs_codes_is_jupyterlabs(monkeypatch, tmp_path):
    monkeypatch.setenv("JPY_SESSION_NAME", str(saved(tmp_path / f"mine-{uuid4()}.ipynb")))
    assert FOUND in progress("mean_field").text and "Run ▸" in progress("mean_field").text


def test_colab_is_told_how_to_check_a_download(colab, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", "/fileId=1a2b")
    table = progress("mean_field").text
    assert "Colab keeps this notebook" in table and "Download .ipynb" in table
    assert "Runtime ▸ Run all" in table and "restart the kernel" not in table


@pytest.mark.parametrize(("kept", "points"), [(True, "0.5 / 1"), (False, "– / 1")])
def test_a_share_that_was_saved_as_markdown_is_read_after_a_restart(
    vs_code, tmp_path, kept, points
):
    vs_code(tmp_path / "mine.ipynb")
    output = output_of(Verdict("wrong", "One entry.", title="◐ Partly right", points=0.5))
    output.metadata = output.metadata if kept else {"tags": []}
    work = essay("My own words")
    work.cells[position(work, 'check("mean_field.mean"')].outputs = [output]
    saved(tmp_path / "mine.ipynb", work)
    row = progress("mean_field").text.split("\n")[1]
    assert "◐ Partly right, when last checked" in row and row.endswith(points)
