"""A posterior's draws, handed to ArviZ."""

from collections.abc import Mapping, Sequence
from typing import Any

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.parameters import gathered


def to_arviz(chains: Array, names: Sequence[str], sample_stats: Mapping[str, Any]) -> Any:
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
