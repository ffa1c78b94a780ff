"""Stage 1: from a download to each student's notebooks. Start at submissions.py."""
