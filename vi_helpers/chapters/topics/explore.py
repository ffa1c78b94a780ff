"""The widgets of 12_topics."""

from functools import cache

from vi_helpers.chapters.topics.plots import OneDocument, OneYear
from vi_helpers.datasets.passages import Passages, state_of_the_union
from vi_helpers.explore.explorer import Explorer, slider
from vi_helpers.models.topics import TopicFit, svi

__all__ = ["one_document", "one_year"]


def one_document() -> Explorer:
    """One document's exact posterior and q, as its two topics come to overlap."""
    return Explorer(
        OneDocument(),
        purity=slider("purity", 0.6, 0.99, 0.75, step=0.01),
        length=slider("words", 5, 60, 30, step=5),
    )


def one_year(fit: TopicFit | None = None, corpus: Passages | None = None) -> Explorer:
    """The topics of each year. Without a fit and its corpus, it fits ten to the addresses."""
    scene = OneYear(*_addresses()) if fit is None or corpus is None else OneYear(fit, corpus)
    first, last = int(scene.years[0]), int(scene.years[-1])
    year = slider("year", first, last, first, step=1)
    year.layout.width = "600px"
    return Explorer(scene, year=year)


@cache
def _addresses() -> tuple[TopicFit, Passages]:
    corpus = state_of_the_union()
    return svi(corpus.counts, 10, passes=5), corpus
