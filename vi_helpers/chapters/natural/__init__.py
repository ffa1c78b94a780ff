"""The chapter behind 08_natural_gradient."""
