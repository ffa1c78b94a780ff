"""Stage 6: what a student is told about a wrong answer."""
