"""The kinds of exercise: formula, derivation, function, random function, choice and written."""
