"""`vi-course grade`. Start reading at grade.py, which passes a class through four stages.

collect/   finds each student's notebooks in what was downloaded
run/       runs them in the sandbox, or reads a sheet of problems, and observes the answers
mark/      judges what was observed, stores that, and adds people's decisions
publish/   writes the scores, the feedback and the report

desk/ is `vi-course mark`, the page in which people decide.
preview.py is `vi-course check`, which takes one student's notebook through the first three.
"""

__all__: list[str] = []
