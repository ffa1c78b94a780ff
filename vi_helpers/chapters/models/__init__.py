"""The chapter behind 01_two_models."""
