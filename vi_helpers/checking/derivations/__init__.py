"""Following a derivation from line to line, and saying what was found."""
