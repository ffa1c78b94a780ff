"""Stage 3: from events to marks, and to each student's result. Start at judging.py."""
