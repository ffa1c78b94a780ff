"""The State of the Union addresses, cut into passages and counted word by word."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, count, pairwise
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from vi_helpers.datasets import load

__all__ = ["state_of_the_union"]

PASSAGE_LENGTH = 150  # words, about a paragraph
FEWEST_PASSAGES = 20  # a word found in fewer is left out
LARGEST_SHARE = 0.2  # and so is one found in a larger share of them, such as "government"

_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
_GRAMMAR = """
    about above across after again against all almost along already also although always among and
    another any are around because been before being below between beyond both but can cannot could
    did does doing done down during each either else enough even ever every few for from further had
    has have having hence her here hers herself him himself his how however into its itself just
    least less let many may might more most much must myself neither never nor not nothing now off
    often once one only other others ought our ours ourselves out over own per quite rather same
    shall she should since some something still such than that the their theirs them themselves then
    there thereby therefore therein thereof these they this those though through throughout thus too
    toward towards two under unless until upon very was were what whatever when whenever where
    whether which while whilst who whom whose why will with within without would yet you your yours
"""
_STOP_WORDS = frozenset([*_GRAMMAR.split(), "applause", "laughter"])  # the last are stage notes


@dataclass(frozen=True, eq=False, repr=False)
class Passages:
    """`counts[d, v]` is how often `words[v]` occurs in `texts[d]`, which dates from `years[d]`."""

    counts: Any  # a SciPy sparse array
    words: tuple[str, ...]
    texts: tuple[str, ...]
    years: NDArray[np.int64]

    def __repr__(self) -> str:
        return (
            f"{len(self.texts):,} passages from {self.years.min()} to {self.years.max()}: "
            f"{self.counts.sum():,} words in all, from a vocabulary of {len(self.words):,}"
        )


def state_of_the_union() -> Passages:
    """Every address in passages of about 150 words, less stop words, rare and common words."""
    addresses = load("sotu")
    pieces = [cut(text, PASSAGE_LENGTH) for text in addresses["text"]]
    texts = tuple(passage for address in pieces for passage in address)
    years = np.repeat(addresses["year"].to_numpy(), [len(address) for address in pieces])
    counts, words = count_words(texts, FEWEST_PASSAGES, LARGEST_SHARE * len(texts))
    return Passages(counts, words, texts, years)


def cut(text: str, length: int) -> list[str]:
    """The text in equal parts, each as near to `length` words as can be."""
    words = text.split()
    n_parts = max(1, round(len(words) / length))
    ends = [len(words) * part // n_parts for part in range(n_parts + 1)]
    return [" ".join(words[start:end]) for start, end in pairwise(ends)]


def content_words(text: str) -> list[str]:
    """The words in lower case, less stop words, contractions, and those of one or two letters."""
    words = _WORD.findall(text.lower().replace("’", "'").replace("'s ", " "))
    return [word for word in words if len(word) > 2 and "'" not in word and word not in _STOP_WORDS]


def count_words(texts: tuple[str, ...], fewest: int, most: float) -> tuple[Any, tuple[str, ...]]:
    """A row of counts for each text, and its columns: the words in `fewest` to `most` texts."""
    columns: dict[str, int] = defaultdict(count().__next__)  # numbers each word when first met
    found = [[columns[word] for word in content_words(text)] for text in texts]
    rows = np.repeat(np.arange(len(texts)), [len(each) for each in found])
    places = rows, np.fromiter(chain.from_iterable(found), dtype=int)
    counts = scipy.sparse.csr_array((np.ones_like(rows), places), (len(texts), len(columns)))
    n_texts = (counts > 0).sum(axis=0)
    words = tuple(word for word in sorted(columns) if fewest <= n_texts[columns[word]] <= most)
    return counts[:, [columns[word] for word in words]].sorted_indices(), words
