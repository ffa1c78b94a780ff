"""The course as students and instructors use it. Start at catalogue.py, which finds its chapters.

student.py and student_problems.py have what a student calls, such as `check` and `practice`.

notebook/     reading a notebook, and telling the course's cells from a student's
authoring/    `vi-course build`, `new` and `slides`
assignments/  `vi-course assign` and `paper`
problems/     problems that are drawn afresh
session/      what happens in a student's running notebook, such as `progress`
update/       `vi-course update`
"""

__all__: list[str] = []
