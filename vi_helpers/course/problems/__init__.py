"""Problems that are drawn afresh: for practice, for each student, and for an exam.

families.py       finding a chapter's families, and drawing from one
statement.py      a problem as Markdown
versions.py       a problem's versions on an exam paper, with one model or with any
line_breaks.py    letting a problem's formulas run over several lines, in large print
trial.py          trying many draws of an instructor's family
fingerprint.py    noticing that an instructor's family draws something else
shown_problem.py  what a student holds, to check answers with
sheet.py          an assignment's problems, as a notebook and its mark scheme
reading_back.py   what a check says where the assignment withholds verdicts
"""
