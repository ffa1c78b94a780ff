from collections import Counter

import pytest

from vi_helpers import datasets
from vi_helpers.datasets import passages


def test_cutting_keeps_every_word_in_parts_of_nearly_equal_length():
    text = " ".join(map(str, range(1003)))
    parts = passages.cut(text, 100)
    assert " ".join(parts) == text
    assert {len(part.split()) for part in parts} == {100, 101}
    assert passages.cut("a few words", 100) == ["a few words"]


def test_content_words_leave_out_grammar_numbers_and_stage_notes():
    text = "We don't fear the Nation's debt of $300. (Applause.)Peace--and America’s well-being!"
    assert passages.content_words(text) == ["fear", "nation", "debt", "peace", "america", "well"]


def test_a_word_is_kept_by_the_texts_that_it_is_in_and_not_by_its_total():
    texts = "war tax tax year", "gold gold gold year", "war tax year", "the"
    counts, words = passages.count_words(texts, fewest=2, most=2)
    assert words == ("tax", "war")
    assert counts.toarray().tolist() == [[2, 1], [0, 0], [1, 1], [0, 0]]


@pytest.mark.long
def test_the_passages_are_the_addresses_and_each_row_counts_its_passage():
    corpus, addresses = passages.state_of_the_union(), datasets.load("sotu")
    assert corpus.counts.shape == (len(corpus.years), len(corpus.words))
    assert (corpus.counts > 0).sum(axis=0).min() >= passages.FEWEST_PASSAGES
    for year in (1790, 1862, 1961, 2021):
        cut = [text for text, its in zip(corpus.texts, corpus.years, strict=True) if its == year]
        assert " ".join(cut).split() == " ".join(addresses.text[addresses.year == year]).split()
    for d in range(0, len(corpus.texts), 1000):
        found = Counter(passages.content_words(corpus.texts[d]))
        assert corpus.counts[[d]].toarray()[0].tolist() == [found[word] for word in corpus.words]
