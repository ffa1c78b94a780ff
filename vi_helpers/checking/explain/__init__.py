"""Stage 6: what a student is told. report.py is for a derivation, and formulas.py a formula."""
