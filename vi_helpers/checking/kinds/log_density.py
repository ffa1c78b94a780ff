"""Exercises whose answer is a log density, which need not be normalised."""

from collections.abc import Sequence

import numpy as np

from vi_helpers.checking.kinds.exercise import Mistake
from vi_helpers.checking.kinds.function import Case, Function, Output, comparable, finite

DRAWS_MIXED = (
    "The result for one row of `z` changes when the other rows do. Is a term, such as the prior, "
    "summed over all the draws? Each row needs its own: sum along `axis=1`."
)


class LogDensity(Function):
    """It has a value for each row of its first argument, z, and may be off by a constant."""

    def _cases(self, seed: int) -> list[Case]:
        """The last is the first again, with every row of z moved but the top one."""
        cases = super()._cases(seed)
        z, *data = cases[0]
        return [*cases, (np.vstack([z[0], z[1:] + 0.5]), *data)]

    def _agree(self, got: Output, want: Output) -> bool:
        if not (comparable(got, want) and finite(got) and finite(want)):
            return False
        its_changes, true_changes = np.diff([got["values"], want["values"]])
        return np.allclose(its_changes, true_changes, rtol=1e-7, atol=1e-7)

    def _known_mistake(self, got: Sequence[Output], seed: int) -> Mistake | None:
        """A term that is summed over all the draws is a constant, and would pass for missing."""
        if got[0]["shape"] == [len(self._cases(seed)[0][0])]:
            before, after = got[0]["values"][0], got[-1]["values"][0]
            if np.isfinite([before, after]).all() and not np.isclose(before, after, rtol=1e-12):
                return Mistake(None, DRAWS_MIXED)
        return super()._known_mistake(got, seed)

    def _resembles(self, got: Output, mistaken: Output) -> bool:
        """Where only the size of z has changed, one overflow is as good as another."""
        if finite(mistaken):
            return self._agree(got, mistaken)
        return comparable(got, mistaken) and not finite(got)

    def _compare(self, got: Output, want: Output) -> str:
        if not comparable(got, want) or not np.isfinite(got["values"][0]):
            return super()._compare(got, want)
        shifted = np.add(want["values"], got["values"][0] - want["values"][0])
        comparison = super()._compare(got, want | {"values": shifted})
        return f"{comparison}\nAny constant may be added, so I chose it to match your first entry."
