"""A solution's stored outputs are what its code shows, and its prose says what they do."""

import re
import subprocess
import sys
from decimal import Decimal

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from numerals import SOLUTIONS, numerals_in
from outputs import code_cells, first_difference, prints_decimals
from prose import count_by_kind, every_passage, faults_in, passages_in, share_caught

from vi_helpers.checking import CourseError
from vi_helpers.course.authoring.student_copy import KERNEL, NOT_COMPARED, annotated, students_copy
from vi_helpers.course.catalogue import installed
from vi_helpers.course.notebook.cells import VARIES
from vi_helpers.course.notebook.recognise import read_cells
from vi_helpers.course.notebook.written_answers import FIRST_LINE, find_written

FEWEST_CELLS_COMPARED = 86
FEWEST_DECIMALS_CHECKED = 117
CODE = 'rate = 0.25\nprint(f"mean {2 / 3:.3f}, gap {-1234.56:,.2f}, sd {0.00031:.1e}, {0.974:.1%}")'
PRINTED = "mean 0.667, gap -1,234.56, sd 3.1e-04, 97.4%\n"


def printed(text):
    return [new_output("stream", text=text)]


def small_notebook(prose="", stored=PRINTED, **metadata):
    """Its last cell of code is too far from its prose to be nearby."""
    cells = [
        new_code_cell(
            CODE, id="fit", execution_count=1, outputs=printed(stored), metadata=metadata
        ),
        new_markdown_cell(prose, id="prose"),
        new_markdown_cell("## More"),
        new_markdown_cell("And more."),
        new_code_cell("far = 7.77", id="far", execution_count=2),
    ]
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def faults_of(notebook, name="small.ipynb"):
    return [fault for passage in passages_in(notebook, name) for fault in faults_in(passage)]


def run_pytest(checkout, *arguments):
    command = [sys.executable, "-m", "pytest", "-c", "pyproject.toml", "-p", "no:cacheprovider"]
    command += arguments
    return subprocess.run(command, cwd=checkout, capture_output=True, encoding="utf-8").stdout


@pytest.mark.slow
@pytest.mark.parametrize("path", SOLUTIONS, ids=lambda path: path.stem)
def test_each_decimal_in_the_prose_is_shown_or_set_or_has_a_note(path):
    if faults := faults_of(nbformat.read(path, 4), path.name):
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.mark.slow
def test_most_decimals_are_checked_and_19_in_20_slips_in_them_are_caught():
    passages = every_passage()
    kinds = count_by_kind(passages)
    assert kinds.total() - kinds["exception"] >= FEWEST_DECIMALS_CHECKED
    assert share_caught(passages) >= 0.95


@pytest.mark.slow
def test_nbval_compares_nearly_every_cell_and_each_exception_has_a_reason():
    cells = code_cells()
    for place, cell in cells.items():
        tags = cell.metadata.get("tags", [])
        assert (NOT_COMPARED in tags) == bool(cell.metadata.get(VARIES)), place
        assert cell.execution_count, f"{place} has not been run, so nbval would not compare it"
        assert "nbval-skip" not in tags and not re.search("NBVAL_|PYTEST_VAL", cell.source), place
    compared = [cell for cell in cells.values() if VARIES not in cell.metadata]
    assert sum(map(prints_decimals, compared)) >= FEWEST_CELLS_COMPARED


@pytest.mark.slow
def test_nbval_fails_on_a_stale_output_unless_the_cell_says_why_it_varies(checkout, tmp_path):
    stale = PRINTED.replace("0.667", "0.668")
    notebooks = {
        "fresh": small_notebook(),
        "stale": small_notebook(stored=stale),
        "varying": annotated(small_notebook(stored=stale, **{VARIES: "It has timings."}), {}),
    }
    for name, notebook in notebooks.items():
        nbformat.write(notebook, tmp_path / f"{name}.ipynb")
    said = run_pytest(checkout, "-p", "conftest", tmp_path)
    assert "stale.ipynb, cell 1 (fit): it stores 0.668, but now shows 0.667." in said
    assert "1 failed, 5 passed" in said


