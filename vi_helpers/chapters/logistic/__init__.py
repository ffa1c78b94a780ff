"""The chapter behind 20_logistic_regression."""
