import nbformat
import pytest
from handing_in import grade, write

from vi_helpers.checking import Checked
from vi_helpers.course.catalogue import installed

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def grades(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    for path in (checkout / "solutions").glob("*.ipynb"):
        unchecked = nbformat.read(path, as_version=4)
        unchecked.cells = [cell for cell in unchecked.cells if not cell.source.startswith("check(")]
        untouched = (checkout / "notebooks" / path.name).read_bytes()
        work = {"solution": path.read_bytes(), "unchecked": unchecked, "untouched": untouched}
        write(folder, {f"{student}/{path.name}": content for student, content in work.items()})
    write(
        folder, {"partial/x.ipynb": (checkout / "solutions" / "00_start_here.ipynb").read_bytes()}
    )
    return grade(folder, folder / "results", "--timeout", 120)


@pytest.mark.parametrize("chapter", installed().chapters.values(), ids=installed().chapters)
def test_the_solution_earns_every_checked_point_and_the_untouched_copy_none(grades, chapter):
    checked = {key: e.points for key, e in chapter.required.items() if isinstance(e, Checked)}
    for student in ("solution", "unchecked"):
        assert {key: float(grades[student][key]) for key in checked} == checked
    assert {grades["untouched"][key] for key in chapter.required} == {"0"}


def test_no_solution_or_untouched_copy_needs_review(grades):
    statuses = {student: row["status"] for student, row in grades.items()}
    assert statuses == dict.fromkeys(grades, "unmarked") | {"untouched": "graded"}, grades


def test_a_notebook_that_was_not_handed_in_is_noted(grades):
    assert grades["partial"]["score"] == "4"
    assert "03_gaussian_mean_field was not handed in" in grades["partial"]["notes"]
