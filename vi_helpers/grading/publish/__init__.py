"""Stage 4: from results to the files in the output folder. Start at outputs.py."""
