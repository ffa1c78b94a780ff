"""Reading a notebook: its cells, which of the course's it is, and its written answers."""
