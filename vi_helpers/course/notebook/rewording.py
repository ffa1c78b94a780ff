"""Recognising one of the course's cells after an instructor or a student has reworded it."""

from difflib import SequenceMatcher

from vi_helpers.course.notebook.editions import CourseCell
from vi_helpers.course.notebook.recognise import Cell

ALIKE = 0.6  # the share of their words that two wordings of one cell have in common
SHORTEST_PROSE = 20  # words: any answer might share most of a shorter cell's


def is_a_wording_of(ours: CourseCell, cell: Cell) -> bool:
    words = ours.source.split()
    shared = SequenceMatcher(None, words, cell.source.split(), autojunk=False).get_matching_blocks()
    return sum(block.size for block in shared) >= ALIKE * max(len(words), SHORTEST_PROSE)


def added_words(before: str, after: str) -> str:
    """The runs of words that were put in, as opposed to put in the place of others."""
    words = after.split()
    changes = SequenceMatcher(None, before.split(), words, autojunk=False).get_opcodes()
    return " ".join(
        " ".join(words[start:end])
        for kind, old_start, old_end, start, end in changes
        if kind == "insert" or (kind == "replace" and old_end - old_start == 1 < end - start)
    )
