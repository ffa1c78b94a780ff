"""The figures and the look of the lecture, which has no exercises."""
