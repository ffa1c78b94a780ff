"""The chapter behind 13_your_own_model."""
