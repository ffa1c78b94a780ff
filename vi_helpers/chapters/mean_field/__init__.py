"""The chapter behind 03_gaussian_mean_field."""
