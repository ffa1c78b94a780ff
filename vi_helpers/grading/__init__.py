"""`vi-course grade`. Start reading at `grade.py`, which calls the rest in order."""

__all__: list[str] = []
