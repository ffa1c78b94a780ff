"""The catalogue of chapters, what a student calls, and building the students' copies."""

__all__: list[str] = []
