"""A slow test of something random tries few seeds in `make test`, and many in `make test-long`."""

import os

ALL_SEEDS = "ALL_SEEDS" in os.environ
SEEDS = range(10 if ALL_SEEDS else 1)


def holds(claim, including=()):
    """Whether `claim(seed)` is true for at least nine seeds in ten, `including` these."""
    failed = [seed for seed in SEEDS if not claim(seed)]
    print(f"It holds for {len(SEEDS) - len(failed)} of {len(SEEDS)} seeds. It fails for {failed}.")
    return 10 * len(failed) <= len(SEEDS) and set(failed).isdisjoint(including)


def some(cases, usually=1):
    """All of the cases in `make test-long`, and otherwise the first few."""
    return cases if ALL_SEEDS else cases[:usually]
