"""Reading a notebook: its cells, which of the course's it is, and its written answers.

Start at recognise.py, which reads a saved file, and editions.py, which has the course's own cells.
"""
