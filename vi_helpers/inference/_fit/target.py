"""A user's model as a fit or a sampler needs it: a log density of unconstrained rows z."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vi_helpers.inference.arrays import Array, NotFinite, chunks, whole_number
from vi_helpers.inference.constraints import Constraint, real
from vi_helpers.inference.monte_carlo import evaluate
from vi_helpers.inference.parameters import Parameters, read_parameters
from vi_helpers.inference.reporting import brief

Gradient = Callable[..., Any] | str | None  # a function, "auto", or none
CHUNK = 8_000  # entries of z in one call, so that a large model's arrays stay small


@dataclass(frozen=True)
class Target:
    """A `function` of z itself, which has shape (draws, dim)."""

    function: Callable[..., Any]
    slope: Gradient
    parameters: Parameters
    names: tuple[str, ...]

    @property
    def dim(self) -> int:
        return self.parameters.dim

    @property
    def has_gradient(self) -> bool:
        return self.slope is not None

    def call(self, function: Callable[..., Any], values: Mapping[str, Array]) -> Any:
        return function(values["z"])

    def name_of(self, column: int) -> str:
        return self.names[column]

    def unchecked_log_density(self, z: Array) -> Array:
        """log p(x, z), which may be NaN or infinite."""
        return np.concatenate([self._log_density(chunk) for chunk in self._chunks(z)])

    def unchecked_gradient(self, z: Array) -> Array:
        """∇ log p(x, z), in the shape of z, which may be NaN or infinite."""
        return np.concatenate([self._gradient(chunk) for chunk in self._chunks(z)])

    def _chunks(self, z: Array) -> list[Array]:
        """A model with no gradient may draw a minibatch in each call, so it gets z whole."""
        size = max(1, CHUNK // self.dim) if self.has_gradient else len(z)
        return [z[rows] for rows in chunks(len(z), size)]

    def _log_density(self, z: Array) -> Array:
        with np.errstate(all="ignore"):
            values = np.asarray(self.call(self.function, self.parameters.by_name(z)), dtype=float)
            if values.shape != (len(z),):
                raise ValueError(self._wrong_shape(values, z))
            return values + self.parameters.log_jacobian(z)

    def _gradient(self, z: Array) -> Array:
        with np.errstate(all="ignore"):
            values = self.parameters.by_name(z)
            if callable(self.slope):
                slopes = self._read_slopes(self.call(self.slope, values))
            else:
                slopes = self._automatic_slopes(values)
            for name, value in values.items():
                if slopes[name].shape != value.shape:
                    raise ValueError(
                        f"gradient gave shape {slopes[name].shape} for {name}, of shape "
                        f"{value.shape}. Return that shape, with the draws along the first axis."
                    )
            return self.parameters.chain_rule(z, slopes)

    def log_density(self, z: Array, *, allow_zero: bool = False) -> Array:
        return evaluate(self.unchecked_log_density, z, allow_zero=allow_zero)

    def gradient(self, z: Array) -> Array:
        slopes = self.unchecked_gradient(z)
        if not np.isfinite(slopes).all():
            row, column = np.argwhere(~np.isfinite(slopes))[0]
            what = f"gradient is {slopes[row, column]} for {self.name_of(column)}"
            raise NotFinite(f"{what} at {self.place(z[row])}. Look for an overflow, or a 0/0.")
        return slopes

    def place(self, z: Array) -> str:
        """One row of z, in the user's terms."""
        values = self.parameters.by_name(z[None])
        return ", ".join(f"{name} = {brief(value[0])}" for name, value in values.items())

    def _wrong_shape(self, values: Array, z: Array) -> str:
        why = "one value for each row of z: take a parameter as z[:, 0], and sum data with `axis`"
        return f"log_density gave shape {values.shape} for z of shape {z.shape}. Return {why}."

    def _read_slopes(self, slopes: Any) -> dict[str, Array]:
        if isinstance(slopes, Mapping):
            raise ValueError("gradient gave a dict. Without `parameters`, return z's shape.")
        return {"z": np.asarray(slopes, dtype=float)}

    def _automatic_slopes(self, values: dict[str, Array]) -> dict[str, Array]:
        """Each draw's density depends on that draw alone, so one gradient of their sum has all."""
        import autograd  # slow to import, and most fits do without it

        try:
            return autograd.elementwise_grad(lambda each: self.call(self.function, each))(values)
        except Exception as error:
            raise TypeError(f"{AUTOGRAD_ADVICE} It stopped with: {error}") from error


