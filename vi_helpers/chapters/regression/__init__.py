"""The chapter behind 19_linear_regression."""
