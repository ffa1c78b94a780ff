"""LaTeX as MathML. A formula that cannot be typeset is shown as it was typed."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache

from markupsafe import Markup
from math_core import LatexError, LatexToMathML

# The converter recurses once for each level of a formula, and a full stack would end Python.
# So a formula's length is bounded, it may not grow by macros of its own, and the stack is large.
LONGEST_FORMULA = 5000
DEFINES_A_MACRO = re.compile(r"\\([a-z]?def|let|futurelet|[a-z]*command|DeclareMath)(?![a-z])")
STACK_BYTES = 128 * 2**20

# What JupyterLab's MathJax reads, in the converter's words.
SYNONYMS = [
    (r"\\[mh]box(?![a-zA-Z])", r"\\text"),
    (r"\\(begin|end)\{split\}", r"\\\1{aligned}"),
    (r"\\(begin|end)\{(?:eqnarray|align)\*?\}", r"\\\1{aligned}"),
    (r"\\(begin|end)\{(?:equation|gather)\*?\}", r"\\\1{gathered}"),
    (r"\\tag\*?\{([^{}]*)\}", r"\\quad\\text{(\1)}"),
    (r"(?<=\d)%", r"\\%"),  # which would hide the rest of its line
    (r"\\label\{[^{}]*\}|\\nonumber|\\notag", ""),
    (r"\\(?:eq)?ref\{([^{}]*)\}", r"\\text{(\1)}"),
]
TEXT = re.compile(r"\\text\{([^{}]*)\}")

# The annotation is the LaTeX itself, which a browser does not show. notebook.py reads it back.
_converter = LatexToMathML(
    annotation=True, ignore_unknown_commands=True, allow_unreliable_rendering=True
)


@lru_cache(maxsize=4096)
def typeset(latex: str, displayed: bool = False) -> Markup:
    as_typed = Markup('<code class="untypeset">{}</code>').format(latex)
    if len(latex) > LONGEST_FORMULA or DEFINES_A_MACRO.search(respelt := _respelt(latex)):
        return as_typed
    convert = _converter.convert_with_local_state
    try:
        mathml = _thread().submit(convert, respelt, displaystyle=displayed).result()
    except (LatexError, UnicodeError):
        return as_typed
    # With some fonts a browser sets this brace off centre, so page.css draws it instead.
    return Markup(mathml.replace("<mo>⏟</mo>", '<mo class="underbrace">⏟</mo>'))


def _respelt(latex: str) -> str:
    for theirs, ours in SYNONYMS:
        latex = re.sub(theirs, ours, latex)
    latex = TEXT.sub(lambda text: re.sub(r"\$([^$]*)\$", r"}\1\\text{", text[0]), latex)
    if r"\\" in latex and r"\begin" not in latex:
        return rf"\begin{{aligned}}{latex}\end{{aligned}}"
    return latex


@cache
def _thread() -> ThreadPoolExecutor:
    usual = threading.stack_size(STACK_BYTES)
    thread = ThreadPoolExecutor(1)
    thread.submit(int).result()  # which starts it
    threading.stack_size(usual)
    return thread
