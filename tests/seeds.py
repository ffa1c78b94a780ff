"""What the prose says of a trained model: `make test` tries one seed, and `make test-seeds` ten."""

import os

SEEDS = range(int(os.environ.get("SEEDS", 1)))


def holds(claim):
    """Whether `claim(seed)` is true for at least nine seeds in ten."""
    failed = [seed for seed in SEEDS if not claim(seed)]
    print(f"It holds for {len(SEEDS) - len(failed)} of {len(SEEDS)} seeds. It fails for {failed}.")
    return 10 * len(failed) <= len(SEEDS)
