"""Stage 2: what each name is, from the givens or from what a SymPy symbol assumes."""
