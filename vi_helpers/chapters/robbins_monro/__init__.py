"""The chapter behind 07_robbins_monro."""
