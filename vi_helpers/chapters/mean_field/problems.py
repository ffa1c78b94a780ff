"""Problems for 03_gaussian_mean_field. Each family has a file of its own."""

from vi_helpers.chapters.mean_field.noisy_sum import noisy_sum

FAMILIES = [noisy_sum]
