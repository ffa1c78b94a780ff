"""From an assignment file to what is handed out.

assignment_file.py  reading the file
terms.py            its terms, as a notebook that is handed out carries them
assignment.py       the chosen notebooks with their mark schemes, as building and grading get them
seeds.py            the seeds that are kept beside the file
handout.py          `vi-course assign`
paper.py            `vi-course paper`
secrecy.py          what must stay out of a folder that is handed out
"""
