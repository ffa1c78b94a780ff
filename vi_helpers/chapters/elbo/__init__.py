"""The chapter behind 02_kl_and_elbo."""
