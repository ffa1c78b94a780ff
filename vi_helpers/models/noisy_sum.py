"""Two standard normal causes, seen only through their noisy sum: x = y₁ + y₂ + n."""

import numpy as np

from vi_helpers.inference.arrays import positive_number
from vi_helpers.inference.gaussian import Gaussian

__all__ = ["joint", "posterior"]


def joint(*, noise_var: float = 1.0) -> Gaussian:
    """p(y₁, y₂, x): a linear map of the independent (y₁, y₂, n)."""
    mixing = np.array([[1, 0, 0], [0, 1, 0], [1, 1, 1]])
    sources = np.diag([1, 1, positive_number("noise_var", noise_var)])
    return Gaussian(np.zeros(3), mixing @ sources @ mixing.T)


def posterior(x: float, *, noise_var: float = 1.0) -> Gaussian:
    """p(y₁, y₂ | x)."""
    return joint(noise_var=noise_var).condition({2: x})


def log_evidence(x: float, *, noise_var: float = 1.0) -> float:
    """log p(x)."""
    variance = joint(noise_var=noise_var).cov[2:, 2:]
    return float(Gaussian([0], variance).log_density([x]))
