"""Problems for 04_posterior_approximation. Each family has a file of its own."""

from vi_helpers.chapters.approximation.shared_variance import shared_variance
from vi_helpers.chapters.approximation.wrong_shape import wrong_shape

FAMILIES = [shared_variance, wrong_shape]
