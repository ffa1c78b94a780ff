"""What a check says where verdicts are withheld. None of it depends on whether one is right."""

import re

from vi_helpers.checking import Problem, Verdict
from vi_helpers.checking.explain.patterns import describe_shape
from vi_helpers.checking.kinds.exercise import Observation
from vi_helpers.checking.parse.from_sympy import name_of

READ = "◆ Read, and not judged until it is graded"
LOOK = "Look at how it was read, and change it if you meant something else."
DECIMAL = re.compile(r"\.\d\d")


def read_back(seen: Observation, problem: Problem, letter: str) -> Verdict:
    """For an answer that could be read."""
    notes = []
    shape, wanted = tuple(seen["shape"]), problem.by_letter[letter].formula.right.shape
    if shape != wanted:
        notes.append(f"This is {describe_shape(shape)}; it should be {describe_shape(wanted)}.")
    known = set(map(name_of, problem.symbols))
    if unknown := [name for name in seen["symbols"] if name_of(name) not in known]:
        notes.append(f"No answer to this problem has `{unknown[0]}` in it.")
    if DECIMAL.search(seen.get("text", "")):
        notes.append("A decimal is taken as exact, so 0.33 is not 1/3.")
    text, latex = seen.get("text", ""), seen.get("latex", "")
    return Verdict("unchecked", "\n".join(notes) or LOOK, text=text, latex=latex, title=READ)
