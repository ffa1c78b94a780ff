"""The chapter behind 18_diffusion."""
