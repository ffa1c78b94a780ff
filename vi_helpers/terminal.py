"""Printing where the encoding lacks our ticks and Greek letters, as a pipe's does on Windows."""

import codecs
import unicodedata

SPELL_OUT = "vi-course"  # the name of the error handler
SIGNS = {
    "✓": "+",
    "✗": "x",
    "○": "o",
    "◐": "/",
    "✎": "*",
    "−": "-",
    "≤": "<=",
    "≥": ">=",
    "⁻": "^-",
}


def spelt_out(character: str) -> str:
    """σ is `sigma`, y₁ is `y1`, and a sign with no plainer form is called by its name."""
    name = unicodedata.name(character, "unknown").replace("LAMDA", "LAMBDA")
    bare = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    if " LETTER " in name and not bare:
        letter = name.partition(" LETTER ")[2].partition(" WITH ")[0]
        return letter.capitalize() if "CAPITAL" in name else letter.lower()
    return SIGNS.get(character) or bare or f"<{name.lower()}>"


def _handle(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(spelt_out, error.object[error.start : error.end])), error.end


codecs.register_error(SPELL_OUT, _handle)
