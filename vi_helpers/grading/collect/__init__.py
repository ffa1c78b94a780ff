"""Stage 1: from a download to each student's notebooks, and from an export to the class list.

Start at submissions.py. All that is particular to Canvas, Moodle, Blackboard or a plain folder is
in platforms/, which says how to add another.
"""