@dataclass(frozen=True)
class NamedTarget(Target):
    """A `function` that takes the parameters by name, each on its own scale."""

    def call(self, function: Callable[..., Any], values: Mapping[str, Array]) -> Any:
        return function(**values)

    def name_of(self, column: int) -> str:
        return self.parameters.name_of(column)

    def log_density(self, z: Array, *, allow_zero: bool = False) -> Array:
        values = self.unchecked_log_density(z)
        bad = ~(values < np.inf) if allow_zero else ~np.isfinite(values)
        if bad.any():
            raise NotFinite(
                f"log_density is {values[bad][0]} at {self.place(z[bad][0])}. Look for an "
                "overflow, for missing data, and for a limit that `parameters` does not state."
            )
        return values

    def _wrong_shape(self, values: Array, z: Array) -> str:
        why = "Return one value for each draw: sum over the data with `axis=1`."
        return f"log_density gave shape {values.shape} for {len(z)} draws. {why}"

    def _read_slopes(self, slopes: Any) -> dict[str, Array]:
        names = [name for name, _ in self.parameters.constraints]
        if not (isinstance(slopes, Mapping) and set(slopes) == set(names)):
            given = list(slopes) if isinstance(slopes, Mapping) else type(slopes).__name__
            raise ValueError(f"gradient gave {given}. Return a dict with the keys {names}.")
        return {name: np.asarray(slopes[name], dtype=float) for name in names}


AUTOGRAD_ADVICE = (
    'gradient="auto" needs a log density that is written with autograd.numpy: use '
    "`import autograd.numpy as np`, and autograd.scipy for SciPy's functions. Keep the data in "
    "arrays and not in pandas objects, write @ for .dot, and do not assign into an array."
)


def read_target(
    log_density: Callable[..., Any],
    dim: int | None,
    gradient: Gradient,
    parameters: Mapping[str, Constraint] | None,
    names: Sequence[str] | None,
) -> Target:
    """From the arguments that `fit` and `hmc` share."""
    if not callable(log_density):
        raise ValueError(f"log_density = {log_density!r}. Pass the function itself, uncalled.")
    is_auto = isinstance(gradient, str) and gradient == "auto"
    if not (gradient is None or callable(gradient) or is_auto):
        raise ValueError(f'gradient = {gradient!r}. Pass a function, uncalled, or "auto".')
    if parameters is None:
        if dim is None or isinstance(dim, Mapping):
            raise ValueError(f"dim = {dim!r}. Pass the number of unknowns, or else `parameters=`.")
        dim = whole_number("dim", dim)
        layout = Parameters((("z", real(dim)),))
        return Target(log_density, gradient, layout, read_names(names, dim))
    layout = read_parameters(parameters)
    if names is not None or dim not in (None, layout.dim):
        raise ValueError("parameters already gives dim and names. Leave those out.")
    return NamedTarget(log_density, gradient, layout, layout.names)


def read_names(names: Sequence[str] | None, dim: int) -> tuple[str, ...]:
    if names is None:
        return tuple(f"z{i + 1}" for i in range(dim))
    listed = (names,) if isinstance(names, str) else tuple(map(str, names))
    if not len(set(listed)) == len(listed) == dim:
        raise ValueError(f"names = {names!r}. Give a different name to each of {dim} parameters.")
    return listed
