"""Every figure says what it shows, and a general one says what is true of its arguments."""

import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup
from describing import is_a_description
from IPython.core.formatters import DisplayFormatter
from numerals import SOLUTIONS, place_of
from scipy.stats import poisson

from vi_helpers import plots
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.models import normal
from vi_helpers.plots import words
from vi_helpers.plots.style import panels


def pictures_in(output):
    """Each as its PNG and its alt text. A lecture's still of a widget is stored as HTML."""
    data = output.get("data", {})
    if "image/png" in data:
        yield data["image/png"], output.metadata.get("image/png", {}).get("alt", "")
    if "<img" in data.get("text/html", ""):
        for picture in BeautifulSoup(data["text/html"], "html.parser")("img"):
            yield picture["src"], picture.get("alt", "")


@pytest.mark.parametrize("path", SOLUTIONS, ids=lambda path: path.stem)
def test_each_figure_is_stored_once_with_a_description_of_its_own(path):
    notebook, described = nbformat.read(path, 4), {}
    for cell in notebook.cells:
        place = place_of(cell, notebook, path.name)
        for output in cell.get("outputs", []):
            pictures = list(pictures_in(output))
            assert len(pictures) <= 1, f"{place} stores a figure twice."
            for png, alt in pictures:
                assert is_a_description(alt), f"{place}: set the figure's description."
                is_its_own = described.setdefault(alt, png) == png
                assert is_its_own, f"{place} has the description of another figure."


def test_jupyter_is_given_the_description_as_text():
    figure, _ = panels()
    figure.description = 'A "<b>bold</b>" line & more.'
    data, metadata = DisplayFormatter().format(figure)
    [picture] = BeautifulSoup(data["text/html"], "html.parser").find_all()
    assert picture["alt"] == metadata["image/png"]["alt"] == figure.description
    assert picture["src"] == f"data:image/png;base64,{data['image/png']}"


def test_a_figure_with_no_description_still_shows():
    data, _ = DisplayFormatter().format(panels()[0])
    assert set(data) == {"image/png", "text/plain"}


@pytest.mark.parametrize(
    ("cov", "shape"),
    [
        (
            [[4, 1], [1, 9]],
            "slope up to the right, around (1, -2), the inner one reaching 2 across",
        ),
        ([[4, -1], [-1, 9]], "slope down to the right"),
        ([[4, 0], [0, 9]], "ellipses along the axes"),
        ([[4, 0], [0, 4]], "circles"),
    ],
)
def test_contours_are_described_by_their_shape(cov, shape):
    description = plots.gaussians.contours(Gaussian([1, -2], cov), names=("$a_1$", "b")).description
    assert shape in description and "a₁ and b" in description


def test_counts_are_described_by_their_tallest_bar_and_their_tail():
    observed = [1] * 70 + [0] * 20 + [8] * 10
    description = plots.predictive.counts(observed, {"Mine": poisson(2).pmf}).description
    assert "at 1, holds 70 rows, and 10 rows have 4 or more" in description
    assert f"predicts {100 * poisson.pmf(1, 2):.0f} and {100 * poisson.sf(3, 2):.0f}" in description


def test_a_posterior_is_described_by_its_middle():
    posterior = normal.exact(np.random.default_rng(0).normal(500, 100, 30))
    low, high = np.quantile(posterior.sample(100_000)[:, 0], [0.025, 0.975])
    said = plots.posteriors.marginals(posterior).description.partition("of μ is ")[2].split()
    assert [float(said[0]), float(said[2])] == pytest.approx([low, high], abs=1.5)


def test_a_flat_top_is_one_peak_and_a_ripple_is_none():
    heights = np.array([0, 1, 1, 1, 0, 0.001, 0, 2, 0])
    assert words.peaks(np.arange(9.0), heights) == "2 peaks, near 2.0 and 7.0"
