"""The chapter behind 09_stochastic_vi."""
