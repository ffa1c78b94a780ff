"""Recognising lines that were copied from the published solution, without solutions/ at hand.

A build keeps a digest of each line that no student would write by chance, in published/NAME.json
beside the students' copies.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

FORMAT = 1
MARKER = re.compile(r"^\s*(<!-- )?### BEGIN SOLUTION")
FEWEST_WORDS = 15
SHORTEST_ASSERT = 50


def path_beside(copy: Path) -> Path:
    return copy.parent / "published" / f"{copy.stem}.json"


def as_text(solution: Iterable[str], copy: Iterable[str]) -> str:
    """The file's text, from the sources of the cells of both notebooks."""
    digests = sorted(set(_distinctive_lines(solution)) - set(_distinctive_lines(copy)))
    return json.dumps({"format": FORMAT, "lines": digests}) + "\n"


def n_lines_from_solution(sources: Iterable[str], copy: Path) -> int:
    """How many of these cells' lines are the solution's, to the word, or its markers."""
    sources = list(sources)
    n_markers = sum(bool(MARKER.match(line)) for source in sources for line in source.split("\n"))
    return n_markers + len(set(_distinctive_lines(sources)) & _read(path_beside(copy)))


@cache
def _read(path: Path) -> set[str]:
    return set(json.loads(path.read_bytes())["lines"]) if path.exists() else set()


def _distinctive_lines(sources: Iterable[str]) -> Iterable[str]:
    for line in (" ".join(line.split()) for source in sources for line in source.split("\n")):
        is_an_assert = line.startswith("assert ") and len(line) >= SHORTEST_ASSERT
        if is_an_assert or sum(word.isalpha() for word in line.split()) >= FEWEST_WORDS:
            yield hashlib.sha256(line.encode(errors="replace")).hexdigest()[:12]