@pytest.mark.long
def test_a_notebooks_name_selects_its_prose_and_all_its_cells_in_order(checkout):
    name = "09_stochastic_vi"
    options = ["--collect-only", "-q", "-m", "not long", "-k", name]
    said = run_pytest(checkout, *options, "solutions", "notebooks", __file__)
    *cells, prose = sorted(re.findall(r"^\S+::.*", said, re.M), key=lambda id: "tests/" in id)
    n_cells = sum(place.startswith(name) for place in code_cells())
    assert cells == [f"solutions/{name}.ipynb::Cell {number}" for number in range(n_cells)]
    assert "test_each_decimal_in_the_prose" in prose


@pytest.mark.parametrize(
    ("stored", "now"),
    [
        ("[ 0.5  -0.00]", "[0.5 0.00]"),
        ("8.58225093", "8.58225101"),
        ("0.659605", "0.659604"),
        ("3.6e-14 away", "0 away"),
        ("a\n\nb\n", "a\nb"),
    ],
)
def test_spacing_and_rounding_errors_make_no_output_stale(stored, now):
    assert first_difference(printed(stored), printed(now)) == ""


@pytest.mark.parametrize(
    ("stored", "now", "message"),
    [
        ("sd 0.59", "sd 0.58", "stores 0.59, but now shows 0.58"),
        ("ELBO -1176.5", "ELBO -1176.6", "stores -1176.5, but now shows -1176.6"),
        ("ELBO -593.3332", "ELBO -593.3282", "stores -593.3332"),
        ("0.000003", "0.000004", "stores 0.000003"),
        ("9.5e-06", "9.5e-07", "stores 9.5e-06"),
        ("m = 0.4", "m = -0.4", "now shows -0.4"),
        ("26% small", "27% small", "stores 26%"),
        ("1,000,000 rows", "1,000,001 rows", "stores 1,000,000"),
        ("k = 0.5", "k = nan", "now shows “k=nan”"),
        ("converged: True", "converged: False", "now shows “converged:False”"),
        ("1.5", "1.5\n2.5", "stores nothing, but now shows 2.5"),
    ],
)
def test_a_changed_digit_word_or_line_is_named(stored, now, message):
    assert message in first_difference(printed(stored), printed(now))


def test_a_table_is_compared_by_its_text_and_not_by_its_markup():
    def table(html):
        return [new_output("display_data", data={"text/html": html, "text/plain": "mu 0.41"})]

    stored = table("<style>td { width: 1.5em }</style><td>mu</td><td>0.41</td>")
    assert first_difference(stored, table('<th class="new">mu</th><td>0.41</td>')) == ""
    assert "now shows 0.42" in first_difference(stored, table("<td>mu</td><td>0.42</td>"))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,000.5 and $1{,}000.5$, but (1,2.5)", ["1000.5", "1000.5", "2.5"]),
        (r"3e-4, $2 \times 10^{-3}$, 2.5 × 10⁻³, $10^{-8}$", ["3e-4", "2e-3", "2.5e-3", "1e-8"]),
        (r"95%, $2.5\%$ and 40 per cent", ["0.95", "0.025", "0.40"]),
        ("−0.5, $t^{-0.6}$, $x - 3.5$, 0.1-0.2", ["-0.5", "-0.6", "3.5", "0.1", "0.2"]),
        (r"$\approx0.5$ or .25, as of 1.5.", ["0.5", "0.25", "1.5"]),
        ("20,190 rows, $10^2$, Exercise 3. Then", []),
    ],
)
def test_each_way_of_writing_a_decimal_is_read(text, values):
    decimals = [each.value for each in numerals_in(text) if each.is_a_decimal]
    assert decimals == list(map(Decimal, values))


