"""Stage 4: whether two sides are related as a step says. Start at chain.py."""
