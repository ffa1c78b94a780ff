"""From an assignment file to what is handed out.

plan.py     reading the file
seeds.py    the seeds that are kept beside it
handout.py  `vi-course assign`
paper.py    `vi-course paper`
secrecy.py  what must stay out of a folder that is handed out
own.py      `vi-course new`, and an instructor's own chapter as students get it
"""
