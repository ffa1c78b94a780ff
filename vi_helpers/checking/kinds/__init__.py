"""The kinds of exercise, each in the file of its name. exercise.py has what they share.

steps.py is `check_steps`. problem.py and draw.py are for problems that are drawn afresh.
reading.py, containers.py and calling.py take in whatever a student gave as an answer.
"""
