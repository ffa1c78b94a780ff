"""Stage 3: from events to marks, and from marks and people's decisions to each student's result.

judging.py gives the grader's own marks, which stored.py keeps. marking.py adds the decisions.
"""
