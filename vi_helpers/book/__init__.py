"""`vi-course book`: the course as a static site."""

__all__: list[str] = []
