"""What every fit returns, so that any two can be compared or plotted together."""

import html
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array, Seed, frozen
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.parameters import gathered
from vi_helpers.inference.reporting import abridged

if TYPE_CHECKING:
    import pandas as pd

EXACT, SAMPLED, APPROXIMATE = "exact posterior", "MCMC", "approximation"
MOST_ROWS_SHOWN = 30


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
    _kind: ClassVar[str] = APPROXIMATE  # what a figure calls it

    @abstractmethod
    def sample(self, n: int, rng: Seed = 0) -> Array:
        """Draws, of shape (n, parameters)."""

    @abstractmethod
    def _marginal(self, index: int) -> Marginal: ...

    def marginal(self, name: str) -> Marginal:
        """One parameter's distribution, with `mean()`, `std()`, `ppf(q)` and `pdf(x)`."""
        if name not in self.names:
            raise ValueError(f"name = {name!r}. Choose from {abridged(self.names)}.")
        return self._marginal(self.names.index(name))

    def summary(self) -> "pd.DataFrame":
        """A row for each parameter: its mean, its sd, and its central 95% interval."""
        return self._table(self.names)

    def to_arviz(self, rng: Seed = 0) -> Any:
        """For ArviZ, which is an extra: a sampler's chains, or else 4 × 1,000 independent draws."""
        return _to_arviz(self._as_chains(rng), self.names, self._sample_stats())

    def _as_chains(self, rng: Seed) -> Array:
        return self.sample(4000, rng).reshape(4, 1000, -1)

    def _sample_stats(self) -> dict[str, Any]:
        return {}

    def _table(self, first_names: tuple[str, ...]) -> "pd.DataFrame":
        import pandas as pd  # slow to import, and a fit does without it

        marginals = map(self._marginal, range(len(first_names)))
        rows = [[m.mean(), m.std(), *m.ppf([0.025, 0.975])] for m in marginals]
        return pd.DataFrame(rows, index=list(first_names), columns=["mean", "sd", "2.5%", "97.5%"])

    def _caption(self) -> str:
        """A line under the table."""
        return "" if self.converged else "This fit did not converge."

    def _shown(self) -> tuple["pd.DataFrame", str]:
        """The summary, or the top of a long one, and the caption."""
        if len(self.names) <= MOST_ROWS_SHOWN:
            return self.summary(), self._caption()
        more = f"These are the first 10 of the {len(self.names):,} rows of summary()."
        return self._table(self.names[:10]), f"{more} {self._caption()}"

    def __repr__(self) -> str:
        table, caption = self._shown()
        return f"{table}\n{caption}".rstrip()

    def _repr_html_(self) -> str:
        table, caption = self._shown()
        return f"{table.to_html(float_format='{:.5g}'.format)}<p>{html.escape(caption)}</p>"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GaussianFit(Posterior):
    """A Gaussian approximation `q`, and the trace of its ELBO."""

    q: Gaussian
    elbo: Array

    def sample(self, n: int, rng: Seed = 0) -> Array:
        return self.q.sample(n, rng)

    def _marginal(self, index: int) -> Marginal:
        return scipy.stats.norm(self.q.mean[index], self.q.sd[index])


def _to_arviz(chains: Array, names: Sequence[str], sample_stats: Mapping[str, Any]) -> Any:
    """From shape (chains, draws, parameters). The entries a[0], a[1], ... become one array."""
    try:
        import arviz  # an extra, and slow to import
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("to_arviz needs ArviZ. Run: %pip install arviz") from error

    if taken := {"chain", "draw"} & set(names):
        raise ValueError(f"ArviZ keeps the name {min(taken)!r} for itself. Rename that parameter.")
    posterior = {
        name: chains[:, :, columns].reshape(*chains.shape[:2], *shape).copy()
        for name, (columns, shape) in gathered(names).items()
    }
    groups: dict[str, Any] = {"posterior": posterior}
    if sample_stats:
        groups["sample_stats"] = sample_stats
    # ArviZ 1 needs Python 3.12, and takes the groups in a new way.
    return arviz.from_dict(**groups) if arviz.__version__ < "1" else arviz.from_dict(groups)
