"""Building the students' copies, and a student's working folder. Used through `vi-course`."""

__all__: list[str] = []
