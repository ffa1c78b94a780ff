"""The chapter behind 10_trusting_the_fit."""
