"""Exam problems in several parts: how one is written, and how a student's answers are marked.

draw.py            the chance in a problem
problem.py         a problem and its parts
text.py            a family's Markdown file, which is filled with each draw's values
latex.py           those values, typeset

marking.py         the verdict on one part, which puts the rest together
exam_formula.py    an answer by itself, with a label or working in front of it
entries.py         part marks for a pair or a matrix
follow_through.py  marks for what is right, given the student's own earlier answers
routes.py          what a family uses to say how a part follows from the earlier ones
spot_values.py     rough values of SymPy formulas
"""
