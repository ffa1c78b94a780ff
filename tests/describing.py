"""What counts as the description of a figure."""

import re


def is_a_description(text):
    """Whole sentences, with no LaTeX and nothing left over from Python."""
    is_plain = not re.search(r"[$\\{}]|\b(nan|inf|None|np)\b", text)
    return is_plain and len(text.split()) >= 8 and text.endswith(".")
