"""What every fit returns, so that any two can be compared or plotted together."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array, Seed, frozen
from vi_helpers.inference.gaussian import Gaussian

if TYPE_CHECKING:
    import pandas as pd


class Marginal(Protocol):
    """The distribution of one parameter. SciPy's frozen distributions fit this."""

    def mean(self) -> float: ...
    def std(self) -> float: ...
    def ppf(self, q: Any) -> Any: ...
    def pdf(self, x: Any) -> Any: ...


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """The outcome of a fit. Its arrays are read-only."""

    converged: bool

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, np.ndarray):
                object.__setattr__(self, field.name, frozen(value))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Posterior(Result, ABC):
    """A distribution over named parameters. In a notebook it shows its summary."""

    names: tuple[str, ...]

    @abstractmethod
    def sample(self, n: int, rng: Seed = 0) -> Array:
        """Draws, of shape (n, parameters)."""

    @abstractmethod
    def _marginal(self, index: int) -> Marginal: ...

    def marginal(self, name: str) -> Marginal:
        """One parameter's distribution, with `mean()`, `std()`, `ppf(q)` and `pdf(x)`."""
        if name not in self.names:
            raise ValueError(f"name = {name!r}. Choose from {', '.join(self.names)}.")
        return self._marginal(self.names.index(name))

    def summary(self) -> "pd.DataFrame":
        """A row for each parameter: its mean, its sd, and its central 95% interval."""
        import pandas as pd  # slow to import, and a fit does without it

        marginals = map(self._marginal, range(len(self.names)))
        rows = [[m.mean(), m.std(), *m.ppf([0.025, 0.975])] for m in marginals]
        return pd.DataFrame(rows, index=list(self.names), columns=["mean", "sd", "2.5%", "97.5%"])

    def _caption(self) -> str:
        """A line under the table."""
        return "" if self.converged else "This fit did not converge."

    def __repr__(self) -> str:
        return f"{self.summary()}\n{self._caption()}".rstrip()

    def _repr_html_(self) -> str:
        return f"{self.summary().to_html(float_format='{:.5g}'.format)}<p>{self._caption()}</p>"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GaussianFit(Posterior):
    """A Gaussian approximation `q`, and the trace of its ELBO."""

    q: Gaussian
    elbo: Array

    def sample(self, n: int, rng: Seed = 0) -> Array:
        return self.q.sample(n, rng)

    def _marginal(self, index: int) -> Marginal:
        return scipy.stats.norm(self.q.mean[index], self.q.sd[index])
