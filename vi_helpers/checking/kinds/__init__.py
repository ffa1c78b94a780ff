"""The kinds of exercise, each in the file of its name. exercise.py has what they share.

steps.py is `check_steps`. problem.py and draw.py are for problems that are drawn afresh.
The other files take in whatever a student gave: reading.py, containers.py and thresholds.py for a
formula, and calling.py for a function.
"""
