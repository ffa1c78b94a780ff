"""`vi-course grade`. Start reading at grade.py, which passes a class through five stages.

collect/  finds each student's notebooks in a download. It has an adapter for each platform
run/      runs the notebooks in the sandbox, or reads a sheet of problems, and observes the answers
score/    turns what was observed into marks, and adds them up
review/   finds what a person must decide, and applies their decisions. It has a file for each kind
publish/  writes the scores, the feedback and the report

store/ reads and writes what is kept between one grading and the next.
marking_page/ is `vi-course mark`, the page in which people mark and decide.
preview.py is `vi-course check`, which takes one student's notebook through the first three stages.
"""

__all__: list[str] = []
