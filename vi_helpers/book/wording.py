"""What the book says where a notebook speaks of Jupyter."""

import re

# Sentences that many notebooks have, and what each means on a page.
REWORDED = {
    r"Double-click the next cell, and answer": "Answer",
    r"Double-click the next cell, write below .*? is found\.": "Write in the box below.",
    r"(working|derivation) between the quotes": r"\1 in the box",
    r"give your working to `check_steps`": "give your working to [the checker](check.md)",
    r" Answer with a letter in quotes, such as `\"a\"`\.": "",
    r"Give its letter, in quotes": "Choose its letter",
    r"Save the notebook\. When you come back, run its first cell of code, and go on from here\.": (
        "This browser keeps your answers, so you can come back and go on from here."
    ),
    r"Two question marks after a name show its source, so run the next cell to read": (
        "Open the source below to read"
    ),
    r"`docs/notation\.md`, in the course's repository": "[the manual](docs/notation.md)",
    r"The glossary, `docs/glossary\.md`, .*? repository\.": (
        "The manual has a [glossary](docs/glossary.md) and the [references](docs/bibliography.md)."
    ),
    r" Put any other (name from the table|of these names) in its place\.": "",
    r" In a new cell, `problem\.check.*? works it all out\.": "",
}
IN_JUPYTER = "[run the notebook in JupyterLab](docs/students.md)"
# A note follows a passage that has these words. The first that fits is used.
NOTES = {
    r"## Running cells": (
        "The code on these pages has been run for you, and its results are shown. "
        f"You need the advice above only if you {IN_JUPYTER}."
    ),
    r"Or type it as text, in quotes": (
        "Type a formula as you would write it, with no quotes, such as `(x - m)^2/2`."
    ),
    r"If that is not enough, ask for a hint": "Each box has the buttons **Check** and **Hint**.",
    r"An exercise has two cells": (
        "Each exercise has one box, in which you type your answer and check it. "
        "Its solution is folded away below the box."
    ),
    r"Correct it, and run it again": "Follow the link below the verdict, and correct it there.",
    r"In JupyterLab, one question mark": "The source is folded into the page, as it is below.",
    r"Restart Kernel and Run All": (
        "There is nothing to restart. Press **Download my notebook**, and hand in that file."
    ),
    r"Train it with your own function": (
        f"This figure is from the solution. To train with your own function, {IN_JUPYTER}."
    ),
    r"a new cell|%pip|%pfile|cells? of code|in the cell|into the call|a template\.|Fit again": (
        f"Only the exercises run here. To change other code, {IN_JUPYTER}."
    ),
}


def for_the_book(markdown: str) -> str:
    """With its note, if it needs one, at its end or before a heading that follows those words."""
    for sentence, ours in REWORDED.items():
        markdown = re.sub(sentence, ours, markdown)
    for words, note in NOTES.items():
        if found := re.search(words, markdown):
            heading = re.compile(r"^##+ |^\*\*Next:|\Z", re.M).search(markdown, found.end())
            end = heading.start() if heading else len(markdown)
            aside = f":::{{container}} vi-note\n**In this book.** {note}\n:::"
            return f"{markdown[:end]}\n\n{aside}\n\n{markdown[end:]}"
    return markdown
