"""The chapter behind 04_posterior_approximation."""