@pytest.mark.parametrize(
    "prose",
    [
        "The mean is 0.667, at the rate $0.25$, or 25%.",
        r"The gap is −1234.56, the sd $3.1 \times 10^{-4}$, and the share 0.974.",
        "So −1,234.6, 3e-4 and 97%.\n<!-- number −1,234.6, 3e-4, 97% in fit -->",
        "See [this](v1.2.html), and try\n```python\nstep = 0.125\n```\nwith that 0.125.",
        "It is near 0.7.\n<!-- number 0.7 in fit -->",
        "It was 7.8.\n<!-- number 7.8 in far -->",
        "So 0.4, 1.2.\n<!-- number 0.4, 1.2 = one_patient.MU, one_patient.SIGMA -->",
        "Try 0.9.\n<!-- number 0.9: a value for the slider -->",
    ],
)
def test_prose_may_repeat_what_is_shown_or_say_where_its_number_is_from(prose):
    assert faults_of(small_notebook(prose)) == []


@pytest.mark.parametrize(
    ("prose", "message"),
    [
        ("The mean is 0.66.", "has 0.66, which no cell nearby shows or sets. The closest there is"),
        ("The mean is $$m = 0.6674.$$", "has 0.6674"),
        ("The mean is near 0.7.", "has 0.7"),
        ("The gap is 1,234.56.", "has 1,234.56"),
        ("The sd is 3.1e-3.", "has 3.1e-3"),
        ("The share is 98%.", "has 98%"),
        ("It was 7.77.", "has 7.77"),
        ("It was 7.9.\n<!-- number 7.9 in far -->", "has 7.9, which far does not show"),
        ("It was 7.8.\n<!-- number 7.8 in gone -->", "has 7.8, which gone does not show"),
        ("So 0.5.\n<!-- number 0.5 = one_patient.MU -->", "`one_patient.MU` gives 0.4"),
        ("So 0.5.\n<!-- number 0.5 = no_such.MU -->", "`no_such.MU` fails with NameError"),
        ("Try it.\n<!-- number 0.9: a value for the slider -->", "a note is for 0.9"),
        ("Try 0.25.\n<!-- number 0.25: a value for the slider -->", "0.25 needs no note"),
        ("It is 0.667.\n<!-- number 0.667 in fit -->", "0.667 needs no note"),
        ("Try 0.25.\n<!-- number 0.25: -->", "gives no reason"),
    ],
)
def test_a_wrong_number_or_a_needless_note_is_named_with_its_cell(prose, message):
    [fault] = faults_of(small_notebook(prose))
    assert fault.startswith("small.ipynb, cell 2 (prose): ") and message in fault


def test_an_output_that_is_not_compared_vouches_for_no_number():
    [fault] = faults_of(small_notebook("0.667, at the rate 0.25", **{VARIES: "It has timings."}))
    assert "has 0.667" in fault


def test_a_students_copy_has_neither_the_notes_nor_the_exceptions():
    noted = small_notebook("Try 0.9.\n\n<!-- number 0.9: for the slider -->", **{VARIES: "Timings"})
    code, prose, *_ = students_copy(annotated(noted, {})).cells
    assert code.metadata == {} and prose.source == "Try 0.9."


@pytest.mark.parametrize("reason", [{}, {VARIES: " "}])
def test_an_exception_with_no_reason_stops_the_build(reason):
    with pytest.raises(CourseError, match="cell 1: the tag nbval-ignore-output needs a reason"):
        annotated(small_notebook(tags=[NOT_COMPARED], **reason), {})


@pytest.mark.slow
def test_a_note_that_nbgrader_hands_out_is_not_taken_for_a_written_answer(checkout):
    """Its copies are made from the solutions, and keep every note that is outside the markers."""
    for name, ours in installed().editions.items():
        work = nbformat.read(checkout / "solutions" / f"{name}.ipynb", 4)
        for cell in work.cells:
            cell.source = re.sub(r"(?s)\S* ?### BEGIN SOL.*END SOLUTION( -->)?", "", cell.source)
        cells = read_cells(nbformat.writes(work).encode())
        for key in FIRST_LINE.findall("\n".join(cell.source for cell in cells)):
            assert find_written(key, cells, ours).place == "empty", key
