"""Text and LaTeX as Markdown that VS Code and Colab read alike. Colab allows no HTML in it."""

import re

MARKUP = re.compile(r"[!#&*+\-.:<=>@\[\]_`|~]")
# Code in backticks, or a word that could begin maths. Only code is safe from MathJax.
CODE = re.compile(r"`([^`]+)`|([^\s`]*[$\\][^\s`]*)")
# Signs of LaTeX that Markdown would take for the edge of a table's cell, or for a tag.
IN_WORDS = {r"\|": r"\Vert ", "|": r"\vert ", "<": r"\lt ", ">": r"\gt "}


def text(plain: str) -> str:
    """It stays text, with its line breaks, and with `backticks` set as code."""
    return "  \n".join(_line(line.strip()) for line in plain.splitlines() if line.strip())


def _line(line: str) -> str:
    pieces: list[str] = []
    start = 0
    for found in CODE.finditer(line):
        before = _escaped(line[start : found.start()])
        gap = " " if pieces else ""  # or the backticks of two spans would run together
        pieces += [before or gap, code(found[1] or found[2])]
        start = found.end()
    return "".join([*pieces, _escaped(line[start:])])


def _escaped(plain: str) -> str:
    return MARKUP.sub(r"\\\g<0>", plain)


def code(plain: str) -> str:
    """On one line, between more backticks than it holds."""
    words = " ".join(plain.split())
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    padding = " " if "`" in words else ""
    return words and f"{fence}{padding}{words}{padding}{fence}"


def code_in_a_table(plain: str) -> str:
    """A bar would end the table's cell, even inside code."""
    return r"\|".join(map(code, plain.split("|")))


def maths(latex: str) -> str:
    """It is "" for LaTeX that could end the maths early, as an odd name of a symbol can."""
    if not latex or re.search(r"[$`\n]", latex):
        return ""
    for sign, word in IN_WORDS.items():
        latex = latex.replace(sign, word)
    return rf"$\displaystyle {latex.strip()}$"
