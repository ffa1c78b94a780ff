"""The chapter behind 11_mixtures."""
