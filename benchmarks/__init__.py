"""Our speed and memory beside a peer's, in one run. docs/performance.md has the results."""
