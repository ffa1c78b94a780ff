"""The browser's Python has no SciPy. Our own special functions go by its name there."""

import sys
from types import ModuleType

from vi_helpers import special


class StandIn(ModuleType):
    def __getattr__(self, name: str) -> object:
        """What SciPy may well have is a missing module, and no slip of the reader's."""
        if name.startswith("_"):
            raise AttributeError(name)
        missing = f"{self.__name__}.{name}"
        raise ModuleNotFoundError(f"No module named {missing!r}", name=missing)


def install() -> None:
    scipy, functions = StandIn("scipy"), StandIn("scipy.special")
    for name, function in vars(special).items():
        if callable(function) and not name.startswith("_"):
            setattr(functions, name, function)
    vars(scipy)["special"] = functions
    sys.modules.update({"scipy": scipy, "scipy.special": functions})
