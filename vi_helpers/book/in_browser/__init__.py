"""The Python that runs in a reader's browser, where there is NumPy and SymPy but little else.

tasks.py           what a page can ask for. Start here
chapters.py        checking an exercise of a chapter
running.py         running an answer's cell, with what it needs from the cells above
problems.py        drawing a problem, and checking its parts
shown.py           a verdict as plain data, for the page to show
scipy_stand_in.py  as much of SciPy as the mark schemes need
rehearsal.py       whether an instructor's own chapter can do without the rest
"""

__all__: list[str] = []
