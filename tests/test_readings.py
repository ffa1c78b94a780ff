"""Every notebook has goals and readings, and agrees with the glossary and the references."""

import re
from pathlib import Path

import nbformat
import pytest

CHECKOUT = Path(__file__).parents[1]
COPIES = sorted((CHECKOUT / "notebooks").glob("*.ipynb"))
CHAPTERS = [path for path in COPIES if path.name[0].isdigit()]
NAME = r"[A-Z][\w-]+"
YEAR = r"(?:18|19|20)\d\d"
CITATION = re.compile(rf"({NAME})(?: et al\.| and {NAME})?(?: \(|, )({YEAR})[);]")
NOT_AUTHORS = {"Michelson"}  # who measured, and is cited through Stigler


def cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown"]


def prose(path):
    return "\n".join(cell.source for cell in cells(path))


def page(name):
    return (CHECKOUT / "docs" / name).read_text("utf-8")


def references():
    """Each title, by its first author and year."""
    found = re.findall(rf"^- ({NAME}),.*? \(({YEAR})\)\. \*(.+?)\*", page("bibliography.md"), re.M)
    return [((author, year), title) for author, year, title in found]


def plain(text):
    return re.sub(r"[\s*–-]+", " ", text.lower().replace("$\\beta$", "β").replace("$", ""))


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_notebook_opens_with_its_goals(path):
    goals = cells(path)[0].source.partition("**By the end you will be able to:**")[2]
    assert 3 <= len(re.findall(r"^- ", goals.partition("**You need")[0], re.M)) <= 5


@pytest.mark.parametrize("path", COPIES, ids=lambda path: path.stem)
def test_a_notebook_ends_with_readings_that_name_their_sections(path):
    [cell] = [cell for cell in cells(path)[-5:] if cell.id == "further-reading"]
    readings = re.findall(r"^- (.+)", cell.source, re.M)
    assert 2 <= len(readings) <= 3
    for reading in readings:
        title = re.search(r"\*(.+?)\*, sections? \d", reading)[1]
        assert (CITATION.match(reading).groups(), title) in references()


@pytest.mark.parametrize("path", COPIES, ids=lambda path: path.stem)
def test_every_work_that_is_cited_is_in_the_references(path):
    cited = {each for each in CITATION.findall(prose(path)) if each[0] not in NOT_AUTHORS}
    assert cited and cited <= {key for key, _ in references()}


def test_every_reference_is_cited_somewhere():
    sources = [path.read_text("utf-8") for path in (CHECKOUT / "vi_helpers").rglob("*.py")]
    text = "\n".join([*map(prose, COPIES), *sources])
    keys = [key for key, _ in references()]
    assert not [key for key in keys if not re.search("{}.{{0,160}}{}".format(*key), text, re.S)]


def test_each_term_of_the_glossary_is_in_the_notebooks_that_it_names():
    texts = {path.name: plain(prose(path)) for path in CHAPTERS}
    rows = re.findall(r"^\| \*\*(.+?)\*\*(.*)", page("glossary.md"), re.M)
    taught = [(term, name) for term, rest in rows for name in re.findall(r"\w+\.ipynb", rest)]
    assert len(taught) > 200
    assert not [(term, name) for term, name in taught if plain(term) not in texts[name]]


@pytest.mark.parametrize(
    "term",
    [
        *("reparameterisation trick", "pathwise", "REINFORCE", "control variate"),
        *("Rao-Blackwellisation", "stop-gradient", "learning rate", "gradient clipping"),
        *("marginal likelihood", "free energy", "complete conditional", "detailed balance"),
        *("reconstruction term", "IWAE", "β-VAE", "base distribution", "DDPM", "forward process"),
        *("score matching", "Tweedie", "harmonic mean"),
    ],
)
def test_a_word_of_the_papers_is_taught_and_explained(term):
    assert plain(term) in plain(page("glossary.md"))
    assert any(plain(term) in plain(prose(path)) for path in CHAPTERS)
