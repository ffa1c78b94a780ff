"""The chapter behind 16_autoencoders."""
