"""Problems for 03_gaussian_mean_field. Each family has a file of its own."""

from vi_helpers.chapters.mean_field.noisy_sum import noisy_sum
from vi_helpers.chapters.mean_field.three_unknowns import three_unknowns

FAMILIES = [noisy_sum, three_unknowns]
