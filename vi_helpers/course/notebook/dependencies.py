"""Which cells of code a cell depends on, worked out without running them."""

from bisect import bisect_left
from collections.abc import Iterable

from vi_helpers.course.notebook.names import names_in


class Dependencies:
    """A cell's *place* is its index in `sources`. A name's *maker* is a cell that binds it."""

    def __init__(self, sources: Iterable[str]) -> None:
        self.names = list(map(names_in, sources))
        self._makers: dict[str, list[int]] = {}
        for place, names in enumerate(self.names):
            for name in names.binds:
                self._makers.setdefault(name, []).append(place)

    def all_makers(self, name: str) -> list[int]:
        return self._makers.get(name, [])

    def maker(self, name: str, above: int) -> int | None:
        """The cell that gives `name` the value that it has at `above`, in a run from the top."""
        places = self.all_makers(name)
        n_above = bisect_left(places, above)
        return places[n_above - 1] if n_above else None

    def makers(self, place: int, source: str | None = None) -> dict[str, int]:
        """Each name that a cell needs from above it, with its maker. It may have a new `source`."""
        names = self.names[place] if source is None else names_in(source)
        found = {name: self.maker(name, place) for name in sorted(names.needs)}
        return {name: maker for name, maker in found.items() if maker is not None}

    def closure(self, places: Iterable[int], even_if_rebound: bool = False) -> list[int]:
        """These cells, and all that they could depend on if the cells ran in any order.

        With `even_if_rebound`, a cell depends on a name that it reads even if it binds it first.
        """
        found = set(places)
        waiting = list(found)
        while waiting:
            names = self.names[waiting.pop()]
            for name in names.reads if even_if_rebound else names.needs:
                new = set(self.all_makers(name)) - found
                found |= new
                waiting += new
        return sorted(found)
