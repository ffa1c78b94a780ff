"""Problems that are drawn afresh: for practice, for each student, and for an exam.

families.py       finding a chapter's families, and drawing from one
statement.py      a problem as Markdown
trial.py          trying many draws of an instructor's family
fingerprint.py    noticing that an instructor's family draws something else
shown_problem.py  what a student holds, to check answers with
sheet.py          an assignment's problems, as a notebook and its mark scheme
reading_back.py   what a check says where the assignment withholds verdicts
"""
